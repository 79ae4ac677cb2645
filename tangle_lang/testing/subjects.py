"""The former loader of workflows, for the callers that do not use the workspace yet."""

import os
from collections.abc import Callable
from pathlib import Path

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.ir.loaded import RefusedError as RefusedError
from tangle_lang.semantic.environment import Environment
from tangle_lang.workspace.files import read_source


class Subjects:
    def __init__(self, environment_of: Callable[[Path], Environment]) -> None:
        self._environment_of = environment_of
        self._loaded: dict[str, LoadedWorkflow] = {}

    def add(self, source: Source) -> LoadedWorkflow:
        workflow = LoadedWorkflow(source, self._environment_of(Path(source.name)))
        self._loaded[os.path.realpath(source.name)] = workflow
        return workflow

    def workflow_named(self, holder: Source, name: str) -> LoadedWorkflow:
        path = os.path.normpath(os.path.join(os.path.dirname(holder.name), name))
        if not os.path.isfile(path):
            raise FileError(f"there is no file {path}")
        return self._loaded.get(os.path.realpath(path)) or self.add(read_source(path))

    def child_workflow(self, parent: LoadedWorkflow, workflow_id: str) -> LoadedWorkflow | None:
        return None
