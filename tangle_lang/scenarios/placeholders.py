"""Fills placeholders with the fields that a workflow reads from its unmocked calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.scenarios.output_types import call_type
from tangle_lang.scenarios.sample_data import Use, filled, uses_in
from tangle_lang.semantic.tree import Foreach, Parallel, Program, WorkflowRun


class Placeholders:
    """A filler of one workflow's placeholders. `outside` holds what its parents read of it."""

    def __init__(self, workflow: LoadedWorkflow, outside: Iterable[Use] = ()) -> None:
        program = workflow.runnable()
        self._workflow = workflow
        self._program = program
        self._reads = _by_step(program, [*uses_in(program), *outside])
        self.reads_of = cache(self._reads_of)  # A loop makes the same call many times.

    def fill(self, call_id: CallId, plain: Json) -> Json:
        """Add to a placeholder each field that the workflow reads and the call's type allows.

        A misspelt field is not allowed, so it still reads nothing.
        """
        if reads := self.reads_of(call_id):
            return filled(plain, call_type(self._workflow, call_id), str(call_id), reads)
        return plain

    def _reads_of(self, call_id: CallId) -> list[Use]:
        """List the paths that the workflow reads below one call's output."""
        reads, action = self._reads[call_id.step], self._program.step_at[call_id.step].action
        if isinstance(action, Parallel):
            reads = _below_result(reads, "branches", call_id.part)
        elif isinstance(action, Foreach):
            reads = _below_result(reads, "items", None)
        elif call_id.part is not None:  # nothing but `handle` reads a decision's post
            return []
        # A placeholder stands for success, so it must not gain the `error` of a failed step.
        return [use for use in reads if use.segments and use.segments != ("error",)]

    def reads_of_child(self, workflow_id: str) -> Iterator[Use]:
        """Yield what the workflow reads of a child's steps, as the child would write it."""
        for action in self._program.actions:
            if isinstance(action, WorkflowRun) and action.config["workflow"] == workflow_id:
                reads = self._reads[action.step.id]
                yield from (use.below(1) for use in reads if use.segments[:1] == ("steps",))


def _by_step(program: Program, uses: Iterable[Use]) -> dict[str, list[Use]]:
    """Group the reads of `steps` and `history` by the step that they read."""
    reads = defaultdict(list)
    for use in uses:
        if use.root in ("steps", "history") and use.segments:
            below = use.below(2 if use.root == "history" else 1)._replace(root="steps")
            for step in program.steps:
                if use.segments[0] in (step.id, step.index, None):
                    reads[step.id].append(below)
    return reads


def _below_result(reads: list[Use], results: str, part: int | None) -> list[Use]:
    """Keep the reads of one branch's output, or with no `part`, of any item's."""
    return [
        use.below(3)
        for use in reads
        if use.segments[:3:2] == (results, "output")
        and (part is None or use.segments[1] in (part, None))
    ]
