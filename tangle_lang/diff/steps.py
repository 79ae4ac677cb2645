"""Compares the steps of two revisions, and the edges between them."""

from collections.abc import Hashable, Iterator

from tangle_lang.diff.changes import Change, Topic, code, kind_of, value_change
from tangle_lang.diff.guards import Guards
from tangle_lang.diff.matching import has_default_id, moved
from tangle_lang.diff.powers import power_changes
from tangle_lang.diff.reads import read_risk
from tangle_lang.diff.risks import setting_risk
from tangle_lang.diff.scripts import dependent_write, has_same_logic
from tangle_lang.diff.sides import NOWHERE, PathTarget, Setting, Side, Sides
from tangle_lang.diff.writes import script_write_changes, write_risk
from tangle_lang.graph.labels import action_summary
from tangle_lang.semantic.tree import Action, Need, Parallel, ScriptRun, Step, WaitEvent

_KEYS_OF_EVERY_KIND = ("if", "retry", "onError")


class StepComparison:
    def __init__(self, sides: Sides, guards: Guards) -> None:
        self._sides = sides
        self._guards = guards

    def changes(self) -> Iterator[Change]:
        """Yield the changes to the steps, their order and their edges."""
        sides = self._sides
        for step in (step for step in sides.old.program.steps if step not in sides.successor):
            yield Change("step", "removed", _introduced(step), step.id)
            yield from power_changes(sides, step, None)
            yield from _snapshot_changes(step, None)
        for step in sides.new.program.steps:
            if step in sides.origin:
                yield from self._step_changes(sides.origin[step], step)
            else:
                yield Change("step", "added", _introduced(step), step.id)
                yield from power_changes(sides, None, step)
        for step in (sides.new.program.steps[index] for index in moved(sides.old.pairs)):
            was, now = sides.origin[step].index + 1, step.index + 1
            message = f"{code(step.id)} moved from position {was} to {now}"
            yield Change("step", "moved", message, step.id, was, now)
        yield from self._edge_changes()

    def _step_changes(self, old: Step, new: Step) -> Iterator[Change]:
        """Yield the changes between two versions of a step: id, join, action and children."""
        if old.id != new.id and not (has_default_id(old) and has_default_id(new)):
            message = f"{code(old.id)} is renamed to {code(new.id)}"
            yield Change("step", "renamed", message, new.id, old.id, new.id)
        if old.join != new.join:
            change = value_change("edge", _place(new.id, "join"), new.id, old.join, new.join)
            yield change.with_risk(self._guards.route_risk(new))
        yield from _snapshot_changes(old, new)
        yield from power_changes(self._sides, old, new)
        yield from script_write_changes(self._sides, old, new)
        yield from self._action_changes("", old.action, new.action)
        if old.action.kind == new.action.kind and new.action.children:
            yield from self._child_changes(old.action, new.action)

    def _child_changes(self, old: Action, new: Action) -> Iterator[Change]:
        """Yield the changes to the branches of a `parallel`, or to the action of a `foreach`."""
        step, is_parallel = new.step.id, isinstance(new, Parallel)
        pairs = self._sides.old.parts[old.step].pairs if is_parallel else {0: 0}

        def key(position: int) -> str:
            """Return the key under which a child action is written."""
            return f"branches[{position}]" if is_parallel else "do"

        for a, child in enumerate(old.children):
            if a in pairs:
                yield from self._action_changes(f"{key(pairs[a])}.", child, new.children[pairs[a]])
            else:
                message = f"{_place(step, key(a))} ({code(action_summary(child))})"
                yield Change("step", "removed", message, step)
        for b, child in enumerate(new.children):
            if b not in pairs.values():
                message = f"{_place(step, key(b))} ({code(action_summary(child))})"
                yield Change("step", "added", message, step)
        for b in moved(pairs):
            yield Change("step", "moved", f"{code(step)}: a branch moved to {code(key(b))}", step)

    def _action_changes(self, prefix: str, old: Action, new: Action) -> Iterator[Change]:
        """Yield the changes to an action's kind and settings, each with its risk."""
        step = new.step.id
        before, after = self._sides.old.settings(old), self._sides.new.settings(new)
        keys = list(after | before)
        if old.kind != new.kind:  # Its config is another thing, so listing every key says nothing.
            message = f"{code(step)} is now {code(action_summary(new))}, and was {code(old.kind)}"
            yield Change("step", "changed", message, step, old.kind, new.kind)
            keys = [key for key in keys if key.partition(".")[0] in _KEYS_OF_EVERY_KIND]
        for key in keys:
            topic: Topic = "guard" if key == "if" else "step"
            place, was, now = _place(step, prefix + key), before.get(key), after.get(key)
            yield from _shifted_references(place, step, was, now)
            if change := _setting_change(topic, place, step, was, now):
                had, has = _expressions(was), _expressions(now)
                change = change._replace(
                    key=key.removesuffix('"]'),
                    gains_reads=bool(has - had),
                    loses_reads=bool(had - has),
                )
                yield change.with_risk(self._risk(old, new, key, change))

    def _risk(self, old: Action, new: Action, key: str, change: Change) -> str | None:
        """Say what follows from a change of one setting, if that needs attention."""
        if key == "if":
            return self._guards.if_risk(old, new)
        if key == "onError":
            return self._guards.failure_risk(old, new)
        if key == "source" and isinstance(new, ScriptRun) and isinstance(old, ScriptRun):
            return _script_risk(self._sides.new, old, new)
        if key == "timeoutSeconds" and isinstance(new, WaitEvent):
            return self._guards.haste_risk(old, new)
        risk = setting_risk(old, new, key, change) or read_risk(self._sides.new, new, key, change)
        return risk or write_risk(self._sides.new, old, new, key, change)

    def _edge_changes(self) -> Iterator[Change]:
        """Yield the changes to the edges between steps, and to their guards."""
        before, after = _edges(self._sides.old), _edges(self._sides.new)
        for ends in before | after:
            lost, found = before.get(ends, {}), after.get(ends, {})
            for guard in [guard for guard in lost if guard in found]:
                was, need = lost.pop(guard), found.pop(guard)
                if was.back != need.back:
                    message = f"{_arrow(need)} {'now' if need.back else 'no longer'} loops back"
                    yield Change("edge", "changed", message, need.target.id)
            while lost and found:
                yield from self._guard_changes(lost.popitem()[1], found.popitem()[1])
            for need in lost.values():
                change = Change("edge", "removed", _edge(need), need.target.id, old=need.id)
                yield change.with_risk(self._guards.edge_risk(need))
            for need in found.values():
                change = Change("edge", "added", _edge(need), need.target.id, new=need.id)
                is_bypass = not need.when and need.target.join == "any"
                yield change.with_risk(self._guards.route_risk(need.target) if is_bypass else None)

    def _guard_changes(self, old: Need, new: Need) -> Iterator[Change]:
        """Yield the changes to an edge's `when` condition, with their risk."""
        was = self._sides.old.condition(old.when) if old.when else None
        now = self._sides.new.condition(new.when) if new.when else None
        place = f"{_arrow(new)} {code('when')}"
        yield from _shifted_references(place, new.target.id, was, now)
        if change := _setting_change("guard", place, new.target.id, was, now):
            yield change.with_risk(self._guards.edge_risk(old))


