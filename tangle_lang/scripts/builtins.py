"""What JavaScript's own functions and operators give, where that is always the same."""

from tangle_lang.base.types import BOOLEAN, NUMBER, OPEN_OBJECT, STRING, Type, array


def _giving(type: Type, names: str) -> dict[str, Type]:
    """Map each of some space-separated names to one type."""
    return dict.fromkeys(names.split(), type)


FUNCTIONS = {
    **_giving(STRING, "String encodeURIComponent decodeURIComponent btoa atob JSON.stringify"),
    **_giving(NUMBER, "Number parseInt parseFloat Number.parseInt Number.parseFloat Date.now"),
    **_giving(NUMBER, "Math.round Math.floor Math.ceil Math.min Math.max Math.abs Math.random"),
    **_giving(BOOLEAN, "Boolean Array.isArray isNaN Number.isNaN Number.isFinite Number.isInteger"),
    **_giving(array(), "Array.from Object.values Object.entries"),
    "Object.keys": array(STRING),
    "Object.fromEntries": OPEN_OBJECT,
}
"""Global functions, by the way that they are written."""

METHODS = {
    **_giving(STRING, "join trim trimStart trimEnd toLowerCase toUpperCase padStart padEnd"),
    **_giving(STRING, "toString toFixed toISOString toLocaleString substring replaceAll"),
    **_giving(BOOLEAN, "includes startsWith endsWith some every"),
    **_giving(NUMBER, "indexOf findIndex getTime"),
    "split": array(STRING),
}
"""Methods whose name tells their result, unless the script defines one of that name."""

SAME_ELEMENTS = ("filter", "slice", "sort", "toSorted", "reverse", "toReversed")
"""The methods of an array that give an array of the same elements."""

OFTEN_UNCALLED = ("trim", "toLowerCase", "toUpperCase", "toISOString", "getTime", "toFixed")
"""Methods that are called with no argument, and so are taken for fields."""

OPERATORS = {
    **_giving(NUMBER, "- * / % ** & | ^ << >> >>> ~ ++ -- -= *= /= %="),
    **_giving(BOOLEAN, "! == === != !== < <= > >= in instanceof delete"),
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
