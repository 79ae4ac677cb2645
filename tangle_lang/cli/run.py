"""`tangle-lang run`."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.values import Json
from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.cli import common, live, running, searching

if TYPE_CHECKING:
    from tangle_lang.cli.from_run import FromRun
    from tangle_lang.cli.recording import Recording
    from tangle_lang.cli.terminal import Console
    from tangle_lang.runtime.engine.events import Listener
    from tangle_lang.runtime.results import Run
    from tangle_lang.scenarios.running import RunOf
    from tangle_lang.workspace.workspace import Workspace


def _manual_inputs(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    """Parse `KEY=VALUE` options into a dictionary, rejecting keys that conflict."""
    from tangle_lang.runtime.triggers import MAX_INPUT_DOTS

    inputs: dict[str, str] = {}
    for each in given:
        key, equals, value = each.partition("=")
        if not equals or not all(key.split(".")):
            raise click.BadParameter("write KEY=VALUE, such as topic=cats or issue.number=7")
        if key.count(".") > MAX_INPUT_DOTS:
            raise click.BadParameter(f"a key may have {MAX_INPUT_DOTS} dots")
        for other in inputs:
            if f"{key}.".startswith(f"{other}.") or other.startswith(f"{key}."):
                raise click.BadParameter(f"{quote(key)} would replace {quote(other)}")
        inputs[key] = value
    return inputs


def _await_terminal(context: click.Context, _option: click.Parameter, is_given: bool) -> None:
    """Make the command end only once its terminal has read all that it printed."""
    from tangle_lang.cli.terminal import wait_until_shown

    if is_given:
        context.call_on_close(wait_until_shown)


@click.command("run")
@click.argument("file", type=common.FILE)
@click.option("--scenario", type=common.FILE, help="The trigger, mocks, answers and events.")
@click.option(
    "--case",
    metavar="NAME|:LINE",
    help="Play this test case of the workflow, or the one at this line of its test file.",
)
@click.option("--to", metavar="STEP", help="Find and play a run that reaches this step.")
@click.option("--payload", type=common.FILE, help="The trigger's body, as JSON or YAML.")
@click.option(
    "--input",
    "inputs",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_manual_inputs,
    help="Play a manual run with this text at trigger.KEY. Repeat it for more inputs.",
)
@click.option("--record", type=common.FILE, help="Write the run to this file, as a scenario.")
@click.option("--trace", type=common.FILE, help="Also write the run for an editor's inspector.")
@click.option("--force", is_flag=True, help="Let --record replace any scenario, with any run.")
@click.option("--add-case", metavar="NAME", help="Add the recorded run to the tests, with its pin.")
@click.option(
    "--from-run",
    type=common.FILE,
    help="Play what `tangle workflows run-detail --json` printed, and name the first difference.",
)
@common.style_option(["timeline", "json"], "How to print the run.")
@click.option("-v", "--verbose", is_flag=True, help="Print every value in full.")
@click.option("--no-input", is_flag=True, help="Ask nothing, so that a decision is left waiting.")
@click.option(
    "--exit-zero", is_flag=True, help="Exit with 0 even if the run fails or cannot start."
)
@click.option(
    "--await-terminal", is_flag=True, hidden=True, expose_value=False, callback=_await_terminal
)
@live.options
@running.egress_option
@common.rejudge_option
@common.secrets_option
@common.now_option
def command(
    file: str,
    scenario: str | None,
    case: str | None,
    to: str | None,
    payload: str | None,
    inputs: dict[str, str],
    record: str | None,
    trace: str | None,
    force: bool,
    add_case: str | None,
    from_run: str | None,
    style: str,
    verbose: bool,
    no_input: bool,
    exit_zero: bool,
    allow_egress: bool,
    show_secrets: bool,
    now: datetime,
    **live_flags: Any,
) -> None:
    """Run a workflow on a virtual clock. Without --live, nothing is sent anywhere.

    FILE is a workflow, its compiled IR, REV:path or wf_ID[@REVISION], or with --case also a test
    file. Scripts really run, in a sandbox; other steps give their mocks, or placeholders. Without a
    trigger, one is made up.
    """
    from tangle_lang.cli.terminal import Console
    from tangle_lang.cli.timeline import Timeline
    from tangle_lang.runtime.encoding import run_to_json

    flags = live.LiveFlags(**live_flags)
    flags.check()
    _check_files([file, scenario, payload, from_run], record, force or add_case is not None)
    if from_run and (to is not None or case is not None):
        raise click.UsageError("--from-run gives the mocks; drop --to and --case")
    if to is not None and (scenario or payload or case is not None):
        raise click.UsageError("--to finds its own scenario; drop --scenario, --case and --payload")
    if inputs and (payload or to is not None):
        raise click.UsageError("--input gives the trigger; drop --payload and --to")
    if to is not None and flags.live:
        raise click.UsageError("--to makes up its data, which --live would send; drop one of them")
    with _exit_status(exit_zero), running.open_workspace(show_secrets) as workspace:
        setup = running.set_up(workspace, file, now, scenario, case, allow_egress)
        if to is not None:
            setup = _reaching(workspace, setup, to)
        elif payload or inputs:
            trigger = (
                {"payload": _read_payload(workspace, payload)} if payload else {"manual": inputs}
            )
            setup = setup._replace(scenario=setup.scenario | {"trigger": trigger})
        production = _production_run(workspace, from_run, setup) if from_run else None
        setup = production.setup if production else setup
        if flags.deliver_to:  # A receiver takes a delivery whose id it has seen for a repeat.
            run_id = f"wfrun_{os.urandom(6).hex()}"
            setup = setup._replace(scenario={"runId": run_id, **setup.scenario})
        timeline = Timeline(workspace.secrets, verbose)
        timeline.is_made_up = to is not None or not setup.scenario.get("trigger")
        listeners: list[Listener] = [timeline.listen] if style == "timeline" else []
        # In these, silence is part of the scenario.
        is_scripted = case is not None or to is not None or bool(from_run)
        may_ask = not no_input and (flags.live or (style == "timeline" and not is_scripted))
        is_attended = may_ask and os.isatty(0) and os.isatty(2 if flags.live else 1)
        console = Console(workspace.secrets, is_attended, timeline.catch_up, err=flags.live)
        recording = _recording(workspace, setup, record, force, add_case) if record else None
        traces = workspace.output(trace) if trace else None
        try:
            run = _play(workspace, setup, flags, console, recording, listeners)
        except (KeyboardInterrupt, click.Abort):
            timeline.catch_up()
            raise
        verdict = {"fromRun": production.verdict(run)} if production else {}
        if style == "json":
            common.print_json(workspace.secrets.hide(run_to_json(run)) | verdict)
        else:
            timeline.show(run)
            if production:
                click.echo(production.text_of(verdict["fromRun"]))
        if traces:
            from tangle_lang.ide.traces import trace_of_run

            traces.write(
                trace_of_run(run, setup.runner, setup.scenario, setup.now, workspace.secrets)
            )
        faults = [
            *(each.status == "failed" for each in run.with_meanwhile),
            recording and not recording.is_saved,
            verdict and verdict["fromRun"]["differs"],
        ]
        sys.exit(common.FAILED if any(faults) else 0)


def _check_files(inputs: list[str | None], record: str | None, needs_record: bool) -> None:
    """Raise a usage error if the input files and recording options conflict."""
    if inputs.count(common.STDIN) > 1:
        raise click.UsageError("only one file can be read from standard input")
    if record == common.STDIN:
        raise click.UsageError("--record needs a file, since the run goes to standard output")
    if needs_record and not record:
        raise click.UsageError("--force and --add-case need --record")


def _production_run(workspace: "Workspace", file: str, setup: running.Setup) -> "FromRun":
    """Load a production run's record, for replay."""
    from tangle_lang.cli.from_run import FromRun

    return FromRun(workspace, file, setup)


