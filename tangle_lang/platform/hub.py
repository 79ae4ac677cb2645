"""Runs the user's own `tangle hub`, which holds their credentials so that we never do."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Thread
from typing import IO

from tangle_lang.base.redaction import redact
from tangle_lang.catalog.replies import HubError, Reply, parse_reply
from tangle_lang.catalog.store import MAX_CATALOG_BYTES, CatalogError
from tangle_lang.catalog.sync import Ask

TIMEOUT_SECONDS = 60
_LINGER_SECONDS = 2
"""How long to wait for output that a process started by `tangle` still holds open."""
_BY_HAND = "run that command yourself to see what is wrong"


@contextmanager
def asking() -> Iterator[Ask]:
    """Leaving it ends the calls that other threads are still waiting for."""
    started: list[subprocess.Popen[bytes]] = []
    try:
        yield partial(_ask, started)
    finally:
        for process in started:
            process.kill()


def _ask(started: list[subprocess.Popen[bytes]], arguments: list[str]) -> Reply:
    name = f"`tangle hub {' '.join(arguments)} --json`"
    started.append(process := _start(["hub", *arguments, "--json"]))
    status, stdout, stderr = _outcome(process, name)
    stdout_json = _without_notices(stdout)
    for text in (_without_notices(stderr), stdout_json if status else ""):
        with suppress(CatalogError):  # the reference gives neither an error's stream nor its status
            parse_reply(text, name)  # raises the Hub's own error, if this is one
    if status == 0:
        try:
            return parse_reply(stdout_json, f"the reply to {name}")
        except CatalogError as error:
            raise HubError(str(error), _BY_HAND) from None
    said = " ".join(redact((stderr or stdout)[:5000]).split())[:300]
    message = f"{name} failed with status {status}"
    raise HubError(f"{message}: {said}" if said else message, _BY_HAND)


def _without_notices(text: str) -> str:
    """Node and its packages print warnings and news of updates around the JSON."""
    start = re.search(r"^\{", text, re.MULTILINE)
    return text[start.start() : text.rfind("}") + 1] if start else text


def _outcome(process: subprocess.Popen[bytes], name: str) -> tuple[int, str, str]:
    """Its status, standard output and standard error, within limits of time and size."""
    stdout, stderr = bytearray(), bytearray()
    readers = [
        Thread(target=_collect, args=(process, stream, data), daemon=True)
        for stream, data in ((process.stdout, stdout), (process.stderr, stderr))
    ]
    try:
        for reader in readers:
            reader.start()
        status = process.wait(TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise HubError(f"{name} gave no answer in {TIMEOUT_SECONDS} seconds", _BY_HAND) from None
    finally:
        process.kill()
        process.wait()
    for reader in readers:
        reader.join(_LINGER_SECONDS)
    if max(len(stdout), len(stderr)) > MAX_CATALOG_BYTES:
        raise HubError(f"{name} printed more than {MAX_CATALOG_BYTES >> 20} MiB", _BY_HAND)
    return status, stdout.decode(errors="replace"), stderr.decode(errors="replace")


def _start(arguments: list[str]) -> subprocess.Popen[bytes]:
    program = shutil.which("tangle")
    if program is None:
        raise HubError(
            "there is no `tangle` command on your PATH",
            "install Tangle's CLI, or give saved replies to `tangle-lang catalog import`",
        )
    try:
        return subprocess.Popen(
            [program, *arguments],
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        raise HubError(f"cannot run {program}: {error.strerror}", "install it again") from None


def _collect(process: subprocess.Popen[bytes], stream: IO[bytes], data: bytearray) -> None:
    with stream:
        while piece := stream.read(1 << 16):
            data += piece
            if len(data) > MAX_CATALOG_BYTES:
                process.kill()
                return
