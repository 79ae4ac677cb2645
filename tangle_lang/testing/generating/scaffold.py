"""Makes the cases that a workflow's test file lacks, with all that its author should be told."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.times import instant
from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, quote
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.realistic.ordinary import Ordinary, Samples, calls_of
from tangle_lang.scenarios.realistic.places import with_value
from tangle_lang.scenarios.records import layered
from tangle_lang.scenarios.running import start_of
from tangle_lang.semantic.tree import ScriptRun
from tangle_lang.testing.adding import NewCase
from tangle_lang.testing.generating.budget import Budget
from tangle_lang.testing.generating.cases import case_of, names_of, real_misses
from tangle_lang.testing.generating.observing import Feature
from tangle_lang.testing.generating.scripts_in_runs import ScriptId, with_mock
from tangle_lang.testing.generating.search import CaseSearch
from tangle_lang.testing.generating.trials import Candidate, Player, needs_outside
from tangle_lang.testing.searcher import Searcher

_LEFT_OUT = "a case that needs a credential for its path is left out, so that the file holds none"
_REUSED = ("trigger", "mocks", "answers", "hub", "fetch", "workflows", "state")


class Sources(NamedTuple):
    """What there is to start from."""

    test: Source
    """The test file. Its text is empty if it has yet to be written."""
    written: Json
    """What it holds."""
    samples: Samples
    recordings: Sequence[tuple[str, Json]]
    """Scenarios of the workflow, each with its file's name."""


class Scaffold(NamedTuple):
    defaults: Json
    """The file's own, or those of a new file."""
    cases: list[NewCase]
    notes: list[str]
    """What the cases leave out, and what they pin that looks wrong."""
    obstacles: list[str]
    """Why some cases do not pass yet."""


def missing_cases(
    workflow: LoadedWorkflow,
    sources: Sources,
    loader: WorkflowLoader,
    searcher: Searcher,
    now: datetime,
    secrets: Secrets,
    budget: Budget,
    on_play: Callable[[int], None] = lambda _: None,
) -> Scaffold:
    """Find cases for all that a test file's own do not show. Raises `RefusedError`."""
    given, own_cases = sources.written.get("defaults") or {}, sources.written.get("cases") or []
    now = start_of(given, start_of(own_cases[-1] if own_cases else {}, _start(workflow, now)))
    data = Ordinary(workflow, loader, now, sources.samples)
    player = Player(data.demands.family, sources.test, given, loader, now, secrets, budget, on_play)
    search = CaseSearch(data, player, searcher)
    usual = search.repaired(secrets.disguise(_usual(data, given, player)))
    recordings = [(name, layered(usual, _listed(each))) for name, each in sources.recordings]
    search.run(usual, recordings)
    names = dict(zip(search.kept, names_of(search.kept, secrets), strict=True))
    taken = {each["name"] for each in (*own_cases, *(sources.written.get("properties") or ()))}
    played = [*filter(None, map(player.play, own_cases)), *(e for e in names if names[e] in taken)]
    chosen = _adding(search.kept, {feature for each in played for feature in each.features})
    defaults = given if sources.test.text else usual
    made = (NewCase(case_of(each, names[each], defaults), _comment(each)) for each in chosen)
    cases = list(_distinct(made, own_cases))
    never_ran = {k: trial for k, trial in search.crashed.items() if not search.has_run(k)}
    broken = list(_broken(never_ran, defaults))
    cases += (case for case, _ in broken if case.data["name"] not in taken)
    notes = [*search.notes, *_notes(data, search, never_ran, player.why_no_scripts)]
    comparisons = (probe for each in search.kept for probe in each.probes)
    if any(secrets.knows(each.left) != secrets.knows(each.right) for each in comparisons):
        notes.append(_LEFT_OUT)
    return Scaffold(defaults, cases, list(dict.fromkeys(notes)), [why for _, why in broken])


def _adding(trials: Sequence[Candidate], shown: set[Feature]) -> Iterator[Candidate]:
    """Yield the trials that show a new feature, adding theirs to those shown."""
    for trial in trials:
        if trial.features - shown:
            shown |= trial.features
            yield trial


