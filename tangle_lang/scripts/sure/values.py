"""Sets of JavaScript values, and what the operators make of them."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import Literal, NamedTuple


class Tag(Enum):
    """A single value such as `null`, or all the values of one sort."""

    UNDEFINED = auto()
    ABSENT = auto()  # A missing field, or a hole in an array. It is read as `undefined`.
    NULL = auto()
    TRUE = auto()
    FALSE = auto()
    STRING = auto()
    BOUNDED = auto()  # A number within ±2**53, such as a length.
    FINITE = auto()
    NOT_FINITE = auto()  # NaN and the infinities, which JSON writes as null.
    FOREIGN = auto()  # Any object, function, symbol or bigint that is not followed.


SiteKind = Literal["object", "array", "function", "promise", "Date", "RegExp", "Set"]


class AllocationSite:
    """An allocation site: all the objects that one place in the script creates."""

    def __init__(self, kind: SiteKind, serial: int) -> None:
        self.kind = kind
        self.serial = serial
        self.fields: dict[str, Cell] = {}
        self.other_fields = Cell()
        """What a field that `fields` lacks may hold."""
        self.items = Cell()
        """The elements of an array or a set, or the result of a promise or a function."""
        self.is_written = False
        """Whether it may change after it is created."""
        self.has_escaped = False
        """Whether code that is not followed can reach it, and so do anything to it."""

    def cells(self) -> "list[Cell]":
        """List the cells of all of the site's fields and elements."""
        return [*self.fields.values(), self.other_fields, self.items]


class Builtin(NamedTuple):
    """An object or function of the language or the platform, such as `Math.max`."""

    name: str


Atom = Tag | AllocationSite | Builtin | str | float
Value = frozenset[Atom]
"""All that an expression can give. It is empty if the expression never completes."""


class Cell:
    """Every value that a variable or a field is ever given."""

    def __init__(self) -> None:
        self.value: Value = frozenset()


class CannotFollowError(Exception):
    """The script does something after which nothing is sure, such as changing a built-in."""


def value_of(*atoms: Atom) -> Value:
    """Make the set of these atoms."""
    return frozenset(atoms)


def either(values: Iterable[Value]) -> Value:
    """Return the union of some sets of values."""
    return NEVER.union(*values)


NEVER = value_of()
UNDEFINED = value_of(Tag.UNDEFINED)
ABSENT = value_of(Tag.ABSENT)
NULL = value_of(Tag.NULL)
NULLISH = UNDEFINED | NULL
BOOLEAN = value_of(Tag.TRUE, Tag.FALSE)
STRING = value_of(Tag.STRING)
BOUNDED = value_of(Tag.BOUNDED)
FINITE = value_of(Tag.FINITE)
NUMBER = value_of(Tag.FINITE, Tag.NOT_FINITE)
FOREIGN = value_of(Tag.FOREIGN)
JSON_SCALAR = NULL | BOOLEAN | STRING | NUMBER  # `JSON.parse("1e999")` is Infinity.
ANYTHING = JSON_SCALAR | UNDEFINED | FOREIGN

