"""Turns pydantic's errors into diagnostics: our words, exact spans, and one for each mistake."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from tangle_lang.diagnostics import Diagnostic, Fix, Related, replace
from tangle_lang.model.markers import Between, Limit
from tangle_lang.schema.rules import INVALID_VALUE, MISSING_KEY, UNKNOWN_KEY, WRONG_TYPE
from tangle_lang.schema.shape import ANYTHING, Shape, shape_at
from tangle_lang.source import KeyPath, Source, Span
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Broken, Mapping, Node, Scalar, key_at
from tangle_lang.syntax.scalars import quoted, resolve
from tangle_lang.values import KIND_NAMES, KIND_OF
from tangle_lang.wording import did_you_mean, listing, near_miss, quote, suggest

_COLON = re.compile(r"\s*:")
_BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


class Place(NamedTuple):
    """A path in a document, from which its node, shape and name follow."""

    source: Source
    root: Node
    root_shape: Shape
    path: KeyPath

    @property
    def node(self) -> Node:
        return self.root.find(*self.path) or Broken(0, 0)

    @property
    def declared(self) -> Shape:
        return shape_at(self.root_shape, self.path) or ANYTHING

    @property
    def shape(self) -> Shape:
        return self.declared.choose(self.node.value)

    @property
    def parent(self) -> "Place":
        return self._replace(path=self.path[:-1])

    def child(self, *keys: str | int) -> "Place":
        return self._replace(path=(*self.path, *keys))

    @property
    def name(self) -> str:
        if self.path and isinstance(self.path[-1], str):
            return quote(self.path[-1])
        model = self.declared.choose({}).model
        if model and model.noun:
            return model.noun
        return f"an entry of {self.parent.name}" if self.path else "the file"

    @property
    def head(self) -> Span:
        """A short span that stands for the whole value: its key, or else its first line."""
        if key := key_at(self.root, self.path):
            return key.span
        node = self.node
        if isinstance(node, Mapping) and node.keys and not node.flow:
            return next(iter(node.keys.values())).span
        return node.start, min(node.end, self.source.line_at(node.start)[1])

    @property
    def value_span(self) -> Span:
        node = self.node
        is_one_line = node.start < node.end and "\n" not in self.source[node.span]
        return node.span if is_one_line and (node.flow or isinstance(node, Scalar)) else self.head


class Faults:
    def __init__(self, top: Place) -> None:
        self._top = top
        self.excused: set[KeyPath] = set()
        """Keys that are at fault, or whose absence a reported fault explains."""
        self.unsure: set[KeyPath] = set()
        """Mappings with a key that may stand for any other."""

    def explain(self, errors: list[tuple[str, KeyPath]]) -> Iterator[Diagnostic]:
        """`errors` holds pydantic's error types with their locations."""
        for kind, path in errors:
            if kind == "extra_forbidden" and path not in self.excused:
                yield self._unknown_key(self._top.child(*path))
        for kind, path in errors:
            place = self._top.child(*path)
            if kind == "extra_forbidden" or path in self.excused:
                continue
            self.excused.add(path)
            if kind == "missing":
                if path[:-1] not in self.unsure:
                    yield _missing(place)
            elif not isinstance(place.node, Broken):
                yield _bad_value(place, kind)

    def _unknown_key(self, place: Place) -> Diagnostic:
        owner, name = place.parent, str(place.path[-1])
        model, mapping = owner.shape.model, owner.node
        assert model
        assert isinstance(mapping, Mapping)
        key = mapping.keys[name]
        self.excused.add(place.path)
        if name == "<<":
            self.unsure.add(owner.path)
            advice = "repeat the keys here, or alias a whole value, as in `profile: *writer`"
            return UNKNOWN_KEY.at(
                key.span, "the platform does not merge mappings with `<<`", advice
            )
        if name in model.refused:
            if isinstance(place.node.value, dict | None):
                self.excused.update((*owner.path, kind) for kind in model.one_of)
            message = f"{quote(name)} is not allowed in {model.noun or owner.name}"
            return UNKNOWN_KEY.at(key.span, message, model.refused[name])
        if cut := cut_by_comma(place.source, mapping, name):
            self.excused.update((*owner.path, other) for other in _split_off(place.source, mapping))
            return UNKNOWN_KEY.at(key.span, *cut)
        free = [other for other in owner.shape.fields if other not in mapping.keys]
        meant = near_miss(name, free, model.synonyms)
        if not meant and (misplaced := self._misplaced(place, key)):
            return misplaced
        sure = meant is not None and meant == near_miss(name, free)
        meant = meant or suggest(name, free)
        self.excused.update((*owner.path, other) for other in ([meant] if meant else model.one_of))
        known = (
            f"its keys are {listing(owner.shape.fields)}" if owner.shape.fields else "write `{}`"
        )
        if taken := not meant and near_miss(name, list(mapping.keys)[:50]):
            known = f"{quote(taken)} is already set here; remove one of them"
        message = f"{model.noun or owner.name} has no key {quote(name)}"
        return UNKNOWN_KEY.at(
            key.span, message, did_you_mean(meant, known), respell(key, meant, safe=sure)
        )

    def _misplaced(self, place: Place, key: Scalar) -> Diagnostic | None:
        """A key that is right, but indented one level too little or too much."""
        owner, name = place.parent, str(place.path[-1])
        mapping = owner.node
        assert isinstance(mapping, Mapping)
        for sibling in (known for known in owner.shape.fields if known in mapping.keys):
            inner = owner.child(sibling)
            fields = inner.declared.choose({}).fields
            if name in fields and not inner.node.get(name):
                strays = [k for k in mapping.keys if k in fields and k not in owner.shape.fields]
                self.excused.update((*base.path, k) for base in (owner, inner) for k in strays)
                if inner.node.value is None:
                    self.excused.add(inner.path)
                others = [
                    Related(mapping.keys[k].span, "so does this") for k in strays if k != name
                ]
                message = f"{quote(name)} belongs inside {quote(sibling)}"
                return UNKNOWN_KEY.at(key.span, message, "indent it further", related=others)
        outer = owner.parent
        if owner.path and name in outer.shape.fields and not outer.node.get(name):
            self.excused.add((*outer.path, name))
            message = f"{quote(name)} belongs beside {owner.name}, not inside it"
            return UNKNOWN_KEY.at(key.span, message, f"line it up with {owner.name}")
        return None


