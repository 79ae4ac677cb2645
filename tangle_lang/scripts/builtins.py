"""What JavaScript's own functions and operators give, where that is always the same.

Both the likely types here and the sure values of `sure/members` derive from these tables.
"""

from typing import Literal, TypeVar

from tangle_lang.base.types import BOOLEAN, NUMBER, OPEN_OBJECT, STRING, Type, array

_T = TypeVar("_T")

Result = Literal["string", "boolean", "number", "bounded"]
"""A `bounded` number lies within ±2**53. Any other may be NaN or infinite."""


def giving(result: _T, names: str) -> dict[str, _T]:
    """Map each of some space-separated names to one result."""
    return dict.fromkeys(names.split(), result)


PURE_FUNCTIONS: dict[str, Result] = {
    **giving("string", "String encodeURI encodeURIComponent decodeURI decodeURIComponent"),
    **giving("string", "btoa atob"),
    **giving("number", "parseInt parseFloat Number.parseInt Number.parseFloat Date.parse Date.UTC"),
    **giving("number", "Math.pow Math.sqrt Math.log Math.log2 Math.log10 Math.exp Math.sign"),
    **giving("bounded", "Date.now Math.random"),
    **giving("boolean", "Boolean isNaN isFinite Array.isArray Object.is Object.hasOwn"),
    **giving("boolean", "Number.isNaN Number.isFinite Number.isInteger Number.isSafeInteger"),
}
"""Global functions that change nothing which they are given, by the way that they are written."""

ROUNDERS = tuple(
    f"Math.{each}" for each in ("round", "floor", "ceil", "trunc", "abs", "min", "max")
)
"""Functions that give a finite number for finite ones."""

PURE_METHODS: dict[str, dict[str, Result]] = {
    "string": {
        **giving("string", "trim trimStart trimEnd toLowerCase toUpperCase padStart padEnd repeat"),
        **giving("string", "slice substring substr charAt concat normalize replace replaceAll"),
        **giving("boolean", "includes startsWith endsWith"),
        **giving("bounded", "indexOf lastIndexOf search localeCompare"),
        "toString": "string",
        "charCodeAt": "number",
    },
    "number": giving("string", "toFixed toString toPrecision toLocaleString"),
    "object": {"hasOwnProperty": "boolean", "toString": "string"},
    "array": {
        **giving("string", "join toString"),
        **giving("bounded", "indexOf lastIndexOf"),
        **giving("boolean", "includes hasOwnProperty"),
    },
    "Date": {
        **giving("string", "toISOString toString toUTCString toDateString toLocaleString"),
        **giving("string", "toLocaleDateString toLocaleTimeString"),
        **giving("number", "getTime getDay getDate getMonth getFullYear getHours getMinutes"),
        **giving("number", "getUTCDay getUTCDate getUTCMonth getUTCFullYear getUTCHours"),
    },
    "RegExp": {"test": "boolean"},
    "Set": {"has": "boolean"},
}
"""The methods that change nothing, by the kind of their object."""

SEARCHING_METHODS: dict[str, Result] = {
    **giving("bounded", "findIndex findLastIndex"),
    **giving("boolean", "some every"),
}
"""The methods of an array that call a function on its elements, and give no element."""

_TYPES: dict[Result, Type] = {
    "string": STRING,
    "boolean": BOOLEAN,
    "number": NUMBER,
    "bounded": NUMBER,
}
_COMMON_NAMES = ("slice", "concat", "search", "replace", "repeat", "normalize", "test", "has")
"""Other objects have methods of these names, which give something else."""

FUNCTIONS = {
    **{name: _TYPES[result] for name, result in PURE_FUNCTIONS.items()},
    **dict.fromkeys(("Number", *ROUNDERS), NUMBER),
    **giving(array(), "Array.from Object.values Object.entries"),
    "JSON.stringify": STRING,
    "Object.keys": array(STRING),
    "Object.fromEntries": OPEN_OBJECT,
}
"""The likely result of each global function."""

METHODS = {
    name: _TYPES[result]
    for methods in (*PURE_METHODS.values(), SEARCHING_METHODS)
    for name, result in methods.items()
    if name not in _COMMON_NAMES
} | {"split": array(STRING)}
"""Methods whose name tells their likely result, unless the script defines one of that name."""

SAME_ELEMENTS = ("filter", "slice", "sort", "toSorted", "reverse", "toReversed")
"""The methods of an array that give an array of the same elements."""

OFTEN_UNCALLED = ("trim", "toLowerCase", "toUpperCase", "toISOString", "getTime", "toFixed")
"""Methods that are called with no argument, and so are taken for fields."""

OPERATORS = {
    **giving(NUMBER, "- * / % ** & | ^ << >> >>> ~ ++ -- -= *= /= %="),
    **giving(BOOLEAN, "! == === != !== < <= > >= in instanceof delete"),
    "typeof": STRING,
}

OBJECT_MEMBERS = frozenset({"constructor", "hasOwnProperty", "toString", "valueOf"})
STRING_MEMBERS = OBJECT_MEMBERS | frozenset(
    """at charAt charCodeAt codePointAt concat endsWith includes indexOf isWellFormed
    lastIndexOf length localeCompare match matchAll normalize padEnd padStart repeat replace
    replaceAll search slice split startsWith substr substring toLocaleLowerCase toLocaleString
    toLocaleUpperCase toLowerCase toUpperCase toWellFormed trim trimEnd trimLeft trimRight
    trimStart""".split()  # noqa: SIM905
)
ARRAY_MEMBERS = OBJECT_MEMBERS | frozenset(
    """at concat copyWithin entries every fill filter find findIndex findLast findLastIndex flat
    flatMap forEach includes indexOf join keys lastIndexOf length map pop push reduce reduceRight
    reverse shift slice some sort splice toLocaleString toReversed toSorted toSpliced unshift values
    with""".split()  # noqa: SIM905
)
RESPONSE_MEMBERS = OBJECT_MEMBERS | frozenset(
    """arrayBuffer blob body bodyUsed bytes clone formData headers json ok redirected status
    statusText text type url""".split()  # noqa: SIM905
)
