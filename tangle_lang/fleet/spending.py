"""How often a workflow runs and how much it can spend, as far as its file tells."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import takewhile

from tangle_lang.base import cron
from tangle_lang.base.times import instant
from tangle_lang.fleet.links import children_first
from tangle_lang.fleet.members import Fleet, FleetWorkflow
from tangle_lang.model.limits import MAX_ITEMS
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.tree import Action, Foreach, Schedule


def runs_per_month(workflow: FleetWorkflow, now: datetime) -> int | None:
    """Count the scheduled runs in the busiest of the next 12 months. None with no schedule."""
    schedules = [each for each in workflow.program.on if isinstance(each, Schedule)]
    if not schedules:
        return None
    months = Counter[tuple[int, int]]()
    for each in (start.trigger for start in workflow.starts):
        if isinstance(each, Schedule) and not cron.fault_in(each.config["cron"]):
            end = now + timedelta(days=365)
            months += _by_month(
                each.config["cron"], now, min(end, instant(each.config.get("until", "")) or end)
            )
    return max(months.values(), default=0)


@lru_cache(maxsize=256)
def _by_month(schedule: str, start: datetime, end: datetime) -> Counter[tuple[int, int]]:
    """Count a schedule's runs in each month between two times.

    Days and the times of a day are counted apart, since a year may have half a million runs.
    """
    minute, hour, *days = cron.five_fields(schedule)
    eve = datetime(2001, 1, 1, tzinfo=UTC) - timedelta(seconds=1)
    times = cron.local_times(f"{minute} {hour} * * *", eve)
    each_day = sum(1 for _ in takewhile(lambda time: time.day == 1, times))
    midnights = cron.local_times(" ".join(["0", "0", *days]), start - timedelta(days=1))
    due = takewhile(lambda day: day.replace(tzinfo=UTC) < end, midnights)
    return Counter({k: n * each_day for k, n in Counter((d.year, d.month) for d in due).items()})


class Spending:
    """The most that a run of each workflow can spend, by its own cap and its children's."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._known: dict[FleetWorkflow, float | None] = {}
        for each in children_first(fleet, fleet.chosen):
            self._known[each] = self._total(each)

    def of_run(self, workflow: FleetWorkflow) -> float | None:
        """Return the most dollars that a run may book, or None if nothing caps that."""
        return self._known.get(workflow)

    def _total(self, workflow: FleetWorkflow) -> float | None:
        """Add up a workflow's cap and its children's, or return None if one has no cap."""
        program = workflow.program
        is_billed = any(allowance_of(each).is_billed for each in program.actions)
        total = program.max_run_cost_usd if is_billed else 0
        for call in (each for each in workflow.effects if each.via == "child"):
            child = self._fleet.child_of(workflow, call)
            if total is None or not child or (each_run := self.of_run(child)) is None:
                return None
            visits = program.max_node_visits if call.action.step.may_repeat else 1
            total += each_run * visits * _calls_in_a_visit(call.action)
        return total


def _calls_in_a_visit(action: Action) -> int:
    """Return the most calls that an action makes in one visit, counting retries and items."""
    attempts = action.retry.max_attempts if action.retry else 1
    if not isinstance(loop := action.loop, Foreach):
        return attempts
    items = loop.config["items"]
    return attempts * (len(items) if isinstance(items, list) else MAX_ITEMS)
