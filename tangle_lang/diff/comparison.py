"""What a revision of a workflow changes in meaning."""

from collections.abc import Hashable, Iterator
from typing import get_args

from tangle_lang.diff.changes import Change, Topic, code, kind_of
from tangle_lang.diff.matching import has_default_id, moved, pair_children, pair_steps
from tangle_lang.diff.normal_form import NOWHERE, Reference, Revision, Setting
from tangle_lang.diff.powers import assumes_items, powers_of, worst_case
from tangle_lang.diff.triggers import trigger_changes
from tangle_lang.graph.labels import action_summary
from tangle_lang.ir.program import Action, Need, Program, Step
from tangle_lang.model.workflow import MAX_ITEMS


def diff(old: Program, new: Program) -> list[Change]:
    """By topic, and within a topic in the order of the steps."""
    changes = [
        *_workflow_changes(old, new),
        *trigger_changes(old, new),
        *_Steps(old, new).changes(),
        *_cost_changes(old, new),
    ]
    return sorted(changes, key=lambda change: get_args(Topic).index(change.topic))


def _workflow_changes(old: Program, new: Program) -> Iterator[Change]:
    for key, before, after in (
        ("name", old.name, new.name),
        ("description", old.description, new.description),
        ("enabled", old.enabled, new.enabled),
        ("maxNodeVisits", old.max_node_visits, new.max_node_visits),
    ):
        if before != after:
            yield Change("workflow", kind_of(before, after), code(key), None, before, after, True)


def _cost_changes(old: Program, new: Program) -> Iterator[Change]:
    before, after = worst_case(old), worst_case(new)
    if before != after:
        message = f"worst-case agent calls in a run: {before['calls']:,} -> {after['calls']:,}"
        if any(bounds["rounds"] != bounds["calls"] for bounds in (before, after)):
            message += f" (rounds: {before['rounds']:,} -> {after['rounds']:,})"
        if assumes_items(old) or assumes_items(new):
            message += f", taking a computed list as {MAX_ITEMS} items"
        yield Change("cost", "changed", message, None, before, after)


class _Steps:
    def __init__(self, old: Program, new: Program) -> None:
        self._pairs = pair_steps(old.steps, new.steps)
        self._branches = {
            a: pair_children(old.steps[a].action.children, new.steps[b].action.children)
            for a, b in self._pairs.items()
        }
        unmoved = {
            b: {at: at for at in range(len(step.action.children))}
            for b, step in enumerate(new.steps)
        }
        self._old = Revision(old, self._pairs, self._branches)
        self._new = Revision(new, {b: b for b in unmoved}, unmoved)

    def changes(self) -> Iterator[Change]:
        old, new = self._old.program.steps, self._new.program.steps
        origins = {b: a for a, b in self._pairs.items()}
        for step in (step for a, step in enumerate(old) if a not in self._pairs):
            yield Change("step", "removed", _introduced(step), step.id)
            yield from _power_changes(step.id, step.action, None)
            yield from _snapshot_changes(step, None)
        for b, step in enumerate(new):
            if b in origins:
                yield from self._changes_in(origins[b], b)
            else:
                yield Change("step", "added", _introduced(step), step.id)
                yield from _power_changes(step.id, None, step.action)
        for b in moved(self._pairs):
            message = f"{code(new[b].id)} moved from position {origins[b] + 1} to {b + 1}"
            yield Change("step", "moved", message, new[b].id, origins[b] + 1, b + 1)
        yield from self._edge_changes()

    def _changes_in(self, a: int, b: int) -> Iterator[Change]:
        old, new = self._old.program.steps[a], self._new.program.steps[b]
        if old.id != new.id and not (has_default_id(old, a) and has_default_id(new, b)):
            message = f"{code(old.id)} is renamed to {code(new.id)}"
            yield Change("step", "renamed", message, new.id, old.id, new.id)
        if old.join != new.join:
            yield Change(
                "edge", "changed", _place(new.id, "join"), new.id, old.join, new.join, True
            )
        yield from _snapshot_changes(old, new)
        yield from _power_changes(new.id, old.action, new.action)
        yield from self._action_changes(new.id, "", old.action, new.action)
        if old.action.kind == new.action.kind:
            yield from self._child_changes(new.id, old.action, new.action, self._branches[a])

    def _child_changes(
        self, step: str, old: Action, new: Action, pairs: dict[int, int]
    ) -> Iterator[Change]:
        def key(position: int) -> str:
            return f"branches[{position}]" if new.kind == "parallel" else "do"

        for a, child in enumerate(old.children):
            if a in pairs:
                prefix = key(pairs[a]) + "."
                yield from self._action_changes(step, prefix, child, new.children[pairs[a]])
            else:
                message = f"{_place(step, key(a))} ({code(action_summary(child))})"
                yield Change("step", "removed", message, step)
        for b, child in enumerate(new.children):
            if b not in pairs.values():
                message = f"{_place(step, key(b))} ({code(action_summary(child))})"
                yield Change("step", "added", message, step)
        for b in moved(pairs):
            yield Change("step", "moved", f"{code(step)}: a branch moved to {code(key(b))}", step)

    def _action_changes(self, step: str, prefix: str, old: Action, new: Action) -> Iterator[Change]:
        before, after = self._old.settings(old), self._new.settings(new)
        keys = list(after | before)
        if old.kind != new.kind:  # its config is another thing, so listing every key says nothing
            message = f"{code(step)} is now {code(action_summary(new))}, and was {code(old.kind)}"
            yield Change("step", "changed", message, step, old.kind, new.kind)
            keys = [key for key in keys if key.partition(".")[0] in ("if", "retry", "onError")]
        for key in keys:
            topic: Topic = "guard" if key == "if" else "step"
            place = _place(step, prefix + key)
            changes = _setting_changes(topic, place, step, before.get(key), after.get(key))
            yield from (change._replace(key=key.removesuffix('"]')) for change in changes)

    def _edge_changes(self) -> Iterator[Change]:
        before, after = _edges(self._old), _edges(self._new)
        for ends in before | after:
            lost, found = before.get(ends, {}), after.get(ends, {})
            for guard in lost.keys() & found.keys():
                (_, was), (step, need) = lost.pop(guard), found.pop(guard)
                if was.back != need.back:
                    verb = "now" if need.back else "no longer"
                    yield Change("edge", "changed", f"{_arrow(step, need)} {verb} loops back", step)
            while lost and found:
                (_, was), (step, need) = lost.popitem()[1], found.popitem()[1]
                old = was.when and self._old.condition(was.when)
                new = need.when and self._new.condition(need.when)
                yield from _setting_changes("guard", _arrow(step, need), step, old, new)
            for step, need in lost.values():
                yield Change("edge", "removed", _edge(step, need), step, old=need.id)
            for step, need in found.values():
                yield Change("edge", "added", _edge(step, need), step, new=need.id)


