"""Compares a run with what a case expects of it."""

from collections.abc import Callable, Iterator

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import duration_text, milliseconds
from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, same
from tangle_lang.base.wording import listing, plural, quote, series
from tangle_lang.expressions.conditions import MISSING, Comparison, comparisons_in, condition_from
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.tree import accessor
from tangle_lang.runtime.conditions import judge
from tangle_lang.runtime.encoding import call_to_json, seconds
from tangle_lang.runtime.results import Failure, Run, StepResult
from tangle_lang.testing.expectation_checks import contains_nothing
from tangle_lang.testing.mismatch import Mismatch

_ENDED = ("succeeded", "failed")
_ORDERINGS = ("gt", "gte", "lt", "lte")


def mismatches(scenario: Json, run: Run) -> Iterator[Mismatch]:
    """Judge a scenario's `expect`, and what every case expects without saying so."""
    expect = scenario.get("expect", {})
    says_how_it_ends = scenario.get("pinned") or "status" in expect or "error" in expect
    if not says_how_it_ends and run.status != "succeeded":
        message = "the run did not succeed"
        advice = f"if that is meant, expect `status: {run.status}`"
        yield Mismatch(("expect",), message, "succeeded", run.status, advice)
    for key, check in _CHECKS.items():
        for found in check(expect[key], run) if key in expect else ():
            yield found._replace(path=("expect", *found.path))
    if run.status != "not_triggered" or expect.get("status") == "not_triggered":
        yield from _events(scenario.get("events", ()), run)


def total_mismatches(scenario: Json, runs: list[Run]) -> Iterator[Mismatch]:
    """Judge a scenario's `total` against all the runs of its case."""
    for name, expected in scenario.get("expect", {}).get("total", {}).items():
        if (actual := sum(len(run.steps[name].calls) for run in runs)) != expected:
            message = f"{quote(name)} had {plural(actual, 'call')} in {plural(len(runs), 'run')}"
            yield Mismatch(("expect", "total", name), message, expected, actual)


def evaluator_of(run: Run) -> Evaluator:
    """Build the evaluator that reads a test's paths from a run."""
    roots = {
        "steps": {name: step.output for name, step in run.steps.items() if step.status in _ENDED},
        "history": run.history,
        "calls": {name: list(map(call_to_json, step.calls)) for name, step in run.steps.items()},
        "state": run.state,
        "trigger": run.trigger.as_trigger,
        "elapsedSeconds": seconds(run.elapsed),
    }
    return Evaluator(roots, list(run.steps))


def _events(written: Json, run: Run) -> Iterator[Mismatch]:
    """Yield a mismatch for each event that was consumed, or not, against expectation."""
    for index, (event, result) in enumerate(zip(written, run.events, strict=True)):
        is_meant, is_taken = (
            event.get("taken", not event.get("startsRun")),
            result.taken_by is not None,
        )
        if is_meant != is_taken:
            advice = "if that is meant, give it `taken: false`" if is_meant else None
            yield Mismatch(("events", index), str(result), help=advice)


def _status(expected: Json, run: Run) -> Iterator[Mismatch]:
    """Yield a mismatch if the run's status is not the expected one."""
    if run.status != expected:
        yield Mismatch(("status",), "the run ended with another status", expected, run.status)


def _error(expected: Json, run: Run) -> Iterator[Mismatch]:
    """Yield a mismatch unless the run failed with the expected code or message."""
    if not run.error:
        yield Mismatch(("error",), "the run did not fail", expected, MISSING)
    elif expected != run.error.code and expected not in run.error.message:
        actual = f"{run.error.code}: {run.error.message}"
        yield Mismatch(("error",), "the run failed for another reason", expected, actual)


def _ran(expected: Json, run: Run) -> Iterator[Mismatch]:
    """Yield a mismatch unless exactly the expected steps ran."""
    actual = [name for name, step in run.steps.items() if step.visits]
    absent = [name for name in expected if name not in actual]
    surplus = [name for name in actual if name not in expected]
    faults = [f"{listing(absent)} did not run"] if absent else []
    faults += [f"{listing(surplus)} ran too"] if surplus else []
    if faults:
        yield Mismatch(("ran",), series(faults), expected, actual)


