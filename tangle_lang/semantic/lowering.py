"""Lowers a YAML document to the typed tree and its source map. It succeeds on any document."""

import math
import re
from collections.abc import Container, Iterator

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import time_zones
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.limits import INPUT_LIMIT, MAX_EXPRESSIONS
from tangle_lang.expressions.conditions import (
    OPERATORS,
    Combination,
    Comparison,
    Condition,
    UnknownCondition,
)
from tangle_lang.expressions.faults import ExpressionFault
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.templates import Hole, holes_in
from tangle_lang.expressions.tree import Call, Path, Segment, paths_in
from tangle_lang.model.limits import default_id
from tangle_lang.model.markers import Role
from tangle_lang.schema import language
from tangle_lang.schema.shape import Field
from tangle_lang.schema.validation import Spot, Validation
from tangle_lang.semantic import tree
from tangle_lang.semantic.graph import mark_loops
from tangle_lang.semantic.scope import scope_at
from tangle_lang.semantic.sites import Site
from tangle_lang.semantic.source_map import Placed, SourceMap, Syntax, WrittenCondition
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Broken, Mapping, Node, Scalar

MOST_STEPS = 200
"""Far past the platform's limit. A longer list gets that error, and no analysis."""

_ROUNDS_WITH_SOURCE = 3
_BARE_PATH, _LITERAL = Role.PATH, Role.LITERAL  # An enum's members are slow to look up.
_NOWHERE = Broken(0, 0)
_ID_LINE = r"""(?:^|[\s{,])id:[ \t]+["']?([\w-]+)"""
_GARBLING = ("yaml_syntax", "duplicate_key")
_HOLD_MORE_THAN_DATA = {
    each.kind for each in (tree.Decision, tree.WaitEvent, tree.Parallel, tree.Foreach)
}


def _defaults(fields: dict[str, Field]) -> dict[str, Json]:
    """Return the default of each field that has one."""
    return {key: field.default for key, field in fields.items() if field.default is not None}


_WORKFLOW_DEFAULTS = _defaults(language.WORKFLOW.fields)
_RETRY_DEFAULTS = _defaults(language.RETRY.fields)
# No model below a config has a default, as a test ensures, so one level is enough.
_CONFIG_DEFAULTS = {
    kind: _defaults(model.fields[kind].shape.fields)
    for model in (language.STEP, language.TRIGGER)
    for kind in model.one_of
}


