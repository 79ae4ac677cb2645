"""The talk with a running script, up to its end.

Its standard output is its log. Its messages to us are marked lines on standard error, and our
replies are lines on its standard input. Nothing in a message is trusted.
"""

import json
import re
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, NamedTuple

from tangle_lang.base.values import Json, number
from tangle_lang.runtime.results import Failure, ScriptsUnavailableError

START_UP_SECONDS = 60
_MAX_LOG_BYTES = 25 * 1024 * 1024
_MAX_OUTPUT_BYTES = 8 * 1024 * 1024
_MAX_MESSAGE_BYTES = 40 * 1024 * 1024  # the largest artifact, in base64
_MAX_DEPTH = 64
_TAIL_BYTES = 2000
_MARK = b"\0tangle:"
_LINE = re.compile(r"/src/index\.mts:(\d+)")


class Job(NamedTuple):
    source: str
    timeout_ms: int
    hosts: Sequence[str] = ()
    """Those that it may reach."""
    seed: int = 0
    settings: dict[str, Json] = {}  # noqa: RUF012
    """For the runner and the bundled modules."""


@dataclass
class Ending:
    output: Json = None
    error: str | None = None
    line: int | None = None
    """Of the source, where the error arose."""
    timed_out: bool = False
    logs: bytes = b""


Server = Callable[[str, list[Json]], Json]
"""Answers one request of a bundled module, or raises `Failure`."""


class Conversation:
    def __init__(self, process: "subprocess.Popen[bytes]", job: Job, serve: Server) -> None:
        assert process.stdin and process.stdout and process.stderr  # noqa: PT018
        self._process = process
        self._replies, self._log, self._messages = process.stdin, process.stdout, process.stderr
        self._job = job
        self._serve = serve
        self._ending = Ending()
        self._tail = b""
        self._has_started = False
        self._watchdog = threading.Timer(START_UP_SECONDS, self._time_out)

    def hold(self) -> Ending:
        reader = threading.Thread(target=self._read_log, args=[self._log], daemon=True)
        reader.start()
        self._watchdog.start()
        try:
            has_ended = self._listen()
            status = None if has_ended else self._process.wait()
        finally:
            self._watchdog.cancel()
            self._process.kill()
            reader.join()
            with suppress(OSError):
                self._replies.close()
        if not self._has_started:  # none of the script has run, so it is not at fault
            raise ScriptsUnavailableError(
                "Deno could not start, which a limit such as `ulimit -v` can cause; "
                "lift the limit, or mock the `script.run`"
            )
        if not has_ended and self._ending.error is None:
            self._crashed(status)
        return self._ending

    def _listen(self) -> bool:
        """Whether the script said how it ended."""
        while line := self._messages.readline(_MAX_MESSAGE_BYTES):
            noise, mark, message = line.partition(_MARK)
            self._tail = (self._tail + noise[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            try:
                if mark and self._handle(message):
                    return True
            except (ValueError, TypeError, RecursionError):
                self._ending.error = "the script gave a value that is too large or too deep"
                return True
        return False

    def _handle(self, message: bytes) -> bool:
        name, *arguments = _plain(json.loads(message))
        if name == "start" and not self._has_started:
            self._start_the_clock()
            self._reply({"value": {**self._job.settings, "openHosts": list(self._job.hosts)}})
        elif name == "return":
            if len(message) > _MAX_OUTPUT_BYTES:
                self._ending.error = "the script returned more than 8 MiB; emit an artifact"
            (self._ending.output,) = arguments
        elif name == "throw":
            text, stack = map(str, arguments)
            self._failed(text[:_TAIL_BYTES], stack)
        else:
            try:
                self._reply({"value": self._serve(name, arguments)})
            except Failure as failure:
                self._reply({"code": failure.code, "message": failure.message})
        return name in ("return", "throw")

    def _start_the_clock(self) -> None:
        """Deno's own start-up is not the script's time."""
        self._has_started = True
        self._watchdog.cancel()
        self._watchdog = threading.Timer(self._job.timeout_ms / 1000, self._time_out)
        self._watchdog.start()

    def _reply(self, reply: Json) -> None:
        with suppress(OSError):  # it has just been killed
            self._replies.write(json.dumps(reply).encode() + b"\n")
            self._replies.flush()

    def _read_log(self, log: IO[bytes]) -> None:
        data = log.read(_MAX_LOG_BYTES + 1)
        self._ending.logs = data[:_MAX_LOG_BYTES]
        if len(data) > _MAX_LOG_BYTES:
            self._ending.error = "the script wrote more than 25 MB of logs"
            self._process.kill()

    def _time_out(self) -> None:
        self._ending.timed_out = True
        self._process.kill()

    def _crashed(self, status: int | None) -> None:
        tail = self._tail.decode(errors="replace").strip()
        if "out of memory" in tail.lower() or (status or 0) < 0:
            self._failed("the script ran out of memory or disk space, or was killed", "")
        elif "promise never resolved" in tail:
            self._failed("the script waits for a promise that nothing can resolve", "")
        else:
            ending = f"exited with status {status}" if status else "ended without returning"
            self._failed(f"the script {ending}" + (f": {tail}" if tail else ""), tail)

    def _failed(self, message: str, stack: str) -> None:
        found = _LINE.search(stack)
        self._ending.error, self._ending.line = message, int(found[1][:9]) if found else None


def _plain(value: Json, depth: int = 0) -> Json:
    """As the rest of the interpreter expects JSON to be. Raises RecursionError if it is deep."""
    if depth > _MAX_DEPTH:
        raise RecursionError
    if isinstance(value, list):
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item, depth + 1) for key, item in value.items()}
    return number(value) if isinstance(value, float) else value
