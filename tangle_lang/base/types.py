"""Gradual types of JSON values. What we do not know is `ANY`, about which nothing is reported.

A type says what a value is likely to be. Its `sure` holds every value that a run can have there.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Literal

from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, Kind, same
from tangle_lang.base.wording import series

Coverage = Literal["complete", "partial", "open"]
"""How fully `Type.fields` lists an object's fields.

A field that a complete list lacks does not exist. One that a partial list lacks is suspect only
if it nearly spells a listed one. An open list proves nothing.
"""


class Type:
    """The values that something may hold. Immutable, and compared by identity."""

    __slots__ = (
        "_find_sure",
        "_sure",
        "constants",
        "coverage",
        "doc",
        "examples",
        "fields",
        "item",
        "kinds",
        "origin",
        "positions",
        "required",
        "values",
    )

    def __init__(
        self,
        kinds: Iterable[Kind],
        *,
        fields: Mapping[str, "Type"] | None = None,
        coverage: Coverage = "complete",
        item: "Type | None" = None,
        positions: "tuple[Type, ...] | None" = None,
        values: tuple[str, ...] | None = None,
        doc: str = "",
        required: Collection[str] = (),
        constants: tuple[Json, ...] | None = None,
        examples: tuple[str, ...] = (),
    ) -> None:
        self.kinds = frozenset(kinds)
        self.fields = {} if fields is None else fields
        self.coverage = coverage
        self.item = item
        """The type of an array's elements, or None when it is unknown."""
        self.positions = positions
        """Each element's own type, for an array of fixed length."""
        self.values = values
        """The only strings that it can hold, when those are known."""
        self.doc = doc
        self.required = required
        """The fields that every object of this type has. Any other may be missing."""
        self.constants = constants
        """The only values that it can hold, when those are known."""
        self.examples = examples
        """Some strings that it may hold, which show their format."""
        self.origin = ""
        """Where a likely type comes from, in words that can follow "according to"."""
        self._find_sure: Callable[[], Type] | None = None
        self._sure: Type | None = None

    @property
    def is_sure(self) -> bool:
        """Tell whether the type's top level is guaranteed. Its fields and elements may not be."""
        return self._find_sure is None

    @property
    def sure(self) -> "Type":
        """Return the type that is guaranteed at every depth, without what is only likely."""
        if self.is_sure and not (self.fields or self.item or self.positions):
            return self
        if self._sure is None:
            found = self._find_sure().sure if self._find_sure else self._with_sure_parts()
            self._sure = found._sure = found
        return self._sure

    def with_sure(self, sure: "Type | Callable[[], Type]", origin: str = "") -> "Type":
        """Return a copy marked as only likely, with `sure` as its guaranteed type.

        A function is called when the sure type is first read, which `validate` never does.
        """
        if self is ANY or sure is self:
            return self
        likely = self.documented(self.doc)
        likely._find_sure = (lambda: sure) if isinstance(sure, Type) else sure
        likely.origin = origin or self.origin
        return likely

    def _with_sure_parts(self) -> "Type":
        """Return a copy whose fields and elements have their guaranteed types."""
        fields, positions = self.fields, self.positions
        twin = self.documented(self.doc)
        twin.fields = LazyFields(fields, lambda name: fields[name].sure)
        twin.item = self.item and self.item.sure
        twin.positions = positions and tuple(each.sure for each in positions)
        return twin

    def admits(self, value: Json) -> bool:
        """Tell whether a JSON value is of this type, at every depth."""
        if KIND_OF[type(value)] not in self.kinds:
            return False
        if self.constants is not None:
            return any(same(value, each) for each in self.constants)
        if isinstance(value, dict):
            parts = [(self.field(name), each) for name, each in value.items()]
            is_whole = all(name in value for name in self.required)
        elif isinstance(value, list):
            parts = [(self.element(index), each) for index, each in enumerate(value)]
            is_whole = self.positions is None or len(value) == len(self.positions)
        else:
            return not isinstance(value, str) or self.values is None or value in self.values
        return is_whole and all(part and part.admits(each) for part, each in parts)

    def field(self, name: str) -> "Type | None":
        """Return the type of a field, or None when no value of this type has it.

        Unlike an entry of `fields`, it is only as sure as this type is.
        """
        found = self._field(name)
        if self.is_sure or not found:
            return found
        return found.with_sure(lambda: self.sure.field(name) or NOTHING, self.origin)

    def element(self, index: int | None = None) -> "Type | None":
        """Return the type of one element or of any, or None when no value of this type has it."""
        found = self._element(index)
        if self.is_sure or not found:
            return found
        return found.with_sure(lambda: self.sure.element(index) or NOTHING, self.origin)

    def _field(self, name: str) -> "Type | None":
        """Return the type of a named field, or None if there can be no such field."""
        if name in self.fields:
            return self.fields[name]
        return ANY if "object" in self.kinds and self.coverage != "complete" else None

    def _element(self, index: int | None = None) -> "Type | None":
        """Return the type of the array element at an index, or None if there can be none."""
        if "array" not in self.kinds:
            return None
        if self.positions is None:
            return self.item or ANY
        if index is None:
            return union(self.positions)
        return self.positions[index] if index < len(self.positions) else None

    def documented(self, doc: str) -> "Type":
        """Return a copy with this documentation."""
        copy = Type(
            self.kinds,
            fields=self.fields,
            coverage=self.coverage,
            item=self.item,
            positions=self.positions,
            values=self.values,
            doc=doc,
            required=self.required,
            constants=self.constants,
            examples=self.examples,
        )
        copy._find_sure, copy.origin = self._find_sure, self.origin
        return copy

    def in_words(self) -> str:
        """Name the type's kinds for a message, such as "text or a number"."""
        kinds = self.kinds - {"null"}
        return (
            series([words for kind, words in KIND_NAMES.items() if kind in kinds], "or") or "null"
        )

    def __str__(self) -> str:
        if len(self.kinds) == len(KIND_NAMES):
            return "any"
        names = [self._name(kind) for kind in KIND_NAMES if kind in self.kinds]
        return " | ".join(sorted(names, key=lambda name: name == "null")) or "nothing"

    def _name(self, kind: Kind) -> str:
        """Spell one of the type's kinds, such as `string[]`."""
        if kind == "string" and self.values:
            return " | ".join(f'"{value}"' for value in self.values)
        if kind == "array" and (item := self.element()) and len(item.kinds) == 1:
            return f"{next(iter(item.kinds))}[]"
        return kind