class Lowering:
    """Builds `program` and `source_map`. What `validation` found at fault becomes `Unknown`."""

    def __init__(
        self, document: Document, validation: Validation, rejudges_guards: bool = True
    ) -> None:
        self._document = document
        self._rejudges_guards = rejudges_guards
        self._faulty = validation.faulty
        self._above_faults: set[KeyPath] = set()
        self._unknown_actions: set[KeyPath] = set()
        for fault in self._faulty:
            self._above_faults.update(_prefixes(fault))
            if not _in_condition(fault):  # That makes the condition unknown, and not its step.
                self._unknown_actions.update(_prefixes(fault))
        self._has_infinity = any(
            type(each.value) is float and not math.isfinite(each.value) for each in document.numbers
        )
        self._actions: list[tree.Action] = []
        self._step_at: dict[Segment, tree.Step] = {}
        self._comparisons: dict[KeyPath, Comparison] = {}
        self.diagnostics: list[Diagnostic] = []
        self.source_map = SourceMap(document.source, self._faulty)
        self._triggers = tuple(self._lower_triggers())
        self._steps = self._lower_steps()
        for path, node, shape in self._within_limit(validation.marked):
            if type(node) is Scalar and (shape.role is _BARE_PATH or "${" in node.value):
                self._lower_string(path, node, shape.role)
        self.program = self._program()

    def _program(self) -> tree.Program:
        """Assemble the `Program` from the lowered parts and the top-level settings."""
        written = self._document.root.value
        top = _WORKFLOW_DEFAULTS | written if type(written) is dict else _WORKFLOW_DEFAULTS
        name, description = top.get("name"), top.get("description")
        visits, cost = top["maxNodeVisits"], top.get("maxRunCostUsd")
        return tree.Program(
            name if type(name) is str else "",
            description if type(description) is str else None,
            top["enabled"] is not False,
            visits if type(visits) is int else 0,
            cost if type(cost) in (int, float) else None,
            self._triggers,
            _rows(self._triggers),
            self._steps,
            tuple(self._actions),
            self._step_at,
            self._rejudges_guards,
        )

    def _lower_triggers(self) -> Iterator[tree.Trigger]:
        """Yield a typed trigger for each entry of the workflow's `on`."""
        on = self._document.root.get("on") or _NOWHERE
        entries = enumerate(on.elements()[:MOST_STEPS])
        listed: list[tuple[KeyPath, Node]] = [(("on", index), node) for index, node in entries]
        for path, node in listed or [(("on",), on)]:
            kind, syntax = _syntax(node, tree.TRIGGERS)
            is_known = path not in self._above_faults and type(syntax.config) is Mapping
            trigger = tree.TRIGGERS[kind]() if is_known else tree.UnknownTrigger()
            self._fill(trigger, path, kind, syntax)
            if config := trigger.config_of(tree.ProviderEvent):
                trigger.provider = tree.literal(config["connection"])
                trigger.event = tree.literal(config["event"])
                trigger.actions = tuple(filter(None, config.get("actions", ())))
            trigger.enabled = trigger.config.get("enabled") is not False
            if "when" in trigger.config:
                trigger.when = self._condition((*path, kind), syntax.config, "when")
            yield trigger

    def _fill(self, entry: tree.Entry, path: KeyPath, kind: str, syntax: Syntax) -> None:
        """Set the kind, config, path and syntax of a trigger or an action."""
        written = syntax.config.value
        if entry.kind:
            written = self._as_json(written)
            # The first copy keeps the written keys ahead of the defaults, as the IR has them.
            entry.config = {**written, **_CONFIG_DEFAULTS[kind], **written}
        else:
            entry.kind, entry.config = kind, dict(written) if type(written) is dict else {}
        entry.path = path
        entry.references = []
        self.source_map.entries[entry] = syntax

    def _as_json(self, value: Json) -> Json:
        """Return a value with `.inf` and `.nan` made null."""
        return _without_infinity(value) if self._has_infinity else value

    def _lower_steps(self) -> tuple[tree.Step, ...]:
        """Build the typed steps of the workflow's `do`, with their dependencies."""
        nodes = self._document.root.elements("do")
        nodes = nodes if len(nodes) <= MOST_STEPS else []
        steps, has_errors = [], bool(self._document.diagnostics)
        is_shifted = False  # A syntax error or a missing `-` may shift every index from there on.
        for index, node in enumerate(nodes):
            is_garbled = type(node) is Broken or (has_errors and self._has_syntax_error(node))
            is_shifted = is_shifted or is_garbled
            step = self._step(index, node, is_garbled)
            steps.append(step)
            self._step_at.setdefault(step.id, step)
            if not is_shifted:
                self._step_at[index] = step
        for step, node in zip(steps, nodes, strict=True):
            if type(node) is Mapping and "needs" in node.entries:
                step.needs, step.follows_previous = tuple(self._needs(step, node)), False
            elif step.index and type(step) is tree.Step:
                step.needs = (tree.Need(steps[step.index - 1], step),)
        if self.source_map.needs:
            mark_loops(steps)
        return tuple(steps)

    def _has_syntax_error(self, node: Node) -> bool:
        """Tell whether a syntax error that garbles the structure lies within a node."""
        faults = self._document.diagnostics
        return any(
            node.start <= each.span[0] <= node.end and each.code in _GARBLING for each in faults
        )

    def _step(self, index: int, node: Node, is_garbled: bool) -> tree.Step:
        """Lower one entry of `do`, without its edges."""
        path, written = ("do", index), node.value if type(node) is Mapping else {}
        name = written.get("id")
        if type(node) is Broken:
            found = re.search(_ID_LINE, self._document.source[node.span])
            name = found and found[1]
        name = name if type(name) is str else default_id(index)
        if is_garbled:
            self._unknown_actions.add(path)
        is_unknown = is_garbled or name in self._step_at
        if path in self._above_faults:
            is_unknown = is_unknown or self._has_graph_fault(path, written)
        step = (tree.UnknownStep if is_unknown else tree.Step)(index, name)
        if type(written.get("join")) is str:
            step.join = written["join"]
        step.action = self._action(path, node, step, "step", None)
        return step

    def _has_graph_fault(self, path: KeyPath, written: dict[str, Json]) -> bool:
        """Tell whether a step has no kind, or a fault in its `id`, `needs` or `join`."""
        keys = [(*path, key) for key in ("id", "needs", "join")]
        return tree.ACTIONS.keys().isdisjoint(written) or not self._above_faults.isdisjoint(keys)

    def _needs(self, step: tree.Step, node: Node) -> Iterator[tree.Need]:
        """Yield the edges of a step's `needs`, and record the names that no step has."""
        for position, entry in enumerate(node.elements("needs")):
            name = entry.text() or entry.text("id")
            if name and name.value in self._step_at:
                path = ("do", step.index, "needs", position)
                need = tree.Need(self._step_at[name.value], step, path)
                need.when = self._condition(path, entry, "when")
                self.source_map.needs[need] = name
                yield need
            elif name:
                step.has_unresolved_need = True
                self.source_map.unresolved.append((step, Placed(name.value, name)))

    def _action(
        self,
        path: KeyPath,
        node: Node,
        step: tree.Step,
        placement: tree.Placement,
        parent: tree.Action | None,
    ) -> tree.Action:
        """Lower a step's action, a branch or a fallback, with all that is nested in it."""
        kind, syntax = _syntax(node, tree.ACTIONS)
        is_known = path not in self._unknown_actions and type(syntax.config) is Mapping
        action = tree.ACTIONS[kind]() if is_known else tree.Unknown()
        self._fill(action, path, kind, syntax)
        action.step = step
        action.placement = placement
        action.parent = parent
        action.texts = []
        self._actions.append(action)
        if kind in _HOLD_MORE_THAN_DATA:
            self._complete(action, syntax.config)
        elif type(action) is tree.AgentRun:
            _complete_agent(action, syntax.config)
        if type(node) is Mapping:
            self._control_flow(action, node)
        return action

    def _complete(self, action: tree.Action, node: Node) -> None:
        """Lower the match or the nested actions of a config."""
        config = action.config
        assert isinstance(config, dict)
        path = (*action.path, action.kind)
        if issubclass(kind := tree.ACTIONS[action.kind], tree.Listener):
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
        """Lower an action's `if`, `retry` and `onError`."""
        written = node.value
        if "if" in written:
            action.condition = self._condition(action.path, node, "if")
        if type(retry := written.get("retry")) is dict and type(retry.get("maxAttempts")) is int:
            retry = _RETRY_DEFAULTS | retry
            action.retry = tree.Retry(retry["maxAttempts"], retry["backoff"], retry["delayMs"])
        if "onError" not in written:
            return
        if written["onError"] == "continue":
            action.on_error = "continue"
        elif action.placement != "fallback" and (fallback := node.find("onError", "do")):
            path = (*action.path, "onError", "do")
            action.on_error = self._action(path, fallback, action.step, "fallback", action)

    def _condition(self, owner: KeyPath, mapping: Node, key: str) -> Condition | None:
        """Lower the condition under a key, if there is one, and record where it is written."""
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
        """Lower one node of a condition, adding its comparisons to `comparisons`."""
        if type(node) is Mapping and (comparison := self._comparison(path, node)):
            comparisons.append((path, node))
            self._comparisons[(*path, "path")] = comparison
            return comparison
        combinator, members = _members(path, node)
        parts = tuple(self._condition_part(*member, comparisons) for member in members)
        own = [path, *((*path, key) for key, _ in node.children())]
        is_known = parts and len(own) == 2 and self._faulty.isdisjoint(own)
        return (Combination if is_known else UnknownCondition)(combinator, parts)

    def _comparison(self, path: KeyPath, node: Mapping) -> Comparison | None:
        """Lower a mapping to a comparison, or return None if it is not a valid one."""
        text, op = node.value.get("path"), node.value.get("op")
        if type(text) is not str or type(op) is not str or path in self._above_faults:
            return None
        read = parse_path(text) if op in OPERATORS else None
        if not isinstance(read, Path) or type(node.get("value")) is Broken:
            return None
        return Comparison(read, op, self._as_json(node.value.get("value")))

    def _within_limit(self, spots: list[Spot]) -> list[Spot]:
        """Return the spots, or none and an error if they hold too many expressions."""
        if len(self._document.source.text) < MAX_EXPRESSIONS * 2 and not self._document.aliases:
            return spots
        total = 0
        for path, node, _ in spots:
            total += node.value.count("${") if type(node) is Scalar else 0
            if total > MAX_EXPRESSIONS:
                message = f"the file holds more than {MAX_EXPRESSIONS:,} expressions"
                refusal = INPUT_LIMIT.at((node.start, node.start), message, "split it", path=path)
                self.diagnostics.append(refusal)
                return []
        return spots

    def _lower_string(self, path: KeyPath, node: Scalar, role: Role | None) -> None:
        """Parse a template or a bare path, and resolve the steps that it names."""
        if (self._faulty and path in self._faulty) or (not self._steps and path[0] == "do"):
            return
        scope, is_bare = scope_at(self._triggers, self._steps, path), role is _BARE_PATH
        if not is_bare and (scope.place != "config" or role is _LITERAL):
            self.source_map.unexpanded.append((path, node))
            return
        holes = [_whole_path(node.value)] if is_bare else holes_in(node.value)
        site = Site(self._document.source, path, node, scope, holes, is_bare)
        self.source_map.sites[path] = site
        comparison = self._comparisons.get(path) if is_bare else None
        for _, _, offset, expression, _ in holes:
            call = expression if type(expression) is Call else None
            for read in paths_in(expression) if expression else ():
                may_name_step = read.root != "trigger" and read.root in scope.roots
                step = tree.step_read_by(read, self._step_at) if may_name_step else None
                site.references.append(
                    tree.Reference(read, step, scope.place, site.keys, call, comparison, offset)
                )
        if owner := scope.edge or scope.trigger or scope.action:
            owner.references += site.references
        if scope.action and not is_bare:
            scope.action.texts.append((site.keys, node.value, holes))


