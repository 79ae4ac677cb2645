"""What a path may read at one place. Completion, hover and `tangle-lang fields` all ask here."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.types import ANY, Type
from tangle_lang.expressions.tree import Path
from tangle_lang.ide.file import File
from tangle_lang.semantic.resolution import Resolution, follow
from tangle_lang.semantic.scope import ROOTS, Scope
from tangle_lang.semantic.tree import Step

_TEST_ROOTS = {
    "calls": "The calls of each step, by its id: attempts, children, fallbacks and pauses.",
    "elapsedSeconds": "The time on the run's clock when it ended.",
}


class Member(NamedTuple):
    """A segment that may follow a path."""

    segment: str | int
    type: Type


class Readable(ABC):
    roots: dict[str, str]
    """What each root means."""
    by_step: tuple[str, ...] = ("steps", "history")
    is_filter = False
    """Whether this is a trigger's `when`, which sees nothing of an event but its payload."""

    @abstractmethod
    def steps(self) -> list[Step]:
        """List the steps that can have run by now, the likeliest first."""

    @abstractmethod
    def resolve(self, path: Path) -> Resolution:
        """Resolve the types along a path."""

    def lists_steps(self, path: Path) -> bool:
        """Tell whether a path is a bare root whose members are steps."""
        return not path.segments and path.root in self.by_step and path.root in self.roots

    def type_after(self, path: Path) -> Type | None:
        """Return the type that the next segment applies to. After `[]`, that is one element."""
        types, missing, _ = self.resolve(path)
        return types[-1] if missing is None else None

    def members(self, path: Path) -> Iterator[Member]:
        """Yield the fields or indices directly below a path, with their types."""
        if not (owner := self.type_after(path)):
            return
        is_narrowed = self.is_filter and not path.segments
        for name, field in owner.fields.items():
            if name == "payload" or not is_narrowed:
                yield Member(name, field)
        if owner.kinds - {"null"} == {"array"}:
            for index in range(len(owner.positions or [0])):
                yield Member(index, owner.element(index) or ANY)


class InWorkflow(Readable):
    def __init__(self, file: File, scope: Scope) -> None:
        self._file = file
        self._scope = scope
        self.roots = {root: ROOTS[root] for root in scope.roots}
        self.is_filter = scope.place == "filter"

    def steps(self) -> list[Step]:
        """List the steps that can have run by now, the nearest first.

        While edges are in doubt, all those above count.
        """
        graph, steps, scope = self._file.analysis.graph, self._file.program.steps, self._scope
        if not scope.action:
            return []
        reader = scope.action.step
        in_doubt = not graph.knows_route_to(scope.edge.source if scope.edge else reader)
        return [
            step
            for step in [*reversed(steps[: reader.index]), *steps[reader.index :]]
            if scope.awaits(step, graph) or (in_doubt and step.index < reader.index)
        ]

    def resolve(self, path: Path) -> Resolution:
        """Resolve the types along a path, in this scope of the workflow."""
        return self._file.typer.resolve(self._scope, path)


class InTest(Readable):
    """What a test file may read.

    An expectation reads a finished run. A property reads what a guard does.
    """

    def __init__(self, file: File, path: KeyPath) -> None:
        from tangle_lang.testing import result_types

        self._workflow = file.subject
        names = ("trigger", "steps") if path[0] == "properties" else result_types.ROOTS
        self.roots = {root: (ROOTS | _TEST_ROOTS)[root] for root in names}
        self.by_step = result_types.BY_STEP

    def steps(self) -> list[Step]:
        """List the steps of the workflow under test."""
        return list(self._workflow.program.steps) if self._workflow else []

    def resolve(self, path: Path) -> Resolution:
        """Resolve the types along a path into a test run's result."""
        segments = path.segments
        if self._workflow and (step := self._workflow.program.step_read_by(path)):
            segments = (step.id, *segments[1:])
        # These types hold a whole workflow, which the cache would keep alive.
        return follow.__wrapped__(self._types.get(path.root, ANY), segments)

    @cached_property
    def _types(self) -> dict[str, Type]:
        """Return the type of each root that a test's expressions can read."""
        from tangle_lang.testing.result_types import ResultTypes

        loaded = self._workflow and self._workflow.loaded
        return ResultTypes(loaded).roots if loaded and loaded.program else {}


def readable_at(file: File, path: KeyPath) -> Readable:
    """Return what an expression can read at a path in a workflow or test file."""
    if file.kind != "workflow":
        return InTest(file, path)
    return InWorkflow(file, file.analysis.scope_at(path))
