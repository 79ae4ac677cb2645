"""The parts of steps' outputs that a later step reads, and the ways in which a run loses them."""

from typing import NamedTuple

from tangle_lang.explore.events import ModelEvent, ends_of
from tangle_lang.expressions.conditions import Comparison, Condition, negation
from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.semantic.endings import FAILURES
from tangle_lang.semantic.tree import Foreach, Reference, Step, WorkflowRun

OF_FAILURE = (("error",), ("status",), ())


class OutputPart(NamedTuple):
    """A part of a step's output that an input or a condition reads."""

    step: Step
    fields: tuple[Segment, ...]

    @property
    def branch(self) -> int | None:
        """Return the index of the one branch or item whose output it is, or None."""
        is_in_part = self.step.action.children and self.fields[2:3] == ("output",)
        return self.fields[1] if is_in_part and isinstance(self.fields[1], int) else None

    @property
    def needs_items(self) -> bool:
        """Tell whether this part lies inside a `foreach` step's list of results."""
        return isinstance(self.step.action, Foreach) and len(self.fields) > 1

    @property
    def child_step(self) -> int | None:
        """Return the index of the child's step that it reads, or None."""
        is_in_step = isinstance(self.step.action, WorkflowRun) and self.fields[:1] == ("steps",)
        index = self.fields[1] if is_in_step and self.fields[1:] else None
        return index if isinstance(index, int) else None

    def failures(self) -> list[ModelEvent]:
        """List the failures after which its step has no such value."""
        ways = ["fallback", *(() if self.fields[:1] in OF_FAILURE else FAILURES)]
        own = [] if self.branch is None else ends_of(self.step, ["error", "fallback"], self.branch)
        return ends_of(self.step, ways) + own

    def losses(self) -> list[ModelEvent]:
        """List every ending after which its step may have no such value."""
        ways = ["skipped", *["empty"] * self.needs_items, *["output"] * bool(self.absence())]
        own = [] if self.branch is None else ends_of(self.step, ["skipped"], self.branch)
        return self.failures() + ends_of(self.step, ways) + own

    def absence(self) -> Condition | None:
        """Make the condition that the step of a child which it reads has left nothing."""
        path = Path("steps", (self.step.id, "steps", self.child_step))
        return None if self.child_step is None else negation(Comparison(path, "exists"))


def passes_a_failure(reference: Reference, step: Step) -> bool:
    """Tell whether a condition only asks for a step's output or `status`, as a failure has too."""
    asks_for_any = reference.comparison and reference.comparison.op in ("exists", "truthy")
    return bool(asks_for_any) and reference.step is step and reference.fields in ((), ("status",))
