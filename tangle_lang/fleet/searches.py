"""Searches the workflows of a fleet as questions need them."""

from functools import lru_cache

from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.limits import MOST_STATES
from tangle_lang.fleet.members import FleetWorkflow
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.loader import WorkflowLoader

_MOST_KEPT = 8


class Searches:
    """A cache of the searches of workflows.

    It keeps only the latest few, since each may be large.
    """

    def __init__(self, loader: WorkflowLoader, most_states: int = MOST_STATES) -> None:
        self._loader = loader
        self._most_states = most_states
        self.of = lru_cache(_MOST_KEPT)(self._search)

    def _search(self, workflow: FleetWorkflow) -> Exploration | None:
        """Start the search of a workflow, or return None if it has errors."""
        loaded = LoadedWorkflow(workflow.source, workflow.environment)
        if loaded.errors or not loaded.program:
            return None
        return Exploration(loaded, self._loader, self._most_states)
