"""Lowers a YAML document to the typed tree and its source map. It succeeds on any document."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import time_zones
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.expressions.conditions import OPERATORS, Combination, Comparison, Condition
from tangle_lang.expressions.faults import Fault
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.templates import Hole, holes_in
from tangle_lang.expressions.tree import Call, Path, Segment, paths_in
from tangle_lang.model.limits import default_id
from tangle_lang.model.markers import Role
from tangle_lang.schema import language
from tangle_lang.schema.shape import ModelInfo
from tangle_lang.schema.validation import Spot, Validation
from tangle_lang.semantic import tree
from tangle_lang.semantic.graph import mark_loops
from tangle_lang.semantic.scope import scope_at
from tangle_lang.semantic.sites import Site
from tangle_lang.semantic.source_map import SourceMap, Syntax, WrittenCondition
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Broken, Mapping, Node, Scalar
from tangle_lang.syntax.rules import INPUT_LIMIT, MAX_EXPRESSIONS

MOST_STEPS = 200
"""Far past the platform's limit. A longer list gets that error, and no analysis."""

_ROUNDS_WITH_SOURCE = 3
_NOWHERE = Broken(0, 0)
_ID_LINE = r"""(?:^|[\s{,])id:[ \t]+["']?([\w-]+)"""
_GARBLING = ("yaml_syntax", "duplicate_key")
_Entry = TypeVar("_Entry", bound=tree.Entry)


