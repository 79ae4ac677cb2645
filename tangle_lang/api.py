"""The Python API. What this module exports is stable; the other modules are internal."""

import json
import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from os import PathLike

from tangle_lang.base.errors import FileError
from tangle_lang.base.redaction import Secrets, revealing
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.records import Finding, finding
from tangle_lang.explore.limits import MOST_STATES
from tangle_lang.explore.report import explore as explore_workflow
from tangle_lang.fleet.inventory import inventory
from tangle_lang.fleet.searches import Searches
from tangle_lang.ir.encoding import to_json
from tangle_lang.ir.loaded import LoadedWorkflow, RefusedError
from tangle_lang.ir.loading import InvalidIRError, load_program
from tangle_lang.mutating.bench import plan_of
from tangle_lang.mutating.results import MutationReport, mutation_to_json
from tangle_lang.mutating.running import Mutation
from tangle_lang.runtime.encoding import run_to_json
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.runtime.scenario import Options
from tangle_lang.scenarios.running import run_scenario
from tangle_lang.schema.json_schema import json_schema
from tangle_lang.schema.language import SHAPE
from tangle_lang.semantic.tree import Program
from tangle_lang.simulate.limits import TRIALS
from tangle_lang.simulate.report import simulate as simulate_workflow
from tangle_lang.testing.batches import Batch
from tangle_lang.verification.accepting import Acceptance, AcceptingWorkspace
from tangle_lang.verification.encoding import verification_to_json
from tangle_lang.verification.stages import Limits
from tangle_lang.verification.verifying import Verification
from tangle_lang.workspace.discovery import FileSearch
from tangle_lang.workspace.files import STDIN
from tangle_lang.workspace.fleets import fleets_of, project_findings
from tangle_lang.workspace.kinds import FileKind, kind_of
from tangle_lang.workspace.project import ConfigurationError
from tangle_lang.workspace.workspace import TEXT_NAME, Workspace

__all__ = [
    "CompileError",
    "ConfigurationError",
    "FileError",
    "Finding",
    "InvalidIRError",
    "Program",
    "ScriptsUnavailableError",
    "check",
    "compile",
    "explore",
    "fleet",
    "load_program",
    "run",
    "schema",
    "simulate",
    "test",
    "to_json",
    "typescript_declarations",
    "validate",
]

_per_thread = threading.local()


class CompileError(Exception):
    """The workflow has errors, which `findings` lists."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(f"{each.file}:{each.range.line}: {each.message}" for each in self.findings)


def check(
    workflow: str | PathLike[str],
    *,
    baseline: str | PathLike[str] | None = None,
    strict: bool = False,
    now: datetime | None = None,
    rejudge_guards: bool | None = None,
    typescript: bool | None = None,
    max_states: int = MOST_STATES,
    seed: int = 0,
    trials: int = TRIALS,
    allow_egress: bool = False,
) -> dict[str, Json]:
    """Validate, explore, simulate and test a workflow or a folder, as `check --format json` does.

    Where the command exits with 2, this raises `FileError`, `ConfigurationError` or
    `ScriptsUnavailableError`.
    """
    acceptance = None if baseline is None else Acceptance(_name(baseline), is_writing=False)
    workspace = AcceptingWorkspace(acceptance, rejudge_guards, Secrets(show=True))
    limits = Limits(_clock(now), max_states, seed, trials, allow_egress)
    verification = Verification(workspace, limits, typescript)
    with revealing():
        names = [] if isinstance(workflow, str) else _search(workspace, workflow).found
        for source in [workspace.read(each.path) for each in names]:
            verification.add(source)
        if isinstance(workflow, str):
            verification.add(Source(workflow, TEXT_NAME))
        if not verification.files:
            raise FileError(f"no workflow was found in {os.fspath(workflow)}")
        verification.run()
    for _, error in (each for result in verification.results for each in result.obstacles):
        raise error
    for warning in workspace.warnings():
        warnings.warn(warning, stacklevel=2)
    accepted = acceptance.settle(verification) if acceptance else 0
    failing = ("error", "warning") if strict else ("error",)
    passed = not any(each.diagnostic.severity in failing for each in verification.problems)
    return verification_to_json(verification, verification.problems, accepted, passed)


def validate(
    workflow: str | PathLike[str],
    *,
    now: datetime | None = None,
    rejudge_guards: bool | None = None,
    typescript: bool | None = None,
) -> list[Finding]:
    """Return every finding, hints included, in the order of the text.

    A `str` is a workflow's text. A path is a workflow, a test file or a scenario, and is checked
    with its project's settings. `now` needs a time zone. `rejudge_guards` and `typescript` beat
    the settings. TypeScript raises `ScriptsUnavailableError` if it cannot check a script.
    """
    with _workspace(rejudge_guards) as workspace:
        source = _source(workspace, workflow)
        kind: FileKind = "workflow" if isinstance(workflow, str) else kind_of(source)
        found = workspace.check(source, _clock(now), kind)
        if typescript is None:
            typescript = not isinstance(workflow, str) and workspace.project(source.name).typescript
        if typescript and kind == "workflow":
            from tangle_lang.typescript.checking import TypeCheck, type_errors

            (more,) = type_errors([TypeCheck(workspace.compile(source, _clock(now)))])
            found = sorted([*found, *more], key=lambda each: each.span)
        return [finding(source, each) for each in found]


def compile(workflow: str | PathLike[str], *, now: datetime | None = None) -> Program:
    """Return the workflow's program, which `to_json` turns into the IR. Raises `CompileError`."""
    with _workspace(None) as workspace:
        return workspace.program(_source(workspace, workflow), _clock(now))


