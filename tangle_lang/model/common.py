"""Values and models that several parts of the language share."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from tangle_lang.expressions.conditions import COMBINATORS, OPERATORS
from tangle_lang.model.base import Model, optional
from tangle_lang.model.cross_field import Never, equals, has, holds_scalars, is_list, lacks, unless
from tangle_lang.model.limits import LINE_ID_PREFIXES
from tangle_lang.model.markers import Entries, Length, Matches, Role, Vocabulary

Text = Annotated[str, Length(1)]
OpenMap = dict[str, Any]
BarePath = Annotated[str, Role.PATH]
Provider = Annotated[Text, Role.PROVIDER]
EventId = Annotated[Text, Role.EVENT]
_LINE_ID = rf"^(({'|'.join(LINE_ID_PREFIXES)})\S+|[\s\S]*\$\{{[\s\S]*)$"
LineId = Annotated[str, Matches(_LINE_ID, "a line's id, `lin_…`", "lin_support")]

_MOST_CHOICES = 100
_OPERATOR_SYNONYMS = {
    "eq": ["equals", "equal", "==", "=", "===", "is"],
    "neq": ["ne", "!=", "!==", "not_equals", "not_equal", "notequals", "noteq", "not_eq"],
    "gt": [">", "greater_than", "greaterthan"],
    "gte": [">=", "ge"],
    "lt": ["<", "less_than", "lessthan"],
    "lte": ["<=", "le"],
    "contains": ["includes"],
}
OPERATOR_NAMES = Vocabulary(
    "operator",
    {name: operator.doc for name, operator in OPERATORS.items()},
    {other: name for name, others in _OPERATOR_SYNONYMS.items() for other in others},
    is_closed=True,
    is_negatable=True,
)
_WITH_VALUE = [name for name, operator in OPERATORS.items() if operator.takes_value]
_WITHOUT_VALUE = [name for name in OPERATORS if name not in _WITH_VALUE]


class ConditionNode(Model):
    """A comparison `{ path, op, value }`, or one of `all`, `any` and `not` over conditions."""

    path: BarePath = optional("What to read, as a bare path with no `${…}`.")
    op: Annotated[Text, OPERATOR_NAMES] = optional("How to compare.")
    value: Any = optional("What to compare with. `exists` and `truthy` take none.")
    all: "Conditions" = optional("Holds when every one of these holds.")
    any: "Conditions" = optional("Holds when at least one of these holds.")
    not_: "ConditionNode" = optional("Holds when this one does not.", key="not")

    noun = "a condition"
    one_of = ("path", *COMBINATORS)
    synonyms: ClassVar[Mapping[str, str]] = {"and": "all", "or": "any", "operator": "op"}
    rules = (
        Never(
            None,
            has("path"),
            lacks("op"),
            message="a comparison needs `op`",
            help="add `op: eq`, or another operator",
        ),
        Never(
            "op",
            equals("op", *_WITH_VALUE),
            lacks("value", *COMBINATORS),
            message="every operator but `exists` and `truthy` needs a `value`",
            help="add `value`",
        ),
        Never(
            "value",
            equals("op", *_WITHOUT_VALUE),
            message="`exists` and `truthy` take no `value`",
            help="remove `value`; to test the opposite, wrap the comparison in `not`",
        ),
        Never(
            "value",
            equals("op", "in"),
            unless(is_list("value")),
            message="`in` needs a list as its `value`",
            help="write `value: [a, b]`, or use `eq` or `contains`",
        ),
        Never(
            "value",
            equals("op", "in"),
            is_list("value", _MOST_CHOICES + 1),
            message=f"`in` takes at most {_MOST_CHOICES} values",
            help="split them between comparisons under `any`",
        ),
        Never(
            "value",
            equals("op", "in"),
            is_list("value"),
            unless(holds_scalars("value")),
            message="`in` takes only text, numbers, booleans and null",
            help="compare a list or a mapping with `eq`",
        ),
        *(
            Never(
                key,
                has(*COMBINATORS),
                lacks("path"),
                message=f"`{key}` belongs to a comparison, and cannot stand beside a combinator",
                help="move it into the comparison that it is meant for",
            )
            for key in ("op", "value")
        ),
    )


Conditions = Annotated[list[ConditionNode], Entries(1)]
Condition = Annotated[ConditionNode, Role.CONDITION]