def cut_by_comma(source: Source, mapping: Mapping, name: str) -> tuple[str, str, Fix | None] | None:
    """Message, help and fix for a key with no colon inside `{ }`, which is seldom meant as one."""
    strays = _split_off(source, mapping)
    if name not in strays:
        return None
    key, names = mapping.keys[name], list(mapping.keys)
    if found := re.match(r"([\w.-]+):(?!//)", source[key.span]):
        at = key.start + found.end()
        fix = replace((at, at), " ", "Add a space", safe=True)
        return "a colon ends a key only when a space follows it", f"write `{found[0]} …`", fix
    before = names.index(name) - 1
    text = mapping.entries[names[before]] if before >= 0 else None
    if not isinstance(text, Scalar) or text.style or not isinstance(text.value, str):
        return None
    last = [*takewhile(strays.__contains__, names[before + 1 :])][-1]
    span = (text.start, mapping.keys[last].end)
    fix = replace(span, quoted(source[span]), "Add quotes", safe=False)
    message = "inside `{ }` a comma ends unquoted text, so this became a key"
    return message, "put the whole text in quotes", None if "\n" in source[span] else fix


def _split_off(source: Source, mapping: Mapping) -> set[str]:
    """The keys of a flow mapping that no colon follows."""
    keys = mapping.keys.items() if mapping.flow and len(mapping.keys) < 100 else ()
    return {name for name, key in keys if not _COLON.match(source.text, key.end)}


def past_limit(place: Place, limit: Limit) -> Diagnostic:
    message = f"{place.name} {limit.complaint(place.node.value)}"
    field = place.parent.shape.fields.get(str(place.path[-1]))
    advice = f"{place.name}: {field.doc}" if field else None
    return INVALID_VALUE.at(place.value_span, message, advice, path=place.path)


def _missing(place: Place) -> Diagnostic:
    owner = place.parent
    field = owner.shape.fields[str(place.path[-1])]
    message = f"{owner.name} needs {quote(field.key)}"
    return MISSING_KEY.at(
        owner.head, message, f"add {quote(field.key)}: {field.doc}", path=place.path
    )


