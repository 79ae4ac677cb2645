"""The message protocol between the interpreter and a script's process.

Its standard output is the script's log. Its messages to us are marked lines on standard error, and
ours are lines on its standard input. Nothing in a script's message is trusted.
"""

import json
import secrets
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager

from tangle_lang.base.values import Json, number
from tangle_lang.runtime.results import Failure, ScriptsUnavailableError
from tangle_lang.runtime.sandbox import errors, lines
from tangle_lang.runtime.sandbox.deno import START_UP_SECONDS, DenoProcess
from tangle_lang.runtime.sandbox.jobs import Dialogue, Job, ModuleCall, ScriptEnding
from tangle_lang.scripts import node22
from tangle_lang.scripts.analysis import analyze_script

_MAX_LOG_BYTES = 25 * 1024 * 1024
_MAX_OUTPUT_BYTES = 8 * 1024 * 1024
_MAX_MESSAGE_BYTES = 40 * 1024 * 1024  # This fits the largest artifact, in base64.
_MAX_DEPTH = 64
MAX_NOTED = 10_000
OUTWAITED = "it waits for longer than its `timeoutMs`"
_TAIL_BYTES = 2000
_GRACE_MS = 1000
_MARK = b"\0tangle:"
_ENDINGS = ("return", "throw", "exit", "stuck", "late")
_ENVIRONMENT = {
    "TANGLE_SANDBOX_API_URL": "https://sandbox.tangle.invalid",
    "TANGLE_SANDBOX_API_KEY": "offline",
}