class Lowering:
    """Builds `program` and `source_map`. What `validation` found at fault becomes `Unknown`."""

    def __init__(self, document: Document, validation: Validation) -> None:
        self._document = document
        self._faulty = validation.faulty
        self._above_faults = _prefixes(self._faulty)
        # A fault in an `if` or a `when` makes that condition unknown, and not its whole step.
        self._unknown_actions = _prefixes(each for each in self._faulty if not _in_condition(each))
        self._has_infinity = not all(_is_finite(each.value) for each in document.numbers)
        self._actions: list[tree.Action] = []
        self._step_at: dict[Segment, tree.Step] = {}
        self._comparisons: dict[KeyPath, Comparison] = {}
        self.diagnostics: list[Diagnostic] = []
        self.source_map = SourceMap(document.source, self._faulty)
        self._triggers = tuple(self._lower_triggers())
        self._steps = self._lower_steps()
        for spot in self._within_limit(validation.marked):
            if type(spot.node) is Scalar:
                self._lower_string(spot, spot.node)
        self.program = self._program()

    def _program(self) -> tree.Program:
        written = self._document.root.value
        top = _with_defaults(language.WORKFLOW, written if type(written) is dict else {})
        triggers = enumerate(self._triggers)
        return tree.Program(
            name=_typed(top.get("name"), str) or "",
            description=_typed(top.get("description"), str),
            enabled=top["enabled"] is not False,
            max_node_visits=_typed(top["maxNodeVisits"], int) or 0,
            max_run_cost_usd=_typed(top.get("maxRunCostUsd"), int, float),
            on=self._triggers,
            triggers=tuple([row for entry, each in triggers for row in _rows(entry, each)]),
            steps=self._steps,
            actions=tuple(self._actions),
            step_at=self._step_at,
        )

    def _lower_triggers(self) -> Iterator[tree.Trigger]:
        on = self._document.root.get("on") or _NOWHERE
        entries = enumerate(on.elements()[:MOST_STEPS])
        listed: list[tuple[KeyPath, Node]] = [(("on", index), node) for index, node in entries]
        for path, node in listed or [(("on",), on)]:
            unknown = tree.UnknownTrigger() if path in self._above_faults else None
            trigger = self._entry(path, node, tree.TRIGGERS, unknown, tree.UnknownTrigger)
            if "when" in trigger.config:
                config = self.source_map[trigger].config
                trigger.when = self._condition((*path, trigger.kind), config, "when")
            yield trigger

    def _entry(
        self,
        path: KeyPath,
        node: Node,
        kinds: dict[str, type[_Entry]],
        entry: _Entry | None,
        unknown: type[_Entry],
    ) -> _Entry:
        """Fill in what triggers and actions share. Only an entry with a fault is passed in."""
        kind, syntax = "", None
        if type(node) is Mapping:
            for kind in node.keys:
                if kind in kinds:
                    syntax = Syntax(node, node.keys[kind], node.entries[kind])
                    break
        if syntax is None:
            kind, syntax = "", Syntax(node, node, _NOWHERE)
        config = syntax.config.value
        if entry or type(config) is not dict:
            entry = entry or unknown()
            entry.kind, entry.config = kind, dict(config) if type(config) is dict else {}
        else:
            entry = kinds[kind]()
            entry.config = _with_defaults(_model_of(kind), self._as_json(config))
        entry.path, entry.references = path, []
        self.source_map.entries[entry] = syntax
        return entry

    def _as_json(self, value: Json) -> Json:
        return _without_infinity(value) if self._has_infinity else value

    def _lower_steps(self) -> tuple[tree.Step, ...]:
        nodes = self._document.root.elements("do")
        nodes = nodes if len(nodes) <= MOST_STEPS else []
        steps = []
        is_shifted = False  # A syntax error or a missing `-` may shift every index from there on.
        for index, node in enumerate(nodes):
            is_garbled = self._is_garbled(node)
            is_shifted = is_shifted or is_garbled
            step = self._step(index, node, is_garbled)
            steps.append(step)
            self._step_at.setdefault(step.id, step)
            if not is_shifted:
                self._step_at[index] = step
        for step, node in zip(steps, nodes, strict=True):
            if node.get("needs"):
                step.needs, step.follows_previous = tuple(self._needs(step, node)), False
            elif step.index and type(step) is tree.Step:
                step.needs = (tree.Need(steps[step.index - 1], step),)
        if self.source_map.needs:
            mark_loops(steps)
        return tuple(steps)

    def _is_garbled(self, node: Node) -> bool:
        for fault in self._document.diagnostics:
            if node.start <= fault.span[0] <= node.end and fault.code in _GARBLING:
                return True
        return type(node) is Broken

    def _step(self, index: int, node: Node, is_garbled: bool) -> tree.Step:
        path, written = ("do", index), node.value if type(node) is Mapping else {}
        name = written.get("id")
        if type(node) is Broken:
            found = re.search(_ID_LINE, self._document.source[node.span])
            name = found and found[1]
        name = name if type(name) is str else default_id(index)
        if is_garbled:
            self._unknown_actions.add(path)
        is_unknown = is_garbled or name in self._step_at or self._has_graph_fault(path, written)
        step = (tree.UnknownStep if is_unknown else tree.Step)(index, name)
        if type(written.get("join")) is str:
            step.join = written["join"]
        step.action = self._action(path, node, step, "step", None)
        return step

    def _has_graph_fault(self, path: KeyPath, written: dict[str, Json]) -> bool:
        if path not in self._above_faults:
            return False
        keys = [(*path, key) for key in ("id", "needs", "join")]
        return tree.ACTIONS.keys().isdisjoint(written) or not self._above_faults.isdisjoint(keys)

    def _needs(self, step: tree.Step, node: Node) -> Iterator[tree.Need]:
        for position, entry in enumerate(node.elements("needs")):
            name = entry.text() or entry.text("id")
            if name and name.value in self._step_at:
                path = ("do", step.index, "needs", position)
                need = tree.Need(self._step_at[name.value], step, path)
                need.when = self._condition(path, entry, "when")
                self.source_map.needs[need] = name
                yield need
            elif name:
                step.unresolved += (name.value,)
                self.source_map.unresolved.append((step, name))

    def _action(
        self,
        path: KeyPath,
        node: Node,
        step: tree.Step,
        placement: tree.Placement,
        parent: tree.Action | None,
    ) -> tree.Action:
        unknown = tree.Unknown() if path in self._unknown_actions else None
        action = self._entry(path, node, tree.ACTIONS, unknown, tree.Unknown)
        action.step, action.placement, action.parent = step, placement, parent
        self._actions.append(action)
        if action.kind in _NEED_MORE:
            self._complete(action)
        if type(node) is Mapping:
            self._control_flow(action, node)
        return action

    def _complete(self, action: tree.Action) -> None:
        """Lower the parts of a config that are more than data."""
        node, config = self.source_map[action].config, action.config
        assert isinstance(config, dict)
        path = (*action.path, action.kind)
        if action.kind == tree.AgentRun.kind:
            if "source" in config and isinstance(action, tree.AgentRun):
                config.setdefault("topology", {"loop": {}})
                if action.topology == "loop":
                    config.setdefault("maxRounds", _ROUNDS_WITH_SOURCE)
        elif issubclass(kind := tree.ACTIONS[action.kind], tree.Listener):
            *outer, key = kind.match_at
            match = self._condition((*path, *outer), node.find(*outer) or _NOWHERE, key)
            if isinstance(action, tree.Listener):
                action.match = match
        elif action.parent is None and kind is tree.Parallel:
            config.pop("branches", None)
            action.children = tuple(
                self._action((*path, "branches", index), branch, action.step, "branch", action)
                for index, branch in enumerate(node.elements("branches")[:MOST_STEPS])
            )
        elif action.parent is None and (child := node.get("do")):
            config.pop("do")
            action.children = (self._action((*path, "do"), child, action.step, "item", action),)

    def _control_flow(self, action: tree.Action, node: Mapping) -> None:
        written = node.value
        if "if" in written:
            action.condition = self._condition(action.path, node, "if")
        if type(retry := written.get("retry")) is dict and type(retry.get("maxAttempts")) is int:
            retry = _with_defaults(language.RETRY, retry)
            action.retry = tree.Retry(retry["maxAttempts"], retry["backoff"], retry["delayMs"])
        if "onError" not in written:
            return
        if written["onError"] == "continue":
            action.on_error = "continue"
        elif action.placement != "fallback" and (fallback := node.find("onError", "do")):
            path = (*action.path, "onError", "do")
            action.on_error = self._action(path, fallback, action.step, "fallback", action)

    def _condition(self, owner: KeyPath, mapping: Node, key: str) -> Condition | None:
        node = mapping.get(key)
        if node is None:
            return None
        comparisons: list[tuple[KeyPath, Mapping]] = []
        condition = self._condition_part((*owner, key), node, comparisons)
        self.source_map.conditions[(*owner, key)] = WrittenCondition(condition, node, comparisons)
        return condition

    def _condition_part(
        self, path: KeyPath, node: Node, comparisons: list[tuple[KeyPath, Mapping]]
    ) -> Condition:
        if type(node) is Mapping and (comparison := self._comparison(path, node)):
            comparisons.append((path, node))
            self._comparisons[(*path, "path")] = comparison
            return comparison
        combinator, members = _members(path, node)
        parts = tuple(self._condition_part(*member, comparisons) for member in members)
        own = [path, *((*path, key) for key, _ in node.children())]
        is_known = parts and len(own) == 2 and self._faulty.isdisjoint(own)
        return (Combination if is_known else tree.UnknownCondition)(combinator, parts)

    def _comparison(self, path: KeyPath, node: Mapping) -> Comparison | None:
        text, op = node.text("path"), node.text("op")
        if not text or not op or op.value not in OPERATORS or path in self._above_faults:
            return None
        read = parse_path(text.value)
        if not isinstance(read, Path) or type(node.get("value")) is Broken:
            return None
        return Comparison(read, op.value, self._as_json(node.value.get("value")))

    def _within_limit(self, spots: list[Spot]) -> list[Spot]:
        total = 0
        for path, node, _ in spots:
            total += node.value.count("${") if type(node) is Scalar else 0
            if total > MAX_EXPRESSIONS:
                message = f"the file holds more than {MAX_EXPRESSIONS:,} expressions"
                refusal = INPUT_LIMIT.at((node.start, node.start), message, "split it", path=path)
                self.diagnostics.append(refusal)
                return []
        return spots

    def _lower_string(self, spot: Spot, node: Scalar) -> None:
        """Parse a template or a bare path, and resolve the steps that it names."""
        path, role, text = spot.path, spot.shape.role, node.value
        is_bare = role is Role.PATH
        if not (is_bare or "${" in text) or path in self._faulty:
            return
        if path[0] == "do" and not self._steps:
            return
        scope = scope_at(self._triggers, self._steps, path)
        if not is_bare and (scope.place != "config" or role is Role.LITERAL):
            self.source_map.unexpanded.append((path, node))
            return
        holes = [_whole_path(text)] if is_bare else holes_in(text)
        site = Site(self._document.source, path, node, scope, holes, is_bare)
        self.source_map.sites[path] = site
        self._resolve(site)
        if owner := scope.edge or scope.trigger or scope.action:
            owner.references += site.references
        if scope.action and not is_bare:
            scope.action.templates += (tree.Template(site.keys, _parts(text, holes)),)

    def _resolve(self, site: Site) -> None:
        place, roots = site.scope.place, site.scope.roots
        comparison = self._comparisons.get(site.path) if site.is_bare else None
        for hole in site.holes:
            call = hole.expression if type(hole.expression) is Call else None
            for path in paths_in(hole.expression) if hole.expression else ():
                step = tree.step_read_by(path, self._step_at) if path.root in roots else None
                site.references.append(
                    tree.Reference(path, step, place, site.keys, call, comparison, hole.inner)
                )


