"""Compares a run with what a case expects of it."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import duration_text, milliseconds
from tangle_lang.base.values import Json, compact_json, same
from tangle_lang.base.wording import listing, series
from tangle_lang.expressions.conditions import condition_from
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import accessor
from tangle_lang.runtime.context import judge
from tangle_lang.runtime.encoding import call_to_json, seconds
from tangle_lang.runtime.results import Failure, Run, StepResult


class Mismatch(NamedTuple):
    path: KeyPath
    """From `expect`."""
    message: str
    expected: Json
    actual: Json
    """`MISSING` if there is nothing at that place."""


def mismatches(expect: Json, run: Run) -> Iterator[Mismatch]:
    for key, expected in expect.items():
        yield from _CHECKS[key](expected, run)


def shown(value: Json) -> str:
    return "nothing" if value is MISSING else compact_json(value)


def _status(expected: Json, run: Run) -> Iterator[Mismatch]:
    if run.status != expected:
        yield Mismatch(("status",), "the run ended with another status", expected, run.status)


def _error(expected: Json, run: Run) -> Iterator[Mismatch]:
    if not run.error:
        yield Mismatch(("error",), "the run did not fail", expected, MISSING)
    elif expected != run.error.code and expected not in run.error.message:
        actual = f"{run.error.code}: {run.error.message}"
        yield Mismatch(("error",), "the run failed for another reason", expected, actual)


def _ran(expected: Json, run: Run) -> Iterator[Mismatch]:
    actual = [name for name, step in run.steps.items() if step.visits]
    absent = [name for name in expected if name not in actual]
    surplus = [name for name in actual if name not in expected]
    faults = [f"{listing(absent)} did not run"] if absent else []
    faults += [f"{listing(surplus)} ran too"] if surplus else []
    if faults:
        yield Mismatch(("ran",), series(faults), expected, actual)


def _steps(expected: Json, run: Run) -> Iterator[Mismatch]:
    for name, wanted in expected.items():
        actual = _facts(run.steps[name])
        for key in wanted:
            yield from _differences(wanted[key], actual[key], ("steps", name, key))


def _facts(step: StepResult) -> dict[str, Json]:
    inputs = [call.input for call in step.calls]
    return {
        "status": step.status,
        "visits": step.visits,
        "calls": len(inputs),
        "input": inputs[-1] if inputs else MISSING,
        "inputs": inputs,
        "output": step.output if step.status in ("succeeded", "failed") else MISSING,
    }


def _elapsed(expected: Json, run: Run) -> Iterator[Mismatch]:
    if (wanted := milliseconds(expected) or 0) != run.elapsed:
        times = duration_text(wanted), duration_text(run.elapsed)
        yield Mismatch(("elapsed",), "the run took another time", *times)


def _that(conditions: Json, run: Run) -> Iterator[Mismatch]:
    ended = {name: s for name, s in run.steps.items() if s.status in ("succeeded", "failed")}
    calls = {name: list(map(call_to_json, step.calls)) for name, step in run.steps.items()}
    roots = {
        "steps": {name: step.output for name, step in ended.items()},
        "history": run.history,
        "calls": calls,
        "state": run.state,
        "trigger": run.trigger.as_trigger,
        "elapsedSeconds": seconds(run.elapsed),
    }
    for index, condition in enumerate(map(condition_from, conditions)):
        try:
            verdict = judge(condition, Evaluator(roots, list(run.steps)))
        except Failure as failure:
            yield Mismatch(("that", index), failure.message, str(condition), MISSING)
            continue
        if not verdict.holds:
            read = {str(path): value for path, value in verdict.readings if value is not MISSING}
            actual = verdict.readings[0][1] if len(verdict.readings) == 1 else read
            yield Mismatch(("that", index), "this condition is false", str(condition), actual)


def _differences(expected: Json, actual: Json, path: KeyPath) -> Iterator[Mismatch]:
    """A mapping may leave keys out, unless it is empty. `null` also stands for a missing value."""
    if expected and isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected:
            yield from _differences(expected[key], actual.get(key, MISSING), (*path, key))
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, item in enumerate(expected):
            yield from _differences(item, actual[index], (*path, index))
    elif not same(expected, None if actual is MISSING else actual):
        name = f"{path[0]}{''.join(map(accessor, path[1:]))}"
        message = f"`{name}` {'is missing' if actual is MISSING else 'differs'}"
        yield Mismatch(path, message, expected, actual)


_CHECKS = {
    "status": _status,
    "error": _error,
    "ran": _ran,
    "steps": _steps,
    "state": lambda expected, run: _differences(expected, run.state, ("state",)),
    "snapshots": lambda expected, run: _differences(expected, run.snapshots, ("snapshots",)),
    "elapsed": _elapsed,
    "that": _that,
}
