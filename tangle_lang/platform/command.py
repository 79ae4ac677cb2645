"""Runs the user's own `tangle` command, which holds their credentials so that we never do."""

import errno
import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import IO, NamedTuple

from tangle_lang.platform.errors import RUN_IT_YOURSELF, PlatformError

MAX_OUTPUT_BYTES = 16 * 1024**2
_LINGER_SECONDS = 2
"""How long to wait for output that a process started by `tangle` still holds open."""
_IS_WINDOWS = os.name == "nt"
_NEW_PROCESS_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
_PACKAGE = "@tangle-network/sandbox-cli"
_NOT_IN_ARGUMENTS = re.compile("[\0\ud800-\udfff]")
_READ_BY_CMD = re.compile(r'["%!^&|<>\r\n]')

Process = subprocess.Popen[bytes]


class Finished(NamedTuple):
    """What a `tangle` command left behind."""

    name: str
    """The command as messages show it."""
    status: int
    stdout: str
    stderr: str


def arguments_of(
    words: Sequence[str], operands: Sequence[str], options: Sequence[tuple[str, str | None]] = ()
) -> list[str]:
    """Build the arguments of a command, so that text which begins with `-` is no option."""
    flags: list[str] = []
    for flag, value in options:
        if value is None:
            flags.append(flag)
        else:
            flags += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    if any(operand.startswith("-") for operand in operands):
        return [*words, *flags, "--", *operands]
    return [*words, *operands, *flags]


def run(arguments: Sequence[str], name: str, seconds: float, detached: bool = False) -> Finished:
    """Run `tangle` to its end. A `detached` one does not get the terminal's Ctrl-C."""
    return wait_for(start(arguments, detached), name, seconds)


def require_sendable(arguments: Sequence[str]) -> None:
    """Raise the `PlatformError` that is sure to keep a command from starting, if there is one."""
    _command_line(arguments)


def start(arguments: Sequence[str], detached: bool = False) -> Process:
    """Start `tangle`, and return its process. Raises `PlatformError`."""
    line = _command_line(arguments)
    try:
        return subprocess.Popen(
            line,
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=detached,  # Windows ignores this, and has the flag below instead.
            creationflags=_NEW_PROCESS_GROUP if detached else 0,
        )
    except OSError as error:
        if error.errno == errno.E2BIG or getattr(error, "winerror", 0) == 206:
            size = max(len(os.fsencode(each)) for each in arguments)
            message = f"an input of {size:,} bytes is too long for an argument of `tangle`"
            raise PlatformError(
                "INPUT_TOO_LONG", message, "shorten it, or mock this step"
            ) from None
        message = f"cannot run {line[0]}: {error.strerror}"
        raise PlatformError("TANGLE_MISSING", message, "install it again") from None


def wait_for(process: Process, name: str, seconds: float) -> Finished:
    """Collect a process's output within limits of time and size. An interrupt ends the process."""
    stdout, stderr = bytearray(), bytearray()
    readers = [
        Thread(target=_collect, args=(process, stream, data), daemon=True)
        for stream, data in ((process.stdout, stdout), (process.stderr, stderr))
    ]
    try:
        for reader in readers:
            reader.start()
        status = process.wait(seconds)
    except subprocess.TimeoutExpired:
        message = f"{name} gave no answer in {seconds:g} seconds"
        raise PlatformError("NO_ANSWER", message, RUN_IT_YOURSELF) from None
    finally:
        process.kill()
        process.wait()
    for reader in readers:
        reader.join(_LINGER_SECONDS)
    if max(len(stdout), len(stderr)) > MAX_OUTPUT_BYTES:
        message = f"{name} printed more than {MAX_OUTPUT_BYTES >> 20} MiB"
        raise PlatformError("UNKNOWN_REPLY", message, RUN_IT_YOURSELF)
    return Finished(name, status, stdout.decode(errors="replace"), stderr.decode(errors="replace"))


def _command_line(arguments: Sequence[str]) -> list[str]:
    """Find `tangle`, and return it with the arguments. Refuse any that cannot be sent safely."""
    if any(map(_NOT_IN_ARGUMENTS.search, arguments)):
        message = "the input holds a character that no command's argument can, such as NUL"
        raise PlatformError("INPUT_NOT_SENDABLE", message, "remove it, or mock this step")
    program = _find_on_windows("tangle") if _IS_WINDOWS else shutil.which("tangle")
    if not program:
        remedy = f"install Tangle's CLI, which is the npm package `{_PACKAGE}`"
        raise PlatformError("TANGLE_MISSING", "there is no `tangle` command on your PATH", remedy)
    if _IS_WINDOWS and program.lower().endswith((".cmd", ".bat")):
        if direct := _behind_npm_shim(Path(program)):
            return [*direct, *arguments]
        _refuse_batch_syntax(program, arguments)
    return [program, *arguments]


def _find_on_windows(name: str) -> str | None:
    """Find a program on Windows's `PATH`, but never in the current folder.

    `shutil.which` looks there first, and a project's author controls it.
    """
    endings = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    folders = filter(os.path.isabs, os.get_exec_path())
    files = (os.path.join(each, name + end) for each in folders for end in endings if end)
    return next(filter(os.path.isfile, files), None)


def _behind_npm_shim(shim: Path) -> list[str] | None:
    """Return the Node and the script that npm's batch file would run, so as to bypass `cmd`."""
    package, node = shim.parent / "node_modules" / _PACKAGE, _find_on_windows("node")
    with suppress(OSError, ValueError, LookupError, TypeError):
        script = package / json.loads((package / "package.json").read_bytes())["bin"]["tangle"]
        if node and node.lower().endswith(".exe"):
            return [node, os.fspath(script)]
    return None


def _refuse_batch_syntax(program: str, arguments: Sequence[str]) -> None:
    """Refuse arguments that `cmd` would read as commands.

    Windows hands a batch file's arguments to it, and no quoting makes these safe there.
    """
    if any(map(_READ_BY_CMD.search, arguments)):
        message = f"{program} is a batch file, so Windows would read this input as commands"
        raise PlatformError("INPUT_NOT_SENDABLE", message, f"run `npm install -g {_PACKAGE}`")


def _collect(process: Process, stream: IO[bytes], data: bytearray) -> None:
    """Read a stream into `data`, and kill the process if it prints too much."""
    with stream:
        while piece := stream.read(1 << 16):
            data += piece
            if len(data) > MAX_OUTPUT_BYTES:
                process.kill()
                return
