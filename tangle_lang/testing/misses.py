"""Sorts the paths that read nothing in a run into the expected, the failing and the rest.

What a script or a child gave is real, so a path that misses there would miss on the platform too.
A miss in a mock or a trigger may only mean that the case left out what it does not care about.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.expressions.conditions import MISSING, OPERATORS, comparisons_in, condition_from
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.model.kinds import FAILURE
from tangle_lang.runtime.engine.misses import source_of
from tangle_lang.runtime.results import Origin, Run
from tangle_lang.scenarios.running import RunOf
from tangle_lang.semantic.tree import Program
from tangle_lang.testing.expectations import evaluator_of
from tangle_lang.testing.mismatch import Mismatch
from tangle_lang.testing.misspelt_keys import absent_key

_REAL: tuple[Origin, ...] = ("script", "child")
_Address = tuple[Segment, ...]
"""A path's root and segments, with its step named by id."""


class SortedMisses(NamedTuple):
    failures: list[Mismatch]
    others: list[str]
    """Sentences on the misses that the case does not expect, but that do not fail it."""


def sort_misses(expect: Json, runs: list[RunOf]) -> SortedMisses:
    """Sort the paths that read nothing into failures and remarks.

    `runs` holds a case's run, and then those of its children.
    """
    listed = [path for path in map(parse_path, expect.get("missed", ())) if isinstance(path, Path)]
    found, outermost = SortedMisses([], []), runs[0].run
    seen: set[int] = set()
    for workflow, run in runs:
        program, own = workflow.runnable(), expect if run is outermost else {}
        for reader, path, origin, at in _misses_in(run, own):
            address = _address(path, run)
            matches = {n for n, each in enumerate(listed) if _address(each, run) == address}
            seen |= matches
            if matches or _is_absent(address, own, run) or _is_pinned(reader, path, own, program):
                continue
            message = _sentence(path, reader, None if run is outermost else run.workflow_id)
            if origin in _REAL and not _reads_failure(address, program):
                message += f", since the {origin} that ran gave no such value"
                found.failures.append(Mismatch(at, message, help=_advice(path, run)))
            elif reader:
                found.others.append(message)
    found.failures.extend(
        Mismatch(("expect", "missed", index), f"no step read {quote(path)} and found nothing")
        for index, path in enumerate(listed)
        if index not in seen
    )
    return found


def _sentence(path: Path, reader: str | None, child: str | None) -> str:
    """Return the message that a path read nothing, and where."""
    place = f"step `{reader}`" if reader else "this condition"
    return f"{quote(path)} read nothing in {place}{f' of {quote(child)}' if child else ''}"


def _misses_in(run: Run, expect: Json) -> Iterator[tuple[str | None, Path, Origin | None, KeyPath]]:
    """Yield the misses of the workflow's steps, and then those of the case's own conditions."""
    for step, path, origin in dict.fromkeys((m.step, m.path, m.origin) for m in run.misses):
        yield step, path, origin, ()
    if conditions := expect.get("that"):
        evaluator = evaluator_of(run)
        for index, condition in enumerate(conditions):
            for path, op, _ in comparisons_in(condition_from(condition)):
                if OPERATORS[op].takes_value and evaluator.read(path) is MISSING:
                    _, origin = source_of(path, run) or (None, None)
                    yield None, path, origin, ("expect", "that", index)


def _address(path: Path, run: Run) -> _Address:
    """Return a path's root and segments, with a step's index replaced by its id."""
    first = path.segments[0] if path.segments else None
    if path.root in ("steps", "history") and isinstance(first, int) and first < len(run.steps):
        return path.root, list(run.steps)[first], *path.segments[1:]
    return path.root, *path.segments


def _is_absent(address: _Address, expect: Json, run: Run) -> bool:
    """Tell whether the case says that there is nothing at a place, as `null` or with `exists`."""
    for condition in expect.get("that", ()):
        for path, op, _ in comparisons_in(condition_from(condition)):
            own = _address(path, run)
            is_above = not OPERATORS[op].takes_value and address[: len(own)] == own
            if is_above and evaluator_of(run).read(path) in (MISSING, None):
                return True
    if address[0] != "steps" or len(address) < 2:
        return False
    expected = expect.get("steps", {}).get(address[1], {}).get("output", MISSING)
    for segment in address[2:]:
        if expected is None or expected == {} or expected == []:
            return True
        expected = _inside(expected, segment)
    return expected is None


def _is_pinned(reader: str | None, path: Path, expect: Json, program: Program) -> bool:
    """Tell whether the case spells out the very text that the path is missing from."""
    wanted = expect.get("steps", {}).get(reader, {})
    inputs = [wanted.get("input"), *wanted.get("inputs", ())]
    references = program.step_at[reader].references() if wanted else ()
    places = (each.at for each in references if each.place == "config" and each.path == path)
    return any(isinstance(_inside(each, *at), str) for at in places for each in inputs)


def _inside(value: Json, *segments: Segment) -> Json:
    """Read the part of a value at these path segments."""
    return Evaluator({"value": value}).read(Path("value", segments))


def _reads_failure(address: _Address, program: Program) -> bool:
    """Tell whether a path asks how a step failed, and so rightly misses when it did not."""
    if address[-1] not in FAILURE.fields:
        return False
    if len(address) == 5 and address[2] == "steps":  # one step of a child
        return True
    name = address[1]
    return len(address) == (3 if address[0] == "steps" else 4) and any(
        step.action.on_error == "continue"
        if step.id == name
        else step.join in ("any_failed", "all_done") and any(need.id == name for need in step.needs)
        for step in program.steps
    )


def _advice(path: Path, run: Run) -> str:
    """Suggest a fix for a path that read nothing, such as a similar key."""
    otherwise = "give it a `default(…)`, or list it under `expect.missed`"
    key, others = absent_key(path, evaluator_of(run)) or ("", {})
    if not others:
        return otherwise
    return did_you_mean(suggest(key, others)) or f"the value has {listing(others)}; {otherwise}"
