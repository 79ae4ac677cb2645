"""What may be read at each place in a workflow. Checks, completion and hover all ask here."""

from typing import Literal, NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.model.workflow import KINDS
from tangle_lang.semantic.old_graph import Graph
from tangle_lang.semantic.outline import Action, Edge, Outline, Step, Trigger

Place = Literal["config", "if", "guard", "filter", "delivery", "nowhere"]
"""An action's config, its `if`, an edge's `when`, a trigger's `when`, a path into an event that
a step waits for, or a place where nothing is read."""

ROOTS = {
    "trigger": "What started the run.",
    "steps": "The output of each step's latest visit, by id or by index.",
    "history": "The outputs of all visits to each step, oldest first.",
    "state": "The workflow's key/value store, which all its runs share.",
    "item": "The element that this `foreach` child works on.",
    "index": "The position of `item`, from 0.",
    "decision": "The question that is being posted.",
}
_CONFIG_ROOTS = ("trigger", "steps", "history", "state")


class Scope(NamedTuple):
    place: Place
    roots: tuple[str, ...]
    action: Action | None = None
    trigger: Trigger | None = None
    """The one whose `when` this is."""
    edge: Edge | None = None
    """The one whose `when` this is, if its source is known."""
    has_handle: bool = False
    """Whether `trigger.transport.handle` exists here."""

    def allows(self, step: Step, graph: Graph) -> bool:
        """Whether the platform lets this place read a step."""
        if self.place == "if" and self.action:
            return step.index < self.action.step.index
        if self.place == "guard" and self.edge:
            return step is self.edge.source or graph.leads(step, self.edge.source)
        return "steps" in self.roots

    def awaits(self, step: Step, graph: Graph) -> bool:
        """Whether a step is allowed here and can also have run by now."""
        if not self.allows(step, graph):
            return False
        if self.place == "guard" or not self.action:
            return True
        reader = self.action.step
        if graph.leads(step, reader) or (step is reader and self.action.placement == "fallback"):
            return True
        return graph.may_repeat(reader) and (step is reader or graph.leads(reader, step))


_NOWHERE = Scope("nowhere", ())


def scope_at(outline: Outline, path: KeyPath) -> Scope:
    """The scope of the value at a path, whether or not there is a value yet."""
    if path[:1] == ("on",):
        for trigger in outline.triggers:
            if path[: len(trigger.path) + 2] == (*trigger.path, "provider_event", "when"):
                return Scope("filter", ("trigger",), trigger=trigger)
    action = action_at(outline, path)
    rest = path[len(action.path) :] if action else ()
    if not action or not rest:
        return _NOWHERE
    if rest[0] in KINDS:
        return _config_scope(action, rest[1:])
    if rest[0] == "if":
        return Scope("if", ("trigger", "steps"), action)
    if rest[0] == "needs" and rest[2:3] == ("when",):
        return Scope("guard", ("trigger", "steps"), action, edge=outline.edges.get(path[:4]))
    return _NOWHERE


def action_at(outline: Outline, path: KeyPath) -> Action | None:
    """The innermost action that holds a path."""
    index = path[1] if len(path) > 1 and path[0] == "do" else None
    if not isinstance(index, int) or index >= len(outline.steps):
        return None
    action = outline.steps[index].action
    while action.children or action.fallback:
        inner = next((each for each in action.nested if path[: len(each.path)] == each.path), None)
        if inner is None:
            break
        action = inner
    return action


def _config_scope(action: Action, keys: KeyPath) -> Scope:
    if action.kind == "decision" and keys[:1] == ("resolve",):
        if _is_path(keys) or keys[1:] in (("actor",), ("answer", "from")):
            return Scope("delivery", ("trigger",), action)
        return Scope("config", _CONFIG_ROOTS, action, has_handle=keys[1:2] == ("match",))
    if action.kind == "decision" and keys[:1] == ("notify",) and keys[2:3] == ("input",):
        return Scope("config", (*_CONFIG_ROOTS, "decision"), action)
    if action.kind == "wait.event" and _is_path(keys):
        return Scope("delivery", ("trigger",), action)
    if action.parent and action.loop:
        return Scope("config", (*_CONFIG_ROOTS, "item", "index"), action)
    return Scope("config", _CONFIG_ROOTS, action)


def _is_path(keys: KeyPath) -> bool:
    return "match" in keys and keys[-1] == "path" and "value" not in keys
