"""Gathers what a workflow and its children ask of their triggers, their calls and their state."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tangle_lang.base.types import Type
from tangle_lang.base.values import Json, compact_json
from tangle_lang.catalog.inference import type_of_schema
from tangle_lang.expressions.conditions import ORDERINGS, Comparison, comparisons_in
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.tree import Call, Literal, Path, Segment
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.realistic.demand import Demand
from tangle_lang.scenarios.usage import mapped_children, with_descendants
from tangle_lang.semantic import tree
from tangle_lang.semantic.lists import items_expression
from tangle_lang.semantic.tree import Action, Step

_MOST_VERDICTS = 4


class Demands:
    """The demands of a whole family. A child's reach its parent through the child's input."""

    def __init__(self, workflow: LoadedWorkflow, loader: WorkflowLoader) -> None:
        members = [each for each in with_descendants([workflow], loader) if not each.errors]
        self.family: dict[str | None, LoadedWorkflow] = {None: workflow}
        """The workflow under None, and each mapped child under its id."""
        for name, child in mapped_children(members, loader):
            if child in members and child is not workflow:
                self.family[name] = child
        self.triggers: dict[LoadedWorkflow, Demand] = defaultdict(Demand)
        self.states: dict[LoadedWorkflow, Demand] = defaultdict(Demand)
        self.outputs: dict[Action, Demand] = defaultdict(Demand)
        self.tools: dict[str, Demand] = {}
        """On the reply of each tool that a script calls."""
        self.urls: dict[str, Demand] = {}
        """On the body of each URL that a script fetches."""
        readers = [_Reader(self, each) for each in members]
        for reader in readers:
            reader.read()
        for reader in readers:
            reader.join_parts()

    def child_of(self, action: Action) -> LoadedWorkflow | None:
        """Return the child workflow that an action runs, or None."""
        return self.family.get(action.child_id) if action.child_id else None


class _Reader:
    """A pass over one workflow that records its demands."""

    def __init__(self, demands: Demands, workflow: LoadedWorkflow) -> None:
        self._all = demands
        self._workflow = workflow
        self._program = workflow.runnable()

    def read(self) -> None:
        """Record what the workflow's conditions and actions ask of the values that they read."""
        guards = [need.when for step in self._program.steps for need in step.needs]
        for condition in filter(None, [*(row.when for row in self._program.triggers), *guards]):
            for comparison in comparisons_in(condition):
                self._compare(comparison, None)
        for action in self._program.actions:
            for comparison in comparisons_in(action.condition) if action.condition else ():
                self._compare(comparison, action)
            self._read_action(action)

    def join_parts(self) -> None:
        """Pass on what is asked of a fan-out or a child as a whole to the calls inside it."""
        for action in self._program.actions:
            own = self._all.outputs[action].root
            if action.fallback:
                own.merge(self._all.outputs[action.fallback])
            if isinstance(action, tree.AgentRun) and (text := own.fields.get("text")):
                text.root.verdicts += _verdicts(text, compact_json(dict(action.config)))
            parts = own.fields.get("branches") or own.fields.get("items")
            if action.children and parts:
                outputs = (self._all.outputs[each] for each in action.children)
                parts.element().field("output").merge(*outputs)

    def _read_action(self, action: Action) -> None:
        """Record what an action's expressions, script, child or tool ask of the values read."""
        expanded = {at: self._template(parts, action) for at, parts in action.templates}
        given = _config_demand(action.config.get("input"), ("input",), expanded)
        if isinstance(action, tree.ScriptRun):
            # Its parser is slow to load.
            from tangle_lang.scenarios.realistic.script_demands import Outside, follow_script

            for each in expanded.values():
                each.hint("serialised")
            outside = Outside(self._all.tools, self._all.urls, self._all.states[self._workflow])
            follow_script(action.config["source"], given, self._all.outputs[action], outside)
        elif child := self._all.child_of(action):
            self._all.triggers[child].merge(given)
        elif isinstance(action, tree.Foreach):
            self._items(action).element()
        elif isinstance(action, tree.IntegrationInvoke):
            tool = self._workflow.environment.tool(action.config["path"])
            if tool and tool.input_schema:
                shape = type_of_schema(tool.input_schema, closed=False)
                for at in (at for at in expanded if at[0] == "input"):
                    _fit(expanded[at], shape, at[1:])

    def _template(self, parts: Sequence[str | Path | Call], action: Action) -> Demand:
        """Return a template's demand: that of its lone expression, or else a string's."""
        found = [self._expression(each, action) for each in parts if not isinstance(each, str)]
        return found[0] if len(parts) == len(found) == 1 else Demand("string")

    def _items(self, loop: Action) -> Demand:
        """Return the demand on the list that a `foreach` loops over."""
        expression = isinstance(loop, tree.Foreach) and items_expression(loop)
        return self._expression(expression, loop) if expression else Demand()

    def _expression(self, node: Path | Call | Literal, action: Action | None) -> Demand:
        """Return the demand on an expression's result, and record what its functions ask."""
        if isinstance(node, Literal):
            return Demand.of(node.value)
        if isinstance(node, Path):
            found = self._path(node, action)
            return found.in_a_list() if None in node.segments else found
        first, *others = (self._expression(each, action) for each in node.arguments)
        keys = [str(each.value) for each in node.arguments[1:] if isinstance(each, Literal)]
        if node.name in ("truncate", "slice"):
            first.root.cuts += others[-1:]
        if node.name in ("lower", "upper"):
            return first.hint("cased")
        if node.name == "default":  # Its fallback is text, whatever the value is.
            return first.hint("optional")
        if node.name not in FUNCTIONS or FUNCTIONS[node.name].works_on != ("array",):
            for key in keys if node.name == "pick" else ():
                first.field(key)
            return first
        item = first.element()
        if node.name in ("pluck", "sortBy") and keys:
            item = item.field(keys[0])
        results = {"pluck": item.in_a_list(), "first": item, "last": item, "join": Demand("string")}
        return results.get(node.name, first)

    def _path(self, path: Path, action: Action | None) -> Demand:
        """Return the demand on the value that a path reads."""
        segments = path.segments
        if path.root in ("steps", "history"):
            step = self._program.step_at.get(segments[0]) if segments else None
            return self._in_step(step, tree.fields_of(path)) if step else Demand()
        if path.root == "item" and action and action.loop:
            return _below(self._items(action.loop).element(), segments)
        roots = {"trigger": self._all.triggers, "state": self._all.states}
        if path.root not in roots or segments[:2] == ("transport", "handle"):
            return Demand()
        return _below(roots[path.root][self._workflow], segments)

    def _in_step(self, step: Step, segments: tuple[Segment, ...]) -> Demand:
        """Return the demand on a part of a step's output."""
        action, child = step.action, self._all.child_of(step.action)
        match segments:
            case ("branches", int(at), "output", *rest) if 0 <= at < len(action.children):
                return _below(self._all.outputs[action.children[at]], rest)
            case ("steps", int(at), *rest) if child and 0 <= at < len(child.runnable().steps):
                return self._in_step(child.runnable().steps[at], tuple(rest))
        return _below(self._all.outputs[action], segments)

    def _compare(self, comparison: Comparison, action: Action | None) -> None:
        """Record what a comparison asks of the value that it reads."""
        path, op, value = comparison
        own, other = self._path(path, action), Demand.of(value)
        if op in ("eq", "neq") or (op == "contains" and None in path.segments):
            own.peers.append(other)
            own.hints.update(["differs"] if op == "neq" else [])
        elif op == "in":
            own.peers.append(other.element())
        elif op == "contains":
            own.pieces.append(("includes", other))
        elif op in ORDERINGS:
            own.hint("ordered").bounds.append(other)
        else:
            own.hint("optional", "tested" if op == "truthy" else "optional")


