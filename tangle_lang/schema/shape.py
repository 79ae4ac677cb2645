"""The models as a tree of shapes, which is easier to walk than annotations are."""

import math
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, Kind
from tangle_lang.base.wording import listing, series
from tangle_lang.model.base import Model, kind_of_annotation, members_of
from tangle_lang.model.markers import Entries, Limit, Role, Vocabulary
from tangle_lang.syntax.nodes import Node


class Field(NamedTuple):
    key: str
    shape: "Shape"
    doc: str
    required: bool
    default: Json
    """None when it has none."""


class Shape:
    """What may stand at one place in a document."""

    def __init__(self, annotation: Any, markers: Iterable[object] = ()) -> None:
        markers = list(markers)
        if get_origin(annotation) is Annotated:
            annotation, *own = get_args(annotation)
            markers = own + markers
        self._annotation = annotation
        self.role = next((m for m in markers if isinstance(m, Role)), None)
        self.vocabulary = next((m for m in markers if isinstance(m, Vocabulary)), None)
        members = members_of(annotation)
        self.is_marked = bool(self.role or self.vocabulary) or len(members) > 1
        """Whether even a plain string here may need a closer look."""
        self.limits = [m for m in markers if isinstance(m, Limit)]
        self.entries = next((m for m in markers if isinstance(m, Entries)), None)
        self.options: dict[Kind | None, Shape] = {}
        """The members of a union, by kind."""
        if len(members) > 1:
            self.options = {kind_of_annotation(m): Shape(m, markers) for m in members}
        self.is_anything = annotation is Any
        self.kind = None if self.options or self.is_anything else kind_of_annotation(annotation)
        """None for a union, and for a value that may be anything."""
        self.is_integer = annotation is int
        self.values: tuple[str, ...] = ()
        """The only strings allowed, if they are few."""
        if get_origin(annotation) is Literal:
            self.values = get_args(annotation)
        is_model = isinstance(annotation, type) and issubclass(annotation, Model)
        self.model: type[Model] | None = annotation if is_model else None

    @cached_property
    def fields(self) -> dict[str, Field]:
        return _fields(self.model) if self.model else {}

    @cached_property
    def item(self) -> "Shape":
        """Of a list's elements, or of the values under keys that `fields` does not list."""
        is_container = get_origin(self._annotation) in (list, dict)
        return Shape(get_args(self._annotation)[-1]) if is_container else ANYTHING

    @cached_property
    def other_keys(self) -> "Shape | None":
        return self.item if self.is_open else None

    @property
    def is_open(self) -> bool:
        """Whether a mapping here may have keys that `fields` does not list."""
        return not self.model or self.model.model_config.get("extra") == "allow"

    def choose(self, value: Json) -> "Shape":
        """The member of a union that a value is meant for; otherwise the shape itself."""
        return self.options.get(KIND_OF[type(value)], self) if self.options else self

    def child(self, key: str | int) -> "Shape | None":
        """The shape under a key or index; None where there may be nothing."""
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


ANYTHING = Shape(Any)


@cache
def shape_of(model: type[Model]) -> Shape:
    return Shape(model)


def shape_at(shape: Shape, path: KeyPath) -> Shape | None:
    """The shape at a path, whether or not a document has a value there."""
    found: Shape | None = shape
    for key in path:
        found = found and found.child(key)
    return found


def field_at(shape: Shape, path: KeyPath) -> Field | None:
    parent = shape_at(shape, path[:-1])
    return parent.choose({}).fields.get(str(path[-1])) if parent and path else None


def with_defaults(shape: Shape, node: Node) -> Json:
    """A valid node's value, with every key that has a default filled in."""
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


def doc_of(model: type[Model]) -> str:
    return " ".join((model.__doc__ or "").split())


@cache
def _fields(model: type[Model]) -> dict[str, Field]:
    if not model.__pydantic_fields_complete__:  # it refers to itself
        model.model_rebuild()
    fields = {}
    for name, info in model.model_fields.items():
        shape, key = Shape(info.annotation, info.metadata), info.alias or name
        doc = info.description or (doc_of(shape.model) if shape.model else "")
        default = None if info.is_required() else info.default
        fields[key] = Field(key, shape, doc, info.is_required(), default)
    return fields
