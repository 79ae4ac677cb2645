"""What may be read at each place in a workflow. Checks, completion and hover all ask here."""

from collections.abc import Sequence

from tangle_lang.base.source import KeyPath
from tangle_lang.model.kinds import KINDS
from tangle_lang.semantic.graph import Graph
from tangle_lang.semantic.tree import (
    ACTIONS,
    Action,
    Decision,
    Need,
    Place,
    ProviderEvent,
    Step,
    Trigger,
    WaitEvent,
)

ROOTS = {
    "trigger": "What started the run.",
    "steps": "The output of each step's latest visit, by id or by index.",
    "history": "The outputs of all visits to each step, oldest first.",
    "state": "The workflow's key/value store, which all its runs share.",
    "item": "The element that this `foreach` child works on.",
    "index": "The position of `item`, from 0.",
    "decision": "The question that is being posted.",
    "result": "What the tool that posted the question returned.",
}
_CONFIG_ROOTS = ("trigger", "steps", "history", "state")
_CONDITION_ROOTS = ("trigger", "steps")
_LEAVES = {name for name, kind in KINDS.items() if kind.family == "leaf"}
_ANNOUNCEMENT_ROOTS = {"input": "decision", "handle": "result"}


class Scope:
    """One place in a workflow, and the roots that exist there."""

    __slots__ = ("action", "edge", "has_handle", "place", "roots", "trigger")

    def __init__(
        self,
        place: Place,
        roots: tuple[str, ...],
        action: Action | None = None,
        trigger: Trigger | None = None,
        edge: Need | None = None,
        has_handle: bool = False,
    ) -> None:
        self.place = place
        self.roots = roots
        self.action = action
        self.trigger = trigger
        """The one whose `when` this is."""
        self.edge = edge
        """The one whose `when` this is, if its source is known."""
        self.has_handle = has_handle
        """Whether `trigger.transport.handle` exists here."""

    def allows(self, step: Step, graph: Graph) -> bool:
        """Tell whether the platform is sure to let this place read a step."""
        if self.place == "if" and self.action:
            return step in graph.certainly_before(self.action.step)
        return "steps" in self.roots

    def awaits(self, step: Step, graph: Graph) -> bool:
        """Tell whether a step is allowed here and can also have run by now."""
        if self.place != "config" and not self.allows(step, graph):
            return False
        if not self.action or (self.place == "guard" and not self.edge):
            return True
        reader = self.edge.source if self.edge else self.action.step
        if graph.leads(step, reader):
            return True
        if step is reader and (self.edge or self.action.placement == "fallback"):
            return True
        return reader.may_repeat and (step is reader or graph.leads(reader, step))


_NOWHERE = Scope("nowhere", ())


def scope_at(triggers: Sequence[Trigger], steps: Sequence[Step], path: KeyPath) -> Scope:
    """Return the scope of the value at a path, whether or not there is a value yet."""
    index = path[1] if len(path) > 2 and path[2] in _LEAVES and path[0] == "do" else None
    if type(index) is int and index < len(steps):  # This is by far the commonest place.
        return Scope("config", _CONFIG_ROOTS, steps[index].action)
    action = action_at(steps, path)
    if action is None:
        for trigger in triggers:
            if path[: len(trigger.path) + 2] == (*trigger.path, ProviderEvent.kind, "when"):
                return Scope("filter", ("trigger",), trigger=trigger)
        return _NOWHERE
    depth = len(action.path)
    key = path[depth] if len(path) > depth else None
    if key in ACTIONS:
        return _config_scope(action, path[depth + 1 :])
    if key == "if":
        return Scope("if", _CONDITION_ROOTS, action)
    if key == "needs" and path[depth + 2 : depth + 3] == ("when",):
        edge = next((need for need in action.step.needs if need.path == path[:4]), None)
        return Scope("guard", _CONDITION_ROOTS, action, edge=edge)
    return _NOWHERE


def action_at(steps: Sequence[Step], path: KeyPath) -> Action | None:
    """Return the innermost action that holds a path."""
    index = path[1] if len(path) > 1 and path[0] == "do" else None
    if not isinstance(index, int) or index >= len(steps):
        return None
    action = steps[index].action
    if action.children or isinstance(action.on_error, Action):
        *_, action = (each for each in action.walk() if path[: len(each.path)] == each.path)
    return action


def _config_scope(action: Action, keys: KeyPath) -> Scope:
    """Return the scope at some keys of an action's config."""
    if action.kind == Decision.kind:
        return _decision_scope(action, keys)
    if action.kind == WaitEvent.kind and _is_matched_path(keys):
        return Scope("delivery", ("trigger",), action)
    if action.parent and action.loop:
        return Scope("config", (*_CONFIG_ROOTS, "item", "index"), action)
    return Scope("config", _CONFIG_ROOTS, action)


def _decision_scope(decision: Action, keys: KeyPath) -> Scope:
    """Return the scope at some keys of a decision's config."""
    if keys[:1] == ("resolve",):
        if _is_matched_path(keys) or keys[1:] in (("actor",), ("answer", "from")):
            return Scope("delivery", ("trigger",), decision)
        return Scope("config", _CONFIG_ROOTS, decision, has_handle=keys[1:2] == ("match",))
    if len(keys) > 2 and keys[0] == "notify" and keys[2] in _ANNOUNCEMENT_ROOTS:
        return Scope("config", (*_CONFIG_ROOTS, _ANNOUNCEMENT_ROOTS[str(keys[2])]), decision)
    return Scope("config", _CONFIG_ROOTS, decision)


def _is_matched_path(keys: KeyPath) -> bool:
    """Tell whether some keys lead to a `path` in a `match`, which reads the delivery."""
    return "match" in keys and keys[-1] == "path" and "value" not in keys
