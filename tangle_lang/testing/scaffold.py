"""Writes a workflow's first tests: a few cases that together reach all that a run can reach."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import listing
from tangle_lang.explore.cases import covering_cases
from tangle_lang.explore.exploration import Exploration
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.records import written_events
from tangle_lang.scenarios.running import Runner
from tangle_lang.syntax.dumping import to_yaml
from tangle_lang.testing.coverage import TOPICS, Coverage
from tangle_lang.testing.drafts import Draft, Drafter

_HEADER = """\
# These cases expect what the workflow does today, so check that each is what you want.
# Replace each <placeholder> with a likely value, and add expectations on what the steps send.
"""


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
    exploration: Exploration, loader: WorkflowLoader, now: datetime, secrets: Secrets
) -> FirstTests:
    """Writes a test file to lie beside the workflow. It expects what happens, but never a crash."""
    workflow = exploration.workflow
    now = now.replace(microsecond=0)
    drafter = Drafter(Runner(workflow, workflow.source, loader), now)
    cases = covering_cases(exploration)
    names = _distinct(secrets.hide_text(case.name) for case in cases)  # reports print them
    found = list(zip(names, (case.scenario for case in cases), strict=True))
    drafts = [drafter.covering(*each) for each in found or [("a first run", {})]]
    drafts = drafter.with_real_runs(drafts)
    defaults = _defaults(drafts, now)
    head = {"workflow": os.path.basename(workflow.source.name)}
    text = _HEADER + to_yaml(head | ({"defaults": defaults} if defaults else {}))
    text += "cases:\n" + "\n".join(_case_text(each, defaults) for each in drafts)
    notes = [*_gaps(exploration, drafts), *drafter.notes]
    mocking = sum(bool(_mocked_scripts(each)) for each in drafts)
    obstacles = [*drafter.obstacles, *filter(None, (each.obstacle for each in drafts))]
    return FirstTests(text, len(drafts), mocking, notes, list(dict.fromkeys(obstacles)))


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


def _gaps(exploration: Exploration, drafts: list[Draft]) -> Iterator[str]:
    coverage = Coverage(exploration.workflow.source.name, exploration.program)
    for draft in drafts:
        for _, run in draft.runs[:1]:
            coverage.add(run)
    missing = [str(goal) for topic in TOPICS for goal in coverage.missing(topic)]
    if not exploration.complete:
        yield f"the search is incomplete, so paths may be missing: {exploration.why_incomplete}"
    if missing:
        yield f"the coverage is not full, as {missing[0]}; `test --coverage` lists all the gaps"
