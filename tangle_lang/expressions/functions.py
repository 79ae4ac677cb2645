"""The functions of expressions: signature, type and meaning, in one table."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.base.types import ANY, STRING, Type, array, record, union
from tangle_lang.base.values import KIND_OF, Json, Kind, as_text, utf16_order, utf16_slice
from tangle_lang.expressions.faults import ExpressionFault
from tangle_lang.expressions.tree import Call, Path
from tangle_lang.expressions.tree import Literal as Constant

MAX_ELEMENTS = 1000
MAX_TAKEN = 20
ABSENT_FUNCTIONS = dict.fromkeys(
    ["count", "length", "len", "size"], "return the list's length from a `script.run`"
)
"""Functions that authors expect, each with what to write instead."""
_WANTED = {"path": "a path", "integer": "a whole number", "text": "text in double quotes"}


class EvaluationError(Exception):
    """An expression fails the run."""


class Parameter(NamedTuple):
    """One parameter of an expression's function."""

    name: str
    takes: Literal["path", "integer", "text", "path or literal"]
    times: Literal["one", "optional", "many"] = "one"
    most: int | None = None
    """The largest number that it takes, if it is a count."""

    def __str__(self) -> str:
        name = f'"{self.name}"' if self.takes == "text" else self.name
        return name + {"one": "", "optional": "?", "many": ", …"}[self.times]

    def accepts(self, argument: Path | Constant | Call) -> bool:
        """Tell whether an argument is of a kind that this parameter takes."""
        if not isinstance(argument, Constant):
            return self.takes.startswith("path")
        wanted = {"integer": int, "text": str}.get(self.takes)
        return self.takes == "path or literal" or type(argument.value) is wanted


class Function(NamedTuple):
    """A function that expressions can call."""

    name: str
    parameters: tuple[Parameter, ...]
    doc: str
    apply: Callable[..., Json]
    """Takes the arguments' values. A path that misses gives None."""
    result: Callable[..., Type]
    """Takes the type of each path and the value of each literal."""
    works_on: tuple[Kind, ...] = ()
    """What its first argument must be; empty for anything."""

    @property
    def walks_a_list(self) -> bool:
        """Tell whether the function fails on a list of more than `MAX_ELEMENTS`."""
        return self.works_on == ("array",) or self.apply is _slice

    @property
    def signature(self) -> str:
        """Format the function's name and parameters as a call."""
        return f"{self.name}({', '.join(map(str, self.parameters))})"

    def parameter(self, position: int) -> Parameter | None:
        """Return the parameter that takes the argument at a position, or None if none does."""
        if position < len(self.parameters):
            return self.parameters[position]
        return self.parameters[-1] if self.parameters[-1].times == "many" else None

    def misfit(self, call: Call) -> ExpressionFault | None:
        """Return the first way in which a call departs from the signature."""
        for position, argument in enumerate(call.arguments):
            parameter = self.parameter(position)
            if parameter is None:
                return self._departure(argument.span, f"`{self.name}` takes no further argument")
            if not parameter.accepts(argument):
                wanted = _WANTED[parameter.takes]
                return self._departure(argument.span, f"`{self.name}` needs {wanted} here")
            if (
                parameter.most
                and isinstance(argument, Constant)
                and not 0 <= argument.value <= parameter.most
            ):
                message = f"`{self.name}` takes a count from 0 to {parameter.most}"
                return ExpressionFault(argument.span, message, "take more in a `script.run`")
        absent = self.parameters[len(call.arguments) :]
        if absent and absent[0].times != "optional":
            return self._departure(
                call.span, f"`{self.name}` lacks its `{absent[0].name}` argument"
            )
        return None

    def _departure(self, span: Span, message: str) -> ExpressionFault:
        """Build a fault for a call that does not fit the signature, with that as its help."""
        return ExpressionFault(span, message, f"write `{self.signature}`")


def _elements(value: Json) -> list[Json]:
    """Return a list's elements, or none for another value. Raises if there are too many."""
    if not isinstance(value, list):
        return []
    if len(value) > MAX_ELEMENTS:
        raise EvaluationError(
            f"a list of {len(value)} is past the limit of {MAX_ELEMENTS} elements"
        )
    return value


def _default(value: Json, fallback: Json) -> Json:
    """Return the fallback if a value is null or "", and else the value."""
    return fallback if value is None or value == "" else value


def _slice(value: Json, start: int, end: int | None = None) -> Json:
    """Return part of a list or of a text, as JavaScript's `slice` does."""
    if isinstance(value, list):
        return _elements(value)[start:end]
    return utf16_slice(as_text(value), start, end)


