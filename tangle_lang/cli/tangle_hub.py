"""Runs the user's own `tangle hub`, which holds their credentials so that we never do."""

import shutil
import subprocess

from tangle_lang.catalog.replies import HubError, Reply, parse_reply
from tangle_lang.catalog.store import CatalogError
from tangle_lang.secrets import redact

TIMEOUT_SECONDS = 60
_BY_HAND = "run that command yourself to see what is wrong"


def ask(arguments: list[str]) -> Reply:
    name = f"`tangle hub {' '.join(arguments)} --json`"
    done = _run(["hub", *arguments, "--json"], name)
    if done.returncode == 0:
        return parse_reply(done.stdout, f"the reply to {name}")
    for stream in (done.stdout, done.stderr):
        try:
            parse_reply(stream, name)  # raises the Hub's own error, if this is one
        except CatalogError:
            continue
    said = redact(" ".join((done.stderr or done.stdout).split())[:300])
    message = f"{name} failed with status {done.returncode}"
    raise HubError(f"{message}: {said}" if said else message, _BY_HAND)


def _run(arguments: list[str], name: str) -> subprocess.CompletedProcess[str]:
    program = shutil.which("tangle")
    if program is None:
        raise HubError(
            "there is no `tangle` command on your PATH",
            "install Tangle's CLI, or give saved replies to `tangle-lang catalog import`",
        )
    try:
        return subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise HubError(f"{name} gave no answer in {TIMEOUT_SECONDS} seconds", _BY_HAND) from None
    except OSError as error:
        raise HubError(f"cannot run {program}: {error.strerror}", "install it again") from None
