"""The goal of a run that fails: by a step, by `maxNodeVisits` or by `maxRunCostUsd`."""

from collections.abc import Hashable, Iterator

from tangle_lang.base.values import Json
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.model import Model
from tangle_lang.explore.paths import FOUND
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Goal
from tangle_lang.explore.space import Space
from tangle_lang.runtime.actions.costs import cost_in, is_billable
from tangle_lang.runtime.call_ids import mockable_calls
from tangle_lang.semantic.tree import Action


class Failing(Goal):
    def __init__(self, model: Model) -> None:
        self._model = model
        self._cap = model.program.max_run_cost_usd

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        """It remembers whether the run can have reached its cap."""
        if machine.ending(event) == "failed":
            return FOUND
        if self._cap is None or event.kind not in ("call", "finish"):
            return memory
        action = self._model.actions[event.subject]
        is_billed = any(map(is_billable, action.walk()))
        if event.kind == "call":
            return FOUND if memory and is_billed else memory
        has_cost = event.value.way in ("output", "fallback") and any(map(_can_cost, action.walk()))
        calls_again = len(event.value.parts) > action.config.get("maxConcurrency", 0)
        return FOUND if is_billed and (has_cost and calls_again) else memory or has_cost or None

    def is_shown_by(self, witness: Witness) -> bool:
        return witness.run.status == "failed"

    def can_be_ruled_out_by(self, space: Space) -> bool:
        machine = space.machine
        repeats = any(e.kind == "round" for move in space.all_moves() for e in move.events)
        may_spend = self._cap is not None and any(map(_can_cost, self._model.program.actions))
        return (machine.counts_visits or not repeats) and (machine.is_exact or not may_spend)

    def variants(self, witness: Witness) -> Iterator[Json]:
        """The same run, in which each call that has a cost spends the whole cap."""
        if self._cap is None:
            return
        mocks = dict(witness.scenario.get("mocks", {}))
        for step in self._model.program.steps:
            for call_id, action in mockable_calls(step):
                if _can_cost(action):
                    entries = mocks.get(str(call_id), [{}])
                    mocks[str(call_id)] = [self._costly(entry) for entry in entries]
        yield {**witness.scenario, "mocks": mocks}

    def _costly(self, entry: Json) -> Json:
        output = {**entry.get("output", {}), "costUsd": self._cap}
        return entry if "error" in entry else {**entry, "output": output}


def _can_cost(action: Action) -> bool:
    return bool(cost_in(action, {"costUsd": 1}))
