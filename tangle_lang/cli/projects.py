"""What the commands that look at whole projects share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.cli import common
from tangle_lang.cli.report import nothing_found
from tangle_lang.fleet.members import Fleet
from tangle_lang.workspace.fleets import fleets_of
from tangle_lang.workspace.kinds import kind_of
from tangle_lang.workspace.project import ConfigurationError
from tangle_lang.workspace.workspace import Workspace

_T = TypeVar("_T")
_MANY = 200


def tracked(label: str) -> Callable[[list[_T]], Iterator[_T]]:
    """Make a function that shows a bar on a terminal while many items are gone through."""

    def track(items: list[_T]) -> Iterator[_T]:
        """Yield the items, with a progress bar on a terminal if there are many."""
        is_hidden = len(items) < _MANY or not sys.stderr.isatty()
        with click.progressbar(items, label=label, hidden=is_hidden, file=sys.stderr) as bar:
            yield from bar

    return track


def fleets_at(workspace: Workspace, paths: Sequence[str]) -> list[Fleet]:
    """Load the projects of the workflows that PATHS stand for, or exit if there are none."""
    sources = map(workspace.read, common.find_files(workspace, paths, ["workflow"]))
    workflows = [each for each in sources if kind_of(each) == "workflow"]
    if not (fleets := fleets_of(workspace, workflows, tracked("Reading"))):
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
    return fleets_of(workspace, sources, tracked("Reading"))