def _edges(revision: Revision) -> dict[tuple[int, int], dict[Hashable, tuple[str, Need]]]:
    """By their ends, and then by their guard, since two steps may be joined more than once."""
    edges: dict[tuple[int, int], dict[Hashable, tuple[str, Need]]] = {}
    for at, step in enumerate(revision.program.steps):
        for need in step.needs:
            ends = revision.identity(revision.index_of[need.id]), revision.identity(at)
            guard = need.when and revision.condition(need.when).meant
            edges.setdefault(ends, {})[guard] = step.id, need
    return edges


def _setting_changes(
    topic: Topic, place: str, step: str, old: Setting | None, new: Setting | None
) -> Iterator[Change]:
    if (old and old.meant) == (new and new.meant):
        return
    if old and new:
        shifts = list(_shifted_references(place, step, old, new))
        yield from shifts
        if shifts and old.spelt == new.spelt:
            return
    before, after = old and old.written, new and new.written
    yield Change(topic, kind_of(old, new), place, step, before, after, True)


def _shifted_references(place: str, step: str, old: Setting, new: Setting) -> Iterator[Change]:
    """Paths that are as they were but name something else, unless the author made up for it."""
    still_read = {reference.target for reference in new.references.values()}
    for path, was in old.references.items():
        now = new.references.get(path)
        if (
            now
            and now.target != was.target
            and (was.target not in still_read or old.spelt == new.spelt)
        ):
            named = "nothing" if now is NOWHERE else code(now.name)
            message = f"{place}: {code(path)} now names {named}, {_instead_of(was, now)}"
            yield Change("reference", "changed", message, step, was.name or None, now.name or None)


def _instead_of(was: Reference, now: Reference) -> str:
    """Default ids, and branches that look alike, can give the two the same name."""
    if was is NOWHERE:
        return "and named nothing before"
    if was.name != now.name:
        return f"not {code(was.name)}"
    position, *branch = was.target
    if branch or position < 0:
        return "not the one that it named before"
    return f"not the step that is now at position {position + 1}"


def _snapshot_changes(old: Step, new: Step | None) -> Iterator[Change]:
    """The platform files a snapshot under the step's id, given or default."""
    if not _resumes(old) or (new and (new.id == old.id or not _resumes(new))):
        return
    if new:
        message = f"{code(new.id)} starts cold: its snapshot is kept under {code(old.id)}"
    else:
        message = f"{code(old.id)} is gone, so nothing resumes its snapshot"
    yield Change("snapshot", "removed", message, (new or old).id, old.id, new and new.id)


def _resumes(step: Step) -> bool:
    return any(action.config.get("resume") is True for action in step.action.walk())


def _power_changes(step: str, old: Action | None, new: Action | None) -> Iterator[Change]:
    before, after = (dict.fromkeys(powers_of(action) if action else ()) for action in (old, new))
    for power in (power for power in after if power not in before):
        yield Change("power", "added", f"{code(step)} can now {power}", step, new=power._asdict())
    for power in (power for power in before if power not in after):
        message = f"{code(step)} can no longer {power}"
        yield Change("power", "removed", message, step, old=power._asdict())


def _introduced(step: Step) -> str:
    guard = f" if {code(step.action.condition)}" if step.action.condition else ""
    return f"{code(step.id)} ({code(action_summary(step.action))}){guard}"


def _place(step: str, key: str) -> str:
    return f"{code(step)} {code(key)}"


def _arrow(step: str, need: Need) -> str:
    return f"{code(need.id)} -> {code(step)}"


def _edge(step: str, need: Need) -> str:
    note = " (implicit)" if need.implicit else " (loops back)" if need.back else ""
    return _arrow(step, need) + note + (f" when {code(need.when)}" if need.when else "")
