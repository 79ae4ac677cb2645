"""What a run knows of the values that it writes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.values import Json, as_text
from tangle_lang.catalog.conduct import is_computed
from tangle_lang.checks.chains.values import (
    ALWAYS,
    UNCHANGED,
    Copy,
    Fields,
    Items,
    Keys,
    OneOf,
    PartialText,
    Value,
    conjuncts,
    exactly,
)
from tangle_lang.expressions.conditions import Comparison, Condition
from tangle_lang.expressions.templates import holes_in
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects.records import COMPUTED


class WritingRun(NamedTuple):
    """One run, or a child within it. Its values are in terms of the outermost run's trigger."""

    trigger: Fields = UNCHANGED
    condition: Condition = ALWAYS
    """What the outermost trigger has met."""
    vocabulary: str = ""
    """The prompts and scripts, from which computed text may take its words."""
    lasting: Sequence[str] = ()
    """The parts of an issue or a pull request that no write of the run changes."""

    def value_of(self, written: Json) -> Value:
        """Return what is known of a config's value, once its expressions are expanded."""
        if isinstance(written, list) and any(map(is_computed, written)):
            return Items(tuple(each for each in written if not is_computed(each)))
        if not is_computed(written):
            return None if "${" in str(written) else exactly(written)
        parts = list(self._parts(written))
        return parts[0] if len(parts) == 1 else self._joined(parts)

    def fields_of(self, written: Json, keys: Keys = ()) -> dict[Keys, Value]:
        """Return what is known of each value inside an object that is sent whole, by its keys."""
        if not isinstance(written, dict):
            return {keys: self.value_of(written)}
        fields: dict[Keys, Value] = {keys: exactly(dict.fromkeys(written, True))}
        for key, each in written.items():
            fields |= self.fields_of(each, (*keys, key))
        return fields

    def narrowed(self, value: Value) -> Value:
        """Replace a copy by the values that the run's conditions leave it."""
        for test in self._tests_of(value):
            if test.op in ("eq", "in"):
                return OneOf(tuple(test.value)) if test.op == "in" else exactly(test.value)
        return value

    def as_prose(self, value: Value) -> Value:
        """Return a value as text whose computed parts hold only words from the workflow itself."""
        text = self._joined([value])
        return text._replace(vocabulary=self.vocabulary) if isinstance(text, PartialText) else text

    def _parts(self, text: str) -> Iterator[Value]:
        """Yield what is known of each literal piece and each expression of a template."""
        for at, piece in enumerate(text.split(COMPUTED)):
            yield from [None] * bool(at)
            done = 0
            for hole in holes_in(piece):
                yield from [exactly(piece[done : hole.start])] * (hole.start > done)
                path = hole.expression
                yield self.trigger.read(path) if isinstance(path, Path) else None
                done = hole.end
            yield from [exactly(piece[done:])] * (done < len(piece))

    def _joined(self, parts: list[Value]) -> Value:
        """Concatenate the parts of a template into one value, exact or partly known."""
        pieces = [""]
        for part in parts:
            first, *rest = self._pieces(self.narrowed(part))
            pieces[-1:] = [pieces[-1] + first, *rest]
        copies = tuple(keys for part in parts for keys in _copies_in(part))
        return PartialText(tuple(pieces), copies=copies) if pieces[1:] else exactly(pieces[0])

    def _pieces(self, value: Value) -> tuple[str, ...]:
        """Return the known pieces of a value's text, with an unknown gap between each two."""
        if isinstance(value, PartialText):
            return value.pieces
        if isinstance(value, OneOf) and [type(each) for each in value.values] in ([str], [int]):
            return (as_text(value.values[0]),)
        sought = (each.value for each in self._tests_of(value) if each.op == "contains")
        return ("", *(each for each in sought if isinstance(each, str)), "")

    def _tests_of(self, value: Value) -> Iterator[Comparison]:
        """Yield the comparisons that the run's condition makes of a copied value."""
        for each in conjuncts(self.condition) if isinstance(value, Copy) else ():
            if isinstance(each, Comparison) and Copy(each.path.segments) == value:
                yield each


def _copies_in(value: Value) -> tuple[Keys, ...]:
    """Return the fields of the trigger that stand whole in a value."""
    if isinstance(value, Copy):
        return (value.keys,)
    return value.copies if isinstance(value, PartialText) else ()
