"""The former loaders, kept only until their last callers use `Workspace`."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Literal, TypeVar

from tangle_lang.base.source import Source
from tangle_lang.base.types import Type
from tangle_lang.catalog.inference import type_of_schema, type_of_value
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.reporting import finished
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.environment import Environment
from tangle_lang.syntax.loader import Document, load
from tangle_lang.syntax.nodes import Mapping, Node
from tangle_lang.workspace.files import FileError, read_source, read_text
from tangle_lang.workspace.project import ConfigurationError

if TYPE_CHECKING:
    from tangle_lang.testing.subjects import Subjects

CONFIGURATION_FILE = "tangle-lang.toml"
DEFAULT_CATALOG = ".tangle/catalog.json"
_MAX_CONFIGURATION_BYTES = 64 * 1024
_MAX_PAYLOAD_BYTES = 2 * 1024 * 1024
_ROOT_MARKS = (DEFAULT_CATALOG, ".tangle/workflows", ".git")

Matcher = Callable[[str], bool]
_T = TypeVar("_T")


class Project:
    """Raises `ConfigurationError` or `FileError` if its settings cannot be used.

    A forgiving project lists those in `faults` instead, and does without the part at fault.
    """

    def __init__(self, root: Path, forgiving: bool = False) -> None:
        self.root = root
        self.faults: list[ConfigurationError | FileError] = []
        self._forgiving = forgiving
        self._stamps: dict[Path, object] = {}
        self._settings: Node = Mapping(0, False)
        with self._noting_faults():
            self._settings = self._read_settings()
        values = self._settings.value
        self.catalog_path: Path = root / values.get("catalog", DEFAULT_CATALOG)
        self._excluded = _matcher(values.get("exclude"))
        self._payloads = []
        for entry in self._settings.elements("payloads"):
            with self._noting_faults():
                self._payloads.append(self._read_payload(entry))
        self._environment: Environment | None = None

    def environment(
        self, path: Path, now: datetime | None, rejudge_guards: bool | None = None
    ) -> Environment:
        """For the workflow at a path."""
        base = self._environment = self._environment or self._base_environment()
        payloads = {
            key: payload
            for key, is_for, payload in self._payloads
            if not is_for or is_for(self._relative(path))
        }
        rejudge = base.rejudge_guards if rejudge_guards is None else rejudge_guards
        return Environment(now, rejudge, base.catalog, payloads, severities=base.severities)

    def compile(
        self, source: Source, path: Path, now: datetime | None, rejudge_guards: bool | None = None
    ) -> Compilation:
        return Compilation(source, self.environment(path, now, rejudge_guards))

    def check(
        self, source: Source, path: Path, now: datetime | None, rejudge_guards: bool | None = None
    ) -> list[Diagnostic]:
        """What `validate` and the editor show for a file."""
        if not is_test_file(path):
            return self.compile(source, path, now, rejudge_guards).diagnostics
        from tangle_lang.testing.checks import check_tests
        from tangle_lang.testing.subjects import Subjects

        subjects = Subjects(lambda workflow: self.environment(workflow, None))
        return check_tests(Source(source.text, str(path)), subjects).diagnostics

    def excludes(self, path: Path) -> bool:
        return bool(self._excluded and self._excluded(self._relative(path)))

    @property
    def is_stale(self) -> bool:
        """Whether a file that it was read from has changed, appeared or gone."""
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except (ConfigurationError, FileError) as fault:
            if not self._forgiving:
                raise
            self.faults.append(fault)

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def _watch(self, path: Path) -> bool:
        """Notes a file for `is_stale`, and tells whether it exists."""
        self._stamps[path] = _stamp(path)
        return self._stamps[path] is not None

    def _read_settings(self) -> Node:
        path = self.root / CONFIGURATION_FILE
        if not self._watch(path):
            return Mapping(0, False)
        from tangle_lang.workspace.configuration import read_configuration

        source = read_source(path, _MAX_CONFIGURATION_BYTES)
        settings, faults = read_configuration(source)
        self._document = Document(source, settings, [], [], [])
        if faults := [f for f in faults if f.severity == "error"]:
            raise self._refusal(faults)
        return settings

    def _refusal(self, faults: list[Diagnostic]) -> ConfigurationError:
        ordered = sorted(faults, key=lambda fault: fault.span)
        return ConfigurationError(
            self._document.source, [finished(self._document, f) for f in ordered]
        )

    def _read_payload(self, entry: Node) -> tuple[tuple[str, str | None], Matcher | None, Type]:
        from tangle_lang.catalog.store import CatalogError, parse_json
        from tangle_lang.workspace.rules import INVALID_CONFIGURATION

        name = entry.get("sample") or entry.get("schema")
        assert name
        self._watch(path := self.root / name.value)
        try:
            data = parse_json(read_text(path, _MAX_PAYLOAD_BYTES), name.value)
            if entry.get("sample") and not isinstance(data, dict):
                raise FileError(f"{name.value} must hold one JSON object, as a delivery does")
        except (FileError, CatalogError) as error:
            raise self._refusal([INVALID_CONFIGURATION.at(name.span, str(error))]) from None
        payload = type_of_value(data) if entry.get("sample") else type_of_schema(data, closed=True)
        key = entry.value["trigger"], entry.value.get("event")
        return key, _matcher(entry.value.get("files")), payload

    def _base_environment(self) -> Environment:
        values = self._settings.value
        environment = Environment(
            rejudge_guards=values.get("rejudge-guards", True),
            severities=values.get("severity", {}),
        )
        if self._watch(self.catalog_path):
            from tangle_lang.catalog.store import parse_catalog

            with self._noting_faults():
                catalog = read_catalog(self.catalog_path, parse_catalog)
                environment = environment._replace(catalog=catalog)
        return environment


class Projects:
    """Finds the project that a file belongs to, and reads each project once."""

    def __init__(self, forgiving: bool = False) -> None:
        self._forgiving = forgiving
        self._by_folder: dict[str, Project] = {}
        self._by_root: dict[Path, Project] = {}

    def of_file(self, path: Path) -> Project:
        return self.of_folder(os.path.dirname(path))

    def of_folder(self, folder: str | Path) -> Project:
        if (key := str(folder)) not in self._by_folder:
            root = find_root(Path(os.path.abspath(folder)))
            if root not in self._by_root:
                self._by_root[root] = Project(root, self._forgiving)
            self._by_folder[key] = self._by_root[root]
        return self._by_folder[key]

    def subjects(self, rejudge_guards: bool | None = None) -> "Subjects":
        """Loads workflows to be run, each with the settings of its own project."""
        from tangle_lang.testing.subjects import Subjects

        return Subjects(lambda path: self.of_file(path).environment(path, None, rejudge_guards))

    def refresh(self) -> None:
        """Forget what has changed on disk. For a process that lives long."""
        self._by_folder.clear()
        self._by_root = {root: each for root, each in self._by_root.items() if not each.is_stale}


def read_catalog(path: Path, parse: Callable[[str], _T]) -> _T:
    from tangle_lang.catalog.store import MAX_CATALOG_BYTES, CatalogError

    try:
        return parse(read_text(path, MAX_CATALOG_BYTES))
    except CatalogError as error:
        raise FileError(f"{path}: {error}") from None


def is_test_file(path: PurePath) -> bool:
    return path.name.endswith((".test.yml", ".test.yaml"))


def find_root(folder: Path) -> Path:
    """The nearest folder with a configuration, else with `.tangle` files or a repository."""
    upward = [folder, *folder.parents]
    for marks in ((CONFIGURATION_FILE,), _ROOT_MARKS):
        for candidate in upward:
            if any(os.path.exists(os.path.join(candidate, mark)) for mark in marks):
                return candidate
    return folder


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def _matcher(patterns: Iterable[str] | None) -> Matcher | None:
    if not patterns:
        return None
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file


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