def _script_risk(side: Side, old: ScriptRun, new: ScriptRun) -> str | None:
    """Say which critical write rests on a script whose logic changed, or return None."""
    before, after = old.config["source"], new.config["source"]
    if has_same_logic(before, after):
        return None
    write = dependent_write(side, new.step, before) or dependent_write(side, new.step, after)
    name = "its critical write" if write is new.step else write and code(write.id)
    return f"the logic that {name} rests on is not the same" if write else None


def _edges(side: Side) -> dict[tuple[int, int], dict[Hashable, Need]]:
    """Index the edges by their ends and then by their guard, since two may share their ends."""
    edges: dict[tuple[int, int], dict[Hashable, Need]] = {}
    for need in side.graph.edges:
        ends = side.identity(need.source), side.identity(need.target)
        edges.setdefault(ends, {})[need.when and side.condition(need.when).meaning] = need
    return edges


def _setting_change(
    topic: Topic, place: str, step: str, old: Setting | None, new: Setting | None
) -> Change | None:
    """Return the change of a setting, or None if its meaning or its spelling is as before.

    Its references may have shifted all the same.
    """
    if old and new and old.meaning == new.meaning:
        return None
    if old and new and old.spelling and old.spelling == new.spelling:
        return None
    change = value_change(topic, place, step, old and old.written, new and new.written)
    return change._replace(kind=kind_of(old, new))  # A value may be null and yet be there.


