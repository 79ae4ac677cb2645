"""Gradual types of JSON values. What we do not know is `ANY`, about which nothing is reported."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Literal

from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, Kind
from tangle_lang.base.wording import series

Coverage = Literal["complete", "partial", "open"]
"""How fully `Type.fields` lists an object's fields.

A field that a complete list lacks does not exist. One that a partial list lacks is suspect only
if it nearly spells a listed one. An open list proves nothing.
"""


class Type:
    """The values that something may hold. Immutable, and compared by identity."""

    __slots__ = (
        "constants",
        "coverage",
        "doc",
        "fields",
        "item",
        "kinds",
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

    @property
    def sure(self) -> "Type":
        """The type that is guaranteed, with all that is only likely left out."""
        return self

    def field(self, name: str) -> "Type | None":
        """The type of a field, or None when no value of this type has it."""
        if name in self.fields:
            return self.fields[name]
        return ANY if "object" in self.kinds and self.coverage != "complete" else None

    def element(self, index: int | None = None) -> "Type | None":
        """The type of one element or of any, or None when no value of this type has it."""
        if "array" not in self.kinds:
            return None
        if self.positions is None:
            return self.item or ANY
        if index is None:
            return union(self.positions)
        return self.positions[index] if index < len(self.positions) else None

    def documented(self, doc: str) -> "Type":
        return Type(
            self.kinds,
            fields=self.fields,
            coverage=self.coverage,
            item=self.item,
            positions=self.positions,
            values=self.values,
            doc=doc,
            required=self.required,
            constants=self.constants,
        )

    def in_words(self) -> str:
        """Its kinds as a message names them, such as "text or a number"."""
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
OPEN_OBJECT = Type(["object"], coverage="open")


def record(
    fields: Mapping[str, Type], coverage: Coverage = "complete", required: Collection[str] = ()
) -> Type:
    return Type(["object"], fields=fields, coverage=coverage, required=required)


def exactly(*constants: Json) -> Type:
    """Make the type that holds only these values."""
    return Type((KIND_OF[type(each)] for each in constants), coverage="open", constants=constants)


def array(item: Type = ANY) -> Type:
    return Type(["array"], item=item)


def one_of(*values: str) -> Type:
    return Type(["string"], values=values)


def union(types: Iterable[Type]) -> Type:
    """The type of a value that has any one of the given types."""
    members = [member for member in dict.fromkeys(types) if member.kinds]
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
    )


def _merged_field(objects: list[Type], name: str) -> Type:
    return union(filter(None, (member.field(name) for member in objects)))


def _merged_item(arrays: list[Type]) -> Type | None:
    items = [member.element() or ANY for member in arrays]
    return union(items) if items and ANY not in items else None


def _loosest(coverages: Iterable[Coverage]) -> Coverage:
    order: list[Coverage] = ["complete", "partial", "open"]
    return max(coverages, key=order.index, default="complete")
