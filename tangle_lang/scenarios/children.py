"""Loads the child workflows that a scenario names, and those that `[workflows]` maps."""

from collections.abc import Iterator, Mapping

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.results import Run
from tangle_lang.runtime.scenario import Child
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.records import fixtures_from
from tangle_lang.scenarios.usage import mapped_child, with_descendants


class Children(Mapping[str, Child]):
    """A scenario's child workflows, by id. Iterating gives the ids that the scenario names.

    A mapped child is loaded only when a step starts it, since an expression may give its id, and
    its errors should not stop a run that mocks it. That raises `FileError` or `RefusedError`.
    """

    def __init__(
        self, root: LoadedWorkflow, written: Json, holder: Source, loader: WorkflowLoader
    ) -> None:
        self._root = root
        self._loader = loader
        self._written = {
            name: {"file": each} if isinstance(each, str) else each
            for name, each in written.items()
        }
        self.loaded = {
            name: loader.workflow_named(holder, each["file"])
            for name, each in self._written.items()
            if "file" in each
        }

    def __getitem__(self, workflow_id: str) -> Child:
        if workflow_id not in self.loaded:
            # The root's project maps nearly every child, and listing the family is slow.
            found = mapped_child([self._root], workflow_id, self._loader)
            family = [] if found else [self._root, *self.loaded.values()]
            parents = with_descendants(family, self._loader)
            if not (found := found or mapped_child(parents, workflow_id, self._loader)):
                raise KeyError(workflow_id)
            self.loaded[workflow_id] = found
        workflow = self.loaded[workflow_id]
        fixtures = fixtures_from(self._written.get(workflow_id, {}))
        return Child(workflow.runnable(), fixtures, workflow is self._root)

    def __iter__(self) -> Iterator[str]:
        return iter(self._written)

    def __len__(self) -> int:
        return len(self._written)

    def paired_with(self, run: Run) -> Iterator[tuple[LoadedWorkflow, Run]]:
        """Yield an outermost run and all the runs below it, each with its workflow."""
        for each in run.walk():
            yield (self._root if each is run else self.loaded[each.workflow_id]), each
