"""Runs `explore`'s search on one side of a comparison."""

from collections.abc import Mapping
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.diff.sides import Version
from tangle_lang.explore.bounds import Bounds
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.requirements import Requirements
from tangle_lang.ir.loaded import LoadedWorkflow

HAS_ERRORS = "there are errors"
_MOST_STATES = 50_000


class Runs(NamedTuple):
    """What is true of all the runs of one revision."""

    requirements: Mapping[str, Requirements] = {}
    bounds: Bounds = Bounds(0, 0, 0, 0)
    gap: str | None = None
    """Why nothing is known of them, if that is so."""


def search(version: Version) -> Runs:
    workflow = version.workflow
    if not workflow:
        return Runs()
    if workflow.errors:
        return Runs(gap=HAS_ERRORS)
    exploration = Exploration(workflow, _Children(version.children), _MOST_STATES)
    found = ((step.id, exploration.requirements(step)) for step in exploration.program.steps)
    requirements, bounds = {name: each for name, each in found if each}, exploration.bounds()
    if exploration.limit or bounds is None:
        return Runs(gap=f"the search was cut short ({exploration.limit})")
    return Runs(requirements, bounds)


class _Children(NamedTuple):
    """Gives the search the children that belong to its side."""

    workflows: Mapping[str, LoadedWorkflow]

    def workflow_named(self, holder: Source, name: str) -> LoadedWorkflow:
        raise FileError(f"{name} is no part of the comparison")

    def child_workflow(self, parent: LoadedWorkflow, workflow_id: str) -> LoadedWorkflow | None:
        return self.workflows.get(workflow_id)
