"""Reads the files that scripts are developed in."""

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import BOM, Source
from tangle_lang.base.wording import listing, quote
from tangle_lang.workspace.dependencies import path_from
from tangle_lang.workspace.discovery import is_file
from tangle_lang.workspace.file_systems import FileSystem
from tangle_lang.workspace.files import read_text

_SUFFIXES = (".ts", ".mts", ".js", ".mjs")
_MAX_BYTES = 64 * 1024


def is_script_file(path: str) -> bool:
    """Tell whether a path has a script file's extension."""
    return path.endswith(_SUFFIXES)


def read_script(workflow: Source, files: FileSystem, name: str) -> str:
    """Read the file that a script is developed in, or raise `FileError`.

    It must be code, since a fix shows all of it.
    """
    path = path_from(workflow, name)
    if not is_file(path, files):
        raise FileError(f"there is no file {quote(name)}")
    if not is_script_file(files.real_path(path)):
        raise FileError(f"a script's file must end in {listing(_SUFFIXES, 'or')}")
    return read_text(path, _MAX_BYTES, files).removeprefix(BOM)
