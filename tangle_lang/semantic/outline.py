"""A workflow's triggers, steps and edges. A broken step keeps its place, with what can be read."""

import re
from collections.abc import Container, Iterable, Iterator
from typing import Literal

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.model.triggers import Trigger as TriggerModel
from tangle_lang.model.workflow import KINDS, default_id
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Broken, Mapping, Node, Scalar

Placement = Literal["step", "branch", "item", "fallback"]

MOST_STEPS = 200
"""Far past the platform's limit. A longer list gets that error, and no analysis."""

_NOWHERE = Broken(0, 0)
_ID_LINE = re.compile(r"""(?:^|[\s{,])id:[ \t]+["']?([\w-]+)""")


class _Entry:
    """A mapping with one key that names its kind, and the config under that key."""

    def __init__(self, path: KeyPath, node: Node, kinds: Container[str], faulty: bool) -> None:
        self.path = path
        self.node = node
        self.broken = faulty
        """Whether a fault of shape lies inside it, other than within a step's condition."""
        self.kind = ""
        """Empty when it has none that we know."""
        self.key: Node = node
        self.config: Node = _NOWHERE
        if isinstance(node, Mapping):
            for name in node.keys:
                if name in kinds:
                    self.kind, self.key, self.config = name, node.keys[name], node.entries[name]
                    break

    def setting(self, *path: str) -> str | None:
        """A string in the config, unless it holds an expression."""
        node = self.config.text(*path)
        return node.value if node and "${" not in node.value else None


class Trigger(_Entry):
    @property
    def provider(self) -> str | None:
        return self.setting("connection")

    @property
    def event(self) -> str | None:
        return self.setting("event")

    @property
    def actions(self) -> tuple[str, ...]:
        return tuple(action.value for action in self.config.texts("actions"))

    @property
    def enabled(self) -> bool:
        switch = self.config.get("enabled")
        return not switch or switch.value is not False


class Action(_Entry):
    step: "Step"
    placement: Placement
    parent: "Action | None"
    children: "list[Action]"
    """The branches of a `parallel`, or the one action of a `foreach`."""
    fallback: "Action | None"

    @property
    def nested(self) -> "list[Action]":
        return [*self.children, self.fallback] if self.fallback else self.children

    @property
    def loop(self) -> "Action | None":
        """The `foreach` whose `item` this action may read."""
        return self.parent if self.placement == "item" else self.parent and self.parent.loop


class Edge:
    def __init__(self, source: "Step", target: "Step", path: KeyPath, name: Scalar | None) -> None:
        self.source = source
        self.target = target
        self.path = path
        """Of its entry in `needs`."""
        self.name = name
        """Where it names its source; None for the implicit edge from the step above."""
        self.when: Node | None = None
        self.back = False


class Step:
    action: Action

    def __init__(self, index: int, node: Node) -> None:
        self.index = index
        self.node = node
        self.id_node = node.text("id")
        self.id: str = self.id_node.value if self.id_node else default_id(index)
        join = node.text("join")
        self.join: str = join.value if join else "all"
        self.needs: list[Edge] = []
        self.unsure = False
        """Whether a fault leaves its id or its edges in doubt."""

    @property
    def span(self) -> Span:
        """Its id, or else its kind."""
        return (self.id_node or self.action.key).span


