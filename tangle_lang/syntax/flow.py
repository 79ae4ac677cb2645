"""Keys and items that YAML makes by accident inside `{ }` and `[ ]`."""

from collections.abc import Container
from itertools import takewhile

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Fix, replace
from tangle_lang.syntax.errors import TIGHT_KEY
from tangle_lang.syntax.nodes import Mapping, Scalar
from tangle_lang.syntax.scalars import quoted

_COLON = lazy_pattern(r"\s*:")
_ID_OR_ADDRESS = lazy_pattern(r"[A-Z](?=[A-Z]*\d)[A-Z\d]{6,}|[\w.+-]+@[\w.-]+")


def cut_by_comma(
    source: Source, mapping: Mapping, name: str, known: Container[str] = ()
) -> tuple[str, str, Fix | None] | None:
    """Explain a key with no colon inside `{ }`, as a message, help and a fix.

    Such a key is usually the rest of a text with a comma. Any other key gives None.
    """
    strays = split_off(source, mapping)
    if name not in strays:
        return None
    key, names = mapping.keys[name], list(mapping.keys)
    if found := TIGHT_KEY.match(source.text, *key.span):
        # Unless the key is a known one, this may as well be the rest of a text with a comma.
        fix = replace((found.end(), found.end()), " ", "Add a space", safe=found[0][:-1] in known)
        return "a colon ends a key only when a space follows it", f"write `{found[0]} …`", fix
    before = names.index(name) - 1
    text = mapping.entries[names[before]] if before >= 0 else None
    if not isinstance(text, Scalar) or text.style or not isinstance(text.value, str):
        return None
    *_, last = takewhile(lambda each: each in strays, names[before + 1 :])
    span = (text.start, mapping.keys[last].end)
    fix = replace(span, quoted(source[span]), "Add quotes", safe=False)
    message = "inside `{ }` a comma ends unquoted text, so this became a key"
    return message, "put the whole text in quotes", None if "\n" in source[span] else fix


def split_off(source: Source, mapping: Mapping) -> set[str]:
    """Return the keys of a flow mapping that no colon follows."""
    keys = mapping.keys.items() if mapping.flow and len(mapping.keys) < 100 else ()
    return {name for name, key in keys if not _COLON.match(source.text, key.end)}


def run_together(item: Scalar) -> Fix | None:
    """Return the fix for an item of `[ ]` that is several ids or addresses with no commas."""
    names = item.value.split() if item.flow and not item.style else ()
    if len(names) < 2 or not all(map(_ID_OR_ADDRESS.fullmatch, names)):
        return None
    return replace(item.span, ", ".join(names), "Add the commas", safe=False)