_NEED_MORE = {
    each.kind
    for each in (tree.AgentRun, tree.Decision, tree.WaitEvent, tree.Parallel, tree.Foreach)
}


def _rows(entry: int, trigger: tree.Trigger) -> Iterator[tree.TriggerRow]:
    written = {key: value for key, value in trigger.config.items() if type(value) is str}
    cron, zone = written.get("cron"), written.get("timezone")
    for action in trigger.actions or [None]:
        yield tree.TriggerRow(
            entry,
            trigger.kind,
            trigger.enabled,
            written.get("connection"),
            written.get("event"),
            action,
            written.get("repo"),
            trigger.when,
            trigger.config.get("scope"),
            cron and " ".join(cron.split()),
            zone and time_zones().get(zone.lower(), zone),
            written.get("until"),
        )


def _members(path: KeyPath, node: Node) -> tuple[str, list[tuple[KeyPath, Node]]]:
    """Return a condition's combinator and the conditions under it."""
    if inner := node.get("not"):
        return "not", [((*path, "not"), inner)]
    combinator = "any" if node.get("any") else "all"
    members = enumerate(node.elements(combinator))
    return combinator, [((*path, combinator, index), member) for index, member in members]


def _whole_path(text: str) -> Hole:
    parsed = parse_path(text)
    if isinstance(parsed, Fault):
        return Hole(0, len(text), 0, None, parsed)
    return Hole(0, len(text), 0, parsed, None)


