"""Placeholders that hold the fields which a workflow reads from its unmocked calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.ir.program import Program, Step
from tangle_lang.model.pauses import WorkflowRun
from tangle_lang.model.workflow import Foreach, Parallel
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.scenarios.output_types import call_type
from tangle_lang.scenarios.sample_data import Use, filled, uses_in


class Placeholders:
    """Fills the placeholders of one workflow. `outside` holds what its parents read of it."""

    def __init__(self, workflow: LoadedWorkflow, outside: Iterable[Use] = ()) -> None:
        program = workflow.runnable()
        self._workflow = workflow
        self._steps = {step.id: step for step in program.steps}
        self._reads = _by_step(program, [*uses_in(program), *outside])

    def fill(self, call_id: CallId, plain: Json) -> Json:
        """Adds each field that is read, if the call's type allows it, so that slips still miss."""
        if reads := self.reads_of(call_id):
            return filled(plain, call_type(self._workflow, call_id), str(call_id), reads)
        return plain

    def reads_of(self, call_id: CallId) -> list[Use]:
        """The paths that the workflow reads below one call's output."""
        step = self._steps[call_id.step]
        reads = self._reads[step.id]
        if results := _results_key(step):
            part = call_id.part if step.action.kind == Parallel.kind else None
            reads = [
                use.below(3)
                for use in reads
                if use.segments[:3:2] == (results, "output")
                and (part is None or use.segments[1] in (part, None))
            ]
        elif call_id.part is not None:  # nothing but `handle` reads a decision's post
            return []
        # A placeholder stands for success, so it must not gain the `error` of a failed step.
        return [use for use in reads if use.segments and use.segments != ("error",)]

    def reads_of_child(self, workflow_id: str) -> Iterator[Use]:
        """The paths that the workflow reads of a child's steps, as the child would write them."""
        for step in self._steps.values():
            action = step.action
            if action.kind == WorkflowRun.kind and action.config["workflow"] == workflow_id:
                reads = self._reads[step.id]
                yield from (use.below(1) for use in reads if use.segments[:1] == ("steps",))


def _by_step(program: Program, uses: Iterable[Use]) -> dict[str, list[Use]]:
    reads = defaultdict(list)
    for use in uses:
        if use.root in ("steps", "history") and use.segments:
            below = use.below(2 if use.root == "history" else 1)._replace(root="steps")
            for index, step in enumerate(program.steps):
                if use.segments[0] in (step.id, index, None):
                    reads[step.id].append(below)
    return reads


def _results_key(step: Step) -> str | None:
    return {Parallel.kind: "branches", Foreach.kind: "items"}.get(step.action.kind)