class _Watchdog:
    """A timer that calls a function when a time limit runs out."""

    def __init__(self, on_expiry: Callable[[], None]) -> None:
        self._on_expiry = on_expiry
        self._timer: threading.Timer | None = None
        self._deadline = 0.0

    def set(self, seconds: float) -> None:
        """Restart the timer to expire after the given seconds."""
        self.cancel()
        self._deadline = time.monotonic() + seconds
        self._timer = threading.Timer(seconds, self._on_expiry)
        self._timer.daemon = True
        self._timer.start()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Suspend the timer during a block, then resume it with the time that was left."""
        self.cancel()
        left = self._deadline - time.monotonic()
        try:
            yield
        finally:
            self.set(left)


def becomes_ready(process: DenoProcess) -> bool:
    """Wait until the supervisor has cleared away any earlier call. Return False if Deno died."""
    watchdog = _Watchdog(process.kill)
    watchdog.set(START_UP_SECONDS)
    try:
        lines = iter(lambda: process.stderr.readline(_MAX_MESSAGE_BYTES), b"")
        return any(line.endswith(f'["ready","{process.token}"]\n'.encode()) for line in lines)
    finally:
        watchdog.cancel()


def cannot_start(detail: str = "") -> ScriptsUnavailableError:
    """Build the error that says Deno could not start."""
    return ScriptsUnavailableError(
        f"Deno could not start{detail and f' ({detail})'}, which a limit such as `ulimit -v` can "
        "cause; lift the limit, or mock the `script.run`"
    )


class ScriptChannel:
    """One call of a script, in a process that is ready for it."""

    def __init__(self, process: DenoProcess, job: Job) -> None:
        self._process = process
        self._job = job
        self._line: int | None = None
        self._ending = ScriptEnding()
        self._tail = b""
        self._end_of_log = f"\0{secrets.token_hex(8)}"
        self._has_started = False
        self._watchdog = _Watchdog(self._time_out)
        self.is_reusable = False
        """Whether the script ended and left nothing running, so the process may take another."""

    def run(self) -> Dialogue:
        """Run the script in its process, yielding its calls, and return how it ended."""
        reader = threading.Thread(target=self._read_log, daemon=True)
        reader.start()
        self._watchdog.set(START_UP_SECONDS)
        try:
            self._process.send(self._order())
            if not (yield from self._listen()):
                self._crashed(self._process.wait())
            if self.is_reusable:
                reader.join()
        except BaseException:
            self.is_reusable = False
            raise
        finally:
            self._watchdog.cancel()
            if not self.is_reusable:
                self._process.kill()
                reader.join()
        if not self._has_started:  # None of the script has run, so it is not at fault.
            raise cannot_start(self._ending.error or "")
        return self._ending

    def _order(self) -> Json:
        """Build the message that tells the supervisor what to run."""
        job = self._job
        return {
            **job.settings,
            "source": lines.marked(job.source) if job.tracks_lines else job.source,
            "lineMarker": job.tracks_lines and lines.MARKER,
            "seed": job.seed,
            "isPlain": _is_plain(job.source),
            "namesProcess": "process" in job.source,
            "graceMs": min(_GRACE_MS, job.timeout_ms // 2),
            "endOfLog": self._end_of_log,
            "environment": _ENVIRONMENT,
            "nodeVersion": node22.version(),
        }

    def _listen(self) -> Generator[ModuleCall, Json | Failure, bool]:
        """Follow the script to its end. Return False if the process died without saying how."""
        while line := self._process.stderr.readline(_MAX_MESSAGE_BYTES):
            noise, mark, message = line.partition(_MARK)
            self._tail = (self._tail + noise[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            if not mark:
                continue
            try:
                name, *arguments = _parsed(message)
                if name in _ENDINGS:
                    is_quiet, *details = arguments
                    self._ended(name, details)
                    self.is_reusable = is_quiet is True and not self._ending.timed_out
                    return True
                if self._take_notice(name, arguments):
                    continue
            except (ValueError, TypeError, RecursionError):
                self._ending.error = "the script gave a value that is too large or too deep"
                return True
            call, self._line = ModuleCall(str(name), arguments, self._line), None
            with self._watchdog.paused():  # Others take their turns, and a live run may ask.
                result = yield call
            self._process.send(_written(result))
        return False

    def _take_notice(self, name: str, arguments: list[Json]) -> bool:
        """Act on a message that needs no reply, and tell whether this is one."""
        ending = self._ending
        match name, *arguments:
            case ["start"] if not self._has_started:  # Deno's start-up is not the script's time.
                self._has_started = True
                self._watchdog.set(self._job.timeout_ms / 1000)
            case "from", str(stack):
                self._line = errors.line_in(stack)
            case "floating", str(called), str(stack):
                if len(ending.floating) < MAX_NOTED:
                    ending.floating.append(ModuleCall(called[:40], [], errors.line_in(stack)))
            case "line", int(line):
                if len(ending.lines) < MAX_NOTED:
                    ending.lines.add(line)
            case _:
                return False
        return True

    def _ended(self, how: str, details: list[Json]) -> None:
        """Record how the script ended: by returning, throwing, hanging or exiting."""
        if how == "return":
            (text,) = map(str, details)
            if len(text.encode(errors="replace")) > _MAX_OUTPUT_BYTES:
                self._ending.error = "the script returned more than 8 MiB; emit an artifact"
            else:
                self._ending.output = _parsed(text)
        elif how == "throw":
            text, stack = map(str, details)
            self._failed(errors.explained(text[:_TAIL_BYTES]), stack)
        elif how == "late":
            self._failed(OUTWAITED)
        elif how == "stuck":
            self._failed("the script waits for a promise that nothing can resolve")
        else:
            self._exited(*details)

    def _exited(self, status: Json) -> None:
        """Record the error for a script that exited without returning."""
        ending = f"exited with status {status}" if status else "ended without returning"
        self._failed(f"the script {ending}")

    def _crashed(self, status: int) -> None:
        """Record why the process died, unless an error is already recorded."""
        if self._ending.error is not None:
            return
        if status < 0 or b"out of memory" in self._tail.lower():
            self._ending.error = "the script ran out of memory or disk space, or was killed"
        else:
            self._exited(status)

    def _failed(self, cause: str, stack: str = "") -> None:
        """Record the script's error. As on the platform, it carries the end of standard error."""
        tail = self._tail.decode(errors="replace").strip()
        message = f"{cause}\nStandard error ended with:\n{tail}" if tail else cause
        self._ending.error = errors.without_folders(message, self._process.home)
        self._ending.line = errors.line_in(stack)

    def _read_log(self) -> None:
        """Collect the script's logs, killing the process if they pass the size limit."""
        log, end = bytearray(), self._end_of_log.encode()
        while not log.endswith(end) and (piece := self._process.read_output()):
            log += piece
            if len(log) > _MAX_LOG_BYTES + len(end):
                self._ending.error = "the script wrote more than 25 MB of logs"
                self._process.kill()
                break
        self._ending.logs = bytes(log.removesuffix(end)[:_MAX_LOG_BYTES])

    def _time_out(self) -> None:
        """Mark the script as timed out, and kill its process."""
        self._ending.timed_out = True
        self._process.kill()


def _is_plain(source: str) -> bool:
    """Tell whether a script can run without a worker.

    A faulty script goes to a worker, whose errors tell more. Here `${` is JavaScript's own.
    """
    script = analyze_script(source)
    return script.is_plain and not script.problems and "${" not in source


def _written(result: Json | Failure) -> Json:
    """Convert a call's value or failure to the message that is sent to the script."""
    if isinstance(result, Failure):
        return {"code": result.code, "message": result.message}
    return {"value": result}


def _parsed(text: str | bytes) -> Json:
    """Parse a script's JSON text into plain values."""
    return _plain(json.loads(text))


def _plain(value: Json, depth: int = 0) -> Json:
    """Return numbers the form that the interpreter expects. Raises RecursionError if it is deep."""
    if depth > _MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list):
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item, depth + 1) for key, item in value.items()}
    return number(value) if isinstance(value, float) else value
