"""Where each part of the tree is written."""

from collections.abc import Iterable
from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.expressions.conditions import Condition
from tangle_lang.semantic.sites import Site
from tangle_lang.semantic.tree import Entry, Need, Step
from tangle_lang.syntax.nodes import Mapping, Node, Scalar, key_at


class Syntax(NamedTuple):
    """The YAML of a trigger or an action."""

    node: Node
    key: Node
    """The key that names its kind, or the whole node if none does."""
    config: Node


class WrittenCondition(NamedTuple):
    """The YAML of a whole condition."""

    condition: Condition
    node: Node
    comparisons: list[tuple[KeyPath, Mapping]]
    """One for each of `terms_in(condition)`."""


class Placed:
    """A string of the tree, with the YAML that writes it."""

    __slots__ = ("node", "span", "value")

    def __init__(self, value: str, node: Scalar) -> None:
        self.value = value
        self.node = node
        self.span = node.span


class SourceMap:
    """Finds the YAML behind the tree. It hands out no value of a config that has a fault."""

    def __init__(self, source: Source, faulty: set[KeyPath]) -> None:
        self.source = source
        self._faulty = faulty
        self.entries: dict[Entry, Syntax] = {}
        self.needs: dict[Need, Scalar] = {}
        """Where each edge that is written out names its source."""
        self.unresolved: list[tuple[Step, Placed]] = []
        """The names in `needs` that no step has."""
        self.sites: dict[KeyPath, Site] = {}
        self.conditions: dict[KeyPath, WrittenCondition] = {}
        self.unexpanded: list[tuple[KeyPath, Node]] = []
        """The strings that hold `${` where nothing is expanded."""

    def __getitem__(self, entry: Entry) -> Syntax:
        return self.entries[entry]

    def value(self, entry: Entry, *keys: str | int) -> Node | None:
        """Return a value of a config, unless it is absent or has a fault."""
        node = self.entries[entry].config.find(*keys)
        is_faulty = self._faulty and (*entry.path, entry.kind, *keys) in self._faulty
        return None if is_faulty else node

    def text(self, entry: Entry, *keys: str | int) -> Scalar | None:
        """Return a string of a config, unless it is absent or has a fault."""
        node = self.value(entry, *keys)
        return node.text() if node else None

    def place(self, entry: Entry, value: str | None, *keys: str | int) -> Placed | None:
        """Pair a string of a config with its YAML, unless it is not written or has a fault."""
        node = self.text(entry, *keys)
        return Placed(value, node) if node and value is not None else None

    def place_each(self, entry: Entry, values: Iterable[str], *keys: str | int) -> list[Placed]:
        """Pair each string of a list in a config with its YAML, leaving out faulty ones."""
        placed = (self.place(entry, each, *keys, index) for index, each in enumerate(values))
        return list(filter(None, placed))

    def span(self, entry: Entry, *keys: str | int) -> Span:
        """Return where a value of a config is. With no such value, that is the key of the kind."""
        syntax = self.entries[entry]
        return (syntax.config.find(*keys) or syntax.key).span

    def key(self, entry: Entry, *keys: str | int) -> Span:
        """Return where a key of a config is. With no such key, that is the key of the kind."""
        syntax = self.entries[entry]
        return (key_at(syntax.config, keys) or syntax.key).span

    def node(self, step: Step) -> Node:
        """Return the YAML of a whole step."""
        return self.entries[step.action].node

    def id(self, step: Step) -> Scalar | None:
        """Return the YAML of a step's `id`, if it is written."""
        return self.node(step).text("id")

    def step(self, step: Step) -> Span:
        """Return where a step is named: at its id, or else at its kind."""
        return (self.id(step) or self.entries[step.action].key).span

    def need(self, need: Need) -> Span:
        """Return where an edge names its source. An implicit one is at the step that waits."""
        return self.step(need.target) if need.implicit else self.needs[need].span
