"""Checks, and perhaps fixes, many files: on all cores when there are enough of them."""

import gc
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tangle_lang.base.source import Source
from tangle_lang.cli.common import STDIN, read_source
from tangle_lang.cli.parallel import parallel_map
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.fixing import fix_all
from tangle_lang.workspace.files import FileError, replace_text
from tangle_lang.workspace.project import ConfigurationError, Projects

projects = Projects(forgiving=True)
"""One for each process, so that a configuration and its catalog are read once."""


class Job(NamedTuple):
    now: datetime
    rejudge_guards: bool
    hints: bool
    fix: bool
    unsafe_fixes: bool
    write: bool


class Outcome(NamedTuple):
    source: Source | None = None
    """After any fixes. Left out when there is nothing to show of it."""
    diagnostics: tuple[Diagnostic, ...] = ()
    original: Source | None = None
    """Before the fixes, when fixing was asked for."""
    fixes: int = 0
    failure: FileError | ConfigurationError | None = None


def check_files(names: list[str], job: Job) -> Iterator[Outcome]:
    """One outcome for each name, in their order."""
    # The first file builds the parser and the validators, which forked workers then inherit.
    yield from (_check(name, job) for name in names[:1])
    gc.freeze()
    spread = map if STDIN in names else parallel_map
    yield from spread(partial(_check_and_tidy, job=job), names[1:])


def _check_and_tidy(name: str, job: Job) -> Outcome:
    """Collecting between files meets only garbage, and lets the next file use the same memory."""
    outcome = _check(name, job)
    gc.collect(0)
    return outcome


def _check(name: str, job: Job) -> Outcome:
    path = Path(name)

    def diagnose(source: Source) -> list[Diagnostic]:
        project = projects.of_file(path)
        found = project.check(source, path, job.now, job.rejudge_guards)
        if project.faults:
            raise project.faults[0].with_traceback(None)
        return [each for each in found if job.hints or each.severity != "hint"]

    try:
        source = read_source(name)
        if not job.fix:
            diagnostics = diagnose(source)
            return Outcome(source if diagnostics else None, tuple(diagnostics))
        fixed = fix_all(source, diagnose, unsafe=job.unsafe_fixes)
        if fixed.applied and job.write and name != STDIN:
            replace_text(path, fixed.source.bom + fixed.source.text)
        return Outcome(fixed.source, tuple(fixed.diagnostics), source, fixed.applied)
    except (FileError, ConfigurationError) as error:
        return Outcome(failure=error)
