"""Lists what a revision of a workflow changes in meaning."""

from collections.abc import Iterator

from tangle_lang.diff.changes import Change, by_topic, code, value_change
from tangle_lang.diff.gates import Gates
from tangle_lang.diff.guards import Guards
from tangle_lang.diff.sides import Sides, Version
from tangle_lang.diff.steps import StepComparison
from tangle_lang.diff.triggers import trigger_changes
from tangle_lang.model.limits import MAX_ITEMS
from tangle_lang.semantic.tree import AgentRun, Foreach, Program


class RevisionComparison:
    """Two revisions of a workflow, with their steps paired and their runs searched on demand."""

    def __init__(self, old: Version, new: Version) -> None:
        # A child that only one side knows is taken to be the same on both.
        old = old._replace(children={**new.children, **old.children})
        new = new._replace(children={**old.children, **new.children})
        self.has_same_children = all(
            child.source.text == new.children[name].source.text
            for name, child in old.children.items()
        )
        self.sides = Sides(old, new)
        self.gates = Gates(self.sides)

    def changes(self) -> list[Change]:
        """List the changes by topic, and within a topic in the order of the steps."""
        sides, gates = self.sides, self.gates
        changes = [
            *_workflow_changes(sides.old.program, sides.new.program),
            *trigger_changes(sides),
            *StepComparison(sides, Guards(sides, gates)).changes(),
        ]
        if not (all(each.is_wording for each in changes) and self.has_same_children):
            changes += [*gates.changes(), *_cost_changes(sides, gates)]
        return by_topic(changes)


def shifts_in_parent(file: str, old: Version, new: Version) -> list[Change]:
    """List the indices into a child's steps that now name another step, in a parent's `file`."""
    return [
        change._replace(message=f"in the parent {code(file)}, {change.message}")
        for change in RevisionComparison(old, new).changes()
        if change.is_shift_in_child
    ]


def _workflow_changes(old: Program, new: Program) -> Iterator[Change]:
    """Yield a change for each top-level setting that differs, such as `name`."""
    cap, new_cap = old.max_run_cost_usd, new.max_run_cost_usd
    is_dearer = cap is not None and (new_cap is None or new_cap > cap)
    for key, before, after, risk in (
        ("name", old.name, new.name, "the platform takes it for another workflow"),
        ("description", old.description, new.description, None),
        ("enabled", old.enabled, new.enabled, "its triggers start runs" if new.enabled else None),
        ("maxNodeVisits", old.max_node_visits, new.max_node_visits, None),
        ("maxRunCostUsd", cap, new_cap, "a run may spend more" if is_dearer else None),
    ):
        if before != after:
            change = value_change("workflow", code(key), None, before, after)
            yield change._replace(key=key).with_risk(risk)


def _cost_changes(sides: Sides, gates: Gates) -> Iterator[Change]:
    """Yield a change if the worst-case number of agent calls or rounds differs."""
    if any(runs.searched.gap for runs in gates.runs):
        return
    bounds = [runs.searched.bounds for runs in gates.runs]
    before, after = ({"calls": each.agent_calls, "rounds": each.agent_rounds} for each in bounds)
    if before == after:
        return
    message = f"worst-case agent calls in a run: {before['calls']:,} -> {after['calls']:,}"
    if any(each.agent_rounds != each.agent_calls for each in bounds):
        message += f" (rounds: {before['rounds']:,} -> {after['rounds']:,})"
    if any(_has_agent_for_each_computed_item(side.program) for side in (sides.old, sides.new)):
        message += f", taking a computed list as {MAX_ITEMS} items"
    is_higher = any(after[key] > before[key] for key in after)
    yield Change("cost", "changed", message, None, before, after, needs_attention=is_higher)


def _has_agent_for_each_computed_item(program: Program) -> bool:
    loops = (action.loop for action in program.actions if isinstance(action, AgentRun))
    configs = (loop.config_of(Foreach) for loop in loops if loop)
    return any(config and isinstance(config["items"], str) for config in configs)
