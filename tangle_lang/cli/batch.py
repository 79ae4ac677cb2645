"""Checks, and perhaps fixes, many files: on all cores when there are enough of them."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tangle_lang.cli.common import STDIN, read_source
from tangle_lang.diagnostics import Diagnostic
from tangle_lang.files import FileError, replace_text
from tangle_lang.fixing import fix_all
from tangle_lang.project import ConfigurationError, Projects
from tangle_lang.source import Source

_FORKS = sys.platform == "linux"
_FILES_FOR_A_CORE = 40 if _FORKS else 400  # a worker that is not forked must start up again
_CHUNK = 20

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
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    workers = min(cores, len(names) // _FILES_FOR_A_CORE)
    check = partial(_check_and_tidy, job=job)
    # The first file builds the parser and the validators, which forked workers then inherit.
    yield from (_check(name, job) for name in names[:1])
    gc.freeze()
    if workers < 2 or STDIN in names:
        yield from map(check, names[1:])
        return
    import multiprocessing

    context = multiprocessing.get_context("fork" if _FORKS else "spawn")
    with context.Pool(workers, _leave_signals_to_parent) as pool:
        yield from pool.imap(check, names[1:], _CHUNK)


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that a half-written draft is removed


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