def _distinct(cases: Iterable[NewCase], written: Sequence[Json]) -> Iterator[NewCase]:
    """Yield the cases that differ in more than their name from each before them."""

    def content(case: Json) -> str:
        """Return a case without its name, as a key."""
        return json.dumps({**case, "name": None}, sort_keys=True)

    seen = set(map(content, written))
    for case in cases:
        if (key := content(case.data)) not in seen:
            seen.add(key)
            yield case


def _start(workflow: LoadedWorkflow, now: datetime) -> datetime:
    """Choose a start time on a whole minute, before any schedule has run out."""
    ends = filter(None, (instant(row.until or "") for row in workflow.runnable().triggers))
    return min([now, *(each - timedelta(days=1) for each in ends)]).replace(second=0, microsecond=0)


def _usual(data: Ordinary, defaults: Json, player: Player) -> Json:
    """Lay a file's defaults over the ordinary run. Scripts run, unless none can on this machine."""
    reused = _listed({key: value for key, value in defaults.items() if key in _REUSED and value})
    usual = layered({"now": timestamp(data.now), **data.scenario()}, reused)
    usual |= {key: [] for key in ("events", "meanwhile") if defaults.get(key)}
    for call_id, action in calls_of(data.workflow):
        if isinstance(action, ScriptRun) and str(call_id) in usual.get("mocks", ()):
            usual = with_value(usual, ("mocks", str(call_id)), [{}])
    if player.play(usual):
        return usual
    for child, workflow in data.demands.family.items():
        for call_id, action in calls_of(workflow):
            if isinstance(action, ScriptRun):
                mock = {"output": data.output(workflow, call_id, action, data.maker(seed=3))}
                usual = with_mock(usual, ScriptId(child, call_id), [mock])
    return usual


def _listed(scenario: Json) -> Json:
    """Write each mock as a list and each child as a mapping, as variations take them to be."""
    tables = {
        table: {k: v if isinstance(v, list) else [v] for k, v in scenario[table].items()}
        for table in ("mocks", "answers", "hub", "fetch")
        if table in scenario
    }
    children = {
        name: {"file": each} if isinstance(each, str) else _listed(each)
        for name, each in scenario.get("workflows", {}).items()
    }
    return scenario | tables | ({"workflows": children} if children else {})


def _comment(trial: Candidate) -> str | None:
    """Return a case's comment that names the scripts it has to mock, or None."""
    mocked = (e for e in trial.script_calls if not e.is_real and e.output is not None)
    names = list(dict.fromkeys(str(each.script) for each in mocked))
    return f"This path needs a script's mock, for {listing(names)}." if names else None


def _broken(never_ran: dict[ScriptId, Candidate], defaults: Json) -> Iterator[tuple[NewCase, str]]:
    """Yield a failing case for each script that crashed on all the data that it was given."""
    for script, trial in never_ran.items():
        call = next(each for each in trial.crashes if each.script == script)
        if not needs_outside(call):
            case = case_of(trial, f"the code of {script} runs", defaults)
            case["expect"] = {"that": [call.condition_of_success]}
            first_line = str(call.crash).partition("\n")[0]
            yield NewCase(case), f"the script {quote(script)} fails: {first_line}"


def _notes(
    data: Ordinary,
    search: CaseSearch,
    never_ran: dict[ScriptId, Candidate],
    why_no_scripts: str | None,
) -> Iterator[str]:
    """Yield notes on what the generated cases mock, miss or do not reach."""
    if why_no_scripts:
        yield f"every script is mocked: {why_no_scripts}"
    for script, trial in never_ran.items():
        if any(each.script == script and needs_outside(each) for each in trial.crashes):
            yield f"{quote(script)} cannot run offline, so no case runs its code"
    for trial in search.kept:
        yield from real_misses(trial.rounds[0]).values()
    for workflow in dict.fromkeys(data.demands.family.values()):
        if missing := search.missing(workflow):
            name = workflow.source.name
            yield f"in {name}, {missing[0]}; `test --coverage` lists all that no case reaches"