def _parts(text: str, holes: list[Hole]) -> tuple[str | Path | Call, ...]:
    """Split a template at its expressions. One that does not parse stays in the text."""
    parts: list[str | Path | Call] = []
    done = 0
    for start, end, _, expression, _ in holes:
        if expression:
            parts += (text[done:start], expression)
            done = end
    parts.append(text[done:])
    return tuple(filter(None, parts))


def _with_defaults(model: ModelInfo, written: dict[str, Json]) -> dict[str, Json]:
    """Fill in the defaults of a mapping. No model below a config has any, as a test ensures."""
    filled = written.copy()
    for key, default in _defaults(model):
        filled.setdefault(key, default)
    return filled


@cache
def _defaults(model: ModelInfo) -> list[tuple[str, Json]]:
    return [(key, each.default) for key, each in model.fields.items() if each.default is not None]


@cache
def _model_of(kind: str) -> ModelInfo:
    model = (language.STEP if kind in tree.ACTIONS else language.TRIGGER).fields[kind].shape.model
    assert model
    return model


def _typed(value: Json, *types: type) -> Json:
    return value if type(value) in types else None


def _is_finite(value: Json) -> bool:
    return type(value) is not float or math.isfinite(value)


def _without_infinity(value: Json) -> Json:
    """Turn `.inf` and `.nan` into null, as the platform's JSON does."""
    if isinstance(value, dict):
        return {key: _without_infinity(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_infinity(each) for each in value]
    return value if _is_finite(value) else None


def _in_condition(path: KeyPath) -> bool:
    return "if" in path[2:-1] or "when" in path[2:-1]


def _prefixes(paths: Iterable[KeyPath]) -> set[KeyPath]:
    return {path[:size] for path in paths for size in range(len(path) + 1)}