_FALSY = NULLISH | {Tag.FALSE, "", 0.0}
_FALSY_PART: dict[Atom, Atom] = {
    Tag.STRING: "",
    Tag.BOUNDED: 0.0,
    Tag.FINITE: 0.0,
    Tag.NOT_FINITE: Tag.NOT_FINITE,
    Tag.FOREIGN: Tag.FOREIGN,
}
_TYPE_OF = {
    Tag.UNDEFINED: "undefined",
    Tag.NULL: "object",
    Tag.TRUE: "boolean",
    Tag.FALSE: "boolean",
    Tag.STRING: "string",
}
_COMPARISONS = ("==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "instanceof")
_BITWISE = ("&", "|", "^", "<<", ">>", ">>>")


def number(value: float) -> Value:
    """Return a number as a constant if JSON writes it exactly, or else as its sort."""
    if abs(value) < 2**53:
        return value_of(float(value))
    return FINITE if abs(value) <= 1e308 else NUMBER


def number_literal(text: str) -> Value:
    """Return the value of a JavaScript number literal."""
    digits = text.replace("_", "")
    if digits.endswith("n"):
        return FOREIGN
    return number(int(digits, 0) if digits[1:2].lower() in ("x", "o", "b") else float(digits))


def as_read(value: Value) -> Value:
    """Replace `ABSENT` by `undefined`, as reading a missing field does."""
    return value - ABSENT | UNDEFINED if Tag.ABSENT in value else value


def is_string(atom: Atom) -> bool:
    """Tell whether an abstract value is a string, known or not."""
    return atom is Tag.STRING or isinstance(atom, str)


def is_bounded(atom: Atom) -> bool:
    """Tell whether an atom is a number within ±2**53."""
    return atom is Tag.BOUNDED or isinstance(atom, float)


def is_finite(atom: Atom) -> bool:
    """Tell whether an abstract value is a finite number."""
    return atom is Tag.FINITE or is_bounded(atom)


def is_number(atom: Atom) -> bool:
    """Tell whether an abstract value is a number, finite or not."""
    return atom is Tag.NOT_FINITE or is_finite(atom)


def is_single(atom: Atom) -> bool:
    """Tell whether an atom stands for exactly one primitive value."""
    return isinstance(atom, str | float) or atom in NULLISH or atom in BOOLEAN


def is_foreign(atom: Atom) -> bool:
    """Tell whether an atom is an object that code which is not followed can reach."""
    return atom is Tag.FOREIGN or (isinstance(atom, AllocationSite) and atom.has_escaped)


def is_known_function(atom: Atom) -> bool:
    """Tell whether an abstract value is a built-in or a function of the script."""
    return isinstance(atom, Builtin) or (
        isinstance(atom, AllocationSite) and atom.kind == "function"
    )


def may_be_callable(value: Value) -> bool:
    """Tell whether any of a value's possibilities is a function or is foreign."""
    return any(is_foreign(atom) or is_known_function(atom) for atom in value)


def truthy(value: Value) -> Value:
    """Return the part of a set of values that can be truthy."""
    return value - _FALSY


def falsy(value: Value) -> Value:
    """Return the part of a set of values that can be falsy."""
    return value & _FALSY | {_FALSY_PART[atom] for atom in value if atom in _FALSY_PART}


def type_names(atom: Atom) -> tuple[str, ...]:
    """List what `typeof` can give."""
    if isinstance(atom, AllocationSite):
        return ("function" if atom.kind == "function" else "object",)
    if atom is Tag.FOREIGN or isinstance(atom, Builtin):
        return "object", "function", "symbol", "bigint"
    if isinstance(atom, Tag) and atom in _TYPE_OF:
        return (_TYPE_OF[atom],)
    return ("string" if isinstance(atom, str) else "number",)


def unary(operator: str, value: Value) -> Value:
    """Return what a unary operator can give for a set of values."""
    match operator:
        case "!":
            return BOOLEAN
        case "void":
            return UNDEFINED
        case "typeof":
            return value_of(*(name for atom in value for name in type_names(atom)))
        case "-":
            negated = (0 - atom if isinstance(atom, float) else atom for atom in to_number(value))
            return value_of(*negated) | (FOREIGN if any(map(is_foreign, value)) else NEVER)
        case "+":
            return to_number(value)
    return binary("^", value, value)


def to_number(value: Value) -> Value:
    """Return what `Number(…)` can give for a set of values."""
    return either(value_of(atom) if is_number(atom) else NUMBER for atom in value)


def binary(operator: str, left: Value, right: Value) -> Value:
    """Apply an operator that evaluates both of its sides."""
    if not left or not right:
        return NEVER
    if operator in _COMPARISONS:
        return BOOLEAN
    if operator == "+" and (all(map(is_string, left)) or all(map(is_string, right))):
        return STRING
    found = BOUNDED if operator in _BITWISE else _arithmetic(operator, left, right)
    if operator == "+" and not all(map(_adds_as_number, left | right)):
        found |= STRING
    may_be_bigints = any(map(is_foreign, left)) and any(map(is_foreign, right))
    return found | FOREIGN if may_be_bigints else found


def _adds_as_number(atom: Atom) -> bool:
    """Tell whether `+` takes an atom as a number, and not as text."""
    return is_number(atom) or atom in NULLISH or atom in BOOLEAN


def _arithmetic(operator: str, left: Value, right: Value) -> Value:
    """Return the sort of number that an operation gives: surely finite, or any."""
    if not all(map(is_finite, left | right)):
        return NUMBER
    bounded = [all(map(is_bounded, side)) for side in (left, right)]
    if operator in ("+", "-"):  # Adding so little to the largest number leaves it as it is.
        stays_finite = any(bounded)
    elif operator in ("/", "%"):
        stays_finite = all(isinstance(atom, float) and abs(atom) >= 1 for atom in right)
    else:
        stays_finite = operator == "*" and all(bounded)
    return FINITE if stays_finite else NUMBER
