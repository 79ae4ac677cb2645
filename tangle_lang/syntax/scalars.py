"""What a plain scalar means in the YAML 1.2 core schema, and how to write a string back."""

import json
import math
from collections.abc import Callable

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.values import Json, number

_WORDS: dict[str, Json] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"], None),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], math.nan),
    **{sign + word: math.inf for sign in ("", "+") for word in (".inf", ".Inf", ".INF")},
    **dict.fromkeys(["-.inf", "-.Inf", "-.INF"], -math.inf),
}
_DECIMAL = lazy_pattern(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_OTHER_BASE = lazy_pattern(r"0o[0-7]{1,250}|0x[0-9a-fA-F]{1,250}")
_NEEDS_QUOTES = lazy_pattern(r"""^[-?:,\[\]{}#&*!|>'"%@`\s]|:(?:\s|$)|\s#|\s$|[\x00-\x1f]""")
_FLOW_INDICATOR = lazy_pattern(r"[,\[\]{}]")


def resolve(text: str) -> Json:
    """Return the value of an unquoted scalar. `on`, `yes`, dates and `1_000` stay strings."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] > "9":
        return text
    if len(text) < 16 and text.isdigit() and text.isascii():
        return int(text)
    if _DECIMAL.fullmatch(text):
        return number(float(text))
    return number(float(int(text, 0))) if _OTHER_BASE.fullmatch(text) else text


def can_be_plain(text: str, flow: bool) -> bool:
    """Tell whether a string reads back as itself without quotes."""
    if _NEEDS_QUOTES.search(text) or (flow and _FLOW_INDICATOR.search(text)):
        return False
    return isinstance(resolve(text), str)


def quoted(text: str) -> str:
    """Put a string in the quotes that need the fewest escapes."""
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False)


def as_scalar(text: str, flow: bool) -> str:
    """Write a string as YAML, quoted only if it must be."""
    return text if can_be_plain(text, flow) else quoted(text)


def escaped(text: str, style: str) -> str:
    """Escape one line of text for the inside of a scalar of the given style."""
    if style == '"':
        return json.dumps(text, ensure_ascii=False)[1:-1]
    return text.replace("'", "''") if style == "'" else text


def in_flow_style(data: Json, write_scalar: Callable[[Json], str]) -> str:
    """Write data as flow-style YAML on one line. `write_scalar` writes each key and leaf."""

    def write(value: Json) -> str:
        """Format a value as flow-style YAML, recursively."""
        if isinstance(value, dict):
            entries = ", ".join(f"{write(key)}: {write(each)}" for key, each in value.items())
            return f"{{ {entries} }}"
        if isinstance(value, list):
            return f"[{', '.join(map(write, value))}]"
        return write_scalar(value)

    return write(data)
