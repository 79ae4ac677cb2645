"""Reading a file as it was in a git revision."""

import os
import subprocess
from tempfile import TemporaryFile

from tangle_lang.base.source import Source
from tangle_lang.workspace.files import FileError, read_stream


def read_revision(name: str) -> Source:
    """`name` is `REV:path`, with the path counted from the repository's root or from `./`."""
    if name.startswith("-"):
        raise FileError(f"cannot read {name}: a revision cannot start with `-`")
    command = ["git", "cat-file", "blob", name]
    with TemporaryFile() as complaints:
        try:
            git = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=complaints)
        except OSError:
            raise FileError(f"cannot read {name}: git is not installed") from None
        with git:
            assert git.stdout
            text = read_stream(git.stdout, name)
        if git.returncode:
            complaints.seek(0)
            said = " ".join(complaints.read().decode(errors="replace").split())
            raise FileError(f"cannot read {name}: {_reason(name, said)}")
    return Source(text, name)


def _reason(name: str, said: str) -> str:
    if said.endswith("bad file"):
        return "it is not a file"
    reason = f"git says: {said.removeprefix('fatal: ')}"
    revision, _, path = name.partition(":")
    if os.path.isfile(path):
        local = f"{revision}:./{os.path.relpath(path)}"
        if not subprocess.run(["git", "cat-file", "-e", local], capture_output=True).returncode:
            reason += f" (for a path from this folder, write {local})"
    return reason
