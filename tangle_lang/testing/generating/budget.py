"""Bounds the search for cases by the size of its runs, so that it stops alike on any machine."""

from collections.abc import Iterable

from tangle_lang.base.wording import plural
from tangle_lang.runtime.meter import size_of
from tangle_lang.runtime.results import Run

MOST_WORK = 250_000
_MOST_RUNS = 1500
_BYTES_IN_A_UNIT = 2048
_WORK_OF_A_SCRIPT = 10


class Budget:
    """The work that one search may do. A unit is a visit, a call, or 2 KiB of requests."""

    def __init__(self, most_work: int = MOST_WORK) -> None:
        self._most_work = most_work
        self._work = 0
        self._runs = 0
        self._has_refused = False

    def charge(self, runs: Iterable[Run]) -> None:
        """Count the work of one scenario, given all of its runs."""
        self._runs += 1
        self._work += sum(map(_work_of, runs))

    def allows(self, share: float) -> bool:
        """Tell whether less than a share of the budget is spent, and remember a refusal."""
        is_allowed = max(self._work / self._most_work, self._runs / _MOST_RUNS) < share
        self._has_refused |= not is_allowed
        return is_allowed

    @property
    def shortfall(self) -> str | None:
        """Say that the search was cut short, or return None if it was not."""
        runs = plural(self._runs, "run")
        text = f"the search for cases was cut short after {runs}, so some paths may be untried"
        return text if self._has_refused else None


def _work_of(run: Run) -> int:
    """Estimate the work that a run took, without its children."""
    calls = [call for visit in run.timeline for call in visit.calls]
    requests = size_of([call.input for call in calls]) // _BYTES_IN_A_UNIT
    scripts = sum(call.origin == "script" for call in calls) * _WORK_OF_A_SCRIPT
    return len(run.timeline) + len(calls) + requests + scripts
