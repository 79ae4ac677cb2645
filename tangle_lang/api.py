"""The Python API. What this module exports is stable; the other modules are internal."""

from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from tangle_lang.analysis.environment import Environment
from tangle_lang.compiler import Compilation, InvalidIRError, load_program
from tangle_lang.files import FileError, read_text
from tangle_lang.ir.encoding import to_json
from tangle_lang.ir.program import Program
from tangle_lang.model.workflow import Workflow
from tangle_lang.project import ConfigurationError, Projects
from tangle_lang.records import Finding, finding
from tangle_lang.schema.json_schema import json_schema
from tangle_lang.source import Source
from tangle_lang.values import Json

__all__ = [
    "CompileError",
    "ConfigurationError",
    "FileError",
    "Finding",
    "InvalidIRError",
    "Program",
    "compile",
    "load_program",
    "schema",
    "to_json",
    "validate",
]

_projects = Projects()


class CompileError(Exception):
    """The workflow has errors, which `findings` lists."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(f"{each.file}:{each.range.line}: {each.message}" for each in self.findings)


def validate(
    workflow: str | PathLike[str], *, now: datetime | None = None, rejudge_guards: bool = False
) -> list[Finding]:
    """Every finding, hints included, in the order of the text.

    A `str` is a workflow's text. A path is read, and checked with its project's configuration
    and catalog. `now` needs a time zone.
    """
    compilation = _compilation(workflow, now, rejudge_guards)
    return [finding(compilation.source, each) for each in compilation.diagnostics]


def compile(workflow: str | PathLike[str], *, now: datetime | None = None) -> Program:
    """The workflow's program, which `to_json` turns into the IR. Raises `CompileError`."""
    compilation = _compilation(workflow, now, False)
    if compilation.errors or not compilation.program:
        raise CompileError([finding(compilation.source, each) for each in compilation.errors])
    return compilation.program


def schema() -> dict[str, Json]:
    """The JSON Schema of a workflow."""
    return json_schema(Workflow)


def _compilation(workflow: str | PathLike[str], now: datetime | None, rejudge: bool) -> Compilation:
    now = (now or datetime.now(UTC)).astimezone(UTC)
    if isinstance(workflow, str):
        return Compilation(Source(workflow), Environment(now, rejudge))
    path = Path(workflow)
    _projects.refresh()
    return _projects.of_file(path).compile(Source(read_text(path), str(path)), path, now, rejudge)
