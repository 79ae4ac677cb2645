"""Judges the properties of a test file, and turns a run that breaks one into a case."""

from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.properties import judge_property
from tangle_lang.runtime.results import Run
from tangle_lang.testing.mismatch import Mismatch
from tangle_lang.testing.replaying import replaying
from tangle_lang.testing.results import Counterexample

_UNDECIDED_ADVICE = "a property passes only once it is proved; raise `--max-states`, or write cases"


class Outcome(NamedTuple):
    mismatch: Mismatch | None = None
    note: str | None = None
    """Why the property holds without being put to the test."""
    run: Run | None = None
    counterexample: Counterexample | None = None


def judge(exploration: Exploration, written: Json, defaults: Json) -> Outcome:
    """`defaults` plays no part in the verdict, but a case that is pasted will start from it."""
    status, message, scenario, run = judge_property(exploration, written)
    if status == "holds":
        return Outcome(note=f"this holds only because {message}" if message else None)
    if status == "undecided":
        return Outcome(Mismatch((), f"this is undecided, as {message}", help=_UNDECIDED_ADVICE))
    mismatch = Mismatch(_broken_key(written, run), message)
    if not run:
        return Outcome(mismatch)
    is_shown = mismatch.path != ("possible",) or not written["possible"]
    case = _case(written, scenario, run, defaults) if is_shown else None
    return Outcome(mismatch, None, run, Counterexample(scenario, case))


def _broken_key(written: Json, run: Run | None) -> KeyPath:
    if "before" in written:
        return ("before",) if written["that"][1:] else ("that", 0)
    if "ends" in written:
        return ("ends",)
    visits = run.steps[written["step"]].visits if run else 0
    return ("atMost",) if visits > written.get("atMost", visits) else ("possible",)


def _case(written: Json, scenario: Json, run: Run, defaults: Json) -> Json:
    name = f"{written['name']}: the run that broke it"
    return {
        "name": name,
        **replaying(scenario, run, defaults),
        "expect": _expectation(written, run),
    }


def _expectation(written: Json, run: Run) -> Json:
    """Expects what the property promises, so that the case fails until the workflow is fixed."""
    if "ends" in written:
        return {"status": written["ends"][0]}
    step = written.get("before") or written["step"]
    allowed = run.steps[step].visits - 1 if "before" in written else written.get("atMost", 0)
    visits = {"steps": {step: {"visits": 0 if written.get("possible") is False else allowed}}}
    return visits if run.status == "succeeded" else {"status": run.status, **visits}
