"""JSON values as the platform, which is written in JavaScript, sees and prints them."""

import json
import math
from typing import Any, Literal

Json = Any
Kind = Literal["string", "number", "boolean", "null", "array", "object"]

KIND_OF: dict[type, Kind] = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
    list: "array",
    dict: "object",
}
KIND_NAMES: dict[Kind, str] = {
    "string": "text",
    "number": "a number",
    "boolean": "a boolean",
    "null": "null",
    "array": "a list",
    "object": "a mapping",
}
_DEEPEST = 100
_TOO_DEEP = f"it is nested more than {_DEEPEST} deep"


def number(value: float) -> int | float:
    """Return a whole float as an int. JavaScript has one number type, so `3.0` is the integer 3."""
    return int(value) if value.is_integer() and abs(value) < 1e21 else value


def parse_json(text: str) -> Json:
    """Parse JSON from outside into values that a run can hold.

    A number that JSON cannot hold becomes null. Raises `ValueError`, also if it nests too deeply.
    """
    try:
        value = json.loads(text, parse_int=_integer, parse_float=_finite, parse_constant=_finite)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    level: list[Json] = [[value]]
    for _ in range(_DEEPEST + 1):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP)
    return value


def _integer(digits: str) -> float | None:
    """Parse a JSON integer, through a float if it is over 21 characters long."""
    return int(digits) if len(digits) <= 21 else _finite(digits)


def _finite(digits: str) -> float | None:
    """Parse a number, or return None if it is not finite."""
    return number(value) if math.isfinite(value := float(digits)) else None


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_slice(text: str, start: int, end: int | None) -> str:
    """Slice text by UTF-16 code units, as JavaScript does."""
    units = text.encode("utf-16-le", "surrogatepass")
    return units[start * 2 : None if end is None else end * 2].decode("utf-16-le", "replace")


def utf16_order(text: str) -> bytes:
    """Return a key that sorts strings as JavaScript does, by UTF-16 unit."""
    return text.encode("utf-16-be", "surrogatepass")


def join_surrogates(text: str) -> str:
    """Join each pair of UTF-16 surrogates into one character, and turn a lone half into U+FFFD.

    JSON spells an emoji as two escapes.
    """
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def utf8_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def as_text(value: Json) -> str:
    """Return the text that a value becomes inside `${…}`."""
    if isinstance(value, str):
        return value
    return "" if value is None else compact_json(value)


def compact_json(value: Json) -> str:
    """Serialise a value as JavaScript's `JSON.stringify` writes it."""
    if isinstance(value, dict):
        members = (f"{compact_json(key)}:{compact_json(value[key])}" for key in _key_order(value))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(compact_json, value)) + "]"
    if KIND_OF[type(value)] == "number":
        return _number_text(float(value))
    return json.dumps(value, ensure_ascii=False)


def same(left: Json, right: Json) -> bool:
    """Tell whether two JSON values are strictly equal: `false` is not `0`, but `1` is `1.0`."""
    if KIND_OF[type(left)] != KIND_OF[type(right)]:
        return False
    if isinstance(left, list):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    return bool(left == right)


def _key_order(mapping: dict[str, Json]) -> list[str]:
    """Return a mapping's keys in JavaScript's order: array indices first, rising, then the rest."""

    def rank(key: str) -> float:
        """Return a sort key that puts array indices first, in numeric order."""
        is_index = key.isdecimal() and len(key) < 11 and str(int(key)) == key
        return int(key) if is_index and int(key) < 2**32 - 1 else math.inf

    return sorted(mapping, key=rank)


def _number_text(value: float) -> str:
    """Format a number as JavaScript's `JSON.stringify` does."""
    if not math.isfinite(value):
        return "null"
    mantissa, _, exponent = repr(value).partition("e")
    if not exponent:
        return mantissa.removesuffix(".0") if value else "0"
    # Python switches to an exponent outside 1e-4 to 1e16, JavaScript outside 1e-6 to 1e21.
    power, sign = int(exponent), "-" if value < 0 else ""
    digits = mantissa.lstrip("-").replace(".", "")
    if 0 < power < 21:
        return sign + digits.ljust(power + 1, "0")
    if -7 < power < 0:
        return f"{sign}0.{'0' * (-power - 1)}{digits}"
    return f"{mantissa}e{power:+}"
