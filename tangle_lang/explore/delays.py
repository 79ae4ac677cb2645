"""Changes when things happen in a scenario, and nothing else."""

from tangle_lang.base.times import written_duration
from tangle_lang.base.values import Json
from tangle_lang.runtime.call_ids import mockable_calls
from tangle_lang.semantic.tree import Decision, Step


def slowed(scenario: Json, step: Step, milliseconds: int) -> Json:
    """Copy a scenario so that each call or answer of a step takes this long.

    A timer keeps its own length.
    """
    if isinstance(step.action, Decision):
        table, key, names = "answers", "after", [step.id]
    else:
        calls = (call_id for call_id, _ in mockable_calls(step) if not call_id.is_fallback)
        table, key, names = "mocks", "takes", [str(call_id) for call_id in calls]
    lists = dict(scenario.get(table, {}))
    for name in {*names, *(each for each in lists if each.partition(".")[0] == step.id)}:
        slow = {key: written_duration(milliseconds)}
        lists[name] = [each if "hangs" in each else each | slow for each in lists.get(name, [{}])]
    return {**scenario, table: lists}
