"""Explores a workflow for an editor. This is slow to import and may be slow to run."""

from datetime import datetime

from tangle_lang.base.source import Source
from tangle_lang.ide.cases import Explored
from tangle_lang.workspace.workspace import Workspace


def explore_file(workspace: Workspace, source: Source, now: datetime) -> Explored:
    return Explored()
