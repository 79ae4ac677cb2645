"""The models as a tree of shapes, which is quick to load and easier to walk than annotations."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, Kind
from tangle_lang.base.wording import listing, series
from tangle_lang.model.cross_field import Never
from tangle_lang.model.markers import Limit, Role, Vocabulary
from tangle_lang.syntax.nodes import Node


class Field(NamedTuple):
    """One key of a model."""

    key: str
    shape: "Shape"
    doc: str
    required: bool = False
    default: Json = None
    """None when it has none."""


class ModelInfo:
    """All that one model says of a mapping. `model.base.Model` explains the attributes."""

    def __init__(
        self,
        name: str,
        doc: str,
        *,
        kind: str = "",
        noun: str = "",
        one_of: tuple[str, ...] = (),
        rules: tuple[Never, ...] = (),
        refused: Mapping[str, str] | None = None,
        synonyms: Mapping[str, str] | None = None,
        is_open: bool = False,
    ) -> None:
        self.name = name
        self.doc = doc
        self.kind = kind
        """The kind of action whose config this is, if it is one."""
        self.noun = noun
        self.one_of = one_of
        self.alternatives = frozenset(one_of)
        self.rules = rules
        self.rules_for = lru_cache(maxsize=256)(self._rules_for)
        self.refused = refused or {}
        self.synonyms = synonyms or {}
        self.is_open = is_open
        self.fields: dict[str, Field] = {}
        self.shapes: dict[str | int, Shape] = {}
        """The shape of each field, for the walk that visits every key of every file."""

    def _rules_for(self, keys: tuple[str, ...]) -> tuple[Never, ...]:
        """Return the rules that a mapping with these keys may break.

        Most mappings repeat a few sets.
        """
        return tuple(rule for rule in self.rules if rule.may_apply_to(keys))

    def add(self, *fields: Field) -> None:
        """Add fields. This follows construction, since a model may hold itself."""
        self.fields.update((field.key, field) for field in fields)
        self.shapes.update((field.key, field.shape) for field in fields)


class Shape:
    """What may stand at one place in a document. With no arguments, that is anything."""

    def __init__(
        self,
        kind: Kind | None = None,
        *,
        model: ModelInfo | None = None,
        item: "Shape | None" = None,
        options: "dict[Kind | None, Shape] | None" = None,
        values: tuple[str, ...] = (),
        is_integer: bool = False,
        limits: tuple[Limit, ...] = (),
        role: Role | None = None,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self.kind = kind
        """None for a union, and for a value that may be anything."""
        self.model = model
        self.options = options or {}
        """The members of a union, by kind."""
        self.values = values
        """The only strings allowed, if they are few."""
        self.is_integer = is_integer
        self.limits = limits
        self.role = role
        self.vocabulary = vocabulary
        self.is_anything = kind is None and not options
        self.item: Shape = item or (self if self.is_anything else ANYTHING)
        """The shape of a list's elements, or of the values under keys that `fields` lacks."""
        self.fields = model.fields if model else {}
        self.is_open = not model or model.is_open
        """Whether a mapping here may have keys that `fields` does not list."""
        self.other_keys = self.item if self.is_open else None
        self.is_marked: bool = bool(role or vocabulary) or any(
            o.is_marked for o in self.options.values()
        )
        """Whether even a plain string here may need a closer look."""

    def choose(self, value: Json) -> "Shape":
        """Return the member of a union that a value is meant for; otherwise the shape itself."""
        return self.options.get(KIND_OF[type(value)], self) if self.options else self

    def child(self, key: str | int) -> "Shape | None":
        """Return the shape under a key or index; None where there may be nothing."""
        kind: Kind = "array" if isinstance(key, int) else "object"
        shape = self.options.get(kind) if self.options else self
        if shape is None or shape.kind not in (kind, None):
            return None
        if key in shape.fields:
            return shape.fields[str(key)].shape
        return shape.other_keys

    def __str__(self) -> str:
        if self.options:
            return series([str(option) for option in self.options.values()], "or")
        if self.values:
            return listing(self.values, "or")
        if self.kind == "boolean":
            return "`true` or `false`"
        if self.is_integer:
            return "a whole number"
        return KIND_NAMES[self.kind] if self.kind else "any value"


ANYTHING = Shape()


def shape_at(shape: Shape, path: KeyPath) -> Shape | None:
    """Return the shape at a path, whether or not a document has a value there."""
    found: Shape | None = shape
    for key in path:
        found = found and found.child(key)
    return found


def models_in(root: Shape) -> list[ModelInfo]:
    """Return every model that a shape holds at any depth, each once, in the order of their keys."""
    models: list[ModelInfo] = []
    pending = [root]
    while pending:
        shape = pending.pop()
        inner = [*shape.options.values(), *([] if shape.item.is_anything else [shape.item])]
        if shape.model and shape.model not in models:
            models.append(shape.model)
            inner += [field.shape for field in shape.fields.values()]
        pending += reversed(inner)
    return models


def field_at(shape: Shape, path: KeyPath) -> Field | None:
    """Return the model's field that a key path names, if it names one."""
    parent = shape_at(shape, path[:-1])
    return parent.choose({}).fields.get(str(path[-1])) if parent and path else None


def with_defaults(shape: Shape, node: Node) -> Json:
    """Return a valid node's value, with every key that has a default filled in."""
    shape = shape.choose(node.value)
    if isinstance(node.value, float) and not math.isfinite(node.value):
        return None  # JSON has no such number
    if isinstance(node.value, list):
        return [with_defaults(shape.item, item) for _, item in node.children()]
    if not isinstance(node.value, dict):
        return node.value
    given = {key: with_defaults(shape.child(key) or ANYTHING, v) for key, v in node.children()}
    defaults = {f.key: f.default for f in shape.fields.values() if f.default is not None}
    return given | {key: value for key, value in defaults.items() if key not in given}
