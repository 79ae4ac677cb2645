"""Finds the writes that rest on what a step reads.

Playing cannot show an edit of a read, since its mock gives both sides the same answer.
"""

from collections.abc import Iterator

from tangle_lang.diff.changes import Change, code
from tangle_lang.diff.powers import may_write
from tangle_lang.diff.sides import Side
from tangle_lang.diff.writes import first_critical_step, names_in
from tangle_lang.semantic.effects.calls import input_role, is_prose_input
from tangle_lang.semantic.tree import Action, IntegrationInvoke, Step


def read_risk(side: Side, read: Action, key: str, change: Change) -> str | None:
    """Say which write rests on a tool's read whose input has changed, or return None.

    Before a lesser write, only a read of another thing counts, and not an option of the read.
    """
    step, (head, *names) = read.step, names_in(key)
    if not isinstance(read, IntegrationInvoke) or head != "input" or may_write(side, step):
        return None
    later = (each for each in side.graph.downstream(step) if may_write(side, each))
    writes = [each for each in later if step in sources(side, each)]
    write = first_critical_step(side, writes)
    if change.kind == "changed" and (change.changes_reads or any(map(input_role, names))):
        write = write or next(iter(writes), None)
    return f"{code(write.id)} rests on other data" if write else None


def sources(side: Side, write: Step) -> set[Step]:
    """Collect the steps whose outputs reach a write's data or the guards on the way to it."""
    above = [each for each in side.program.steps if write in side.graph.downstream(each)]
    guards = [need.when for step in (write, *above) for need in step.needs]
    guards += (action.condition for step in (write, *above) for action in step.action.walk())
    found = {t.identity for each in guards if each for t in side.condition(each).targets.values()}
    waiting = [*_read_by(side, write), *(side.program.steps[each[0]] for each in found if each)]
    seen: set[Step] = set()
    while waiting:
        if (step := waiting.pop()) not in seen:
            seen.add(step)
            waiting += _read_by(side, step)
    return seen


def _read_by(side: Side, step: Step) -> Iterator[Step]:
    """Yield the steps whose outputs a step reads, other than in prose."""
    settings = (each for action in step.action.walk() for each in side.settings(action).items())
    data = (setting for key, setting in settings if not is_prose_input(key))
    targets = (target for setting in data for target in setting.targets.values())
    return (side.program.steps[each.identity[0]] for each in targets if each.identity)
