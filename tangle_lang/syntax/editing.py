"""Edits that keep the YAML around them valid."""

from collections.abc import Iterable

from tangle_lang.base.source import Source
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Edit, Fix, apply_edits
from tangle_lang.syntax.nodes import Mapping, Scalar
from tangle_lang.syntax.offsets import span_in
from tangle_lang.syntax.scalars import as_scalar, can_be_plain, escaped, quoted


def edit_value(source: Source, scalar: Scalar, changes: Iterable[Edit]) -> tuple[Edit, ...]:
    """Return the edits to the file that make some one-line changes to a string's value."""
    changes = list(changes)
    changed = apply_edits(scalar.value, changes)
    if not scalar.style and not can_be_plain(changed.replace("\n", " "), scalar.flow):
        return (Edit(scalar.span, quoted(changed)),)
    return tuple(
        Edit(span_in(source, scalar, *span), escaped(text, scalar.style)) for span, text in changes
    )


def set_text(scalar: Scalar, text: str) -> Edit:
    """Return the edit that gives a key or a value another string, in the quotes that it has."""
    if scalar.style in ("'", '"'):
        return Edit(scalar.span, scalar.style + escaped(text, scalar.style) + scalar.style)
    return Edit(scalar.span, as_scalar(text, scalar.flow))


def respell(scalar: Scalar, meant: str | None, *, safe: bool) -> Fix | None:
    """Return the fix that writes `meant` in place of a scalar, or None without one."""
    return Fix(f"Write {quote(meant)}", (set_text(scalar, meant),), safe) if meant else None


def insert_entry(source: Source, mapping: Mapping, before: str, entry: str) -> Edit:
    """Return the edit that adds a one-line `key: value` to a mapping, ahead of `before`."""
    start = mapping.keys[before].start
    return Edit((start, start), entry + separator_before(source, mapping, before))


def separator_before(source: Source, mapping: Mapping, key: str) -> str:
    """Return the comma or line break that ends a new entry inserted before `key`."""
    indent = " " * (source.position(mapping.keys[key].start).column - 1)
    return ", " if mapping.flow else source.newline + indent