def _syntax(node: Node, kinds: Container[str]) -> tuple[str, Syntax]:
    """Find the key that names the kind of a trigger or an action."""
    if type(node) is Mapping:
        for kind in node.entries:
            if kind in kinds:
                return str(kind), Syntax(node, node.keys[str(kind)], node.entries[kind])
    return "", Syntax(node, node, _NOWHERE)


def _rows(triggers: tuple[tree.Trigger, ...]) -> tuple[tree.TriggerRow, ...]:
    """Expand triggers into rows, one for each sub-action."""
    rows = []
    for entry, trigger in enumerate(triggers):
        text = {key: value for key, value in trigger.config.items() if type(value) is str}.get
        cron, zone = text("cron"), text("timezone")
        for action in trigger.actions or [None]:
            row = tree.TriggerRow(
                entry,
                trigger.kind,
                trigger.enabled,
                text("connection"),
                text("event"),
                action,
                text("repo"),
                trigger.when,
                trigger.config.get("scope"),
                cron and " ".join(cron.split()),
                zone and time_zones().get(zone.lower(), zone),
                text("until"),
            )
            rows.append(row)
    return tuple(rows)


def _members(path: KeyPath, node: Node) -> tuple[str, list[tuple[KeyPath, Node]]]:
    """Return a condition's combinator and the conditions under it."""
    if inner := node.get("not"):
        return "not", [((*path, "not"), inner)]
    combinator = "any" if node.get("any") else "all"
    members = enumerate(node.elements(combinator))
    return combinator, [((*path, combinator, index), member) for index, member in members]


