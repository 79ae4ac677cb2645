"""What the language's and the platform's functions give, where that is always the same."""

from tangle_lang.scripts.builtins import (
    ARRAY_MEMBERS,
    OBJECT_MEMBERS,
    PURE_FUNCTIONS,
    PURE_METHODS,
    ROUNDERS,
    STRING_MEMBERS,
    Result,
    giving,
)
from tangle_lang.scripts.sure.values import (
    ANYTHING,
    BOOLEAN,
    BOUNDED,
    FINITE,
    NEVER,
    NUMBER,
    STRING,
    UNDEFINED,
    AllocationSite,
    Atom,
    Builtin,
    Tag,
    Value,
    is_string,
    value_of,
)

_VALUES: dict[Result, Value] = {
    "string": STRING,
    "boolean": BOOLEAN,
    "number": NUMBER,
    "bounded": BOUNDED,
}


def values_of(results: dict[str, Result]) -> dict[str, Value]:
    """Turn a table of `builtins` into one of sure values."""
    return {name: _VALUES[result] for name, result in results.items()}


READERS = {
    **values_of(PURE_FUNCTIONS),
    **giving(UNDEFINED, "console.log console.info console.debug console.warn console.error"),
    "fetch": ANYTHING,
    "HubClient.fromEnv": value_of(Builtin("hub")),
}
"""Functions that change nothing which they are given."""

REQUESTS = frozenset(
    """state.get state.getEntry state.set state.cas state.delete hub.tools.invoke hub.tools.search
    hub.tools.describe""".split()  # noqa: SIM905
)
"""Functions that send their arguments as JSON, and promise any JSON value or nothing."""

OTHER_FUNCTIONS = frozenset(
    """Number JSON.parse JSON.stringify Object.keys Object.values Object.entries Object.freeze
    Array.from Promise.resolve Promise.all Date RegExp Set Error TypeError
    RangeError""".split()  # noqa: SIM905
)
"""Functions and classes with a rule of their own in `library.py`."""

_FUNCTIONS = {*READERS, *ROUNDERS, *REQUESTS, *OTHER_FUNCTIONS}
_OWNERS = {name.rsplit(".", depth)[0] for name in _FUNCTIONS for depth in (1, 2)} - _FUNCTIONS

METHODS = {owner: values_of(methods) for owner, methods in PURE_METHODS.items()}
METHODS["string"]["at"] = STRING | UNDEFINED
"""The methods that change nothing, by the kind of their object."""

_OF_EVERY_OBJECT = OBJECT_MEMBERS | {"isPrototypeOf", "propertyIsEnumerable", "toLocaleString"}
_OF_NUMBERS = {*METHODS["number"], "toExponential"}
_OF_STRINGS = STRING_MEMBERS | frozenset(
    """anchor big blink bold fixed fontcolor fontsize italics link small strike sub
    sup""".split()  # noqa: SIM905
)
_OF_ARRAYS = ARRAY_MEMBERS - {"length"}
_CONSTANTS = {
    **giving(value_of(Tag.NOT_FINITE), "NaN Infinity Number.NaN Number.POSITIVE_INFINITY"),
    **giving(FINITE, "Math.PI Math.E Number.MAX_SAFE_INTEGER Number.EPSILON"),
}


def builtin(name: str) -> Value:
    """Look up a global or one of its members. One that has no rule gives `NEVER`."""
    if name in _FUNCTIONS or name in _OWNERS:
        return value_of(Builtin(name))
    return _CONSTANTS.get(name, NEVER)


def is_namespace(atom: Builtin) -> bool:
    """Tell whether a built-in only holds functions, as `Math` does."""
    return atom.name in _OWNERS


def is_inherited(owner: Atom, key: object) -> bool:
    """Tell whether the prototype of a value may have this member."""
    if key in _OF_EVERY_OBJECT or str(key).startswith("__"):
        return True
    if isinstance(owner, AllocationSite):
        return key in _OF_ARRAYS if owner.kind == "array" else owner.kind != "object"
    return key in (_OF_STRINGS if is_string(owner) else _OF_NUMBERS)
