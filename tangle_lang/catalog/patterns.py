"""A schema's `pattern`, matched in linear time.

Python's `re` backtracks, so that `^(a+)+$` takes hours on a short text. Pydantic carries Rust's
engine, which does not.
"""

import re
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

# The Hub reads patterns as JavaScript. Rust gives these a meaning of its own: nested classes,
# operations on classes, and some escapes.
_READ_DIFFERENTLY = re.compile(r"\[\[|\[:|\[\^?\]|&&|--|~~|\\[<>Az]")


class PatternError(Exception):
    """The pattern is malformed, looks around or back, or could mean another thing to the Hub."""


def matches(pattern: str, text: str) -> bool:
    """Tell whether a JSON Schema pattern matches a text."""
    return _compiled(pattern).isinstance_python(text)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> SchemaValidator:
    """Compile a pattern with Rust's regex engine, or raise `PatternError` if unsupported."""
    if _READ_DIFFERENTLY.search(pattern):
        raise PatternError
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except (SchemaError, ValueError):
        raise PatternError from None