def _whole_path(text: str) -> Hole:
    """Parse a bare path as one hole that covers the whole text."""
    parsed = parse_path(text)
    if isinstance(parsed, ExpressionFault):
        return Hole(0, len(text), 0, None, parsed)
    return Hole(0, len(text), 0, parsed, None)


def _complete_agent(agent: tree.AgentRun, written: Node) -> None:
    """Fill in the defaults that depend on an agent's other keys."""
    config: Json = agent.config
    if "source" in config:
        config.setdefault("topology", {"loop": {}})
        if agent.topology == "loop":
            config.setdefault("maxRounds", _ROUNDS_WITH_SOURCE)
    if config.get("placement", "sandbox") != "sandbox" and "harness" not in written.value:
        config.pop("harness")  # Naming one would ask for a sandbox.


def _without_infinity(value: Json) -> Json:
    """Turn `.inf` and `.nan` into null, as the platform's JSON does."""
    if isinstance(value, dict):
        return {key: _without_infinity(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_infinity(each) for each in value]
    return None if type(value) is float and not math.isfinite(value) else value


def _in_condition(path: KeyPath) -> bool:
    """Tell whether a key path lies inside an `if` or a `when`."""
    return "if" in path[2:-1] or "when" in path[2:-1]


def _prefixes(path: KeyPath) -> list[KeyPath]:
    """List every prefix of a key path, from the empty one to the whole."""
    return [path[:size] for size in range(len(path) + 1)]
