"""The objects of a script: what their fields can hold, and who else can reach them."""

import re
from collections.abc import Hashable, Iterator

from tangle_lang.base.values import Json
from tangle_lang.scripts.builtins import OBJECT_MEMBERS
from tangle_lang.scripts.sure import values
from tangle_lang.scripts.sure.members import builtin, is_inherited, is_namespace
from tangle_lang.scripts.sure.values import (
    ABSENT,
    ANYTHING,
    BOUNDED,
    JSON_SCALAR,
    NEVER,
    NULL,
    NULLISH,
    STRING,
    UNDEFINED,
    AllocationSite,
    Atom,
    Builtin,
    CannotFollowError,
    Cell,
    SiteKind,
    Tag,
    Value,
    as_read,
    either,
    is_foreign,
    is_known_function,
    is_string,
    may_be_callable,
    value_of,
)

Key = str | Tag
"""The name of a field, `INDEX` or `ANY_KEY`."""
INDEX = Tag.FINITE
ANY_KEY = Tag.STRING

_NUMERIC = re.compile(r"-?(\d[\d.e+-]*|Infinity)|NaN")
_CALLED_UNSEEN = frozenset({"toJSON", "then", "join", "__proto__", ANY_KEY, *OBJECT_MEMBERS})
"""The language itself calls a function that is stored under one of these keys."""


def keys_of(value: Value) -> set[Key]:
    """Return the keys of the fields that `object[value]` can name."""
    return set(map(_key, value))


def _key(atom: Atom) -> Key:
    """Return the key that a value names: a field's name, `INDEX` or `ANY_KEY`."""
    if isinstance(atom, str):
        return INDEX if _NUMERIC.fullmatch(atom) else atom
    return INDEX if values.is_number(atom) else ANY_KEY


