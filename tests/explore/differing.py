"""Puts one generated project to the search and to the interpreter, and shrinks a disagreement."""

import json
from collections import Counter

from explore.claims import Wrong, breaks, wrong_in_finding, wrong_in_summary
from explore.real_runs import random_runs, replay
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.properties import judge_property
from tangle_lang.explore.report import explore
from tangle_lang.ir.loaded import RefusedError

RUNS = 60
_KINDS = ("before", "atMost", "possible", "ends", "after")


class Comparison:
    """The wrong verdicts on one project, and a tally of what was put to the test."""

    def __init__(self, case, loaded, seed):
        self._workflow, self._loader = loaded
        self._program = self._workflow.program
        self._runs = list(random_runs(*loaded, seed, RUNS))
        self.tally = Counter(workflows=1, runs=len(self._runs))
        found = [*self._of_report()]
        exploration = Exploration(*loaded)
        for written in case.properties:
            found += self._of_property(written, judge_property(exploration, written))
        self.wrong = sorted(set(found))

    def _of_report(self):
        explored = explore(self._workflow, self._loader)
        summary = explored.to_json()
        self.tally["incomplete"] += not summary["complete"]
        for played in self._runs:
            yield from wrong_in_summary(summary, self._program, played)
            for each in explored.diagnostics:
                yield from wrong_in_finding(each.code, each.path, self._program, played)
        for each in explored.diagnostics_json():
            self.tally["findings"] += 1
            if "scenario" in each:
                yield from self._of_scenario(each["code"], each["scenario"], lambda _: True)

    def _of_property(self, written, judgement):
        kind, status = next(each for each in _KINDS if each in written), judgement.status
        self.tally[f"properties {status}"] += 1
        claims_never = status == ("broken" if written.get("possible") else "holds")
        if claims_never:
            if any(breaks(written, self._program, each, surely=True) for each in self._runs):
                yield Wrong(f"{kind} {status}", f"a run disproves that of {json.dumps(written)}")
        elif status == "broken":
            yield from self._of_scenario(
                kind,
                judgement.scenario,
                lambda played: breaks(written, self._program, played, surely=False),
                json.dumps(written),
            )

    def _of_scenario(self, subject, scenario, shows_it, about=""):
        self.tally["scenarios"] += 1
        kind, written = f"scenario of {subject}", json.dumps(scenario)[:2000]
        try:
            played = replay(self._workflow, self._loader, scenario)
        except RefusedError as error:
            yield Wrong(kind, f"{written} is refused: {error.diagnostics[0].message}")
            return
        if played.run.status == "not_triggered" or not shows_it(played):
            yield Wrong(kind, f"{written} does not show it {about}")


def shrunk(case, kind, seed, folder):
    """Return a case that still gets this kind of wrong verdict, and has no part to spare."""

    def still_fails(smaller):
        loaded = _names_only_its_steps(smaller) and smaller.load(folder)
        return loaded and any(each.kind == kind for each in Comparison(smaller, loaded, seed).wrong)

    while smaller := next(filter(still_fails, _smaller_cases(case)), None):
        case = smaller
    return case


def _names_only_its_steps(case):
    ids, text = {step["id"] for step in case.workflow.get("do", ())}, json.dumps(case.properties)
    absent = {f"s{at}" for at in range(10)} - ids
    return not any(f'"{each}"' in text or f"steps.{each}" in text for each in absent)


def _smaller_cases(case):
    if case.properties:
        yield case._replace(properties=[])
    if len(case.properties) > 1:
        yield from (case._replace(properties=[each]) for each in case.properties)
    if case.has_sample:
        yield case._replace(has_sample=False)
    if not case.rejudges:
        yield case._replace(rejudges=True)
    yield from (case._replace(workflow=each) for each in _without_a_part(case.workflow))
    if "child.yml" in case.files():
        yield from (case._replace(child=each) for each in _without_a_part(case.child))


def _without_a_part(value):
    """Yield copies of a JSON value that each lack one entry, the outer ones first."""
    if isinstance(value, list):
        yield from (value[:at] + value[at + 1 :] for at in reversed(range(len(value))))
        for at, item in enumerate(value):
            yield from ([*value[:at], each, *value[at + 1 :]] for each in _without_a_part(item))
    elif isinstance(value, dict):
        spare = (key for key in value if key not in ("id", "maxNodeVisits"))
        yield from ({k: v for k, v in value.items() if k != key} for key in spare)
        for key, item in value.items():
            yield from (value | {key: each} for each in _without_a_part(item))
