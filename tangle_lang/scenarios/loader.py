"""Scenarios and test files get workflows through this protocol, which the workspace implements."""

from typing import Protocol

from tangle_lang.base.source import Source
from tangle_lang.ir.loaded import LoadedWorkflow


class WorkflowLoader(Protocol):
    """A loader of workflows, each with its own project's settings.

    One file always gives one object.
    """

    def workflow_named(self, holder: Source, name: str) -> LoadedWorkflow:
        """Load the workflow at a path from the folder of `holder`. Raises `FileError`."""
        ...

    def child_workflow(self, parent: LoadedWorkflow, workflow_id: str) -> LoadedWorkflow | None:
        """Load the workflow that the parent's project maps an id to. Raises `FileError`."""
        ...
