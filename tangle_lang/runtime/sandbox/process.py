"""Runs a script under Deno, and keeps a few idle processes for the calls that follow."""

import atexit
import os
import threading
import time
from contextlib import closing, suppress

from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.runtime.results import Failure, ScriptsUnavailableError
from tangle_lang.runtime.sandbox.deno import DenoProcess
from tangle_lang.runtime.sandbox.errors import HIDDEN_DENO
from tangle_lang.runtime.sandbox.jobs import Dialogue, Job, ScriptEnding, Server
from tangle_lang.runtime.sandbox.protocol import ScriptChannel, becomes_ready, cannot_start
from tangle_lang.scripts.analysis import analyze_script, uses_of_global

_MAX_IDLE = 8
# The limits on memory and processor time are a process's, so earlier calls may use little of them.
_MAX_CALLS = 200
_MAX_BUSY_SECONDS = 20
# What a script does with these belongs to the process, and would outlast its worker.
_PROCESS_WIDE = ("createObjectURL", "setFlagsFromString")

_Limits = tuple[tuple[str, ...], int]
"""The hosts and the timeout that a process was started for."""

_idle: list[tuple[_Limits, DenoProcess]] = []
"""The oldest is first."""
_idle_lock = threading.Lock()


def converse(job: Job) -> Dialogue:
    """Run a script, and yield each call that it makes. Closing the dialogue ends the script."""
    limits = tuple(job.hosts), job.timeout_ms
    if (idle := _take_idle(limits)) and _is_ready_or_closed(idle):
        # It may have died after it said that it was ready. Then none of the script has run.
        with suppress(ScriptsUnavailableError):
            return (yield from _converse_in(idle, limits, job))
    try:
        process = DenoProcess(*limits)
    except OSError as error:
        raise ScriptsUnavailableError(f"cannot run a script: {error.strerror}") from None
    if not _is_ready_or_closed(process):
        raise cannot_start()
    return (yield from _converse_in(process, limits, job))


def execute(job: Job, serve: Server) -> ScriptEnding:
    """Run a script to its end, with each of its calls answered at once."""
    with closing(converse(job)) as dialogue:
        result = None
        while True:
            try:
                call = dialogue.send(result)
            except StopIteration as stop:
                ending: ScriptEnding = stop.value
                return ending
            try:
                result = serve(call.name, call.arguments)
            except Failure as failure:
                result = failure


@atexit.register
def close_idle_processes() -> None:
    while _idle:
        _idle.pop()[1].close()


def _converse_in(process: DenoProcess, limits: _Limits, job: Job) -> Dialogue:
    """Run a script job in a Deno process, then keep the process for reuse or close it."""
    channel = ScriptChannel(process, job._replace(source=_without_deno(job.source)))
    started = time.monotonic()
    try:
        ending = yield from channel.run()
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


def _take_idle(limits: _Limits) -> DenoProcess | None:
    """Remove and return an idle process with these limits, or None."""
    with _idle_lock:
        fitting = [at for at, (own, _) in enumerate(_idle) if own == limits]
        return _idle.pop(fitting[-1])[1] if fitting else None


def _is_ready_or_closed(process: DenoProcess) -> bool:
    """Wait for a process to be ready, close it if it is not, and return whether it is."""
    is_ready = False
    try:
        is_ready = becomes_ready(process)
    finally:
        if not is_ready:
            process.close()
    return is_ready


def _keep(limits: _Limits, process: DenoProcess) -> None:
    """Add a process to the idle pool, closing the oldest if the pool is full."""
    with _idle_lock:
        _idle.append((limits, process))
        if len(_idle) > _MAX_IDLE:
            _idle.pop(0)[1].close()


def _leave_to_the_parent() -> None:
    """Drop the idle processes after a fork without killing them, since they are the parent's."""
    while _idle:
        _idle.pop()[1].close_pipes()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_the_parent)


def _without_deno(source: str) -> str:
    """Rename a script's uses of the global `Deno`, so that they find it undefined.

    The global itself must stay, as Deno's Node layer needs it.
    """
    if "Deno" not in source:
        return source
    return apply_edits(source, (Edit(span, HIDDEN_DENO) for span in uses_of_global("Deno", source)))


def _locate_syntax_error(source: str, ending: ScriptEnding) -> None:
    """Put a syntax error's cause and line in the ending, since Deno's stripper names neither."""
    ending.error = "SyntaxError: the script does not parse"
    for problem in analyze_script(source).problems:
        if problem.kind in ("syntax", "needs_compiler"):
            ending.error = f"SyntaxError: {problem.message}"
            ending.line = source.count("\n", 0, problem.span[0]) + 1
            return
