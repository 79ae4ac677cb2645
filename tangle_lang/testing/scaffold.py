"""Writes a workflow's first tests: a few cases that together reach all that a run can reach."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import listing
from tangle_lang.explore.cases import Case, covering_cases
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.records import written_events
from tangle_lang.scenarios.running import Runner
from tangle_lang.scenarios.usage import with_descendants
from tangle_lang.syntax.dumping import to_yaml
from tangle_lang.testing.coverage import TOPICS, Coverage, Goal
from tangle_lang.testing.drafts import Draft, Drafter
from tangle_lang.testing.searcher import Searcher

_HEADER = """\
# These cases expect what the workflow does today, so check that each is what you want.
# Replace each <placeholder> with a likely value, and add expectations on what the steps send.
"""
_LEFT_OUT = "a case that needs a credential for its path is left out, so that the file holds none"


class FirstTests(NamedTuple):
    text: str
    cases: int
    mocking: int
    """How many of the cases need a script's mock for their path."""
    notes: list[str]
    """What the cases leave out."""
    obstacles: list[str]
    """Why some cases do not pass yet."""


def first_tests(
    workflow: LoadedWorkflow,
    loader: WorkflowLoader,
    searcher: Searcher,
    now: datetime,
    secrets: Secrets,
) -> FirstTests:
    """Writes a test file to lie beside the workflow. It expects what happens, but never a crash."""
    now = now.replace(microsecond=0)
    drafter = Drafter(Runner(workflow, workflow.source, loader), now)
    with searcher.exploring(workflow) as exploration:
        found = covering_cases(exploration) or [Case("a first run", {})]
        why_incomplete = exploration.why_incomplete
    drafts = [drafter.covering(*each) for each in found]
    for child in with_descendants([workflow], loader)[1:]:
        drafts += _child_cases(child, drafts, drafter, searcher)
    drafts = drafter.with_real_runs(drafts)
    safe = [_without_credentials(each, drafter, secrets) for each in drafts]
    drafts = [each for each in safe if each] or [drafter.covering("a first run", {})]
    names = _distinct(secrets.hide_text(each.name) for each in drafts)  # reports print them
    drafts = [each._replace(name=name) for each, name in zip(drafts, names, strict=True)]
    defaults = _defaults(drafts, now)
    head = {"workflow": os.path.basename(workflow.source.name)}
    text = _HEADER + to_yaml(head | ({"defaults": defaults} if defaults else {}))
    text += "cases:\n" + "\n".join(_case_text(each, defaults) for each in drafts)
    notes = [*_gaps(workflow, drafts, why_incomplete), *drafter.notes]
    notes += [_LEFT_OUT] if None in safe else []
    mocking = sum(bool(_mocked_scripts(each)) for each in drafts)
    obstacles = [*drafter.obstacles, *filter(None, (each.obstacle for each in drafts))]
    return FirstTests(text, len(drafts), mocking, notes, list(dict.fromkeys(obstacles)))


def _without_credentials(draft: Draft, drafter: Drafter, secrets: Secrets) -> Draft | None:
    """Put stand-ins in the place of a case's credentials, or return None if its path needs one."""
    if (scenario := secrets.disguise(draft.scenario)) == draft.scenario:
        return draft
    safe = drafter.covering(draft.name, scenario)
    return safe if safe.route == draft.route else None


def _child_cases(
    child: LoadedWorkflow, drafts: list[Draft], drafter: Drafter, searcher: Searcher
) -> list[Draft]:
    """Plays the child's own cases inside a run that starts it, and keeps those that cover more."""
    starts = [(each, run.workflow_id) for each in drafts for of, run in each.runs if of is child]
    if not starts:
        return []
    base, child_id = starts[0]
    with searcher.exploring(child) as exploration:
        cases = covering_cases(exploration)
    added: list[Draft] = []
    for name, scenario in cases:
        draft = drafter.covering(f"in {child_id}, {name}", _grafted(base, child_id, scenario))
        if len(_missing(child, [*drafts, *added, draft])) < len(_missing(child, drafts + added)):
            added.append(draft)
    return added


def _grafted(base: Draft, child_id: str, scenario: Json) -> Json:
    own = {key: scenario[key] for key in ("mocks", "answers") if key in scenario}
    children = base.scenario.get("workflows", {}) | scenario.get("workflows", {})
    return base.scenario | {"workflows": children | {child_id: own}}


def _missing(workflow: LoadedWorkflow, drafts: list[Draft]) -> list[Goal]:
    coverage = Coverage(workflow.source.name, workflow.runnable())
    for run in (run for each in drafts for of, run in each.runs if of is workflow):
        coverage.add(run)
    return [goal for topic in TOPICS for goal in coverage.missing(topic)]


def _distinct(names: Iterable[str]) -> Iterator[str]:
    seen = Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def _defaults(drafts: list[Draft], now: datetime) -> Json:
    """Holds the commonest trigger. The time is fixed if a script might read it."""
    runs_a_script = any(call.is_real for each in drafts for call in each.calls)
    defaults = {"now": timestamp(now)} if runs_a_script else {}
    triggers = [each.scenario.get("trigger") for each in drafts]
    counts = Counter(map(compact_json, triggers))
    if all(triggers) and triggers[1:]:
        defaults["trigger"] = max(triggers, key=lambda each: counts[compact_json(each)])
    return defaults


def _case_text(draft: Draft, defaults: Json) -> str:
    given = {key: _pruned(key, value) for key, value in draft.scenario.items()}
    own = {key: value for key, value in given.items() if value and value != defaults.get(key)}
    if "events" in own and draft.runs:
        own["events"] = written_events(own["events"], draft.runs[0].run)
    text = to_yaml([{"name": draft.name, **own, "expect": _expectation(draft)}])
    if mocked := _mocked_scripts(draft):
        return f"  # This path needs a script's mock, for {listing(mocked)}.\n{text}"
    return text


def _pruned(key: str, value: Json) -> Json:
    """Leaves out each child that has nothing of its own."""
    if key != "workflows":
        return value
    children = {name: {k: v for k, v in own.items() if v} for name, own in value.items()}
    return {name: own for name, own in children.items() if own}


def _mocked_scripts(draft: Draft) -> list[str]:
    return list(dict.fromkeys(str(each.script) for each in draft.calls if not each.is_real))


def _expectation(draft: Draft) -> Json:
    if not draft.runs:
        return {"status": "succeeded"}
    if crashes := draft.crashes:
        return {"that": [each.condition_of_success for each in crashes[:1]]}
    run = draft.runs[0].run
    expect: Json = {"status": run.status} | ({"error": run.error.code} if run.error else {})
    expect["ran"] = [name for name, step in run.steps.items() if step.visits]
    steps = {name: {"visits": step.visits} for name, step in run.steps.items() if step.visits > 1}
    # `onError` could absorb a crash, and leave the rest of the run as it was.
    real = {each.script: each.condition_of_success for each in draft.calls if each.is_real}
    return (
        expect | ({"steps": steps} if steps else {}) | ({"that": [*real.values()]} if real else {})
    )


def _gaps(root: LoadedWorkflow, drafts: list[Draft], why_incomplete: str | None) -> Iterator[str]:
    if why_incomplete:
        yield f"the search is incomplete, so paths may be missing: {why_incomplete}"
    for workflow in dict.fromkeys([root, *(of for each in drafts for of, _ in each.runs)]):
        if missing := _missing(workflow, drafts):
            name = workflow.source.name
            yield f"in {name}, {missing[0]}; `test --coverage` lists all that no case reaches"
