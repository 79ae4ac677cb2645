"""Writes runs as the trace that an editor's inspector shows, with credentials hidden.

`vscode-extension/src/trace.ts` describes its keys.
"""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source, dotted
from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.graph.drawing import step_key
from tangle_lang.graph.run_path import draw_run, path_to_json
from tangle_lang.ide.run_values import Readings
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.encoding import run_to_json
from tangle_lang.runtime.inputs import essential_input
from tangle_lang.runtime.results import Call, Run, Visit, brief
from tangle_lang.scenarios.records import overlaps_of
from tangle_lang.scenarios.running import Runner
from tangle_lang.semantic.tree import Step
from tangle_lang.testing.results import CaseFailure, CaseResult, PlayedRun

_MOST_CASES = 20
"""One edit can fail hundreds of pinned cases, and a large run's trace takes a megabyte."""


def trace_of_run(run: Run, runner: Runner, scenario: Json, now: datetime, secrets: Secrets) -> str:
    """Write the trace of a scenario's run, and of the runs that overlap it."""
    written = [((), scenario), *overlaps_of(scenario)]
    played = [
        PlayedRun(
            dotted(at), now + timedelta(milliseconds=each.started), runner.family_of(each, data)
        )
        for (at, data), each in zip(written, run.with_meanwhile, strict=True)
    ]
    return _written([_Tracer(played, secrets).trace()])


def traces_of_cases(results: Iterable[CaseResult], secrets: Secrets) -> str:
    """Write a trace for each of the first results that have kept their runs."""
    kept = (result for result in results if result.played)
    return _written(
        [
            {"case": result.case.name, "file": os.path.abspath(result.source.name)}
            | _Tracer(_with_pin_failures(result), secrets).trace(result.source)
            for result in islice(kept, _MOST_CASES)
        ]
    )


def _written(traces: list[Json]) -> str:
    """Serialise traces as a line of JSON."""
    return json.dumps({"traces": traces}) + "\n"


def _with_pin_failures(result: CaseResult) -> list[PlayedRun]:
    """Return a case's runs, with the pin's failures on the first. They belong to the whole case."""
    first, *others = result.played
    of_pin = (each for each in result.failures if each.is_of_pin)
    return [first._replace(failures=[*first.failures, *of_pin]), *others]


