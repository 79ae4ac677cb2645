"""A project is a folder of workflows that share a configuration and a catalog."""

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, get_args

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.base.types import ANY, OPEN_OBJECT, Type
from tangle_lang.base.values import Json
from tangle_lang.catalog.hub import BUILTIN, Catalog
from tangle_lang.diagnostics.findings import Diagnostic, FaultyFileError
from tangle_lang.diagnostics.reporting import finished
from tangle_lang.semantic.environment import MANUAL, WEBHOOK, Environment
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Mapping, Node, Scalar
from tangle_lang.workspace.file_systems import FileSystem
from tangle_lang.workspace.files import read_source, read_text
from tangle_lang.workspace.kinds import WORKFLOWS_FOLDER
from tangle_lang.workspace.patterns import Matcher, matcher
from tangle_lang.workspace.rules import INVALID_CONFIGURATION

if TYPE_CHECKING:
    from tangle_lang.catalog.conduct import Declaration

CONFIGURATION_FILE = "tangle-lang.toml"
DEFAULT_CATALOG = os.path.join(".tangle", "catalog.json")
_MAX_CONFIGURATION_BYTES = 64 * 1024
_MAX_SAMPLE_BYTES = 2 * 1024 * 1024
_ROOT_MARKS = (DEFAULT_CATALOG, WORKFLOWS_FOLDER, ".git")


class ConfigurationError(FaultyFileError):
    """`tangle-lang.toml` has errors."""


class _Payload(NamedTuple):
    key: tuple[str, str | None]
    is_for: Matcher | None
    type: Type | None
    is_trusted: bool | None
    """None if the entry does not say."""
    sample: str | None
    """The name of the sample that gave it its type, if one did."""