class Heap:
    """The variables and objects of a script, each with all that it can hold.

    Everything here only grows, and `has_grown` says that the script needs another pass.
    """

    def __init__(self) -> None:
        self.has_grown = False
        self.is_polluted = False
        """Whether a write such as `groups[name].count = 1` may have reached `Object.prototype`."""
        self._sites: dict[Hashable, AllocationSite] = {}
        self._cells: dict[Hashable, Cell] = {}

    def cell(self, owner: Hashable) -> Cell:
        """Return the cell of a variable or a parameter, creating it if need be."""
        return self._cells.get(owner) or self._cells.setdefault(owner, Cell())

    def site(self, kind: SiteKind, place: Hashable) -> AllocationSite:
        """Return the allocation site for a place in the script, creating it if need be."""
        if (kind, place) not in self._sites:
            self._sites[kind, place] = AllocationSite(kind, len(self._sites))
        return self._sites[kind, place]

    def grow(self, cell: Cell, value: Value) -> None:
        """Add values to a cell, and note whether any is new."""
        if not value <= cell.value:
            cell.value |= value
            self.has_grown = True

    def container(self, kind: SiteKind, place: Hashable, items: Value = NEVER) -> Value:
        """Create an array, a set, a promise or another object that has no fields of its own."""
        site = self.site(kind, place)
        self._store(site, site.items, INDEX, items)
        return value_of(site)

    def record(self, place: Hashable, fields: dict[str, Value], others: Value = NEVER) -> Value:
        """Create an object with these fields. `others` is what any other field may hold."""
        site = self.site("object", place)
        for name, value in fields.items():
            self._store(site, site.fields.setdefault(name, Cell()), name, value)
        for name in site.fields.keys() - fields.keys():
            self.grow(site.fields[name], others | ABSENT)
        self._store(site, site.other_fields, ANY_KEY, others)
        return value_of(site)

    def parsed(self, place: Hashable) -> Value:
        """Create any JSON value. Unlike a foreign one, it holds no function."""
        value = JSON_SCALAR | {self.site("object", place), self.site("array", place)}
        self.record(place, {}, value)
        self.container("array", place, value)
        return value

    def configured(self, data: Json, place: tuple[Hashable, ...] = ()) -> Value:
        """Create the value that a step's config gives. An expression in it arrives as text."""
        if isinstance(data, dict):
            if any("${" in name for name in data):
                return self.parsed(place)
            fields = {name: self.configured(each, (*place, name)) for name, each in data.items()}
            return self.record(place, fields)
        if isinstance(data, list):
            items = (self.configured(each, (*place, at)) for at, each in enumerate(data))
            return self.container("array", place, either(items))
        if isinstance(data, str):
            return STRING if "${" in data else value_of(data)
        if isinstance(data, bool):
            return value_of(Tag.TRUE if data else Tag.FALSE)
        return NULL if data is None else values.number(data)

    def escape(self, value: Value) -> Value:
        """Mark a value as reachable by code that is not followed, and return `ANYTHING`."""
        for atom in value:
            if isinstance(atom, AllocationSite) and not atom.has_escaped:
                atom.has_escaped = self.has_grown = True
            elif isinstance(atom, Builtin) and is_namespace(atom):
                raise CannotFollowError
        return ANYTHING

    def escape_contents(self) -> None:
        """Mark all that an escaped object holds as escaped too."""
        for site in self._sites.values():
            for cell in site.cells() if site.has_escaped else ():
                self.escape(cell.value)

    def read(self, owner: Value, key: Value) -> Value:
        """Return every value that `owner[key]` can give."""
        return as_read(either(self._read(atom, each) for atom in owner for each in keys_of(key)))

    def _read(self, owner: Atom, key: Key) -> Value:
        """Return what one key of one value can give, inherited members included."""
        if owner in NULLISH:
            return NEVER
        if isinstance(owner, Builtin):
            return builtin(f"{owner.name}.{key}") or ANYTHING
        if is_foreign(owner) or (not isinstance(key, str) and key is not INDEX):
            # An unknown key may name any field, or an inherited member such as `constructor`.
            return self._all_held(owner) | ANYTHING
        missing = ANYTHING if self.is_polluted or is_inherited(owner, key) else UNDEFINED
        if not isinstance(owner, AllocationSite):
            if is_string(owner) and key in ("length", INDEX):
                return BOUNDED if key == "length" else STRING | missing
            return missing
        if (owner.kind, key) in (("array", "length"), ("Set", "size")):
            return BOUNDED
        held = self.own_field(owner, key)
        return held - ABSENT | missing if Tag.ABSENT in held else held

    def own_field(self, site: AllocationSite, key: Key) -> Value:
        """Return what an object's own field can hold, with `ABSENT` if it may be missing."""
        if isinstance(key, str):
            cell = site.fields.get(key)
            found = cell.value if cell else site.other_fields.value | ABSENT
            return found if site.kind == "object" else found | ABSENT
        return (site.items.value if site.kind == "array" else self._all_held(site)) | ABSENT

    def _all_held(self, owner: Atom) -> Value:
        """Return all that any field or element of an object can hold."""
        if not isinstance(owner, AllocationSite) or owner.has_escaped:
            return NEVER
        return either(cell.value for cell in owner.cells())

    def write(self, owner: Value, key: Value, value: Value) -> None:
        """Assign to a field. A value of `ABSENT` deletes it."""
        for atom in owner:
            if isinstance(atom, Builtin):
                raise CannotFollowError
            if isinstance(atom, AllocationSite):
                for each in keys_of(key):
                    self._write(atom, each, value)
            elif atom is Tag.FOREIGN:
                self._write_foreign(value)

    def _write(self, site: AllocationSite, key: Key, value: Value) -> None:
        """Store a value under one key of one allocation site."""
        self.add(site, NEVER)
        if site.kind not in ("object", "array") or key == "__proto__":
            self.escape(value | {site})
        if key is ANY_KEY and any(isinstance(atom, AllocationSite) for atom in value):
            self._inherit(site, value)
        for cell in self._cells_under(site, key):
            self._store(site, cell, key, value)
        if site.kind == "array" and key in ("length", INDEX, ANY_KEY):
            self.grow(site.items, ABSENT)

    def _inherit(self, site: AllocationSite, value: Value) -> None:
        """Give an object the fields of a value that is stored under what may be `__proto__`."""
        for atom in value:
            if isinstance(atom, AllocationSite):
                for cell in self._cells_under(site, ANY_KEY):
                    self._store(site, cell, ANY_KEY, self._all_held(atom))
                if atom.kind != "object":
                    self.grow(site.other_fields, ANYTHING)

    def _cells_under(self, site: AllocationSite, key: Key) -> Iterator[Cell]:
        """Yield the cells of an object that a write under a key may reach."""
        if isinstance(key, str):
            if key not in site.fields:
                site.fields[key] = Cell()
                self.grow(site.fields[key], site.other_fields.value | ABSENT)
            yield site.fields[key]
        elif site.kind == "array":
            yield from [site.items] if key is INDEX else site.cells()
        else:
            yield from [*site.fields.values(), site.other_fields]

    def _write_foreign(self, value: Value) -> None:
        """Record a write to an unknown object, which may be `Object.prototype`."""
        if any(map(is_known_function, value)):  # It may replace a built-in's method.
            raise CannotFollowError
        self.escape(value)
        if not self.is_polluted:
            self.is_polluted = self.has_grown = True

    def add(self, site: AllocationSite, items: Value) -> None:
        """Add items to an array or a set, and mark it as changed."""
        if not site.is_written:
            site.is_written = self.has_grown = True
        self._store(site, site.items, INDEX, items)

    def _store(self, site: AllocationSite, cell: Cell, key: Key, value: Value) -> None:
        """Put a value in an object. A function there could change the object through `this`."""
        if any(map(is_known_function, value)) or (key in _CALLED_UNSEEN and may_be_callable(value)):
            self.escape(value_of(site))
        self.grow(cell, value)

    def is_constant(self, owner: Value) -> bool:
        """Tell whether each field of a value reads the same every time."""
        return not self.is_polluted and not any(
            is_foreign(atom)
            or isinstance(atom, Builtin)
            or (isinstance(atom, AllocationSite) and atom.is_written)
            for atom in owner
        )

    def iterated(self, value: Value) -> Value:
        """Return what `for … of` or a spread takes out of a value."""
        found = NEVER
        for atom in value:
            if is_foreign(atom):
                found |= ANYTHING
            elif isinstance(atom, AllocationSite) and atom.kind in ("array", "Set"):
                found |= atom.items.value
            elif is_string(atom):
                found |= STRING
        return as_read(found)

    def awaited(self, value: Value) -> Value:
        """Return what awaiting a value gives. What a promise holds is already awaited."""
        found = NEVER
        for atom in value:
            if is_foreign(atom):
                found |= ANYTHING
            else:
                is_promise = isinstance(atom, AllocationSite) and atom.kind == "promise"
                found |= (
                    atom.items.value if isinstance(atom, AllocationSite) and is_promise else {atom}
                )
        return found

    def promise(self, place: Hashable, value: Value) -> Value:
        """Create a promise that resolves to a value."""
        return self.container("promise", place, self.awaited(value))

    def spread(self, value: Value) -> tuple[dict[str, Value], Value]:
        """Return the fields that `{ ...value }` copies: those with a known name, and the rest."""
        sites = [
            atom for atom in value if isinstance(atom, AllocationSite) and atom.kind == "object"
        ]
        others = either(map(self._unnamed_fields, value))
        elsewhere = either(map(self._unnamed_fields, value.difference(sites)))
        if len(sites) < len(value):
            elsewhere |= ABSENT
        names = dict.fromkeys(name for site in sites for name in site.fields)
        return {
            name: either(self.own_field(site, name) for site in sites) | elsewhere for name in names
        }, others - ABSENT

    def _unnamed_fields(self, atom: Atom) -> Value:
        """Return what a spread of one value may copy under unknown names."""
        if is_foreign(atom) or isinstance(atom, Builtin):
            return ANYTHING
        if isinstance(atom, AllocationSite):
            return atom.other_fields.value if atom.kind == "object" else self._all_held(atom)
        return STRING if is_string(atom) else NEVER
