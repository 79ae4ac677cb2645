"""Changes when things happen in a scenario, and nothing else."""

from collections.abc import Hashable

from tangle_lang.base.values import Json
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.paths import FOUND
from tangle_lang.explore.search import Goal
from tangle_lang.explore.writing import written_duration
from tangle_lang.runtime.call_ids import mockable_calls
from tangle_lang.semantic.tree import Decision, Step


class Together(Goal):
    """A run that calls two steps within one round. A subclass says what else it must show."""

    def __init__(self, one: Step, other: Step) -> None:
        self._steps = one.index, other.index

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        if event.kind == "round":
            return None
        if event.kind != "call" or event.subject not in self._steps:
            return memory
        return event.subject if memory in (None, event.subject) else FOUND


def slowed(scenario: Json, step: Step, milliseconds: int) -> Json:
    """The scenario with each call or answer of a step taking this long. A timer keeps its time."""
    if isinstance(step.action, Decision):
        table, key, names = "answers", "after", [step.id]
    else:
        calls = (call_id for call_id, _ in mockable_calls(step) if not call_id.is_fallback)
        table, key, names = "mocks", "takes", [str(call_id) for call_id in calls]
    lists = dict(scenario.get(table, {}))
    for name in {*names, *(each for each in lists if each.partition(".")[0] == step.id)}:
        lists[name] = [
            {**each, key: written_duration(milliseconds)} for each in lists.get(name, [{}])
        ]
    return {**scenario, table: lists}
