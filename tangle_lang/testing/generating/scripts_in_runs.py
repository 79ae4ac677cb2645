"""Finds the scripts that a run called, also in its children, and sets their mocks."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.expressions.tree import accessor
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.results import Run
from tangle_lang.semantic.tree import Foreach, ScriptRun


class ScriptId(NamedTuple):
    workflow: str | None
    """The id of the child that holds it."""
    id: CallId
    """The id that mocks it. All the items of a `foreach` share one."""

    def __str__(self) -> str:
        return f"{self.id} of {self.workflow}" if self.workflow else str(self.id)


class ScriptCall(NamedTuple):
    script: ScriptId
    is_real: bool
    output: Json
    crash: str | None
    """The error of its real code."""
    path: str
    """Where an expectation finds the call."""

    @property
    def condition_of_success(self) -> Json:
        """Build the condition that this script call succeeded."""
        return {"path": f"{self.path}.status", "op": "eq", "value": "succeeded"}


def script_calls(run: Run, above: str = "") -> Iterator[ScriptCall]:
    """Yield the calls of scripts in a run and in its children.

    For a child's run, `above` is the path of the call that started it.
    """
    counts = dict.fromkeys(run.steps, 0)
    for visit in run.timeline:
        for call in visit.calls:
            step = accessor(visit.step)
            path = f"{above}.run.steps{step}.calls" if above else f"calls{step}"
            path += f"[{counts[visit.step]}]"
            counts[visit.step] += 1
            if call.child:
                yield from script_calls(call.child, path)
            elif call.kind == ScriptRun.kind and call.origin:
                call_id = call.id._replace(part=None) if visit.kind == Foreach.kind else call.id
                script = ScriptId(run.workflow_id if above else None, call_id)
                is_real = call.origin == "script"
                yield ScriptCall(
                    script, is_real, call.output, call.error if is_real else None, path
                )


def with_mock(scenario: Json, script: ScriptId, entries: list[Json] | None) -> Json:
    """Copy a scenario with other mocks for a script. With no entries, it really runs."""
    if script.workflow:
        children = scenario.get("workflows", {})
        child = with_mock(children.get(script.workflow, {}), ScriptId(None, script.id), entries)
        return scenario | {"workflows": children | {script.workflow: child}}
    mocks = scenario.get("mocks", {}).items()
    kept = {key: each for key, each in mocks if not _serves(key, script.id)}
    return scenario | {"mocks": kept | ({str(script.id): entries} if entries else {})}


def _serves(key: str, script: CallId) -> bool:
    """Tell whether a mock's key applies to a script call."""
    written = CallId.parse(key)
    return bool(written and (script in written.mock_ids or written in script.mock_ids))
