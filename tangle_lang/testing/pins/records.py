"""What a pin holds, and how one is made from a case's runs."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from typing import NamedTuple

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.acts import Act, reads_of
from tangle_lang.runtime.outcome import Outcome, outcome_of
from tangle_lang.runtime.results import Call, Run
from tangle_lang.scenarios.running import RunOf
from tangle_lang.semantic.tree import Program, ScriptRun, TriggerRow

PINNED_START = datetime(2027, 1, 4, 9, tzinfo=UTC)
"""When a pinned case starts if it gives no `now`. The real time would change its outcome."""

_SHOWN_BY_CASES = ("entry", "when")
_SHOWN_BY_RUNS = ("source", "input", "items")


class PinnedRun(NamedTuple):
    """One run of a case."""

    outcome: Outcome
    reads: tuple[Act, ...] = ()
    """The requests that the case's mocks answer. They may come and go, but not change."""
    thrown: tuple[str, ...] = ()
    """The type of each error that a script threw, which `onError` could otherwise hide."""


Pin = tuple[PinnedRun, ...]


class Settings(NamedTuple):
    """What a workflow says that no offline run can show, such as its schedule and its caps."""

    general: Json
    steps: tuple[Act, ...]
    """The grants and limits of each script and fan-out."""


class Pins(NamedTuple):
    """The pins of one test file."""

    settings: Settings | None
    by_case: dict[str, Pin]


class Pinner:
    """Makes the pins of one workflow, in which credentials are always starred out."""

    def __init__(self, family: Iterable[LoadedWorkflow]) -> None:
        self._secrets = Secrets()
        for program in filter(None, (each.program for each in family)):
            self._secrets.learn([dict(action.config) for action in program.actions])

    def pin(self, scenario: Json, runs: Sequence[RunOf]) -> Pin:
        """Pin each outermost run. `runs` has each of them just before its children."""
        secrets = deepcopy(self._secrets)  # One case must not change another's pin.
        secrets.learn(scenario)
        secrets.learn([[call.input, call.output] for _, run in runs for call in _calls(run)])
        return tuple(_hidden(_pinned(family), secrets) for family in _families(runs))

    def settings(self, program: Program) -> Settings:
        """Collect the workflow and step settings to pin, with secrets hidden."""
        general = {
            "name": program.name,
            "enabled": program.enabled,
            "maxRunCostUsd": program.max_run_cost_usd,
            "maxNodeVisits": program.max_node_visits,
            "triggers": sorted(map(_trigger, program.triggers), key=repr),
        }
        secrets = deepcopy(self._secrets)
        given = {key: value for key, value in general.items() if value is not None}
        return Settings(secrets.hide(given), _hidden_acts(_step_settings(program), secrets))


def _families(runs: Sequence[RunOf]) -> Iterator[Sequence[RunOf]]:
    """Split a list of runs into groups, each a top-level run and its descendants."""
    start = 0
    while start < len(runs):
        size = sum(1 for _ in runs[start].run.walk())
        yield runs[start : start + size]
        start += size


def _calls(run: Run) -> Iterator[Call]:
    """Yield every call in a run's timeline."""
    return (call for visit in run.timeline for call in visit.calls)


def _pinned(runs: Sequence[RunOf]) -> PinnedRun:
    """Build a run's pin from its outcome, reads and the error types its scripts threw."""
    scripts = (call for _, run in runs for call in _calls(run) if call.origin == "script")
    thrown = sorted(error_type(call.error) for call in scripts if call.error)
    return PinnedRun(outcome_of(runs), tuple(reads_of(runs)), tuple(thrown))


def error_type(message: str) -> str:
    """Return the class that a script's error starts with, such as `TypeError`."""
    head = message.partition(":")[0]
    return head if head.isidentifier() and head.endswith("Error") else "Error"


def _hidden(run: PinnedRun, secrets: Secrets) -> PinnedRun:
    """Return a pinned run with secrets hidden in its requests and state."""
    state = dict(run.outcome.state)
    secrets.learn([state, *(act.request for act in (*run.outcome.acts, *run.reads))])
    acts = _hidden_acts(run.outcome.acts, secrets)
    outcome = run.outcome._replace(acts=acts, state=secrets.hide(state))
    return run._replace(outcome=outcome, reads=_hidden_acts(run.reads, secrets))


def _hidden_acts(acts: Iterable[Act], secrets: Secrets) -> tuple[Act, ...]:
    """Return the acts with secrets hidden in their requests."""
    return tuple(act._replace(request=secrets.hide(act.request)) for act in acts)


def _trigger(row: TriggerRow) -> Json:
    """Return the settings of a trigger to pin, leaving out what the cases show."""
    fields = row._asdict().items()
    given = {key: value for key, value in fields if value and key not in _SHOWN_BY_CASES}
    return {k: v for k, v in given.items() if k != "enabled"} | (
        {} if row.enabled else {"enabled": False}
    )


def _step_settings(program: Program) -> Iterator[Act]:
    """Yield the settings of script and container actions that their runs do not show."""
    for action in program.actions:
        if isinstance(action, ScriptRun) or action.children:
            config = {k: v for k, v in action.config.items() if k not in _SHOWN_BY_RUNS}
            yield Act("write", action.step.id, action.kind, config)