def _verdicts(text: Demand, told: str) -> list[str]:
    """Find in an agent's prompts the answers that look like those which are looked for."""
    found: list[str] = []
    for _, piece in text.sought:
        label, colon, _ = piece.partition(":")
        if colon or piece.isupper():
            pattern = rf"{re.escape(label)}: ?[\w-]+" if colon else r"\b[A-Z][A-Z_]{3,}\b"
            found += re.findall(pattern, told)
    return list(dict.fromkeys(found))[:_MOST_VERDICTS]


def _below(demand: Demand, segments: Sequence[Segment]) -> Demand:
    """Return what the workflow requires of the nested value at a path."""
    for segment in segments:
        demand = demand.field(segment) if isinstance(segment, str) else demand.element()
    return demand.root


def _config_demand(
    value: Json, at: tuple[str | int, ...], expanded: dict[tuple[str | int, ...], Demand]
) -> Demand:
    """Describe a part of a config, in which each expression stands for what it reads."""
    if at in expanded:
        return expanded[at]
    made = Demand.of(None if isinstance(value, dict | list) else value)
    for key, inner in _entries(value):
        _below(made, [key]).merge(_config_demand(inner, (*at, key), expanded))
    return made


def _entries(value: Json) -> Iterator[tuple[str | int, Json]]:
    """Yield a mapping's keys or a list's indices, each with its value."""
    yield from value.items() if isinstance(value, dict) else ()
    yield from enumerate(value) if isinstance(value, list) else ()


def _fit(demand: Demand, shape: Type | None, at: Sequence[str | int]) -> None:
    """Demand of a value the choices or the kind of the tool's input that it fills."""
    for key in at:
        shape = shape and (shape.field(key) if isinstance(key, str) else shape.element(key))
    if shape and shape.values:
        demand.root.peers.append(Demand.of(shape.values[0]))
    elif shape and shape.kinds - {"null"} == {"number"}:
        demand.hint("number")
