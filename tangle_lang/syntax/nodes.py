"""The tree of a YAML document. Each node holds its span and its plain JSON value.

An alias is the very node of its anchor, so a fault in shared text is found in one place.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.values import Json

_LONG = 100
_Index = tuple[list[int], list[tuple[str | int, "Node"]]] | None


class Node:
    """A YAML value with its span.

    Every node answers the look-ups, so callers need not test a broken file's shape.
    """

    __slots__ = ("end", "flow", "start", "value")

    start: int
    end: int
    value: Json
    flow: bool
    """Whether the node is, or stands inside, a `{…}` or `[…]`."""

    @property
    def span(self) -> Span:
        """Return the node's start and end offsets."""
        return self.start, self.end

    def get(self, key: str | int) -> "Node | None":
        """Return the child under a key or an index, or None."""
        return None

    def children(self) -> Iterator[tuple[str | int, "Node"]]:
        """Yield each child with its key or index."""
        return iter(())

    def find(self, *path: str | int) -> "Node | None":
        """Return the node at a path below this one, or None."""
        node: Node | None = self
        for key in path:
            node = node and node.get(key)
        return node

    def text(self, *path: str | int) -> "Scalar | None":
        """Return the node at a path, if it is a string."""
        node = self.get(path[0]) if len(path) == 1 else self.find(*path)
        return node if type(node) is Scalar and type(node.value) is str else None

    def elements(self, *path: str | int) -> "list[Node]":
        """Return the items of the list at a path; none if there is no list."""
        node = self.find(*path)
        return node.items if isinstance(node, Sequence) else []

    def texts(self, *path: str | int) -> "list[Scalar]":
        """Return the strings in the list at a path."""
        return [text for item in self.elements(*path) if (text := item.text())]


class Scalar(Node):
    __slots__ = ("pieces", "style")

    pieces: list[Any]
    """Set by `offsets` when a position inside it is first asked for."""

    def __init__(self, start: int, end: int, value: Json, style: str, flow: bool) -> None:
        self.start = start
        self.end = end
        self.value = value
        self.style = style
        """The quote or block indicator that opens it; empty when it is plain."""
        self.flow = flow


class Sequence(Node):
    __slots__ = ("index", "items")

    def __init__(self, start: int, flow: bool) -> None:
        self.start = self.end = start
        self.value = []
        self.flow = flow
        self.items: list[Node] = []
        self.index: _Index = None

    def get(self, key: str | int) -> Node | None:
        """Return the item at an index, or None."""
        return self.items[key] if isinstance(key, int) and key < len(self.items) else None

    def children(self) -> Iterator[tuple[int, Node]]:
        """Yield each item with its index."""
        return enumerate(self.items)


class Mapping(Node):
    __slots__ = ("entries", "index", "keys")

    def __init__(self, start: int, flow: bool) -> None:
        self.start = self.end = start
        self.value = {}
        self.flow = flow
        self.keys: dict[str, Scalar] = {}
        self.entries: dict[str | int, Node] = {}
        self.index: _Index = None

    def get(self, key: str | int) -> Node | None:
        """Return the node under a key, or None."""
        return self.entries.get(key)

    def children(self) -> Iterator[tuple[str | int, Node]]:
        """Yield each key with its node."""
        return iter(self.entries.items())


class Broken(Node):
    """Text that could not be read. Its fault is already reported, so checks pass over it."""

    __slots__ = ()

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end
        self.value = None
        self.flow = False


def key_at(root: Node, path: KeyPath) -> Scalar | None:
    """Return the key that ends a path, if it ends in a key."""
    parent = root.find(*path[:-1])
    return parent.keys.get(str(path[-1])) if path and isinstance(parent, Mapping) else None


def locate(root: Node, offset: int) -> tuple[KeyPath, Node]:
    """Return the path and node of the innermost key or value at an offset, ends included."""
    path: KeyPath = ()
    node = root
    while True:
        for name, child in children_within(node, (offset, offset)):
            key = node.keys[str(name)] if isinstance(node, Mapping) else None
            if key and key.start <= offset <= key.end:
                return (*path, name), key
            if child.start <= offset <= child.end:
                path, node = (*path, name), child
                break
        else:
            return path, node


def children_within(node: Node, span: Span) -> Iterable[tuple[str | int, Node]]:
    """Return the children that may touch a span, by bisection in a long collection."""
    if not isinstance(node, Mapping | Sequence) or len(node.value) < _LONG:
        return node.children()
    if node.index is None:
        entries = node.keys.values() if isinstance(node, Mapping) else node.items
        # An alias starts where its anchor does, so it counts with the entry before it.
        node.index = list(accumulate((each.start for each in entries), max)), list(node.children())
    starts, children = node.index
    first, last = (starts[max(0, bisect_right(starts, offset) - 1)] for offset in span)
    return children[max(0, bisect_left(starts, first) - 1) : bisect_left(starts, last) + 1]


def descendants(node: Node, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Node]]:
    """Yield a node and all the values below it with their paths, in the order of the text."""
    yield path, node
    for key, child in node.children():
        yield from descendants(child, (*path, key))
