"""What the commands that look at whole projects share."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.cli import common, searching
from tangle_lang.cli.report import nothing_found
from tangle_lang.fleet.members import Fleet
from tangle_lang.workspace.fleets import fleets_of
from tangle_lang.workspace.kinds import kind_of
from tangle_lang.workspace.project import ConfigurationError
from tangle_lang.workspace.workspace import Workspace


def fleets_at(workspace: Workspace, paths: Sequence[str]) -> list[Fleet]:
    """Load the projects of the workflows that PATHS stand for, or exit if there are none."""
    with searching.tracking("Reading", "the project") as track:
        sources = map(workspace.read, common.find_files(workspace, paths, ["workflow"]))
        fleets = fleets_of(workspace, [e for e in sources if kind_of(e) == "workflow"], track)
    if not fleets:
        sys.exit(nothing_found(paths, only_ours=False))
    return fleets


def fleets_around(workspace: Workspace, names: Iterable[str]) -> list[Fleet]:
    """Load the projects of the workflows among files whose own faults are reported already."""
    sources: list[Source] = []
    for name in (each for each in names if each != common.STDIN):
        with suppress(FileError, ConfigurationError):
            workspace.environment(name)
            if kind_of(source := workspace.read(name)) == "workflow":
                sources.append(source)
    with searching.tracking("Reading", "the project") as track:
        return fleets_of(workspace, sources, track)
