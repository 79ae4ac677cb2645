"""Plays the record of a production run, as `tangle workflows run-detail --json` prints it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json, parse_json, same
from tangle_lang.base.wording import listing, quote
from tangle_lang.runtime.results import Run, Visit, brief
from tangle_lang.semantic import tree
from tangle_lang.semantic.tree import Action, Program, Step

_ENDED = ("succeeded", "failed")
_OF_A_RUN = ("queued", "running", "waiting", "cancelled", *_ENDED)
_OF_A_ROW = ("skipped", "waiting", *_ENDED)
_PARTS = {tree.Parallel.kind: "branches", tree.Foreach.kind: "items"}


class Divergence(NamedTuple):
    """The first place at which a run differs from a record."""

    step: str | None
    """It is None if only the endings differ."""
    message: str


class RunRecord:
    """The record of a production run.

    Raises `FileError` for a record that cannot be read, or that is of another workflow.
    """

    def __init__(self, source: Source, program: Program) -> None:
        self._name = source.name
        self._steps = {step.id: step for step in program.steps}
        self._rows: dict[str, list[Json]] = defaultdict(list)
        record = self._unwrapped(source.text)
        self._status = record["status"]
        for number, row in enumerate(record["actionResults"]):
            self._rows[self._step_of(row, f"`actionResults[{number}]`").id].append(row)

    def scenario(self) -> Json:
        """Return the record's results as mocks and answers. Scripts get none, so they run."""
        mocks, answers = defaultdict(list), defaultdict(list)
        for name, rows in self._rows.items():
            action = self._steps[name].action
            for row in (each for each in rows if each["status"] != "skipped"):
                if isinstance(action, tree.Decision):
                    answers[name].append(self._answer(name, action, row))
                else:
                    for key, mock in self._mocks(name, action, row):
                        mocks[key].append(mock)
        return {"mocks": dict(mocks), "answers": dict(answers)}

    def divergence(self, run: Run) -> Divergence | None:
        """Find the earliest step whose status, or whose script's output, is not as recorded."""
        for name in dict.fromkeys([*(visit.step for visit in run.timeline), *self._rows]):
            rows, visits = self._rows.get(name, []), run.steps[name].timeline
            if message := self._step_difference(self._steps[name], rows, visits):
                return Divergence(name, f"`{name}` {message}")
        if self._status in (*_ENDED, "waiting") and run.status != self._status:
            return Divergence(
                None, f"the run is {run.status} here, and {self._status} in the record"
            )
        return None

    def _step_difference(self, step: Step, rows: list[Json], visits: list[Visit]) -> str | None:
        """Say how a step's visits differ from its rows in the record, or return None."""
        rows = [row for row in rows if row["status"] != "skipped"]
        visits = [visit for visit in visits if visit.ran]
        if not rows:
            is_cut_short = self._status in ("queued", "running", "cancelled")
            is_extra = not is_cut_short and any(each.status != "cancelled" for each in visits)
            return "ran here, and not in the record" if is_extra else None
        if not visits:
            return f"did not run here, and {_told(rows[-1]['status'])} in the record"
        if len(rows) == 1:  # The record may hold only the last visit of a loop.
            visits = visits[-1:]
        for row, visit in zip(rows, visits, strict=False):
            if message := _visit_difference(step.action, row, visit):
                return message
        if len(rows) != len(visits):
            return f"ran {len(visits)} times here, and {len(rows)} times in the record"
        return None

    def _unwrapped(self, text: str) -> Json:
        """Parse the record, take it out of any envelope, and refuse it if it is malformed."""
        try:
            record = parse_json(text)
        except json.JSONDecodeError as error:
            advice = "save what `tangle workflows run-detail --json` prints"
            self._refuse(f"it is not JSON from line {error.lineno}; {advice}")
        except ValueError as error:
            self._refuse(str(error))
        if isinstance(record, dict) and isinstance(record.get("data"), dict):
            record = record["data"]
        if not isinstance(record, dict) or not isinstance(record.get("actionResults"), list):
            is_error = isinstance(record, dict) and "error" in record
            self._refuse("it holds an error" if is_error else "it has no list of `actionResults`")
        if record.get("status") not in _OF_A_RUN:
            self._refuse(f"its `status` is none of {', '.join(_OF_A_RUN)}")
        return record

    def _step_of(self, row: Json, place: str) -> Step:
        """Return the step that a row of the record is about, or refuse the record."""
        if not isinstance(row, dict) or row.get("status") not in _OF_A_ROW:
            self._refuse(f"{place} has no `status` of {', '.join(_OF_A_ROW)}")
        name, index, steps = row.get("nodeId"), row.get("index"), list(self._steps.values())
        if name is None and type(index) is int and 0 <= index < len(steps):
            name = steps[index].id
        advice = "to play the revision that ran, name it as wf_ID@N or REV:path"
        if not isinstance(name, str):
            self._refuse(f"{place} has no `nodeId`, and no `index` of a step")
        if name not in self._steps:
            self._refuse(f"{place} is of a step {quote(name)}, which the workflow lacks; {advice}")
        step = self._steps[name]
        if (kind := row.get("kind", step.action.kind)) != step.action.kind:
            self._refuse(f"`{name}` is {brief(kind)} there and `{step.action.kind}` here; {advice}")
        return step

    def _answer(self, name: str, decision: Action, row: Json) -> Json:
        """Convert a decision's row to an answer."""
        output = row.get("output") if isinstance(row.get("output"), dict) else {}
        if row["status"] != "succeeded" or output.get("timedOut"):
            return {}
        options = decision.config["options"]
        choice, note = output.get("choice"), output.get("note")
        if not isinstance(choice, str) or (choice not in options and "${" not in str(options)):
            self._refuse(f"the output of `{name}` has no `choice` among {listing(options)}")
        return {"choice": choice} | ({"note": note} if isinstance(note, str) else {})

    def _mocks(self, key: str, action: Action, row: Json) -> Iterator[tuple[str, Json]]:
        """Yield the mocks that a row of the record stands for, each with its key."""
        if isinstance(action, tree.ScriptRun | tree.WaitTimer) or row["status"] == "skipped":
            return
        if action.kind in _PARTS:
            yield from self._mocks_of_parts(key, action, row)
        elif row["status"] == "waiting":
            yield key, {} if isinstance(action, tree.WaitEvent) else {"hangs": True}
        elif row["status"] == "failed":
            failure = {"error": _error_in(row)}
            yield key, failure | ({"costUsd": row["costUsd"]} if _has_cost(row) else {})
            if action.fallback and not isinstance(action.fallback, tree.ScriptRun):
                yield f"{key}.onError", failure
        else:
            yield key, {"output": row["output"]} if "output" in row else {}

    def _mocks_of_parts(self, key: str, action: Action, row: Json) -> Iterator[tuple[str, Json]]:
        """Yield mocks for the branches or items in a recorded step's output."""
        output, field = row.get("output"), _PARTS[action.kind]
        parts = output.get(field) if isinstance(output, dict) else None
        if parts is None and row["status"] != "succeeded":
            parts = [row] * len(action.children)
            if isinstance(action, tree.Foreach):
                yield from self._mocks(key, action.children[0], row)
                return
        if not isinstance(parts, list) or not all(map(_is_part, parts)):
            self._refuse(f"the output of `{key}` has no `{field}`, each with a `status`")
        for number, part in enumerate(parts):
            inner = action.children[min(number, len(action.children) - 1)]
            yield from self._mocks(f"{key}.{number}", inner, part)

    def _refuse(self, reason: str) -> NoReturn:
        """Raise an error that says why the file cannot be played as a run's record."""
        raise FileError(f"cannot play {self._name} as the record of a run: {reason}")


