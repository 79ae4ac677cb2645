"""One Deno process, which can reach only its own temporary folder and the hosts it was given."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tangle_lang.base.values import Json
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.scripts import node22

START_UP_SECONDS = 60

_MODULES = Path(__file__).with_name("box")
_STAND_INS = ("child_process", "crypto", "fs", "fs/promises", "os", "timers/promises")
_MAX_HEAP_MB = 512
_MAX_MEMORY_BYTES = (_MAX_HEAP_MB + 64) * 1024**2  # Deno itself takes the 64 MiB.
# The supervisor enforces the limit above. This one backs it up, and must leave room for the half
# GiB that V8 reserves for each worker and does not use.
_MAX_RESERVED_BYTES = 4 * 1024**3
_MAX_FILE_BYTES = 256 * 1024**2
_ENVIRONMENT = {
    "NO_COLOR": "1",
    "DENO_NO_UPDATE_CHECK": "1",
    "DENO_NO_PACKAGE_JSON": "1",
    "TZ": "UTC",
}


class DenoProcess:
    def __init__(self, hosts: Sequence[str], timeout_ms: int) -> None:
        if not (deno := find_deno()):
            raise ScriptsUnavailableError(
                "running a `script.run` needs Deno, from the `scripts` extra: run "
                "`pip install '.[scripts]'` in a checkout or `pip install deno`, or mock the step"
            )
        self.token = secrets.token_hex(8)
        """Shows that a message comes from the supervisor, and not from a script."""
        self.calls = 0
        self.busy_seconds = 0.0
        self.home = Path(tempfile.mkdtemp(prefix="tangle-")).resolve()
        try:
            _stage(self.home / ".wf-script")
            self._process = _launch(deno, self.home, hosts)
        except BaseException:
            shutil.rmtree(self.home, ignore_errors=True)
            raise
        _limit(self._process.pid, timeout_ms)
        stdin, stdout, stderr = self._process.stdin, self._process.stdout, self._process.stderr
        assert stdin and stdout and stderr  # noqa: PT018
        self.stdin, self.stdout, self.stderr = stdin, stdout, stderr
        members = node22.members()
        self.send(
            {"token": self.token, "nodeMembers": members, "maxMemoryBytes": _MAX_MEMORY_BYTES}
        )

    def send(self, message: Json) -> None:
        """Write a message to the process as a line of JSON, ignoring a broken pipe."""
        with suppress(OSError):  # The process has died, which reading from it will show.
            self.stdin.write(json.dumps(message).encode() + b"\n")
            self.stdin.flush()

    def read_output(self) -> bytes:
        """Return what has arrived on standard output, without waiting for more."""
        return os.read(self.stdout.fileno(), 1 << 16)

    def kill(self) -> None:
        self._process.kill()

    def wait(self) -> int:
        """Wait for the process to exit, and return its status."""
        return self._process.wait()

    def close(self) -> None:
        """Kill the process, close its pipes and delete its folder."""
        self.kill()
        self.wait()
        self.close_pipes()
        shutil.rmtree(self.home, ignore_errors=True)

    def close_pipes(self) -> None:
        for pipe in (self.stdin, self.stdout, self.stderr):
            with suppress(OSError):
                pipe.close()


def find_deno() -> str | None:
    """Return the program of the `scripts` extra, if that is installed."""
    try:
        from deno import find_deno_bin

        return str(find_deno_bin())
    except (ImportError, FileNotFoundError):
        return None


def _stage(folder: Path) -> None:
    """Copy the bundled modules into a folder, and write their import map."""
    (folder / "src").mkdir(parents=True)
    for module in _MODULES.glob("*.mjs"):
        shutil.copyfile(module, folder / module.name)
    imports = {name: f"node:{name}" for name in node22.bare_modules()}
    scopes = {}
    for name in _STAND_INS:
        stand_in = f"./node-{name.replace('/', '-')}.mjs"
        imports[name] = imports[f"node:{name}"] = stand_in
        scopes[stand_in] = {f"node:{name}": f"node:{name}"}
    (folder / "imports.json").write_text(json.dumps({"imports": imports, "scopes": scopes}))


def _launch(deno: str, home: Path, hosts: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start Deno with access to only its own folder and the allowed hosts."""
    command = [
        *(deno, "run", "--quiet", "--no-prompt", "--no-check"),
        *("--no-config", "--no-lock", "--no-npm", "--no-remote", "--cached-only"),
        *("--allow-read=.", "--allow-write=.", "--unstable-worker-options"),
        *([f"--allow-net={','.join(hosts)}"] if hosts else []),
        "--import-map=.wf-script/imports.json",
        f"--v8-flags=--max-old-space-size={_MAX_HEAP_MB}",
        ".wf-script/supervisor.mjs",
    ]
    environment = _ENVIRONMENT | {"HOME": str(home), "DENO_DIR": str(home / "deno")}
    if sys.platform == "win32":  # Nothing starts without it.
        environment["SYSTEMROOT"] = os.environ["SYSTEMROOT"]
    pipe = subprocess.PIPE
    # In a session of its own, Deno survives a signal to our group long enough to clean up.
    return subprocess.Popen(
        command,
        cwd=home,
        env=environment,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    )


def _limit(pid: int, timeout_ms: int) -> None:
    """Limit a process's memory, file size and processor time, on Linux.

    The supervisor waits for our first message, so these hold before any script runs.
    """
    if sys.platform != "linux":
        return
    import resource

    # The supervisor leaves when we are killed, and the limit on processor time backs that up.
    seconds = (timeout_ms // 1000 + START_UP_SECONDS) * (os.cpu_count() or 1)
    for kind, most in (
        (resource.RLIMIT_DATA, _MAX_RESERVED_BYTES),
        (resource.RLIMIT_FSIZE, _MAX_FILE_BYTES),
        (resource.RLIMIT_CPU, seconds),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(OSError, ValueError):  # A lower limit is already in force.
            resource.prlimit(pid, kind, (most, most))
