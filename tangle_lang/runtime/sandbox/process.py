"""Runs a script under Deno, and keeps a few idle processes for the calls that follow."""

import atexit
import os
import time

from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.runtime.sandbox.deno import DenoProcess
from tangle_lang.runtime.sandbox.errors import HIDDEN_DENO
from tangle_lang.runtime.sandbox.jobs import Ending, Job, Server
from tangle_lang.runtime.sandbox.protocol import ScriptChannel, becomes_ready, cannot_start
from tangle_lang.scripts.analysis import analyze_script, uses_of_global

_MAX_IDLE = 4
# The limits on memory and processor time are a process's, so earlier calls may use little of them.
_MAX_CALLS = 200
_MAX_BUSY_SECONDS = 20
# What a script does with these belongs to the process, and would outlast its worker.
_PROCESS_WIDE = ("createObjectURL", "setFlagsFromString")

_Limits = tuple[tuple[str, ...], int]
"""The hosts and the timeout that a process was started for."""

_idle: dict[_Limits, DenoProcess] = {}


def execute(job: Job, serve: Server) -> Ending:
    limits = tuple(job.hosts), job.timeout_ms
    try:
        process = _ready_process(limits)
    except OSError as error:
        raise ScriptsUnavailableError(f"cannot run a script: {error.strerror}") from None
    channel = ScriptChannel(process, job._replace(source=_without_deno(job.source)), serve)
    started = time.monotonic()
    try:
        ending = channel.run()
    finally:
        process.calls += 1
        process.busy_seconds += time.monotonic() - started
        is_worn = process.calls >= _MAX_CALLS or process.busy_seconds > _MAX_BUSY_SECONDS
        is_marked = any(name in job.source for name in _PROCESS_WIDE)
        if channel.is_reusable and not is_worn and not is_marked:
            _keep(limits, process)
        else:
            process.close()
    if ending.error and ending.error.startswith("SyntaxError: [InvalidSyntax]"):
        _locate_syntax_error(job.source, ending)
    return ending


@atexit.register
def close_idle_processes() -> None:
    while _idle:
        _idle.popitem()[1].close()


def _ready_process(limits: _Limits) -> DenoProcess:
    """An idle process may have died meanwhile, and then a new one takes its place."""
    if (idle := _idle.pop(limits, None)) and _is_ready_or_closed(idle):
        return idle
    if _is_ready_or_closed(new := DenoProcess(*limits)):
        return new
    raise cannot_start()


def _is_ready_or_closed(process: DenoProcess) -> bool:
    is_ready = False
    try:
        is_ready = becomes_ready(process)
    finally:
        if not is_ready:
            process.close()
    return is_ready


def _keep(limits: _Limits, process: DenoProcess) -> None:
    if _idle.setdefault(limits, process) is not process:  # Another thread was first.
        process.close()
    for oldest in list(_idle)[:-_MAX_IDLE]:  # A copy, since other threads change it too.
        if unused := _idle.pop(oldest, None):
            unused.close()


def _leave_to_the_parent() -> None:
    """After a fork, the idle processes are still the parent's."""
    while _idle:
        _idle.popitem()[1].close_pipes()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_the_parent)


def _without_deno(source: str) -> str:
    """Deno's Node layer needs the global `Deno`, so only the script's uses of it can be undone."""
    if "Deno" not in source:
        return source
    return apply_edits(source, (Edit(span, HIDDEN_DENO) for span in uses_of_global("Deno", source)))


def _locate_syntax_error(source: str, ending: Ending) -> None:
    """Deno's stripper names neither the place nor the cause of a plain syntax error."""
    ending.error = "SyntaxError: the script does not parse"
    for problem in analyze_script(source).problems:
        if problem.kind in ("syntax", "needs_compiler"):
            ending.error = f"SyntaxError: {problem.message}"
            ending.line = source.count("\n", 0, problem.span[0]) + 1
            return