def _recording(
    workspace: "Workspace", setup: running.Setup, file: str, force: bool, case: str | None
) -> "Recording":
    """Create the `Recording` that saves this run to a file."""
    from tangle_lang.cli.recording import Recording

    return Recording(workspace, setup, file, force, case)


def _play(
    workspace: "Workspace",
    setup: running.Setup,
    flags: live.LiveFlags,
    console: "Console",
    recording: "Recording | None",
    listeners: "list[Listener]",
) -> "Run":
    """Run the scenario with a mock, interactive or live host, and return the main run."""
    from tangle_lang.runtime.engine.requests import Host
    from tangle_lang.runtime.hosts.terminal import TerminalHost

    with ExitStack() as stack:
        host = TerminalHost(console) if console.is_attended else Host()
        if flags.live:
            host = stack.enter_context(live.live_host(flags, console, workspace.secrets))
        if flags.live or console.is_attended:
            listeners = [console.listen, *listeners]
        runs: list[RunOf] = []
        if recording:  # It is written also when the run is interrupted.
            listeners = [*listeners, recording.listen]
            stack.callback(recording.finish, runs)
        runs += setup.runner.run_with_children(setup.scenario, setup.now, None, host, listeners)
        return runs[0].run


def _reaching(workspace: "Workspace", setup: running.Setup, step: str) -> running.Setup:
    """Search for a scenario in which a step is called, and exit if there is none."""
    from tangle_lang.explore.exploration import Exploration

    steps = [each.id for each in setup.runner.program.steps]
    if step not in steps:
        advice = did_you_mean(suggest(step, steps), f"its steps are {listing(steps)}")
        raise FileError(f"the workflow has no step {quote(step)}; {advice}")
    workflow = setup.runner.workflow
    with searching.progress(workflow.source.name) as progress:
        exploration = Exploration(workflow, workspace, progress=progress)
        answer = exploration.reaching(step)
    if answer.witness:
        scenario = answer.witness.scenario
        return setup._replace(scenario=scenario, now=running.start_time(scenario, setup.now))
    if answer.is_never:
        common.complain(f"no run reaches `{step}`; `tangle-lang explore` shows what stops it")
    else:
        why = exploration.why_incomplete or "no path to it could be replayed"
        common.complain(f"no run to `{step}` was found, but the search is incomplete: {why}")
    sys.exit(common.FAILED)


def _read_payload(workspace: "Workspace", name: str) -> Json:
    """Read a trigger payload from a file, refusing it if it has faults."""
    from tangle_lang.scenarios.checking import data_faults
    from tangle_lang.syntax.loader import load

    document = load(workspace.read(name))
    if faults := data_faults(document):
        common.refuse(document.source, faults, common.UNUSABLE, workspace.secrets)
    return document.root.value


@contextmanager
def _exit_status(exit_zero: bool) -> Iterator[None]:
    """Handle file errors and exits in the block, forcing exit status 0 if asked."""
    try:
        yield
    except FileError as error:
        common.complain(str(error))
        sys.exit(0 if exit_zero else common.UNUSABLE)
    except SystemExit as ending:
        sys.exit(0 if exit_zero else ending.code)
