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
    Atom,
    Builtin,
    CannotFollowError,
    Cell,
    Site,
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
    """Tell which fields `object[value]` can name."""
    return set(map(_key, value))


def _key(atom: Atom) -> Key:
    if isinstance(atom, str):
        return INDEX if _NUMERIC.fullmatch(atom) else atom
    return INDEX if values.is_number(atom) else ANY_KEY


class Heap:
    """Everything here only grows, and `has_grown` says that the script needs another pass."""

    def __init__(self) -> None:
        self.has_grown = False
        self.is_polluted = False
        """Whether a write such as `groups[name].count = 1` may have reached `Object.prototype`."""
        self._sites: dict[Hashable, Site] = {}
        self._cells: dict[Hashable, Cell] = {}

    def cell(self, owner: Hashable) -> Cell:
        return self._cells.get(owner) or self._cells.setdefault(owner, Cell())

    def site(self, kind: SiteKind, place: Hashable) -> Site:
        if (kind, place) not in self._sites:
            self._sites[kind, place] = Site(kind, len(self._sites))
        return self._sites[kind, place]

    def grow(self, cell: Cell, value: Value) -> None:
        if not value <= cell.value:
            cell.value |= value
            self.has_grown = True

    def container(self, kind: SiteKind, place: Hashable, items: Value = NEVER) -> Value:
        """Create an array, a set, a promise or another object that has no fields of its own."""
        site = self.site(kind, place)
        self._store(site, site.items, INDEX, items)
        return value_of(site)

    def record(self, place: Hashable, fields: dict[str, Value], others: Value = NEVER) -> Value:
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
        """Hand a value to code that is not followed, and give what such code can return."""
        for atom in value:
            if isinstance(atom, Site) and not atom.has_escaped:
                atom.has_escaped = self.has_grown = True
            elif isinstance(atom, Builtin) and is_namespace(atom):
                raise CannotFollowError
        return ANYTHING

    def escape_contents(self) -> None:
        """Let all that an escaped object holds escape too."""
        for site in self._sites.values():
            for cell in site.cells() if site.has_escaped else ():
                self.escape(cell.value)

    def read(self, owner: Value, key: Value) -> Value:
        return as_read(either(self._read(atom, each) for atom in owner for each in keys_of(key)))

    def _read(self, owner: Atom, key: Key) -> Value:
        if owner in NULLISH:
            return NEVER
        if isinstance(owner, Builtin):
            return builtin(f"{owner.name}.{key}") or ANYTHING
        if is_foreign(owner) or (not isinstance(key, str) and key is not INDEX):
            # An unknown key may name any field, or an inherited member such as `constructor`.
            return self._all_held(owner) | ANYTHING
        missing = ANYTHING if self.is_polluted or is_inherited(owner, key) else UNDEFINED
        if not isinstance(owner, Site):
            if is_string(owner) and key in ("length", INDEX):
                return BOUNDED if key == "length" else STRING | missing
            return missing
        if (owner.kind, key) in (("array", "length"), ("Set", "size")):
            return BOUNDED
        held = self.own_field(owner, key)
        return held - ABSENT | missing if Tag.ABSENT in held else held

    def own_field(self, site: Site, key: Key) -> Value:
        if isinstance(key, str):
            cell = site.fields.get(key)
            found = cell.value if cell else site.other_fields.value | ABSENT
            return found if site.kind == "object" else found | ABSENT
        return (site.items.value if site.kind == "array" else self._all_held(site)) | ABSENT

    def _all_held(self, owner: Atom) -> Value:
        if not isinstance(owner, Site) or owner.has_escaped:
            return NEVER
        return either(cell.value for cell in owner.cells())

    def write(self, owner: Value, key: Value, value: Value) -> None:
        """Assign to a field. A value of `ABSENT` deletes it."""
        for atom in owner:
            if isinstance(atom, Builtin):
                raise CannotFollowError
            if isinstance(atom, Site):
                for each in keys_of(key):
                    self._write(atom, each, value)
            elif atom is Tag.FOREIGN:
                self._write_foreign(value)

    def _write(self, site: Site, key: Key, value: Value) -> None:
        self.add(site, NEVER)
        if site.kind not in ("object", "array") or key == "__proto__":
            self.escape(value | {site})
        if key is ANY_KEY and any(isinstance(atom, Site) for atom in value):
            self._inherit(site, value)
        for cell in self._cells_under(site, key):
            self._store(site, cell, key, value)
        if site.kind == "array" and key in ("length", INDEX, ANY_KEY):
            self.grow(site.items, ABSENT)

    def _inherit(self, site: Site, value: Value) -> None:
        """The key may be `__proto__`, and then the object shows the fields of the value."""
        for atom in value:
            if isinstance(atom, Site):
                for cell in self._cells_under(site, ANY_KEY):
                    self._store(site, cell, ANY_KEY, self._all_held(atom))
                if atom.kind != "object":
                    self.grow(site.other_fields, ANYTHING)

    def _cells_under(self, site: Site, key: Key) -> Iterator[Cell]:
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
        if any(map(is_known_function, value)):  # It may replace a built-in's method.
            raise CannotFollowError
        self.escape(value)
        if not self.is_polluted:
            self.is_polluted = self.has_grown = True

    def add(self, site: Site, items: Value) -> None:
        """Change an array or a set in place."""
        if not site.is_written:
            site.is_written = self.has_grown = True
        self._store(site, site.items, INDEX, items)

    def _store(self, site: Site, cell: Cell, key: Key, value: Value) -> None:
        """Put a value in an object. A function there could change the object through `this`."""
        if any(map(is_known_function, value)) or (key in _CALLED_UNSEEN and may_be_callable(value)):
            self.escape(value_of(site))
        self.grow(cell, value)

    def is_constant(self, owner: Value) -> bool:
        """Tell whether each field of a value reads the same every time."""
        return not self.is_polluted and not any(
            is_foreign(atom)
            or isinstance(atom, Builtin)
            or (isinstance(atom, Site) and atom.is_written)
            for atom in owner
        )

    def iterated(self, value: Value) -> Value:
        """Give what `for … of` or a spread takes out of a value."""
        found = NEVER
        for atom in value:
            if is_foreign(atom):
                found |= ANYTHING
            elif isinstance(atom, Site) and atom.kind in ("array", "Set"):
                found |= atom.items.value
            elif is_string(atom):
                found |= STRING
        return as_read(found)

    def awaited(self, value: Value) -> Value:
        """Unwrap promises. What a promise holds is already awaited."""
        found = NEVER
        for atom in value:
            if is_foreign(atom):
                found |= ANYTHING
            else:
                is_promise = isinstance(atom, Site) and atom.kind == "promise"
                found |= atom.items.value if isinstance(atom, Site) and is_promise else {atom}
        return found

    def promise(self, place: Hashable, value: Value) -> Value:
        return self.container("promise", place, self.awaited(value))

    def spread(self, value: Value) -> tuple[dict[str, Value], Value]:
        """Give the fields that `{ ...value }` copies: those with a known name, and all others."""
        sites = [atom for atom in value if isinstance(atom, Site) and atom.kind == "object"]
        others = either(map(self._unnamed_fields, value))
        elsewhere = either(map(self._unnamed_fields, value.difference(sites)))
        if len(sites) < len(value):
            elsewhere |= ABSENT
        names = dict.fromkeys(name for site in sites for name in site.fields)
        return {
            name: either(self.own_field(site, name) for site in sites) | elsewhere for name in names
        }, others - ABSENT

    def _unnamed_fields(self, atom: Atom) -> Value:
        if is_foreign(atom) or isinstance(atom, Builtin):
            return ANYTHING
        if isinstance(atom, Site):
            return atom.other_fields.value if atom.kind == "object" else self._all_held(atom)
        return STRING if is_string(atom) else NEVER
