"""Judges the properties of a test file, and turns a run that breaks one into a case."""

from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.base.wording import series
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.properties import Judgement, judge_property
from tangle_lang.runtime.results import Run
from tangle_lang.syntax.dumping import to_one_line
from tangle_lang.testing.mismatch import Mismatch
from tangle_lang.testing.replaying import replaying
from tangle_lang.testing.results import CaseFailure, Counterexample

_UNDECIDED_ADVICE = "a property passes only once it is proved; raise `--max-states`, or write cases"


class PropertyResult(NamedTuple):
    """How a property came out."""

    mismatch: Mismatch | None = None
    note: str | None = None
    """Why the property holds without being put to the test."""
    run: Run | None = None
    counterexample: Counterexample | None = None


def judge(exploration: Exploration, written: Json, defaults: Json) -> PropertyResult:
    """Judge a property. `defaults` plays no part in that, but a pasted case will start from it."""
    judgement = judge_property(exploration, written)
    status, message, scenario, run = judgement[:4]
    if status == "holds":
        return PropertyResult(note=f"this holds only because {message}" if message else None)
    if status == "undecided":
        advice = judgement.advice or _UNDECIDED_ADVICE
        return PropertyResult(Mismatch((), f"this is undecided, as {message}", help=advice))
    mismatch = Mismatch(_broken_key(written, judgement), message, help=_advice(judgement))
    if not run:
        return PropertyResult(mismatch)
    is_shown = judgement.key != "possible" or not written["possible"]
    case = _case(written, scenario, run, defaults) if is_shown else None
    return PropertyResult(mismatch, None, run, Counterexample(scenario, case))


def is_undecided(failure: CaseFailure) -> bool:
    """Tell whether a property fails only because it was neither proved nor broken."""
    return failure.help == _UNDECIDED_ADVICE


def _broken_key(written: Json, judgement: Judgement) -> KeyPath:
    """Return the key path, within a property, at which to report its failure."""
    if judgement.key:
        return (judgement.key,)
    if "before" in written:
        return ("before",) if written["that"][1:] else ("that", 0)
    return ("ends",) if "ends" in written else ("eventually",)


def _advice(judgement: Judgement) -> str | None:
    """Write the help for a broken property: its unlikely values, and a `given` to exclude them."""
    if not judgement.surprises:
        return None
    values = series(list(dict.fromkeys(map(str, judgement.surprises))))
    advice = f"it takes an unlikely value, which nothing rules out: {values}. Guard against that"
    given = to_one_line(list(judgement.given))
    return f"{advice}, or assume it away with `given: {given}`" if judgement.given else advice


def _case(written: Json, scenario: Json, run: Run, defaults: Json) -> Json:
    """Build a test case that replays the run that broke a property."""
    name = f"{written['name']}: the run that broke it"
    return {
        "name": name,
        **replaying(scenario, run, defaults),
        "expect": _expectation(written, run),
    }


def _expectation(written: Json, run: Run) -> Json:
    """Expect what the property promises, so that the case fails until the workflow is fixed."""
    if "ends" in written:
        return {"status": written["ends"][0]}
    if "after" in written:
        step = written["eventually"][0]
        return {"steps": {step: {"visits": run.steps[step].visits + 1}}}
    step = written.get("before") or written["step"]
    allowed = run.steps[step].visits - 1 if "before" in written else written.get("atMost", 0)
    allowed = 0 if written.get("possible") is False else allowed
    visits = {"steps": {step: {"visits" if run.steps[step].visits > allowed else "calls": allowed}}}
    return visits if run.status == "succeeded" else {"status": run.status, **visits}