class Outline:
    def __init__(self, document: Document, faulty: set[KeyPath]) -> None:
        self._document = document
        self._above_faults = _prefixes(faulty)
        self._outside_conditions = _prefixes(path for path in faulty if not _in_condition(path))
        self.triggers = list(self._triggers())
        self.actions: list[Action] = []
        """All of them, nested ones too, in the order of the text."""
        entries = document.root.elements("do")
        entries = entries if len(entries) <= MOST_STEPS else []
        self.steps = [self._step(index, node) for index, node in enumerate(entries)]
        self.by_id = {step.id: step for step in reversed(self.steps)}
        self.edges: dict[KeyPath, Edge] = {}
        """Those that are written out, by their path."""
        self.unknown_needs: list[tuple[Step, Scalar]] = []
        self.sure_positions = len(self.steps) + 1 if self.steps else 0
        """Indices from this one on may be shifted by a syntax error, or a missing `-`."""
        for step in self.steps:
            self._doubt(step)
        for step in self.steps:
            self._connect(step)

    def step_at(self, reference: str | int | None) -> Step | None:
        """The step that `steps.id` or `steps[index]` names."""
        if isinstance(reference, int):
            in_range = reference < min(len(self.steps), self.sure_positions)
            return self.steps[reference] if in_range else None
        return self.by_id.get(reference or "")

    def surely_lacks(self, reference: str | int) -> bool:
        """Whether no step has this id or index, even once the other faults are mended."""
        if isinstance(reference, int):
            return len(self.steps) <= reference and len(self.steps) < self.sure_positions
        source = self._document.source
        doubtful = (source[step.node.span] for step in self.steps if self._id_in_doubt(step))
        return reference not in self.by_id and not any(reference in text for text in doubtful)

    def _triggers(self) -> Iterator[Trigger]:
        on = self._document.root.get("on") or _NOWHERE
        entries = enumerate(on.elements()[:MOST_STEPS])
        listed: list[tuple[KeyPath, Node]] = [(("on", index), node) for index, node in entries]
        for path, node in listed or [(("on",), on)]:
            yield Trigger(path, node, TriggerModel.one_of, path in self._above_faults)

    def _step(self, index: int, node: Node) -> Step:
        step = Step(index, node)
        if isinstance(node, Broken):
            found = _ID_LINE.search(self._document.source[node.span])
            step.id = found[1] if found else step.id
        step.action = self._action(("do", index), node, step, "step", None)
        return step

    def _action(
        self, path: KeyPath, node: Node, step: Step, placement: Placement, parent: Action | None
    ) -> Action:
        action = Action(path, node, KINDS, path in self._outside_conditions)
        action.step, action.placement, action.parent = step, placement, parent
        action.children, action.fallback = [], None
        self.actions.append(action)
        if parent is None and action.kind == "parallel":
            action.children = [
                self._action((*path, "parallel", "branches", index), branch, step, "branch", action)
                for index, branch in enumerate(action.config.elements("branches")[:MOST_STEPS])
            ]
        elif parent is None and action.kind == "foreach" and (child := action.config.get("do")):
            action.children = [self._action((*path, "foreach", "do"), child, step, "item", action)]
        if placement != "fallback" and (fallback := node.find("onError", "do")):
            where = (*path, "onError", "do")
            action.fallback = self._action(where, fallback, step, "fallback", action)
        return action

    def _doubt(self, step: Step) -> None:
        start, end = step.node.span
        garbled = any(
            start <= fault.span[0] <= end and fault.code in ("yaml_syntax", "duplicate_key")
            for fault in self._document.diagnostics
        )
        if garbled or isinstance(step.node, Broken):
            self.sure_positions = min(self.sure_positions, step.index)
            step.unsure = step.action.broken = True
        elif step.action.path in self._above_faults:
            keys = [("do", step.index, key) for key in ("id", "needs", "join")]
            step.unsure = not step.action.kind or not self._above_faults.isdisjoint(keys)

    def _id_in_doubt(self, step: Step) -> bool:
        return step.unsure and (step.index >= self.sure_positions or not step.id_node)

    def _connect(self, step: Step) -> None:
        if step.node.get("needs") is None:
            if step.index and not step.unsure:
                step.needs.append(Edge(self.steps[step.index - 1], step, (), None))
            return
        for position, entry in enumerate(step.node.elements("needs")):
            name = entry.text() or entry.text("id")
            if name and name.value in self.by_id:
                path = ("do", step.index, "needs", position)
                edge = self.edges[path] = Edge(self.by_id[name.value], step, path, name)
                edge.when = entry.get("when")
                step.needs.append(edge)
            elif name:
                self.unknown_needs.append((step, name))


def _in_condition(path: KeyPath) -> bool:
    return "if" in path[2:-1] or "when" in path[2:-1]


def _prefixes(paths: Iterable[KeyPath]) -> set[KeyPath]:
    return {path[:size] for path in paths for size in range(len(path) + 1)}
