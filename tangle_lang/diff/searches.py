"""Runs `explore`'s search on one side of a comparison."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diff.sides import Version
from tangle_lang.explore.bounds import Bounds
from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.goals import Goal, On
from tangle_lang.explore.report import INCOMPLETE_SEARCH, Explored
from tangle_lang.explore.requirements import Requirements
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.semantic.tree import Step

HAS_ERRORS = "there are errors"
_MOST_STATES = 100_000


class Searched(NamedTuple):
    """What the search of one revision found."""

    exploration: Exploration | None = None
    requirements: Mapping[str, Requirements] = {}
    bounds: Bounds = Bounds(0, 0, 0, 0)
    gap: str | None = None
    """Why nothing is known, if that is so."""


class Runs:
    """What is true of all the runs of one revision. The search starts when it is first needed."""

    def __init__(self, version: Version) -> None:
        self.workflow = version.workflow
        self.loader = ChildLoader(version.children)

    @property
    def exploration(self) -> Exploration | None:
        """Return the search, or None if it fell short."""
        return self.searched.exploration

    @cached_property
    def searched(self) -> Searched:
        """Find what each step requires and the bounds of a run, or why the search fell short."""
        if not self.workflow or self.workflow.errors:
            return Searched(gap=HAS_ERRORS if self.workflow else None)
        exploration = Exploration(self.workflow, self.loader, _MOST_STATES)
        found = ((step.id, exploration.requirements(step)) for step in exploration.program.steps)
        requirements, bounds = {name: each for name, each in found if each}, exploration.bounds()
        if exploration.limit or bounds is None:
            return Searched(gap=f"the search was cut short ({exploration.limit})")
        return Searched(exploration, requirements, bounds)

    @cached_property
    def static_findings(self) -> list[Diagnostic]:
        """Return the warnings and errors of `validate`."""
        compilation = self.workflow and self.workflow.compilation
        return _serious(compilation.diagnostics) if compilation else []

    @cached_property
    def findings(self) -> list[Diagnostic]:
        """Return the warnings and errors of `validate` and `explore`."""
        if not (self.workflow and self.workflow.compilation and self.exploration):
            return self.static_findings
        known = {(each.code, each.span) for each in self.workflow.compilation.diagnostics}
        explored = _serious(Explored(self.workflow, self.exploration).diagnostics)
        return self.static_findings + [e for e in explored if (e.code, e.span) not in known]

    def most_visits(self, step: Step) -> int:
        """Return an upper bound on how often a run calls a step."""
        if not (step.may_repeat and self.exploration):
            return 1
        call = On([ModelEvent("call", step.index)])
        is_once = self.exploration.example(Goal(call, call)).is_never
        return 1 if is_once else self.exploration.program.max_node_visits


def _serious(found: Iterable[Diagnostic]) -> list[Diagnostic]:
    """List the warnings and errors that are about the workflow, and not about its search."""
    return [e for e in found if e.severity != "hint" and e.code != INCOMPLETE_SEARCH.code]


class ChildLoader(NamedTuple):
    """A loader that gives a search or a run the children that belong to its side."""

    workflows: Mapping[str, LoadedWorkflow]

    def workflow_named(self, holder: Source, name: str) -> LoadedWorkflow:
        """Raise an error, since a comparison cannot load workflows by file name."""
        raise FileError(f"{name} is no part of the comparison")

    def child_workflow(self, parent: LoadedWorkflow, workflow_id: str) -> LoadedWorkflow | None:
        """Return the child workflow with this id, or None."""
        return self.workflows.get(workflow_id)
