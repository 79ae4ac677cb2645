"""A place in a document, seen together with its shape."""

from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.base.wording import quote
from tangle_lang.schema.shape import ANYTHING, Shape, shape_at
from tangle_lang.syntax.nodes import Broken, Mapping, Node, Scalar, key_at


class DocumentPlace(NamedTuple):
    """A path in a document, from which its node, shape and name follow."""

    source: Source
    root: Node
    root_shape: Shape
    path: KeyPath

    @property
    def node(self) -> Node:
        """Return the node at this place, or a broken node if there is none."""
        return self.root.find(*self.path) or Broken(0, 0)

    @property
    def declared(self) -> Shape:
        """Return the shape that the model declares here, which may be a union."""
        return shape_at(self.root_shape, self.path) or ANYTHING

    @property
    def shape(self) -> Shape:
        """Return the shape here, with a union narrowed to the member that fits the value."""
        return self.declared.choose(self.node.value)

    @property
    def parent(self) -> "DocumentPlace":
        """Return the place one level up."""
        return self._replace(path=self.path[:-1])

    def child(self, *keys: str | int) -> "DocumentPlace":
        """Return the place that these keys lead to from here."""
        return self._replace(path=(*self.path, *keys))

    @property
    def name(self) -> str:
        """Return how a message refers to this place."""
        if self.path and isinstance(self.path[-1], str):
            return quote(self.path[-1])
        model = self.shape.model
        if model and model.noun:
            return model.noun
        return f"an entry of {self.parent.name}" if self.path else "the file"

    @property
    def head(self) -> Span:
        """Return a short span that stands for the whole value: its key, or its first line."""
        if key := key_at(self.root, self.path):
            return key.span
        node = self.node
        if isinstance(node, Mapping) and node.keys and not node.flow:
            return next(iter(node.keys.values())).span
        return node.start, min(node.end, self.source.line_at(node.start)[1])

    @property
    def value_span(self) -> Span:
        """Return the value's span if it is on one line, and else `head`."""
        node = self.node
        is_one_line = node.start < node.end and "\n" not in self.source[node.span]
        return node.span if is_one_line and (node.flow or isinstance(node, Scalar)) else self.head