def _visit_difference(action: Action, row: Json, visit: Visit) -> str | None:
    """Say how a visit's status or a script's output differs from the record, or return None."""
    if visit.status != row["status"] and row["status"] != "waiting":
        errors = [call.error for call in visit.calls if call.error]
        why = f" ({errors[-1]})" if errors and visit.status == "failed" else ""
        return f"{_told(visit.status)} here{why}, and {_told(row['status'])} in the record"
    has_script = any(isinstance(each, tree.ScriptRun) for each in (action, *action.children))
    if has_script and row["status"] == "succeeded" and "output" in row:
        return _output_difference(visit.output, row["output"], "output")
    return None


def _output_difference(here: Json, recorded: Json, path: str) -> str | None:
    """Say where an output first differs from the recorded one, or return None."""
    if same(here, recorded):
        return None
    if isinstance(here, dict) and isinstance(recorded, dict) and here.keys() == recorded.keys():
        key = next(key for key in here if not same(here[key], recorded[key]))
        return _output_difference(here[key], recorded[key], f"{path}.{key}")
    return f"gives {brief(here)} as `{path}` here, and {brief(recorded)} in the record"


def _told(status: str) -> str:
    """Turn a status into a verb phrase, adding "is" unless it is a final one."""
    return status if status in _ENDED else f"is {status}"


def _is_part(part: Json) -> bool:
    """Tell whether a value is the result of a branch or item, with a known status."""
    return isinstance(part, dict) and part.get("status") in _OF_A_ROW


def _has_cost(row: Json) -> bool:
    """Tell whether a recorded step has a positive `costUsd`."""
    return type(row.get("costUsd")) in (int, float) and row["costUsd"] > 0


def _error_in(row: Json) -> str:
    """Find a row's message. The name of its field is not documented."""
    output = row.get("output") if isinstance(row.get("output"), dict) else {}
    error = row.get("error") or output.get("error")
    message = error.get("message") if isinstance(error, dict) else error
    return message if isinstance(message, str) else "it failed in the recorded run"