def run(
    workflow: str | PathLike[str],
    scenario: Mapping[str, Json] | PathLike[str] | None = None,
    *,
    now: datetime | None = None,
    rejudge_guards: bool | None = None,
    allow_egress: bool = False,
) -> dict[str, Json]:
    """Play one run, as `tangle-lang run --format json` does. `now` serves a scenario with none.

    Raises `CompileError` if the workflow or the scenario has errors.
    """
    with _workspace(rejudge_guards) as workspace:
        loaded = _loaded(workspace, workflow)
        if scenario is None or isinstance(scenario, Mapping):
            written = Source(json.dumps(dict(scenario or {}), indent=1), "<scenario>")
        else:
            written = workspace.read(_name(scenario))
        options = Options(allow_egress=allow_egress)
        return run_to_json(run_scenario(loaded, written, workspace, _clock(now), options))


def test(
    file: str | PathLike[str],
    *,
    now: datetime | None = None,  # noqa: PT028
    rejudge_guards: bool | None = None,  # noqa: PT028
    allow_egress: bool = False,  # noqa: PT028
    mutate: bool = False,  # noqa: PT028
) -> dict[str, Json]:
    """Run the tests of a test file, a workflow or a folder, as `test --format json` does.

    `mutate` adds what `--mutate` does. The mutants are judged in this process, on one core.
    """
    with _workspace(rejudge_guards) as workspace:
        sources = [workspace.read(name) for name in workspace.test_files(_search(workspace, file))]
        if not sources:
            raise FileError(f"no test file was found in {os.fspath(file)}")
        batch = Batch(sources, workspace, Options(allow_egress=allow_egress, is_mutating=mutate))
        list(batch.run(start := _clock(now)))
        if not mutate:
            return batch.to_json()
        plan = plan_of(batch, start, False, allow_egress, MOST_STATES)
        report = (
            MutationReport(list(Mutation(plan, workspace).results())) if batch.has_passed else None
        )
        return batch.to_json() | mutation_to_json(report)


def explore(
    workflow: str | PathLike[str],
    *,
    rejudge_guards: bool | None = None,
    max_states: int = MOST_STATES,
) -> dict[str, Json]:
    """Search every run of a workflow, or of each one in a folder, as `explore --format json` does.

    A workflow with errors is not searched, and those errors are its diagnostics.
    """
    with _workspace(rejudge_guards) as workspace:
        workflows = _written_workflows(workspace, workflow, "explore")
        results = [explore_workflow(each, workspace, max_states) for each in workflows]
        shared = project_findings(workspace, [each.source for each in workflows], max_states)
        own = [one for each in results for one in each.diagnostics_json()]
        return {
            "files": len(results),
            "workflows": [each.to_json() for each in results],
            "diagnostics": [*own, *(each.to_json() for each in shared)],
        }


