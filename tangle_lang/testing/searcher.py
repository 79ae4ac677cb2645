"""Lends the search of a workflow to each property that needs it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

from tangle_lang.explore.limits import MOST_STATES, Progress
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.loader import WorkflowLoader

if TYPE_CHECKING:
    from tangle_lang.explore.exploration import Exploration

ProgressDisplay = Callable[[str], AbstractContextManager[Progress | None]]
"""Takes the name of a workflow's file, and shows the progress of its search while it is open."""


class Searcher:
    """A source of searches. It keeps only the latest, since one can be large."""

    def __init__(
        self,
        loader: WorkflowLoader,
        most_states: int = MOST_STATES,
        display: ProgressDisplay = lambda _: nullcontext(),
    ) -> None:
        self._loader = loader
        self._most_states = most_states
        self._display = display
        self._latest: Exploration | None = None
        self._progress: Progress | None = None

    def reusing(self, exploration: "Exploration") -> "Searcher":
        """Take a search that is already made, and return this searcher."""
        self._latest = exploration
        return self

    @contextmanager
    def exploring(self, workflow: LoadedWorkflow) -> "Iterator[Exploration]":
        """Provide a workflow's exploration with a progress display, reusing the latest."""
        from tangle_lang.explore.exploration import Exploration  # most test files need no search

        with self._display(workflow.source.name) as self._progress:
            if not self._latest or self._latest.workflow is not workflow:
                self._latest = Exploration(workflow, self._loader, self._most_states, self._advance)
            yield self._latest

    def _advance(self, states: int) -> None:
        """Report explored states to the progress display, if there is one."""
        if self._progress:
            self._progress(states)
