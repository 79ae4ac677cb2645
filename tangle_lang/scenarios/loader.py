"""How scenarios and test files get the workflows that they name. The workspace implements it."""

from typing import Protocol

from tangle_lang.base.source import Source
from tangle_lang.ir.loaded import LoadedWorkflow


class WorkflowLoader(Protocol):
    """Loads each workflow with its own project's settings. One file always gives one object."""

    def workflow_named(self, holder: Source, name: str) -> LoadedWorkflow:
        """The workflow at a path that counts from the folder of `holder`. Raises `FileError`."""
        ...

    def child_workflow(self, parent: LoadedWorkflow, workflow_id: str) -> LoadedWorkflow | None:
        """The workflow that the parent's project maps to an id, if any. Raises `FileError`."""
        ...