def simulate(
    workflow: str | PathLike[str],
    *,
    rejudge_guards: bool | None = None,
    seed: int = 0,
    trials: int = TRIALS,
) -> dict[str, Json]:
    """Play trials of a workflow, or of each one in a folder, as `simulate --format json` does.

    A workflow with errors is not simulated, and those errors are its diagnostics.
    """
    with _workspace(rejudge_guards) as workspace:
        workflows = _written_workflows(workspace, workflow, "simulate")
        results = [simulate_workflow(each, workspace, seed, trials) for each in workflows]
        return {
            "files": len(results),
            "workflows": [each.to_json() for each in results],
            "diagnostics": [one for each in results for one in each.diagnostics_json()],
        }


def fleet(
    path: str | PathLike[str],
    *,
    now: datetime | None = None,
    rejudge_guards: bool | None = None,
    max_states: int = MOST_STATES,
) -> dict[str, Json]:
    """List what the workflows of a folder write, spend and start, as `fleet --format json` does."""
    with _workspace(rejudge_guards) as workspace:
        found = _search(workspace, path).found
        sources = [workspace.read(name) for name, kind in found if kind in ("workflow", None)]
        if not (fleets := fleets_of(workspace, sources)):
            raise FileError(f"no workflow was found in {os.fspath(path)}")
        return inventory(fleets, Searches(workspace, max_states), _clock(now))


def schema() -> dict[str, Json]:
    """Return the JSON Schema of a workflow."""
    return json_schema(SHAPE)


def typescript_declarations(*workflows: str | PathLike[str]) -> str:
    """Return a `.d.ts` file of the platform's modules, and of these workflows' scripts' inputs."""
    from tangle_lang.typescript.declarations import declarations

    with _workspace(None) as workspace:
        sources = (_source(workspace, each) for each in workflows)
        return declarations(workspace.compile(each).analysis for each in sources)


@contextmanager
def _workspace(rejudge_guards: bool | None) -> Iterator[Workspace]:
    """Provide this thread's workspace, with the catalogs that have not changed since
    the last call.
    """
    workspace: Workspace = vars(_per_thread).setdefault("workspace", Workspace())
    workspace.refresh()
    workspace.rejudge_guards = rejudge_guards
    try:
        with revealing():
            yield workspace
    except RefusedError as error:
        raise CompileError([finding(error.source, each) for each in error.diagnostics]) from None
    for warning in workspace.warnings():
        warnings.warn(warning, stacklevel=4)


def _search(workspace: Workspace, path: str | PathLike[str], depth: int = 3) -> FileSearch:
    """Find the files at a path, with a warning for each that is skipped."""
    search = workspace.find([_name(path)])
    for sentence in search.skipped:
        warnings.warn(sentence, stacklevel=depth)
    return search


def _written_workflows(
    workspace: Workspace, workflow: str | PathLike[str], verb: str
) -> list[LoadedWorkflow]:
    """Load a workflow, or each one in a folder. An IR has no lines to report on."""
    if isinstance(workflow, str) or not os.path.isdir(workflow):
        workflows = [_loaded(workspace, workflow)]
    else:
        found = _search(workspace, workflow, depth=4).found
        workflows = [workspace.workflow(p) for p, kind in found if kind in ("workflow", None)]
    if not workflows:
        raise FileError(f"no workflow was found in {os.fspath(workflow)}")
    if ir := next((each for each in workflows if not each.compilation), None):
        raise FileError(f"{ir.source.name} is an IR; {verb} its workflow instead")
    return workflows


def _source(workspace: Workspace, workflow: str | PathLike[str]) -> Source:
    """Return the source of a workflow that is given as text or as a path."""
    if isinstance(workflow, str):
        return Source(workflow, TEXT_NAME)
    return workspace.read(_name(workflow))


def _loaded(workspace: Workspace, workflow: str | PathLike[str]) -> LoadedWorkflow:
    """Load a workflow that is given as text or as a path."""
    if isinstance(workflow, str):
        return workspace.load(Source(workflow, TEXT_NAME))
    return workspace.workflow(_name(workflow))


def _name(path: str | PathLike[str]) -> str:
    """Return a path as a file's name.

    Here `-` is a file like any other, since only the command reads standard input.
    """
    name = os.fspath(path)
    return os.path.join(os.curdir, name) if name == STDIN else name


def _clock(now: datetime | None) -> datetime:
    """Return the given time in UTC, or the current time if none is given."""
    return (now or datetime.now(UTC)).astimezone(UTC)