def _steps(expected: Json, run: Run) -> Iterator[Mismatch]:
    """Yield a mismatch for each difference between a step's expected and actual results."""
    for name, wanted in expected.items():
        actual = _facts(run.steps[name])
        for key in wanted:
            yield from _differences(wanted[key], actual[key], ("steps", name, key))


def _facts(step: StepResult) -> dict[str, Json]:
    """Return what a test can expect of a step: status, counts, inputs and output."""
    inputs = [call.input for call in step.calls]
    return {
        "status": step.status,
        "visits": step.visits,
        "calls": len(inputs),
        "input": inputs[-1] if inputs else MISSING,
        "inputs": inputs,
        "output": step.output if step.status in _ENDED else MISSING,
    }


def _elapsed(expected: Json, run: Run) -> Iterator[Mismatch]:
    """Yield a mismatch if the run's duration is not the expected one."""
    if (wanted := milliseconds(expected) or 0) != run.elapsed:
        times = duration_text(wanted), duration_text(run.elapsed)
        yield Mismatch(("elapsed",), "the run took another time", *times)


def _that(conditions: Json, run: Run) -> Iterator[Mismatch]:
    """Yield a mismatch for each `that` condition that is false, vacuous or fails."""
    evaluator = evaluator_of(run)
    for index, condition in enumerate(map(condition_from, conditions)):
        at = ("that", index)
        try:
            verdict = judge(condition, evaluator)
        except Failure as failure:
            yield Mismatch(at, failure.message)
            continue
        if verdict.holds:
            faults = (_why_vacuous(each, evaluator) for each in comparisons_in(condition))
            yield from (
                Mismatch(at, message, help=advice) for message, advice in filter(None, faults)
            )
        elif len(verdict.readings) == 1:
            path, actual = verdict.readings[0]
            names = "", _last_key(path.segments)
            yield Mismatch(at, "this condition is false", str(condition), actual, names=names)
        else:
            read = {str(path): value for path, value in verdict.readings if value is not MISSING}
            yield Mismatch(at, "this condition is false", str(condition), read, str(verdict))


def _why_vacuous(comparison: Comparison, evaluator: Evaluator) -> tuple[str, str] | None:
    """Return why a comparison that holds tests nothing, and a remedy, or None.

    Only a run can show this, since the value has no type before it.
    """
    found = evaluator.read(comparison.path)
    if found is MISSING or found is None:
        return None
    kind, wanted = KIND_OF[type(found)], KIND_OF[type(comparison.value)]
    if comparison.op == "contains" and kind not in ("string", "array"):
        return contains_nothing(comparison.path, KIND_NAMES[kind])
    needs_like = comparison.op in _ORDERINGS or (comparison.op, kind) == ("contains", "string")
    if needs_like and kind != wanted:
        message = f"{quote(comparison.path)} is {KIND_NAMES[kind]}, so `{comparison.op}` with"
        return f"{message} {KIND_NAMES[wanted]} tests nothing", "compare values of one type"
    return None


def _differences(expected: Json, actual: Json, path: KeyPath) -> Iterator[Mismatch]:
    """Yield the places at which a value is not as expected.

    A mapping may leave keys out, unless it is empty. `null` also stands for a missing value.
    """
    if expected and isinstance(expected, dict) and isinstance(actual, dict):
        for key in expected:
            yield from _differences(expected[key], actual.get(key, MISSING), (*path, key))
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, item in enumerate(expected):
            yield from _differences(item, actual[index], (*path, index))
    elif not same(expected, None if actual is MISSING else actual):
        name = f"{path[0]}{''.join(map(accessor, path[1:]))}"
        message = f"`{name}` {'is missing' if actual is MISSING else 'differs'}"
        key = _last_key(path)
        yield Mismatch(path, message, expected, actual, names=(key, key))


def _last_key(segments: tuple[str | int | None, ...]) -> str:
    """Return the last string among a path's segments, or an empty string."""
    return next((each for each in reversed(segments) if isinstance(each, str)), "")


_CHECKS: dict[str, Callable[[Json, Run], Iterator[Mismatch]]] = {
    "status": _status,
    "error": _error,
    "ran": _ran,
    "steps": _steps,
    "state": lambda expected, run: _differences(expected, run.state, ("state",)),
    "snapshots": lambda expected, run: _differences(expected, run.snapshots, ("snapshots",)),
    "elapsed": _elapsed,
    "that": _that,
}