def _expressions(setting: Setting | None) -> set[Hashable]:
    """Collect the normal forms of the expressions in a setting, without the text around them."""
    parts = setting.meaning if setting and setting.spelling else ()
    return {e for e in parts if not isinstance(e, str)} if isinstance(parts, tuple) else set()


def _shifted_references(
    place: str, step: str, old: Setting | None, new: Setting | None
) -> Iterator[Change]:
    """Report unchanged paths that name something else, unless the author has made up for it."""
    if not (old and new) or old.meaning == new.meaning:
        return
    still_read = {target.identity for target in new.targets.values()}
    for path, was in old.targets.items():
        now = new.targets.get(path)
        is_made_up_for = was.identity in still_read and old.spelling != new.spelling
        if now and now.identity != was.identity and not is_made_up_for:
            named = "nothing" if now is NOWHERE else code(now.name)
            message = f"{place}: {code(path)} now names {named}, {_instead_of(was, now)}"
            names = was.name or None, now.name or None
            change = Change("reference", "changed", message, step, *names, needs_attention=True)
            yield change._replace(is_shift_in_child=was.is_step_of_child or now.is_step_of_child)


def _instead_of(was: PathTarget, now: PathTarget) -> str:
    """Word what a reference named before, for the end of a message.

    Default ids, and branches that look alike, can give the two the same name.
    """
    if was is NOWHERE:
        return "and named nothing before"
    if was.name != now.name:
        return f"not {code(was.name)}"
    position, *part = was.identity
    if part or position < 0:
        return "not the one that it named before"
    return f"not the step that is now at position {position + 1}"


def _snapshot_changes(old: Step, new: Step | None) -> Iterator[Change]:
    """Yield a change if a step that resumes can no longer find its snapshot.

    The platform files a snapshot under the step's id, given or default.
    """
    if not _resumes(old) or (new and (new.id == old.id or not _resumes(new))):
        return
    if new:
        message = f"{code(new.id)} starts cold: its snapshot is kept under {code(old.id)}"
    else:
        message = f"{code(old.id)} is gone, so nothing resumes its snapshot"
    step = (new or old).id
    yield Change("snapshot", "removed", message, step, old.id, new and new.id, needs_attention=True)


def _resumes(step: Step) -> bool:
    """Tell whether any action of a step starts its sandbox from the last snapshot."""
    return any(action.resumes for action in step.action.walk())


def _introduced(step: Step) -> str:
    """Describe an added or removed step: its id, its action and its `if`."""
    guard = f" if {code(step.action.condition)}" if step.action.condition else ""
    return f"{code(step.id)} ({code(action_summary(step.action))}){guard}"


def _place(step: str, key: str) -> str:
    """Format a step's id and one of its keys as code, for a message."""
    return f"{code(step)} {code(key)}"


def _arrow(need: Need) -> str:
    """Format an edge as `source -> target`."""
    return f"{code(need.id)} -> {code(need.target.id)}"


def _edge(need: Need) -> str:
    """Describe an edge, with its guard and whether it is implicit or loops back."""
    note = " (implicit)" if need.implicit else " (loops back)" if need.back else ""
    return _arrow(need) + note + (f" when {code(need.when)}" if need.when else "")
