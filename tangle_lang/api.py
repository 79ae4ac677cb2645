"""The Python API. What this module exports is stable; the other modules are internal."""

import json
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.records import Finding, finding
from tangle_lang.ir.compiler import Compilation, InvalidIRError, load_program
from tangle_lang.ir.encoding import to_json
from tangle_lang.ir.program import Program
from tangle_lang.model.workflow import Workflow
from tangle_lang.runtime.encoding import run_to_json
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.runtime.scenario import Options
from tangle_lang.schema.json_schema import json_schema
from tangle_lang.semantic.environment import Environment
from tangle_lang.testing.batches import Batch
from tangle_lang.testing.checks import check_tests
from tangle_lang.testing.running import run_scenario
from tangle_lang.testing.subjects import RefusedError, Subjects
from tangle_lang.workspace.files import FileError, read_source
from tangle_lang.workspace.project import ConfigurationError, Projects, is_test_file

__all__ = [
    "CompileError",
    "ConfigurationError",
    "FileError",
    "Finding",
    "InvalidIRError",
    "Program",
    "ScriptsUnavailableError",
    "compile",
    "load_program",
    "run",
    "schema",
    "test",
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
    workflow: str | PathLike[str],
    *,
    now: datetime | None = None,
    rejudge_guards: bool | None = None,
) -> list[Finding]:
    """Every finding, hints included, in the order of the text.

    A `str` is a workflow's text. A path is read, and checked with its project's configuration
    and catalog. `now` needs a time zone.
    """
    if not isinstance(workflow, str) and is_test_file(Path(workflow)):
        source = read_source(workflow)
        return [finding(source, each) for each in check_tests(source, _subjects(None)).diagnostics]
    compilation = _compilation(workflow, now, rejudge_guards)
    return [finding(compilation.source, each) for each in compilation.diagnostics]


def compile(workflow: str | PathLike[str], *, now: datetime | None = None) -> Program:
    """The workflow's program, which `to_json` turns into the IR. Raises `CompileError`."""
    compilation = _compilation(workflow, now, None)
    if compilation.errors or not compilation.program:
        raise CompileError([finding(compilation.source, each) for each in compilation.errors])
    return compilation.program


def run(
    workflow: str | PathLike[str],
    scenario: Mapping[str, Json] | PathLike[str] | None = None,
    *,
    now: datetime | None = None,
    rejudge_guards: bool | None = None,
    allow_egress: bool = False,
) -> dict[str, Json]:
    """One run, as `tangle-lang run --format json` prints it. `now` serves a scenario with none.

    Raises `CompileError` if the workflow or the scenario has errors.
    """
    if isinstance(workflow, str):
        source, subjects = (
            Source(workflow),
            Subjects(lambda _: Environment(None, rejudge_guards is not False)),
        )
    else:
        source, subjects = read_source(workflow), _subjects(rejudge_guards)
    if scenario is None or isinstance(scenario, Mapping):
        written = Source(json.dumps(dict(scenario or {}), indent=1), "<scenario>")
    else:
        written = read_source(scenario)
    options = Options(allow_egress=allow_egress)
    try:
        return run_to_json(run_scenario(source, written, subjects, _clock(now), options))
    except RefusedError as error:
        raise CompileError([finding(error.source, each) for each in error.diagnostics]) from None


def test(
    file: str | PathLike[str],
    *,
    now: datetime | None = None,  # noqa: PT028
    rejudge_guards: bool | None = None,  # noqa: PT028
    allow_egress: bool = False,  # noqa: PT028
) -> dict[str, Json]:
    """The results of a test file's cases, as `tangle-lang test --format json` prints them."""
    options = Options(allow_egress=allow_egress)
    batch = Batch([os.fspath(file)], _subjects(rejudge_guards), options)
    list(batch.run(_clock(now)))
    return batch.to_json()


def schema() -> dict[str, Json]:
    """The JSON Schema of a workflow."""
    return json_schema(Workflow)


def _compilation(workflow: str | PathLike[str], now: datetime | None, rejudge: bool) -> Compilation:
    now = _clock(now)
    if isinstance(workflow, str):
        return Compilation(Source(workflow), Environment(now, rejudge is not False))
    path = Path(workflow)
    _projects.refresh()
    return _projects.of_file(path).compile(read_source(path), path, now, rejudge)


def _subjects(rejudge_guards: bool) -> Subjects:
    _projects.refresh()
    return _projects.subjects(rejudge_guards)


def _clock(now: datetime | None) -> datetime:
    return (now or datetime.now(UTC)).astimezone(UTC)
