"""Builds types while it remembers where their fields are written, within a budget of work."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from tangle_lang.base.source import Span
from tangle_lang.base.types import ANY, NULL, Coverage, Type, record, union
from tangle_lang.scripts.records import Places

Field = tuple[Type, Span | None]

_MAX_STEPS = 20_000
_MAX_DEPTH = 40


class TypeBuilder:
    """A maker of types that records where their fields are written."""

    def __init__(self) -> None:
        self.places = Places({}, {})
        self._steps = 0
        self._active: set[object] = set()

    @contextmanager
    def visiting(self, subject: object, cost: int = 1) -> Iterator[bool]:
        """Guard a recursive visit, yielding False on a cycle or once the budget is spent.

        The caller then uses `ANY`.
        """
        self._steps += cost
        if subject in self._active or len(self._active) > _MAX_DEPTH or self._steps > _MAX_STEPS:
            yield False
            return
        self._active.add(subject)
        yield True
        self._active.remove(subject)

    def record(self, fields: Mapping[str, Field], coverage: Coverage = "complete") -> Type:
        """Make an object type, and remember where each field is written."""
        self._steps += len(fields)
        made = record({name: type for name, (type, _) in fields.items()}, coverage)
        self.places.fields[made] = {name: span for name, (_, span) in fields.items() if span}
        return made

    def either(self, types: Iterable[Type]) -> Type:
        """Make the union of some types, and remember its members."""
        options = list(dict.fromkeys(one for each in types for one in self.places.options(each)))
        made = union(options)
        if made not in options:
            self.places.members[made] = options
        return made

    def fields_of(self, type: Type) -> dict[str, Field]:
        """Return each field of any of a type's objects, with one place where it is written."""
        options = self.places.options(type)
        spans = {n: s for each in options for n, s in self.places.fields.get(each, {}).items()}
        return {name: (self.field(type, name), spans.get(name)) for name in type.fields}

    def field(self, type: Type, name: str) -> Type:
        """Return a field's type over all of a type's objects, with null where one lacks it."""
        objects = [each for each in self.places.options(type) if "object" in each.kinds]
        return self.either(each.field(name) or NULL for each in objects) if objects else ANY

    def opened(self, type: Type) -> Type:
        """Widen the type of a value that other code may change to its kind and field names."""
        return self.either(map(self._opened, self.places.options(type)))

    def _opened(self, type: Type) -> Type:
        """Widen one member of a union, as `opened` does."""
        if type.kinds == {"object"}:
            names = self.fields_of(type).items()
            return self.record({name: (ANY, span) for name, (_, span) in names}, "open")
        if type is not ANY and type.kinds & {"object", "array"}:
            return Type(type.kinds, coverage="open")
        return type
