"""What the commands that run a workflow share."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import click
from click.core import ParameterSource

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, quote
from tangle_lang.cli import common

if TYPE_CHECKING:
    from tangle_lang.cli.revisions import Argument
    from tangle_lang.ir.loaded import LoadedWorkflow
    from tangle_lang.scenarios.running import Runner
    from tangle_lang.workspace.workspace import Workspace

egress_option = click.option(
    "--allow-egress",
    is_flag=True,
    help="Let a script reach the hosts in its egress.allowDomains. Otherwise it has no network.",
)


class Setup(NamedTuple):
    """All that one run needs. `runner.run(scenario, now)` plays it."""

    runner: "Runner"
    scenario: Json
    now: datetime
    holder: Source
    """The file that the scenario's paths count from."""
    loader: "Workspace | None" = None
    """The files of the commit that the workflow came from, if it came from one."""


@contextmanager
def open_workspace(show_secrets: bool = False) -> "Iterator[Workspace]":
    """Open a workspace as `common.open_workspace` does, and exit if no script can run here."""
    from tangle_lang.runtime.results import ScriptsUnavailableError

    try:
        with common.open_workspace(show_secrets) as workspace:
            yield workspace
    except ScriptsUnavailableError as error:
        common.complain(str(error))
        sys.exit(common.UNUSABLE)


def set_up(
    workspace: "Workspace",
    file: str,
    now: datetime,
    scenario: str | None = None,
    case: str | None = None,
    allow_egress: bool = False,
) -> Setup:
    """Load a workflow with a scenario or a test case. With a case, `file` may be a test file."""
    from tangle_lang.runtime.scenario import Options
    from tangle_lang.scenarios.running import Runner

    if scenario and case is not None:
        raise click.UsageError("give --scenario or --case, not both")
    if file == scenario == common.STDIN:
        raise click.UsageError("only one file can be read from standard input")
    options = Options(allow_egress=allow_egress)
    revision = _revision_named(file, workspace)
    if case is None:
        advice = "name one of its cases with --case"
        workflow = revision.workflow if revision else workflow_in(workspace, file, advice)
        holder = workspace.read(scenario) if scenario else Source("")
    else:
        holder, workflow, data = _find_case(workspace, (revision and revision.path) or file, case)
        workflow = revision.workflow if revision else workflow
    loader = revision.workspace if revision else None
    runner = Runner(workflow, holder, loader or workspace, options)
    if case is None:
        data = runner.read_scenario()
    return Setup(runner, data, start_time(data, now), holder, loader)


def _revision_named(file: str, workspace: "Workspace") -> "Argument | None":
    """Load `REV:path` or `wf_ID@N`. A file of that name comes first."""
    if os.path.lexists(file) or not (":" in os.path.splitdrive(file)[1] or file.startswith("wf_")):
        return None
    from tangle_lang.cli.revisions import Argument

    return Argument(file, workspace)


def start_time(scenario: Json, now: datetime) -> datetime:
    """Return when a run starts. A `--now` on the command line beats the scenario's own `now`."""
    from tangle_lang.scenarios.running import start_of

    source = click.get_current_context().get_parameter_source("now")
    return now if source is ParameterSource.COMMANDLINE else start_of(scenario, now)


def workflow_in(workspace: "Workspace", file: str, advice: str) -> "LoadedWorkflow":
    """Load a workflow. `advice` is for a user who names a test file instead."""
    from tangle_lang.workspace.kinds import kind_of

    workflow = workspace.workflow(file)
    if workflow.errors and kind_of(workflow.source) == "test":
        raise FileError(f"{file} is a test file; {advice}")
    return workflow


def _name_at(tests: Source, name: str) -> str:
    """Return the name of the case that `:LINE` points at. Any other name stays as it is."""
    from tangle_lang.syntax.loader import load

    if not re.fullmatch(r":[0-9]{1,9}", name):
        return name
    root, line = load(tests).root, int(name[1:])
    entries = [*root.elements("cases"), *root.elements("properties")]
    lines = {
        written.value: (tests.position(each.start).line, tests.position(each.end - 1).line)
        for each in entries
        if (written := each.text("name"))
    }
    there = [each for each, (first, last) in lines.items() if first <= line <= last]
    return there[0] if len(there) == 1 and name not in lines else name


def _find_case(
    workspace: "Workspace", file: str, name: str
) -> tuple[Source, "LoadedWorkflow", Json]:
    """Find the one test case with this name among a file's tests, or raise an error."""
    from tangle_lang.testing.suites import case_scenario

    found, reasons = [], []
    for source in map(workspace.read, common.find_tests(workspace, [file])):
        try:
            found.append((source, *case_scenario(source, _name_at(source, name), workspace)))
        except FileError as error:
            reasons.append(str(error))
    if not found:
        raise FileError("; ".join(reasons) or f"{file} holds no test file")
    if found[1:]:
        files = listing(source.name for source, *_ in found)
        raise FileError(f"{files} each have a case named {quote(name)}; give one of those files")
    return found[0]
