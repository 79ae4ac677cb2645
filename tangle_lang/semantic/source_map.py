"""Where each part of the tree is written."""

from typing import NamedTuple

from tangle_lang.base.source import KeyPath, Source, Span
from tangle_lang.diagnostics.findings import Edit, Fix
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.templates import Hole
from tangle_lang.semantic.scope import Scope
from tangle_lang.semantic.tree import Entry, Need, Reference, ScriptRun, Step
from tangle_lang.syntax.editing import edit_value
from tangle_lang.syntax.nodes import Mapping, Node, Scalar, key_at
from tangle_lang.syntax.offsets import span_in


class Syntax(NamedTuple):
    """The YAML of a trigger or an action."""

    node: Node
    key: Node
    """The key that names its kind, or the whole node if none does."""
    config: Node


class Site:
    """A string that reads data: a template, or else a bare path, which counts as one hole."""

    __slots__ = ("holes", "is_bare", "keys", "node", "path", "references", "scope", "source")

    def __init__(
        self,
        source: Source,
        path: KeyPath,
        node: Scalar,
        scope: Scope,
        holes: list[Hole],
        is_bare: bool,
    ) -> None:
        self.source = source
        self.path = path
        self.node = node
        self.scope = scope
        self.holes = holes
        self.is_bare = is_bare
        in_config = scope.action and scope.place in ("config", "delivery")
        self.keys = path[len(scope.action.path) + 1 :] if in_config and scope.action else ()
        """Its path inside its action's config."""
        self.references: list[Reference] = []

    @property
    def is_script(self) -> bool:
        return self.path[-1] == "source" and self.path[-2] == ScriptRun.kind

    def span(self, within: Span, offset: int = 0) -> Span:
        """Return where a span of the string's value, moved by `offset`, is in the file."""
        return span_in(self.source, self.node, within[0] + offset, within[1] + offset)

    def fix(self, title: str, *changes: Edit, safe: bool) -> Fix:
        """Make a fix from changes to the string's value. No change to a script's code is safe."""
        return Fix(title, edit_value(self.source, self.node, changes), safe and not self.is_script)


class WrittenCondition(NamedTuple):
    """The YAML of a whole condition."""

    condition: Condition
    node: Node
    comparisons: list[tuple[KeyPath, Mapping]]
    """One for each of `terms_in(condition)`."""


class SourceMap:
    """Finds the YAML behind the tree. It hands out no value of a config that has a fault."""

    def __init__(self, source: Source, faulty: set[KeyPath]) -> None:
        self.source = source
        self._faulty = faulty
        self.entries: dict[Entry, Syntax] = {}
        self.needs: dict[Need, Scalar] = {}
        """Where each edge that is written out names its source."""
        self.unresolved: list[tuple[Step, Scalar]] = []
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
        """As `value`, for a string."""
        node = self.value(entry, *keys)
        return node.text() if node else None

    def key(self, entry: Entry, *keys: str | int) -> Span:
        """Return where a key of a config is. With no such key, that is the key of the kind."""
        syntax = self.entries[entry]
        return ((keys and key_at(syntax.config, keys)) or syntax.key).span

    def node(self, step: Step) -> Node:
        return self.entries[step.action].node

    def id(self, step: Step) -> Scalar | None:
        return self.node(step).text("id")

    def step(self, step: Step) -> Span:
        """Return where a step is named: at its id, or else at its kind."""
        return (self.id(step) or self.entries[step.action].key).span

    def need(self, need: Need) -> Span:
        """Return where an edge names its source. An implicit one is at the step that waits."""
        return self.step(need.target) if need.implicit else self.needs[need].span