class Project:
    """The settings of one folder of workflows.

    A part of them that cannot be used is left out, and listed in `faults`.
    """

    def __init__(self, root: str, files: FileSystem) -> None:
        self.root = root
        self.faults: list[ConfigurationError | FileError] = []
        self.warnings: list[Diagnostic] = []
        """These point into `configuration`."""
        self.configuration = Source("", os.path.join(root, CONFIGURATION_FILE))
        self._files = files
        self._stamps: dict[str, object] = {}
        self._settings = self._read_settings()
        values = self._settings.value
        self.catalog_path = self._path(values.get("catalog", DEFAULT_CATALOG))
        self.workflows = {
            key: self._path(name) for key, name in values.get("workflows", {}).items()
        }
        """The file of each workflow id that the configuration maps."""
        self.typescript: bool = values.get("typescript", False)
        self._excluded = matcher(values.get("exclude"))

    def environment(self, path: str, now: datetime | None = None) -> Environment:
        """Return the settings of the workflow at a path. This may add to `faults`."""
        environment = self._shared_environment._replace(now=now)
        if not self._payloads:
            return environment
        entries = self._payloads_for(path)
        return environment._replace(
            payloads={each.key: each.type for each in entries if each.type},
            trusted={each.key for each in entries if each.is_trusted},
            distrusts_hook=any(e.key[0] == WEBHOOK and e.is_trusted is False for e in entries),
        )

    def payload_samples(self, path: str) -> dict[tuple[str, str | None], str]:
        """Return the samples that type the payloads of a workflow, by trigger and event."""
        typed = {each.key: each for each in self._payloads_for(path) if each.type}
        return {key: each.sample for key, each in typed.items() if each.sample}

    @property
    def output_samples(self) -> dict[str, str]:
        """Return the sample of each tool's output, by the tool's path."""
        entries = (each.value for each in self._settings.elements("outputs"))
        return {each["tool"]: each["sample"] for each in entries if "sample" in each}

    def _payloads_for(self, path: str) -> list[_Payload]:
        """List the entries of `[[payloads]]` that apply to the workflow at a path."""
        relative = self.relative(path)
        return [each for each in self._payloads if not each.is_for or each.is_for(relative)]

    @cached_property
    def ids_by_file(self) -> dict[str, list[str]]:
        """Return the ids in `workflows`, by the real path of their file."""
        ids: dict[str, list[str]] = {}
        for workflow_id, path in self.workflows.items():
            ids.setdefault(self._files.real_path(path), []).append(workflow_id)
        return ids

    @property
    def requirements(self) -> list[Node]:
        """List the entries of `[[require]]`."""
        return list(self._settings.elements("require"))

    def require_valid(self) -> None:
        """Raise the first of the faults found so far."""
        if self.faults:
            raise self.faults[0].with_traceback(None)

    def excludes(self, path: str, is_folder: bool = False) -> bool:
        """Tell whether a path matches the configuration's `exclude`."""
        return bool(self._excluded and self._excluded(self.relative(path) + "/" * is_folder))

    @property
    def named_files(self) -> list[tuple[Scalar, str]]:
        """List each path that is written in `configuration`, with its absolute form."""
        workflows = self._settings.get("workflows")
        mapped = [name.text() for _, name in workflows.children()] if workflows else []
        names = [*mapped, self._settings.text("catalog"), *self._samples]
        return [(name, self._path(name.value)) for name in names if name]

    @property
    def patterns(self) -> list[Scalar]:
        """List the patterns that choose files: those of `exclude`, `files` and `except`."""
        entries = [*self._settings.elements("payloads"), *self.requirements]
        lists = [each.get(key) for each in entries for key in ("files", "except")]
        return [
            name
            for each in (self._settings.get("exclude"), *lists)
            if each
            for name in each.texts()
        ]

    @property
    def inputs(self) -> list[str]:
        """List the files that the settings come from, whether or not they exist."""
        samples = [self._path(name.value) for name in self._samples]
        return [self.configuration.name, self.catalog_path, *samples]

    @property
    def _samples(self) -> list[Scalar]:
        """List the names of the sample and schema files that the configuration gives."""
        entries = [*self._settings.elements("payloads"), *self._settings.elements("outputs")]
        return list(filter(None, map(_file_of, entries)))

    @property
    def is_stale(self) -> bool:
        """Tell whether a file that it was read from has changed, appeared or gone."""
        return any(self._files.status(path) != stamp for path, stamp in self._stamps.items())

    @property
    def has_lost_a_workflow(self) -> bool:
        """Tell whether a mapped file is gone that has not been reported missing."""
        mapped = self.workflows.values()
        return any(path not in self._stamps and not self._files.status(path) for path in mapped)

    @cached_property
    def _shared_environment(self) -> Environment:
        """Build the settings that all of the project's workflows share."""
        values = self._settings.value
        workflows = self._settings.get("workflows")
        for _, name in workflows.children() if workflows else ():
            if not self._files.status(path := self._path(name.value)):
                self._watch(path)
                self._refuse(
                    name, f"there is no file {name.value}", "give its path from this folder"
                )
        outputs = {e.value["tool"]: self._type_of(e) for e in self._settings.elements("outputs")}
        return Environment(
            rejudge_guards=values.get("rejudge-guards", True),
            catalog=self._read_catalog() or BUILTIN,
            outputs={tool: output for tool, output in outputs.items() if output},
            effects=tuple(map(_declaration, values.get("effects", ()))),
            severities=values.get("severity", {}),
        )

    @cached_property
    def _payloads(self) -> list[_Payload]:
        """Load the entries of `[[payloads]]`, with their types."""
        return list(map(self._payload, self._settings.elements("payloads")))

    def _payload(self, entry: Node) -> _Payload:
        """Parse one configured payload: its trigger, files, type, trust and sample."""
        values, declared = entry.value, self._type_of(entry, is_delivery=True)
        return _Payload(
            key=(values["trigger"], values.get("event")),
            is_for=matcher(values.get("files")),
            type=declared or (OPEN_OBJECT if values["trigger"] == MANUAL else None),
            is_trusted=values.get("trusted"),
            sample=values.get("sample") if declared else None,
        )

    def _read_catalog(self) -> Catalog | None:
        """Load the project's catalog file, or return None and record any fault."""
        if not self._watch(self.catalog_path):
            if name := self._settings.get("catalog"):
                advice = "correct the path, or create the file with `tangle-lang catalog sync`"
                self._refuse(name, f"there is no catalog at {name.value}", advice)
            return None
        from tangle_lang.catalog.store import MAX_CATALOG_BYTES, CatalogError, parse_catalog

        try:
            return parse_catalog(read_text(self.catalog_path, MAX_CATALOG_BYTES, self._files))
        except CatalogError as error:
            self.faults.append(FileError(f"{self.catalog_path}: {error}"))
        except FileError as error:
            self.faults.append(error)
        return None

    def _read_settings(self) -> Node:
        """Load the configuration file's settings, or record its faults and return none."""
        empty = Mapping(0, False)
        if not self._watch(self.configuration.name):
            return empty
        from tangle_lang.workspace.configuration import read_configuration

        try:
            source = read_source(self.configuration.name, _MAX_CONFIGURATION_BYTES, self._files)
        except FileError as error:
            self.faults.append(error)
            return empty
        self.configuration = source
        settings, diagnostics = read_configuration(source)
        diagnostics = self._finished(settings, diagnostics)
        self.warnings = [each for each in diagnostics if each.severity != "error"]
        if errors := [each for each in diagnostics if each.severity == "error"]:
            self.faults.append(ConfigurationError(source, errors))
        return empty if errors else settings

    def _type_of(self, entry: Node, is_delivery: bool = False) -> Type | None:
        """Return the type of the sample or schema that an entry names, if it names one."""
        if not (name := _file_of(entry)):
            return None
        from tangle_lang.catalog.inference import (
            sure_type_of_schema,
            type_of_sample,
            type_of_schema,
        )
        from tangle_lang.catalog.store import CatalogError, parse_json

        self._watch(path := self._path(name.value))
        try:
            data = parse_json(read_text(path, _MAX_SAMPLE_BYTES, self._files), name.value)
        except (FileError, CatalogError) as error:
            self._refuse(name, str(error))
            return None
        if not entry.get("sample"):
            likely = type_of_schema(data, closed=True)
            return likely.with_sure(lambda: sure_type_of_schema(data), f"the schema {name.value}")
        if is_delivery and not isinstance(data, dict):
            self._refuse(name, f"{name.value} must hold one JSON object, as a delivery does")
            return None
        return type_of_sample(data).with_sure(
            OPEN_OBJECT if is_delivery else ANY, f"the sample {name.value}"
        )

    def _refuse(self, node: Node, message: str, advice: str | None = None) -> None:
        """Record an error at a node of the configuration."""
        errors = self._finished(
            self._settings, [INVALID_CONFIGURATION.at(node.span, message, advice)]
        )
        self.faults.append(ConfigurationError(self.configuration, errors))

    def _finished(self, settings: Node, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        """Sort the configuration's diagnostics, and complete them for display."""
        document = Document(self.configuration, settings, [], [], [])
        return [finished(document, each) for each in sorted(diagnostics, key=lambda d: d.span)]

    def _path(self, name: str) -> str:
        """Resolve a name in the configuration against the project's folder."""
        return os.path.normpath(os.path.join(self.root, name))

    def relative(self, path: str) -> str:
        """Spell a path from the project's folder, as the configuration's patterns do."""
        return os.path.abspath(path)[len(self.root) :].replace(os.sep, "/").lstrip("/")

    def _watch(self, path: str) -> bool:
        """Note a file for `is_stale`, and tell whether it exists, if only as a dead link."""
        self._stamps[path] = self._files.status(path)
        return self._stamps[path] is not None or self._files.is_link(path)


class ProjectFinder:
    """Finds the project that a file belongs to, and reads each project once."""

    def __init__(self, files: FileSystem) -> None:
        self._files = files
        self._by_folder: dict[str, Project] = {}
        self._by_root: dict[str, Project] = {}
        self._configured: dict[str, list[Project]] = {}

    def __iter__(self) -> Iterator[Project]:
        """Yield the projects that a file has been found to belong to."""
        return iter(dict.fromkeys(self._by_folder.values()))

    def of_file(self, path: str) -> Project:
        """Return the project that a file belongs to."""
        return self.of_folder(os.path.dirname(path))

    def of_folder(self, folder: str) -> Project:
        """Return the project that a folder belongs to: the nearest configured or marked one."""
        if folder not in self._by_folder:
            configured = self.configured_above(folder)
            self._by_folder[folder] = configured[0] if configured else self._at(self._root(folder))
        return self._by_folder[folder]

    def excludes(self, path: str, is_folder: bool = False) -> bool:
        """Tell whether any configuration above a path excludes it, an outer one included."""
        projects = self.configured_above(os.path.dirname(path))
        return any(project.excludes(path, is_folder) for project in projects)

    def is_root(self, folder: str) -> bool:
        """Tell whether something in a folder marks it as the top of a project."""
        return next(_marked(folder, (CONFIGURATION_FILE, *_ROOT_MARKS), self._files), "") == folder

    def refresh(self) -> None:
        """Forget what has changed since it was read."""
        self._by_folder.clear()
        self._configured.clear()
        self._by_root = {
            root: each
            for root, each in self._by_root.items()
            if not (each.is_stale or each.has_lost_a_workflow)
        }

    def configured_above(self, folder: str) -> list[Project]:
        """List the projects with a configuration at or above a folder, the nearest first."""
        if folder not in self._configured:
            roots = _marked(folder, [CONFIGURATION_FILE], self._files)
            self._configured[folder] = [self._at(root) for root in roots]
        return self._configured[folder]

    def _root(self, folder: str) -> str:
        """Return the nearest folder upward that is marked as a project, or else this one."""
        return next(_marked(folder, _ROOT_MARKS, self._files), os.path.abspath(folder))

    def _at(self, root: str) -> Project:
        """Return the project at a root, reading it once."""
        if root not in self._by_root:
            self._by_root[root] = Project(root, self._files)
        return self._by_root[root]


def repository_of(folder: str, files: FileSystem) -> str | None:
    """Return the root of the git repository that holds a folder."""
    return next(_marked(folder, [".git"], files), None)


def upward(path: str) -> Iterator[str]:
    """Yield a path in absolute form, and then each folder above it."""
    path, below = os.path.abspath(path), None
    while path != below:
        yield path
        path, below = os.path.dirname(path), path


def _marked(folder: str, marks: Iterable[str], files: FileSystem) -> Iterator[str]:
    """Yield each folder, from this one upward, that holds one of some names."""
    for each in upward(folder):
        paths = (os.path.join(each, mark) for mark in marks)
        if any(files.status(path) or files.is_link(path) for path in paths):
            yield each


def _declaration(entry: dict[str, Json]) -> "Declaration":
    """Convert an entry of `[[effects]]` to a `Declaration`."""
    from tangle_lang.catalog.conduct import Declaration, Subject

    subject = next(key for key in get_args(Subject) if key in entry)
    return Declaration(subject, entry[subject], entry["kind"])


def _file_of(entry: Node) -> Scalar | None:
    """Return the name of an entry's sample or schema."""
    return entry.text("sample") or entry.text("schema")
