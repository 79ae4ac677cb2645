"""The JSON Schema keywords that judge one value, and our words for a value that breaks them.

jsonschema has the last word on every fault. It takes longer to import than a workflow takes to
check, so a value that plainly passes never reaches it.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, compact_json, same
from tangle_lang.base.wording import listing, plural, quote, series
from tangle_lang.catalog.patterns import PatternError, matches
from tangle_lang.catalog.schemas import type_names

_TYPE_NAMES = {"integer": "a whole number", **{str(k): name for k, name in KIND_NAMES.items()}}


class Constraint(NamedTuple):
    demand: Callable[[Json], str]
    """Given the keyword's argument, what follows "must" in a message."""
    plainly_met: Callable[[Json, Json], bool] = lambda argument, value: False
    looks_inside: bool = False
    """Whether the verdict on a list or mapping depends on the values that it holds."""


def has_type(names: list[str], value: Json) -> bool:
    return KIND_OF[type(value)] in names or (type(value) is int and "integer" in names)


def type_phrase(names: list[str]) -> str:
    return series([_TYPE_NAMES[name] for name in names], "or")


def _shown(value: Json) -> str:
    return value if isinstance(value, str) else compact_json(value)


def _at_least(noun: str) -> Constraint:
    return Constraint(lambda n: f"have at least {plural(n, noun)}", lambda n, v: len(v) >= n)


def _at_most(noun: str) -> Constraint:
    return Constraint(lambda n: f"have at most {plural(n, noun)}", lambda n, v: len(v) <= n)


_OTHER_RULE = Constraint(lambda _: "meet a further rule of the tool's schema", looks_inside=True)

CONSTRAINTS = {
    "type": Constraint(lambda names: f"be {type_phrase(names)}", has_type),
    "enum": Constraint(
        lambda options: f"be {listing(map(_shown, options), 'or')}",
        lambda options, value: any(same(option, value) for option in options),
        looks_inside=True,
    ),
    "const": Constraint(lambda only: f"be {quote(_shown(only))}", same, looks_inside=True),
    "minimum": Constraint(lambda n: f"be at least {n}", lambda n, value: value >= n),
    "maximum": Constraint(lambda n: f"be at most {n}", lambda n, value: value <= n),
    "exclusiveMinimum": Constraint(lambda n: f"be more than {n}", lambda n, value: value > n),
    "exclusiveMaximum": Constraint(lambda n: f"be less than {n}", lambda n, value: value < n),
    "multipleOf": Constraint(lambda n: f"be a multiple of {n}"),
    "minLength": _at_least("character"),
    "maxLength": _at_most("character"),
    "minItems": _at_least("item"),
    "maxItems": _at_most("item"),
    "minProperties": _at_least("key"),
    "maxProperties": _at_most("key"),
    "pattern": Constraint(
        lambda pattern: f"match the pattern {quote(pattern)}",
        matches,
    ),
    "uniqueItems": Constraint(
        lambda _: "not repeat an item",
        lambda _, items: len(set(items)) == len(items),
        looks_inside=True,
    ),
    "not": Constraint(lambda _: "not be a value that the tool rules out", looks_inside=True),
    "contains": _OTHER_RULE,
    "dependentRequired": _OTHER_RULE,
    "if": _OTHER_RULE,
    "propertyNames": _OTHER_RULE,
}

_COMPANIONS = {"if": ("then", "else"), "contains": ("minContains", "maxContains")}


def broken_demand(schema: dict[str, Json], value: Json, *, wholly_known: bool) -> str | None:
    """The first demand of the schema's own keywords that the value is proved to break."""
    for name, constraint in CONSTRAINTS.items():
        if name not in schema or (constraint.looks_inside and not wholly_known):
            continue
        argument = type_names(schema) if name == "type" else schema[name]
        rule = {other: schema[other] for other in _COMPANIONS.get(name, ()) if other in schema}
        if not _plainly_met(constraint, argument, value) and is_refused(
            {name: argument, **rule}, value
        ):
            return constraint.demand(argument)
    return None


def _plainly_met(constraint: Constraint, argument: Json, value: Json) -> bool:
    try:
        return constraint.plainly_met(argument, value)
    except (TypeError, OverflowError, RecursionError, PatternError):
        return False


def is_refused(schema: Json, value: Json) -> bool:
    """Whether jsonschema refuses the value. A schema that it cannot apply proves nothing."""
    from referencing import Registry

    try:
        validator = _validator()
        validator.check_schema(schema, format_checker=None)
        if '"patternProperties"' in compact_json(schema):  # jsonschema would backtrack on these
            return False
        # An empty registry fetches nothing.
        return not validator(schema, registry=Registry()).is_valid(value)
    except Exception:
        # A malformed schema, a `$ref`, or a pattern that we cannot match as the Hub would.
        return False


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(_validator: object, regex: str, value: Json, _schema: Json) -> Iterator[Exception]:
        if isinstance(value, str) and not matches(regex, value):
            yield ValidationError(regex)

    return validators.extend(Draft202012Validator, {"pattern": pattern})  # type: ignore[no-untyped-call]
