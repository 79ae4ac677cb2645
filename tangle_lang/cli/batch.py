"""Checks, and perhaps fixes, many files: on all cores when there are enough of them."""

import gc
import os
from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.cli.parallel import parallel_map
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.workspace.files import STDIN
from tangle_lang.workspace.kinds import kind_of
from tangle_lang.workspace.project import ConfigurationError
from tangle_lang.workspace.workspace import Workspace


class BatchOptions(NamedTuple):
    now: datetime
    rejudge_guards: bool | None
    hints: bool
    fix: bool
    unsafe_fixes: bool
    write: bool
    keep_source: bool
    """Whether an outcome has its source even when there is nothing to show of it."""


class CheckedFile(NamedTuple):
    """The result of checking, and perhaps fixing, one file."""

    source: Source | None = None
    """The file after any fixes."""
    diagnostics: tuple[Diagnostic, ...] = ()
    original: Source | None = None
    """The file before the fixes, when fixing was asked for."""
    fixes: int = 0
    failure: FileError | ConfigurationError | None = None


@cache
def shared_workspace(rejudge_guards: bool | None) -> Workspace:
    """Return this process's one workspace, so that a configuration and its catalog are
    read once.
    """
    return Workspace(rejudge_guards=rejudge_guards)


def check_files(names: list[str], job: BatchOptions) -> Iterator[CheckedFile]:
    """Check the files, and yield their results in the same order."""
    # Forked workers inherit the projects, and all that the first file has loaded.
    for folder in dict.fromkeys(map(os.path.dirname, names)):
        shared_workspace(job.rejudge_guards).preload(folder)
    yield from (_check(name, job) for name in names[:1])
    gc.freeze()
    spread = map if STDIN in names else parallel_map
    yield from spread(partial(_check_and_tidy, job=job), names[1:])


def recheck_dependents(names: list[str], outcomes: list[CheckedFile], job: BatchOptions) -> None:
    """Check again the files that may have met a workflow before its fixes were written."""
    workspace = shared_workspace(job.rejudge_guards)
    fixed = {
        os.path.realpath(name) for name, each in zip(names, outcomes, strict=True) if each.fixes
    }
    if not fixed or STDIN in names:
        return
    workspace.refresh()
    for index, (name, old) in enumerate(zip(names, outcomes, strict=True)):
        source = None if old.failure else old.source
        if source and workspace.dependencies.of(source, kind_of(source)) & fixed:
            new = _check(name, job)
            outcomes[index] = new._replace(fixes=old.fixes + new.fixes)


def _check_and_tidy(name: str, job: BatchOptions) -> CheckedFile:
    """Check a file, and then collect garbage so that the next file can use the same memory."""
    outcome = _check(name, job)
    gc.collect(0)
    return outcome


def _check(name: str, job: BatchOptions) -> CheckedFile:
    """Check one file, fixing it if the job asks, and return its diagnostics or failure."""
    try:
        source = shared_workspace(job.rejudge_guards).read(name)
        if job.fix:
            return _fix(source, job._replace(write=job.write and name != STDIN))
        diagnostics = _diagnose(source, job)
        return CheckedFile(source if diagnostics or job.keep_source else None, tuple(diagnostics))
    except (FileError, ConfigurationError) as error:
        return CheckedFile(failure=error)


def _diagnose(source: Source, job: BatchOptions) -> list[Diagnostic]:
    """Return the diagnostics of a source, using the shared workspace."""
    return shared_workspace(job.rejudge_guards).check(source, job.now, hints=job.hints)


def _fix(source: Source, job: BatchOptions) -> CheckedFile:
    """Apply a source's automatic fixes, and save the file if the job asks."""
    from tangle_lang.base.interrupts import interrupt_deferred
    from tangle_lang.diagnostics.fixing import fix_all
    from tangle_lang.workspace.writing import rewrite_source

    fixed = fix_all(source, partial(_diagnose, job=job), unsafe=job.unsafe_fixes)
    if fixed.applied and job.write:
        try:
            with interrupt_deferred():  # or its draft could be left beside the file
                rewrite_source(source, fixed.source.bom + fixed.source.text)
        except FileError as error:  # the file keeps its faults, so they are shown
            return CheckedFile(source, tuple(_diagnose(source, job)), failure=error)
    return CheckedFile(fixed.source, tuple(fixed.diagnostics), source, fixed.applied)
