"""Reading a file as it was in a git revision."""

import os
import subprocess
from tempfile import TemporaryFile

from tangle_lang.files import FileError, read_stream
from tangle_lang.source import Source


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
            reason = " ".join(complaints.read().decode(errors="replace").split())
            reason = f"git says: {reason.removeprefix('fatal: ')}"
            revision, _, path = name.partition(":")
            if os.path.isfile(path) and not os.path.exists(".git") and not path.startswith("."):
                reason += f" (for a path from this folder, write {revision}:./{path})"
            raise FileError(f"cannot read {name}: {reason}")
    return Source(text, name)
