"""Plays one case on both revisions, and lists how the outcomes differ."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.values import Json
from tangle_lang.diff.searches import ChildLoader
from tangle_lang.diff.sides import Side, Sides
from tangle_lang.ir.loaded import RefusedError
from tangle_lang.runtime.call_ids import step_named_in
from tangle_lang.runtime.outcome import Difference, Outcome, differences, outcome_of
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.runtime.sandbox.caching import DialogueCache
from tangle_lang.runtime.sandbox.process import converse
from tangle_lang.runtime.scenario import Options
from tangle_lang.scenarios.recording import without_requests
from tangle_lang.scenarios.records import FURTHER_RUNS
from tangle_lang.scenarios.running import Runner, RunOf
from tangle_lang.semantic.tree import Step
from tangle_lang.testing.generating.scripts_in_runs import script_calls
from tangle_lang.testing.pins.records import PINNED_START

_PLACEHOLDER = re.compile(r"(?<=<placeholder )[\w-]+")


class Played(NamedTuple):
    differences: list[Difference]
    size: int
    """How many visits its runs have, so that the shortest example can be shown."""
    scripts: set[str]
    """The steps of the new revision whose scripts really ran."""


class _OneSidedError(Exception):
    """A case picks an option, or fails a step, that only one side has."""


class CasePlayer:
    """A runner that plays one case on both revisions.

    Raises `RefusedError` if either revision has errors.
    """

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        options = Options(sandbox=DialogueCache(converse).converse)  # Most scripts are unchanged.
        self._runners = [_runner(side, options) for side in (sides.old, sides.new)]
        self._new_ids = {was.id: now.id for was, now in sides.successor.items()}

    def play(self, scenario: Json, is_of_old: bool) -> Played | None:
        """Play a case that was written for one side on both, or return None if the other cannot."""
        scenario = without_requests(scenario)
        try:
            other = self._translated(scenario, is_of_old)
            scenarios = (scenario, other) if is_of_old else (other, scenario)
            old, new = map(Runner.play_in_turn, self._runners, scenarios, [PINNED_START] * 2)
        except (FileError, RefusedError, ScriptsUnavailableError, _OneSidedError):
            return None
        before, after = map(self._renamed, map(outcome_of, old)), map(outcome_of, new)
        found = list(chain.from_iterable(map(differences, before, after)))
        size = sum(len(run.timeline) for runs in (*old, *new) for _, run in runs)
        return Played(found, size, set(_real_scripts(new)))

    def _translated(self, scenario: Json, is_of_old: bool) -> Json:
        """Copy a scenario under the other side's names, without the steps that it lacks."""
        sides = self._sides
        pairs = sides.successor if is_of_old else sides.origin
        twins = {a.id: (a, b) for a, b in pairs.items() if a.action.kind == b.action.kind}
        copy = dict(scenario)
        for table in scenario.keys() & {"mocks", "answers", "snapshots"}:
            copy[table] = {}
            for key, entries in scenario[table].items():
                if found := twins.get(step_named_in(key)):
                    own, twin = found
                    if table == "answers":
                        entries = self._answers(entries, own, twin, is_of_old)
                    copy[table][twin.id + key.removeprefix(own.id)] = entries
                elif table == "mocks" and any(map(_is_trouble, _listed(entries))):
                    raise _OneSidedError
        for key in scenario.keys() & FURTHER_RUNS:
            copy[key] = [self._translated(each, is_of_old) for each in scenario[key]]
        return copy

    def _answers(self, entries: Json, own: Step, twin: Step, is_of_old: bool) -> list[Json]:
        """Rename the options in some answers to the other side's names."""
        renamed = self._sides.old.renamed_options.get(own if is_of_old else twin, {})
        names = renamed if is_of_old else {now: was for was, now in renamed.items()}
        answers = []
        for each in _listed(entries):
            choice = names.get(each.get("choice"), each.get("choice"))
            if choice in own.action.options and choice not in twin.action.options:
                raise _OneSidedError
            answers.append({**each, "choice": choice} if choice else each)
        return answers

    def _renamed(self, outcome: Outcome) -> Outcome:
        """Return an old outcome under the new step ids, also in the placeholders that it sends."""
        if all(was == now for was, now in self._new_ids.items()):
            return outcome
        text = _PLACEHOLDER.sub(lambda at: self._new_id(at[0]), json.dumps(outcome.to_json()))
        outcome = Outcome.from_json(json.loads(text))
        acts = (
            each._replace(step=_with_new_head(each.step, self._new_ids)) for each in outcome.acts
        )
        return outcome._replace(acts=tuple(acts))

    def _new_id(self, name: str) -> str:
        """Return a step's id in the new version, which is the same unless it was renamed."""
        return self._new_ids.get(name, name)


def step_of(call: str) -> str:
    """Return the step that starts a call's id, such as `fan.1` or `deploy/merge`."""
    return re.split(r"[./\[]", call, maxsplit=1)[0]


def _listed(entries: Json) -> list[Json]:
    """Wrap a value in a list, unless it is one."""
    return entries if isinstance(entries, list) else [entries]


def _is_trouble(mock: Json) -> bool:
    """Tell whether a mock fails, hangs or takes time."""
    return bool(mock.keys() & {"error", "hangs", "takes"})


def _with_new_head(call: str, new_ids: Mapping[str, str]) -> str:
    """Rewrite a call id to use its step's new id."""
    step = step_of(call)
    return new_ids.get(step, step) + call.removeprefix(step)


def _runner(side: Side, options: Options) -> Runner:
    """Create a runner for one side of the comparison."""
    workflow = side.version.workflow
    assert workflow
    return Runner(workflow, workflow.source, ChildLoader(side.version.children), options)


def _real_scripts(worlds: list[list[RunOf]]) -> Iterator[str]:
    """Yield the step id of each of the main workflow's scripts that really ran."""
    calls = (call for runs in worlds for call in script_calls(runs[0].run))
    return (each.script.id.step for each in calls if each.is_real and not each.script.workflow)