class LazyFields(Mapping[str, Type]):
    """Fields whose types are built on first use, since most of a payload is never read."""

    def __init__(self, names: Collection[str], build: Callable[[str], Type]) -> None:
        self._names = names
        self._build = build
        self._built: dict[str, Type] = {}

    def __getitem__(self, name: str) -> Type:
        if name not in self._built:
            if name not in self._names:
                raise KeyError(name)
            self._built[name] = self._build(name)
        return self._built[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


ANY = Type(KIND_NAMES, coverage="open")
NOTHING = Type(())
STRING = Type(["string"])
NUMBER = Type(["number"])
BOOLEAN = Type(["boolean"])
NULL = Type(["null"])
OPEN_OBJECT = Type(["object"], coverage="open")


def record(
    fields: Mapping[str, Type], coverage: Coverage = "complete", required: Collection[str] = ()
) -> Type:
    """Build an object type with the given fields."""
    return Type(["object"], fields=fields, coverage=coverage, required=required)


def exactly(*constants: Json) -> Type:
    """Make the type that holds only these values."""
    return union(map(_constant, constants))


def _constant(value: Json) -> Type:
    """Make the type that holds only this value."""
    if isinstance(value, dict):
        fields = {name: _constant(each) for name, each in value.items()}
        return Type(["object"], fields=fields, required=fields.keys(), constants=(value,))
    if isinstance(value, list):
        return Type(["array"], positions=tuple(map(_constant, value)), constants=(value,))
    values = (value,) if isinstance(value, str) else None
    return Type([KIND_OF[type(value)]], values=values, constants=(value,))


def array(item: Type = ANY) -> Type:
    """Build an array type with the given item type."""
    return Type(["array"], item=item)


def one_of(*values: str) -> Type:
    """Make the type that holds only these strings."""
    return Type(["string"], values=values)


def union(types: Iterable[Type]) -> Type:
    """Make the type of a value that has any one of the given types."""
    members = dict.fromkeys(types)
    merged = _merged([member for member in members if member.kinds])
    if (len(members) == 1 and merged in members) or all(member.is_sure for member in members):
        return merged
    origin = series(list(dict.fromkeys(each.origin for each in members if each.origin)), "and")
    return merged.with_sure(lambda: union(member.sure for member in members), origin)


def _merged(members: list[Type]) -> Type:
    """Merge some types into one that holds the values of them all."""
    if len(members) < 2:
        return members[0] if members else NOTHING
    objects = [member for member in members if "object" in member.kinds]
    arrays = [member for member in members if "array" in member.kinds]
    strings = [member.values for member in members if "string" in member.kinds]
    names = dict.fromkeys(name for member in objects for name in member.fields)
    values = tuple(dict.fromkeys(value for listed in strings for value in listed or ()))
    return Type(
        frozenset().union(*(member.kinds for member in members)),
        fields=LazyFields(names, lambda name: _merged_field(objects, name)),
        coverage=_loosest(member.coverage for member in objects),
        item=_merged_item(arrays),
        positions=arrays[0].positions if len(arrays) == 1 else None,
        values=values if strings and None not in strings else None,
        doc=next((member.doc for member in members if member.doc), ""),
        required=_required_by_all(objects),
        constants=_merged_constants(members),
        examples=tuple(dict.fromkeys(each for member in members for each in member.examples)),
    )


def _required_by_all(objects: list[Type]) -> Collection[str]:
    """Return the field names that every one of the object types requires."""
    names = objects[0].required if objects else ()
    return [name for name in names if all(name in each.required for each in objects)]


def _merged_constants(members: list[Type]) -> tuple[Json, ...] | None:
    """Return the distinct constants of a union's members, or None if they cannot be listed."""
    if all(member.constants is None for member in members):
        return None
    found: dict[str, Json] = {}
    for member in members:
        if (listed := _every_value(member)) is None:
            return None
        found |= {repr(value): value for value in listed}
    return tuple(found.values())


def _every_value(member: Type) -> Iterable[Json] | None:
    """List the values of a type, or give None if they are endless."""
    if member.constants is not None:
        return member.constants
    by_kind: dict[Kind, Iterable[Json] | None]
    by_kind = {"null": [None], "boolean": [True, False], "string": member.values}
    listed = [by_kind.get(kind) for kind in sorted(member.kinds)]
    return None if None in listed else [value for values in listed for value in values or ()]


def _merged_field(objects: list[Type], name: str) -> Type:
    """Return the union of a field's types across several object types."""
    return union(filter(None, (member._field(name) for member in objects)))


def _merged_item(arrays: list[Type]) -> Type | None:
    """Return the union of several arrays' item types, or None if any is unknown."""
    items = [member._element() or ANY for member in arrays]
    return union(items) if items and ANY not in items else None


def _loosest(coverages: Iterable[Coverage]) -> Coverage:
    """Return the least strict coverage: open, then partial, then complete."""
    order: list[Coverage] = ["complete", "partial", "open"]
    return max(coverages, key=order.index, default="complete")