def _bad_value(place: Place, kind: str) -> Diagnostic:
    node, shape = place.node, place.shape
    if kind == "limit":
        return past_limit(place, next(each for each in shape.limits if not each.allows(node.value)))
    if shape.values and (text := node.text()):
        meant = suggest(text.value, shape.values)
        message = f"{place.name} must be {place.declared}, not {quote(text.value)}"
        fix = respell(text, meant, safe=meant == near_miss(text.value, shape.values))
        return INVALID_VALUE.at(place.value_span, message, did_you_mean(meant), fix)
    return _wrong_type(place)


def _wrong_type(place: Place) -> Diagnostic:
    node, shape = place.node, place.declared
    if not place.path and node.value is None:
        return WRONG_TYPE.at((0, 0), "the file is empty", f"it needs {_required_keys(shape)}")
    found = KIND_NAMES[KIND_OF[type(node.value)]]
    if isinstance(node, Scalar):
        raw = place.source[node.span]
        found = "but it has no value" if not raw else f"not {found if node.style else quote(raw)}"
    else:
        found = f"not {found}"
    advice, fix = _conversion(place)
    message = f"{place.name} must be {shape}, {found}"
    return WRONG_TYPE.at(place.value_span, message, advice, fix, path=place.path)


def _conversion(place: Place) -> tuple[str | None, Fix | None]:
    """How a value of the wrong type could be written as the right one."""
    node, shape = place.node, place.declared
    kinds = set(shape.options) or {shape.kind}
    raw = place.source[node.span]
    if not isinstance(node, Scalar):
        return _restructuring(place), None
    if not raw:
        if _comment_follows(place):
            return "YAML reads a `#` after a space as a comment; put the value in quotes", None
        mapping = shape.choose({})
        if mapping.kind == "object" and not (_required_keys(mapping) or node.flow):
            return _write(node.span, " {}", safe=True)
        return _restructuring(place) or "give it a value, or remove it", None
    if not isinstance(node.value, str):
        if "string" in kinds and not shape.choose("").values and not shape.role:
            return _write(node.span, quoted(raw), safe=node.value is not None)
    elif "${" in node.value and kinds & {"number", "boolean"}:
        return "an expression always gives text; write the value itself", None
    elif (
        "array" in kinds
        and not node.style.strip("'\"")
        and shape.choose([]).item.choose("").kind == "string"
    ):
        return _write(
            node.span,
            f"[{raw if node.style or raw.isidentifier() else quoted(raw)}]",
            safe="," not in raw,
        )
    elif kinds & {"number", "boolean"}:
        bare = _BOOLEANS.get(node.value.lower(), node.value.strip())
        if KIND_OF[type(resolve(bare))] in kinds:
            return _write(node.span, bare, safe=True)
    return _restructuring(place), None


def _restructuring(place: Place) -> str | None:
    shape, value = place.shape, place.node.value
    if bounds := [limit for limit in shape.limits if isinstance(limit, Between)]:
        return f"write a bare number, {bounds[0]}"
    if shape.kind == "array":
        return "start each entry with `- `"
    mapping = place.declared.choose({})
    if mapping.model and isinstance(value, list):
        return "write one mapping, with no `- `"
    if mapping.fields:
        needed = _required_keys(mapping)
        return f"it needs {needed}" if needed else f"its keys are {listing(mapping.fields)}"
    return "put the value in quotes" if shape.kind == "string" and place.node.flow else None


def _required_keys(shape: Shape) -> str:
    if shape.model and shape.model.one_of:
        return f"one of {listing(shape.model.one_of, 'or')}"
    return listing(key for key, field in shape.fields.items() if field.required)


def _comment_follows(place: Place) -> bool:
    rest = place.source.text[place.node.end : place.source.line_at(place.node.end)[1]].strip()
    return rest.startswith("#") and not rest.startswith("# ")


def _write(span: Span, text: str, *, safe: bool) -> tuple[str, Fix]:
    shown = quote(text.strip())
    return f"write {shown}", replace(span, text, f"Write {shown}", safe=safe)
