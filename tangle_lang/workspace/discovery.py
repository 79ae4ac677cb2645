"""Which files are ours. All other YAML is left alone."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Literal

from tangle_lang.base.source import Source
from tangle_lang.syntax.loader import load
from tangle_lang.workspace.files import FileError, read_source
from tangle_lang.workspace.project import Projects, is_test_file

FileKind = Literal["workflow", "test"]

_YAML = (".yml", ".yaml")
_FOREIGN_FOLDERS = {".git", "node_modules"}
_TOP_LEVEL = r"""^["']?(?:{})["']?[ \t]*:"""
_DO = re.compile(_TOP_LEVEL.format("do"), re.MULTILINE)
_ON_OR_NAME = re.compile(_TOP_LEVEL.format("on|name"), re.MULTILINE)
_TEST_KEY = re.compile(_TOP_LEVEL.format("workflow|cases"), re.MULTILINE)
_DO_ANYWHERE = re.compile(r"""\bdo["']?[ \t]*:""")


def kind_by_name(path: PurePath) -> FileKind | None:
    if path.suffix not in _YAML:
        return None
    if is_test_file(path):
        return "test"
    in_folder = "/.tangle/workflows/" in "/" + path.as_posix()
    return "workflow" if in_folder or path.stem.endswith(".tangle") else None


def has_workflow_shape(source: Source) -> bool:
    """Whether it has a top-level `do` with `on` or `name`, even if it is broken further in."""
    if _DO.search(source.text) and _ON_OR_NAME.search(source.text):
        return True
    if not _DO_ANYWHERE.search(source.text):
        return False
    root = load(source).root  # flow style, or indented as a whole
    return bool(root.get("do") and (root.get("on") or root.get("name")))


def has_test_shape(source: Source) -> bool:
    """Other tools name their files `*.test.yml` too. Ours have a `workflow` or `cases`."""
    if _TEST_KEY.search(source.text):
        return True
    root = load(source).root  # flow style, or indented as a whole
    return bool(root.get("workflow") or root.get("cases"))


def discover(folder: Path, projects: Projects) -> Iterator[tuple[Path, FileKind]]:
    """Our files below a folder, in a stable order, without those that a configuration excludes."""
    kinds = ((path, kind_of(path, projects)) for path in _yaml_files(folder))
    return ((path, kind) for path, kind in kinds if kind)


def kind_of(path: Path, projects: Projects) -> FileKind | None:
    """None for a YAML file that is not ours, or is excluded."""
    kind = kind_by_name(Path(os.path.abspath(path))) or _kind_by_content(path)
    if not kind or (kind == "test" and _is_foreign_test(path)):
        return None
    return None if projects.of_file(path).excludes(path) else kind


def _yaml_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        is_virtual_environment = "pyvenv.cfg" in names
        folders[:] = [] if is_virtual_environment else sorted(set(folders) - _FOREIGN_FOLDERS)
        paths = (Path(parent, name) for name in sorted(names) if name.endswith(_YAML))
        yield from (path for path in paths if path.is_file())


def _kind_by_content(path: Path) -> FileKind | None:
    try:
        return "workflow" if has_workflow_shape(read_source(path)) else None
    except FileError:  # nothing shows that it is ours
        return None


def _is_foreign_test(path: Path) -> bool:
    try:
        return not has_test_shape(read_source(path))
    except FileError:  # reported when it is checked, so that no test is dropped in silence
        return False