class _Tracer:
    """The writer of one case's trace. It numbers the runs in a list, each before its children."""

    def __init__(self, played: Sequence[PlayedRun], secrets: Secrets) -> None:
        self._played = played
        self._secrets = secrets
        self._pairs = [pair for each in played for pair in each.family]
        self._numbers = {id(run): number for number, (_, run) in enumerate(self._pairs)}
        workflows = dict.fromkeys(workflow for workflow, _ in self._pairs)
        self._readings = {each: Readings(each, secrets) for each in workflows}
        for each in played:  # A credential may turn up in a text before the key that names it.
            secrets.learn(run_to_json(each.family[0].run))

    def trace(self, *holders: Source) -> dict[str, Json]:
        """Build the JSON trace of all played runs, with file digests and the run to show first."""
        sources = [*holders, *(workflow.source for workflow in self._readings)]
        failed = [each for each in self._played if each.failures]
        failed += (each for each in self._played if each.family[0].run.error)
        return {
            "digests": {os.path.abspath(each.name): _digest(each) for each in sources},
            "start": self._numbers[id((failed or self._played)[0].family[0].run)],
            "runs": [run for each in self._played for run in self._family(each)],
        }

    def _family(self, played: PlayedRun) -> Iterator[Json]:
        """Yield the labelled JSON of a played run, then of each of its child runs."""
        (workflow, run), *children = played.family
        label = played.label or "first run"
        yield {"label": label} | self._run(workflow, run, played.started, played.failures)
        for workflow, run in children:
            yield {"label": run.workflow_id} | self._run(workflow, run, played.started, ())

    def _run(
        self, workflow: LoadedWorkflow, run: Run, started: datetime, failures: Sequence[CaseFailure]
    ) -> dict[str, Json]:
        """Convert a run to JSON for a trace, with secrets hidden."""
        hide, hide_text = self._secrets.hide, self._secrets.hide_text
        seen = (run.state_before, *(_state_after(each, run) for each in run.timeline))
        states = {id(state): state for state in seen}
        return {
            "workflow": os.path.abspath(workflow.source.name),
            "status": run.status,
            "ending": hide_text(_ending(run)),
            "failures": [_failure_text(each.hidden(self._secrets)) for each in failures],
            "notes": list(map(hide_text, run.notes)),
            "trigger": hide(run.trigger.as_trigger),
            "readings": list(self._readings[workflow].of_triggers(run)),
            "path": path_to_json(draw_run(workflow, run, started, self._secrets)),
            "states": [hide(dict(state)) for state in states.values()],
            "visits": list(self._visits(workflow, run, {key: at for at, key in enumerate(states)})),
            "start": _first_to_look_at(run, failures),
        }

    def _visits(self, workflow: LoadedWorkflow, run: Run, states: dict[int, int]) -> Iterator[Json]:
        """Yield each visit of a run as JSON for a trace, with secrets hidden."""
        steps, guards = workflow.runnable().step_at, _guard_targets(workflow.runnable().steps)
        rounds, lap, hide_text = Counter[str](), 0, self._secrets.hide_text
        for visit in run.timeline:
            rounds[visit.step] += 1
            lap += (visit.round or 1) > 1
            yield {
                "step": visit.step,
                "box": step_key(steps[visit.step].index),
                "status": visit.status,
                "round": rounds[visit.step],
                "lap": lap,
                "at": duration_text(visit.at),
                "because": [hide_text(str(reason)) for reason in visit.skipped_because],
                "guards": [
                    {"target": target, "holds": verdict.holds, "why": hide_text(str(verdict))}
                    for _, verdict in visit.verdicts
                    if (target := guards.get(id(verdict.condition)))
                ],
                "missed": list(dict.fromkeys(hide_text(str(miss.path)) for miss in visit.misses)),
                "notes": list(map(hide_text, visit.notes)),
                "calls": list(map(self._call, visit.calls)),
                "output": self._secrets.hide(_own_output(visit)),
                "state": states[id(_state_after(visit, run))],
                "readings": list(self._readings[workflow].of_visit(visit)),
            }

    def _call(self, call: Call) -> Json:
        """Convert a call to JSON for a trace, with secrets hidden."""
        details, essential = dict(call.details), essential_input(call)
        logs = details.pop("logs", "")
        said = {"input": call.input, "output": call.output, "error": call.error, "logs": logs}
        return {
            "title": str(call.id) + (f", attempt {call.attempt}" if call.attempt > 1 else ""),
            "kind": call.kind,
            "status": call.status,
            "origin": call.origin,
            "child": call.child and self._numbers[id(call.child)],
            "settings": [key for key in call.input if key not in essential],
            **self._secrets.hide(said | {"details": details}),
        }


def _digest(source: Source) -> str:
    """Hash a text as an editor holds it, whatever its line ends are."""
    text = re.sub(r"\r\n?", "\n", source.text.removeprefix("\ufeff"))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _state_after(visit: Visit, run: Run) -> Json:
    """Return the state recorded after a visit, or else the run's final state."""
    return run.state if visit.state is None else visit.state


def _own_output(visit: Visit) -> Json:
    """Return a visit's output, unless its only call shows it."""
    if len(visit.calls) == 1 and (visit.calls[0].error or visit.calls[0].output is visit.output):
        return None
    return visit.output


def _guard_targets(steps: Iterable[Step]) -> dict[int, str]:
    """Map the identity of each guard to the id of the step that it guards."""
    return {id(need.when): step.id for step in steps for need in step.needs if need.when}


def _ending(run: Run) -> str:
    """Describe how a run ended, in one line."""
    if run.status == "not_triggered":
        return "Not triggered: " + "; ".join(run.notes)
    after = f"after {duration_text(run.elapsed)}"
    if run.error:
        return f"Failed {after}: {run.error.message}"
    if run.status == "waiting":
        parked = (f"`{name}`" for name, step in run.steps.items() if step.status == "waiting")
        return f"Waiting at {', '.join(parked)} {after}"
    return f"Succeeded {after}"


def _failure_text(failure: CaseFailure) -> str:
    """Format a test failure's message, with the expected and actual values if it has them."""
    if failure.expected is MISSING or failure.is_of_pin:
        return failure.message
    return f"{failure.message}: expected {brief(failure.expected)}, got {brief(failure.actual)}"


def _first_to_look_at(run: Run, failures: Sequence[CaseFailure]) -> int:
    """Find the visit that failed, or that a failure names, or else the last one that ran."""
    named = [
        name
        for each in failures
        for name in (*each.path[3:], *re.findall(r"`([^`]+)`", each.message))
        if name in run.steps
    ]
    latest = {visit.step: at for at, visit in enumerate(run.timeline)}
    ran = [at for at, visit in enumerate(run.timeline) if visit.ran]
    suspects = (latest[name] for name in (run.failed_step, *named) if name in latest)
    return next(suspects, ran[-1] if ran else -1)
