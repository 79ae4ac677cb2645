"""Runs a TypeScript module under Deno, in a box that it cannot leave."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.runtime.sandbox.protocol import START_UP_SECONDS, Conversation, Ending, Job, Server

_MODULES = Path(__file__).with_name("box")
_MAX_HEAP_MB = 512
_MAX_MEMORY_BYTES = 1024**3
_MAX_FILE_BYTES = 256 * 1024**2
_SCRIPT = ".wf-script/src/index.mts"
# Node finds these with no `node:` before them.
_NODE_MODULES = """assert assert/strict async_hooks buffer child_process console crypto dns events
fs fs/promises http https module net os path path/posix perf_hooks process querystring readline
stream stream/promises string_decoder timers timers/promises tls url util vm worker_threads zlib"""
_ENVIRONMENT = {
    "NO_COLOR": "1",
    "DENO_NO_UPDATE_CHECK": "1",
    "DENO_NO_PACKAGE_JSON": "1",
    "TZ": "UTC",
}


def execute(job: Job, serve: Server) -> Ending:
    deno = _find_deno()
    try:
        with tempfile.TemporaryDirectory(prefix="tangle-", ignore_cleanup_errors=True) as folder:
            home = Path(folder).resolve()
            box = _stage(home, job.source)
            with _launch(deno, home, box, job) as process:
                ending = Conversation(process, job, serve).hold()
    except OSError as error:
        raise ScriptsUnavailableError(f"cannot run a script: {error.strerror}") from None
    if ending.error:  # the folder's name differs from run to run
        ending.error = ending.error.replace(f"{box.as_uri()}/", "").replace(str(home), "")
    return ending


def _find_deno() -> str:
    try:
        from deno import find_deno_bin

        return str(find_deno_bin())
    except (ImportError, FileNotFoundError):
        raise ScriptsUnavailableError(
            "running a `script.run` needs Deno, from the `scripts` extra: run "
            "`pip install '.[scripts]'` in a checkout or `pip install deno`, or mock the step"
        ) from None


def _stage(home: Path, source: str) -> Path:
    box = home / "box"
    (box / _SCRIPT).parent.mkdir(parents=True)
    (box / _SCRIPT).write_text(source, encoding="utf-8", errors="replace", newline="")
    for module in _MODULES.glob("*.mjs"):
        shutil.copyfile(module, box / ".wf-script" / module.name)
    imports = {name: f"node:{name}" for name in _NODE_MODULES.split()}
    (box / ".wf-script/imports.json").write_text(json.dumps({"imports": imports}))
    return box


def _launch(deno: str, home: Path, box: Path, job: Job) -> "subprocess.Popen[bytes]":
    command = [
        *(deno, "run", "--quiet", "--no-prompt", "--no-check", "--no-code-cache"),
        *("--no-config", "--no-lock", "--no-npm", "--no-remote", "--cached-only"),
        *("--allow-read=.", "--allow-write=.", "--deny-write=.wf-script"),
        *("--allow-env=TMPDIR", "--import-map=.wf-script/imports.json"),
        *([f"--allow-net={','.join(job.hosts)}"] if job.hosts else []),
        f"--seed={job.seed}",
        f"--v8-flags=--max-old-space-size={_MAX_HEAP_MB}",
        ".wf-script/runner.mjs",
    ]
    environment = _ENVIRONMENT | {
        "HOME": str(home),
        "DENO_DIR": str(home / "deno"),
        "TMPDIR": str(box),
    }
    if sys.platform == "win32":  # nothing starts without it
        environment["SYSTEMROOT"] = os.environ["SYSTEMROOT"]
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command, cwd=box, env=environment, stdin=pipe, stdout=pipe, stderr=pipe
    )
    if sys.platform == "linux":
        import resource

        # The runner waits for our first line, so these hold before any of the script runs.
        # The limit on processor time ends a busy script even if we are killed.
        seconds = (job.timeout_ms // 1000 + START_UP_SECONDS) * (os.cpu_count() or 1)
        for kind, most in (
            (resource.RLIMIT_DATA, _MAX_MEMORY_BYTES),
            (resource.RLIMIT_FSIZE, _MAX_FILE_BYTES),
            (resource.RLIMIT_CPU, seconds),
            (resource.RLIMIT_CORE, 0),
        ):
            with suppress(OSError, ValueError):  # a lower limit is already in force
                resource.prlimit(process.pid, kind, (most, most))
    return process
