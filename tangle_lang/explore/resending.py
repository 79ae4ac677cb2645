"""The goal of a run in which `retry` sends one call many times."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tangle_lang.base.values import Json
from tangle_lang.explore.goals import Goal, On
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.writing import FAILURE_TEXT
from tangle_lang.runtime.call_ids import caller_of
from tangle_lang.runtime.results import Call
from tangle_lang.semantic.tree import Action


class Resending(Goal):
    """The goal of a run in which `retry` sends one call many times.

    `visits` are the moments at which the action is called. Each may use all its attempts.
    """

    def __init__(self, action: Action, visits: Sequence[On], times: int) -> None:
        super().__init__(*visits)
        self._action = action
        self._times = times

    def is_shown_by(self, witness: Witness) -> bool:
        """Tell whether a replay reaches the goal and sends one call often enough."""
        sent = Counter(call.id for call in self._calls(witness))
        return super().is_shown_by(witness) and max(sent.values(), default=0) >= self._times

    def variants(self, witness: Witness) -> Iterator[Json]:
        """Yield the same run with each visit ending only at its last attempt."""
        if not (calls := self._calls(witness)) or not self._action.retry:
            return
        call_id, mocks = calls[0].id, witness.scenario.get("mocks", {})
        written: Json = next(
            (mocks[str(each)] for each in call_id.mock_ids if str(each) in mocks), [{}]
        )
        entries: list[Json] = []
        for at, call in enumerate(each for each in calls if each.id == call_id):
            unused = self._action.retry.max_attempts - call.attempt
            entries += [{"error": FAILURE_TEXT}] * unused * (call.status == "succeeded")
            entries.append(written[min(at, len(written) - 1)])
        yield {**witness.scenario, "mocks": {**mocks, str(call_id): entries}}

    def _calls(self, witness: Witness) -> list[Call]:
        """List the action's calls in a run."""
        step = self._action.step
        calls = witness.run.steps[step.id].calls
        return [call for call in calls if caller_of(step, call.id) is self._action]
