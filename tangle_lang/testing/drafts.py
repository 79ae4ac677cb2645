"""Plays the cases that `test --init` will write, and sees that each script's real code runs."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import quote
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.placeholders import UNKNOWN_RESULT
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.scenarios.output_types import call_type
from tangle_lang.scenarios.placeholders import Placeholders
from tangle_lang.scenarios.running import Runner, RunOf, start_of
from tangle_lang.semantic.tree import AgentRun
from tangle_lang.testing.misses import sort_misses
from tangle_lang.testing.scripts_in_runs import Script, ScriptCall, script_calls, with_mock

_MOST_PATHS_TO_TRY = 3
_ASKS_FOR_A_MOCK = re.compile("mock th(?:e|is) step")
"""The sandbox says so when a script needs the network, a program or a real sandbox."""


class Draft(NamedTuple):
    name: str
    scenario: Json
    runs: list[RunOf]
    """It is empty if the case needs a script, and none can run on this machine."""

    @property
    def calls(self) -> list[ScriptCall]:
        return list(script_calls(self.runs[0].run)) if self.runs else []

    @property
    def crashes(self) -> list[ScriptCall]:
        return [each for each in self.calls if each.crash is not None]

    @property
    def obstacle(self) -> str | None:
        """Why the case does not pass yet."""
        if crashes := self.crashes:
            first_line = str(crashes[0].crash).partition("\n")[0]
            return f"the script {quote(crashes[0].script)} fails: {first_line}"
        misses = sort_misses({}, self.runs).failures if self.runs else []
        return misses[0].message if misses else None

    @property
    def route(self) -> list[tuple[str, str]]:
        return [(visit.step, visit.status) for _, run in self.runs for visit in run.timeline]

    def output_of(self, script: Script) -> Json:
        return next(call.output for call in self.calls if call.script == script)

    def reaches(self, script: Script) -> bool:
        return any(call.script == script for call in self.calls)


class Drafter:
    """Plays each case as `test` will, so that it can expect what really happens."""

    def __init__(self, runner: Runner, now: datetime) -> None:
        self._runner = runner
        self._now = now
        self.notes: list[str] = []
        self.obstacles: list[str] = []

    def covering(self, name: str, scenario: Json) -> Draft:
        """A path on which a script fails gets a mock for that, and never relies on a crash."""
        draft = self._played(name, scenario)
        if crashes := draft.crashes:
            for crash in crashes:
                scenario = with_mock(scenario, crash.script, [{"error": "the script failed"}])
            draft = self._played(name, scenario)
        if draft.obstacle:
            fuller = self._played(name, _with_what_the_parent_reads(draft))
            return fuller if fuller.route == draft.route else draft
        return draft

    def with_real_runs(self, drafts: list[Draft]) -> list[Draft]:
        """Adds a case for each script that is otherwise always mocked, so broken code fails."""
        added: list[Draft] = []
        for script in dict.fromkeys(call.script for each in drafts for call in each.calls):
            calls = (call for each in [*drafts, *added] for call in each.calls)
            if any(call.script == script and call.is_real for call in calls):
                continue
            draft = self._really_running(script, drafts)
            if _needs_the_outside(draft, script):
                self.notes.append(f"{quote(script)} cannot run offline, so no case runs its code")
            else:
                added.append(draft)
        is_lone_path = not drafts[1:] and any(each.obstacle for each in added)
        return added if is_lone_path else drafts + added  # a lone path needs no mock to steer it

    def _really_running(self, script: Script, drafts: list[Draft]) -> Draft:
        name, tried = f"the code of {script} runs", []
        for base, scenario in _unmocking(script, drafts):
            draft = self._played(name, scenario)
            if draft.runs and not draft.reaches(script):
                continue
            if not draft.obstacle or _needs_the_outside(draft, script):
                return draft
            for plainer in _with_plainer_data(draft, base.output_of(script)):
                other = self._played(name, plainer)
                if other.reaches(script) and not other.obstacle:
                    return other
            tried.append(draft)
        blaming_it = (each for each in tried if all(c.script == script for c in each.crashes))
        return next(blaming_it, tried[0])

    def _played(self, name: str, scenario: Json) -> Draft:
        try:
            runs = self._runner.run_with_children(scenario, start_of(scenario, self._now))
        except ScriptsUnavailableError as error:
            self.obstacles.append(str(error))
            runs = []
        return Draft(name, scenario, runs)


def _needs_the_outside(draft: Draft, script: Script) -> bool:
    crashes = (each.crash or "" for each in draft.crashes if each.script == script)
    return any(map(_ASKS_FOR_A_MOCK.search, crashes))


def _unmocking(script: Script, drafts: list[Draft]) -> Iterator[tuple[Draft, Json]]:
    """Tries each path first with all its scripts real, as those before this one may feed it."""
    for base in [each for each in drafts if each.reaches(script)][:_MOST_PATHS_TO_TRY]:
        alone = all_real = with_mock(base.scenario, script, None)
        for call in base.calls:
            all_real = with_mock(all_real, call.script, None)
        yield base, all_real
        if alone != all_real:
            yield base, alone


def _with_plainer_data(draft: Draft, result: Json) -> Iterator[Json]:
    """Sound code may choke on a placeholder where it expects a list, or an agent's JSON.

    Such JSON often has the fields of the script's own `result`.
    """
    workflow, run = draft.runs[0]
    calls = [call for visit in run.timeline for call in visit.calls]
    unmocked = [call for call in calls if call.origin == "placeholder"]
    lists: Json = {
        str(call.id): [{"output": []}]
        for call in unmocked
        if call.output == UNKNOWN_RESULT and "array" in call_type(workflow, call.id).kinds
    }
    tools = {each["path"] for call in calls for each in call.details.get("hub", ())}
    known = filter(None, map(workflow.environment.tool, tools))
    untyped = sorted(tools - {tool.path for tool in known if tool.output_schema})
    plain = draft.scenario | {"hub": {name: [{"output": []}] for name in untyped}}
    agents = [str(call.id) for call in unmocked if call.kind == AgentRun.kind]
    own = draft.scenario.get("mocks", {})
    if lists or untyped:
        yield plain | {"mocks": lists | own}
    for text in (compact_json(result), "[]") if agents else ():
        answers = {key: [{"output": {"text": text}}] for key in agents}
        yield draft.scenario | {"mocks": answers | own}


def _with_what_the_parent_reads(draft: Draft) -> Json:
    """The search gives a child's mocks only the fields that steer the run."""
    parent, children = Placeholders(draft.runs[0].workflow), {}
    for workflow, run in draft.runs[1:]:
        placeholders = Placeholders(workflow, parent.reads_of_child(run.workflow_id))
        own = draft.scenario.get("workflows", {}).get(run.workflow_id, {})
        mocks = {
            key: [_filled(placeholders, key, each) for each in entries]
            for key, entries in own.get("mocks", {}).items()
        }
        children[run.workflow_id] = own | {"mocks": mocks}
    return draft.scenario | {"workflows": children}


def _filled(placeholders: Placeholders, key: str, mock: Json) -> Json:
    call_id = CallId.parse(key)
    if not call_id or "output" not in mock:
        return mock
    return mock | {"output": placeholders.fill(call_id, mock["output"])}