def _truncate(value: Json, length: int) -> Json:
    """Convert a value to text, and keep at most the given length."""
    return _slice(as_text(value), 0, max(0, length))


def _pick(value: Json, *keys: str) -> Json:
    """Return an object with only these keys, or None for another value."""
    return {key: value[key] for key in keys if key in value} if isinstance(value, dict) else None


def _join(value: Json, separator: str) -> Json:
    """Join a list's elements as text, with a separator."""
    return separator.join(map(as_text, _elements(value)))


def _pluck(value: Json, key: str) -> Json:
    """Return one field of each element of a list."""
    if not isinstance(value, list):
        return None
    return [item.get(key) if isinstance(item, dict) else None for item in _elements(value)]


def _first(value: Json, count: int | None = None) -> Json:
    """Return a list's first element, or with `count` a list of that many."""
    if count is None or not isinstance(value, list):
        return next(iter(_elements(value)), None)
    return _elements(value)[:count]


def _last(value: Json, count: int | None = None) -> Json:
    """Return a list's last element, or with `count` a list of that many."""
    if count is None or not isinstance(value, list):
        return next(reversed(_elements(value)), None)
    return _elements(value)[max(0, len(value) - count) :]


def _sort_by(value: Json, key: str) -> Json:
    """Sort a list of objects by a key, or return None if the value is no list."""

    def rank(element: Json) -> tuple[int, Json]:
        """Return a sort key that puts numbers first, then text, and nulls last."""
        field = element.get(key) if isinstance(element, dict) else None
        if KIND_OF[type(field)] == "number":
            return 0, field
        if isinstance(field, str):
            return 1, utf16_order(field)
        return (3 if field is None else 2), 0

    return sorted(_elements(value), key=rank) if isinstance(value, list) else None


def _taken_type(subject: Type, count: int | None = None) -> Type:
    """Return the type of what `first` or `last` gives."""
    return _element_type(subject) if count is None else array(_element_type(subject))


def _element_type(subject: Type) -> Type:
    return subject.element() or ANY


_PATH = Parameter("path", "path")
_COUNT = Parameter("count", "integer", "optional", MAX_TAKEN)
FUNCTIONS = {
    function.name: function
    for function in [
        Function(
            "default",
            (_PATH, Parameter("fallback", "path or literal")),
            'The fallback, a path or a literal, when the value is missing, null or "".',
            _default,
            lambda subject, other: union([subject, other if isinstance(other, Type) else ANY]),
        ),
        Function(
            "truncate",
            (_PATH, Parameter("length", "integer")),
            "The first `length` characters, with nothing added.",
            _truncate,
            lambda *_: STRING,
        ),
        Function(
            "upper",
            (_PATH,),
            "The value as text, in upper case.",
            lambda value: as_text(value).upper(),
            lambda _: STRING,
        ),
        Function(
            "lower",
            (_PATH,),
            "The value as text, in lower case.",
            lambda value: as_text(value).lower(),
            lambda _: STRING,
        ),
        Function(
            "slice",
            (_PATH, Parameter("start", "integer"), Parameter("end", "integer", "optional")),
            "Part of a text, as in JavaScript. A negative index counts from the end.",
            _slice,
            lambda subject, *_: array(_element_type(subject)) if subject.element() else STRING,
        ),
        Function(
            "pick",
            (_PATH, Parameter("key", "text", "many")),
            "An object with those of the keys that are present.",
            _pick,
            lambda subject, *keys: record({key: subject.field(key) or ANY for key in keys}),
            ("object",),
        ),
        Function(
            "join",
            (_PATH, Parameter("separator", "text")),
            "A list's elements as text, with the separator between them.",
            _join,
            lambda *_: STRING,
            ("array",),
        ),
        Function(
            "pluck",
            (_PATH, Parameter("key", "text")),
            "A list of that field of each element.",
            _pluck,
            lambda subject, key: array(_element_type(subject).field(key) or ANY),
            ("array",),
        ),
        Function(
            "first",
            (_PATH, _COUNT),
            f"A list's first element, or a list of its first `count`, up to {MAX_TAKEN}.",
            _first,
            _taken_type,
            ("array",),
        ),
        Function(
            "last",
            (_PATH, _COUNT),
            f"A list's last element, or a list of its last `count`, up to {MAX_TAKEN}.",
            _last,
            _taken_type,
            ("array",),
        ),
        Function(
            "sortBy",
            (_PATH, Parameter("key", "text")),
            "A list stably sorted by that field: numbers, then text, and nulls last.",
            _sort_by,
            lambda subject, _: array(_element_type(subject)),
            ("array",),
        ),
    ]
}
