"""The goal of a run that fails: by a step, by `maxNodeVisits` or by `maxRunCostUsd`."""

from collections.abc import Iterator

from tangle_lang.base.values import Json
from tangle_lang.explore.events import FAILS
from tangle_lang.explore.goals import Goal, On
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.writing import FAILURE_TEXT
from tangle_lang.runtime.call_ids import mockable_calls
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.tree import Action, Program


class Failing(Goal):
    def __init__(self, program: Program) -> None:
        super().__init__(On([FAILS]))
        self._program = program
        self._cap = program.max_run_cost_usd

    def variants(self, witness: Witness) -> Iterator[Json]:
        """Yield the same run with each billed call spending the whole cap, and then failing too."""
        calls = [each for step in self._program.steps for each in mockable_calls(step)]
        billed = {str(key): action for key, action in calls if allowance_of(action).is_billed}
        written = witness.scenario.get("mocks", {})
        for fails in (False, True) if self._cap and billed else ():
            mocks = {key: [{}] for key in billed} | written
            for key in mocks:
                if action := billed.get(key) or billed.get(key.partition(".")[0]):
                    mocks[key] = [self._costly(each, action, fails) for each in mocks[key]]
            yield {**witness.scenario, "mocks": mocks}

    def _costly(self, entry: Json, action: Action, fails: bool) -> Json:
        """Return a mock that spends the run's whole cap."""
        if fails or "error" in entry:
            return {"error": entry.get("error", FAILURE_TEXT), "costUsd": self._cap}
        if not allowance_of(action).reports_cost:
            return entry
        return {**entry, "output": {**entry.get("output", {}), "costUsd": self._cap}}
