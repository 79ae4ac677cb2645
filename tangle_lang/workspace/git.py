"""Runs git, and asks it what it ignores."""

import os
import subprocess

from tangle_lang.base.errors import FileError


def git(folder: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """Run git in a folder and return its output. Raises `FileError` with git's complaint."""
    # A repository's own settings could otherwise name a program for git to start.
    command = [_program(), "-C", folder, "-c", "core.fsmonitor=false", *arguments]
    # A git hook gets these as paths from its own folder, which is not always the one we ask about.
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except OSError:
        raise FileError("git is not installed") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise FileError(f"git says: {said.removeprefix('fatal: ')}")
    return done.stdout


def ignored_paths(folder: str) -> set[str]:
    """Return what git ignores below a folder. Outside a repository, that is nothing."""
    options = ["--others", "--ignored", "--exclude-standard", "--directory", "-z"]
    try:
        listed = git(folder, "ls-files", *options)
    except FileError:
        return set()
    return {os.path.abspath(os.path.join(folder, name)) for name in names_in(listed)}


def _program() -> str:
    """Find git on the search path. Windows would look in the current folder first."""
    name = "git.exe" if os.name == "nt" else "git"
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.access(path := os.path.join(folder, name), os.X_OK):
            return path
    raise FileError("git is not installed")


def names_in(listed: bytes) -> list[str]:
    """Split git's NUL-separated output into file names."""
    return [os.fsdecode(name) for name in listed.split(b"\0") if name]
