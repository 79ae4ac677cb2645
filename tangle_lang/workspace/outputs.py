"""Writes a command's result to the place that a user named, unless a file would be lost."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.workspace import kinds
from tangle_lang.workspace.discovery import recognise
from tangle_lang.workspace.file_systems import Disk
from tangle_lang.workspace.files import STDIN, encoded, is_yaml, read_source
from tangle_lang.workspace.kinds import FileKind
from tangle_lang.workspace.writing import is_stream, replace_file, reporting_failure


class Destination:
    """The file or stream that a command's result goes to.

    It is checked at once, and again before the write, when all the inputs are known. `replaces` is
    the kind of file that the result is, and that it may therefore replace.
    """

    def __init__(
        self, name: str, inputs: Callable[[], list[str]], replaces: FileKind | None = None
    ) -> None:
        self.name = name
        self._inputs = inputs
        self._replaces = replaces
        self._vet()

    def write(self, text: str) -> None:
        """Replace a file, or add to a stream such as `-`, `/dev/stdout` or a named pipe."""
        descriptor = _own_descriptor(self.name)
        if descriptor is None and not is_stream(self.name):
            self._vet()
            replace_file(self.name, text)
            return
        sys.stdout.flush()
        sys.stderr.flush()
        target = self.name if descriptor is None else descriptor
        with reporting_failure(self.name), open(target, "ab", closefd=descriptor is None) as stream:
            stream.write(encoded(text))

    def _vet(self) -> None:
        """Raise `FileError` if writing here would destroy a file that matters."""
        if is_stream(self.name) or not os.path.exists(self.name):
            return
        if what := self._what_would_be_lost():
            raise FileError(
                f"{self.name} is {what}, so it was left as it is; write to another file"
            )

    def _what_would_be_lost(self) -> str | None:
        """Describe the file that a write would destroy, or return None if it may be replaced."""
        real = os.path.realpath(self.name)
        if os.path.isdir(real):
            return "a folder"
        if any(os.path.exists(each) and os.path.samefile(each, real) for each in self._inputs()):
            return "one of the files that tangle-lang reads"
        if kind := _kind_at(real):
            return None if kind == self._replaces else f"a {kind} file"
        return "a YAML file" if is_yaml(real) and os.path.getsize(real) else None


def _kind_at(path: str) -> FileKind | None:
    """Return the kind of a file. Unlike a search, this also knows a scenario not named as one."""
    try:
        source = read_source(path)
    except FileError:
        return None
    if kinds.is_scenario(source) and kinds.kind_by_ending(path) != "test":
        return "scenario"
    return recognise(source, Disk())


def _own_descriptor(name: str) -> int | None:
    """Return 1 or 2 if a name is this process's standard output or error.

    Opening that a second time would write over what it has been given already.
    """
    if name == STDIN:
        return 1
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(name), os.fstat(descriptor)):
                return descriptor
    return None
