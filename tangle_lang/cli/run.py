"""`tangle-lang run`."""

import os
import sys
from datetime import datetime

import click
from click.core import ParameterSource

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.cli import common, running


@click.command("run")
@click.argument("file", type=common.FILE)
@click.option("--scenario", type=common.FILE, help="The trigger, mocks, answers and events.")
@click.option("--payload", type=common.FILE, help="The trigger's body, as JSON or YAML.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["timeline", "json"]),
    default="timeline",
    show_default=True,
    help="How to print the run.",
)
@click.option("-v", "--verbose", is_flag=True, help="Print every value in full.")
@click.option("--no-input", is_flag=True, help="Leave an unanswered decision waiting.")
@running.egress_option
@common.rejudge_option
@common.now_option
def command(
    file: str,
    scenario: str | None,
    payload: str | None,
    style: str,
    verbose: bool,
    no_input: bool,
    allow_egress: bool,
    rejudge_guards: bool,
    now: datetime,
) -> None:
    """Run a workflow on a virtual clock. Nothing is sent anywhere.

    FILE is a workflow or its compiled IR. Scripts really run, in a sandbox; other steps give
    their mocks, or placeholders. Without a trigger, one is made up.
    """
    from tangle_lang.cli.terminal import Prompts
    from tangle_lang.cli.timeline import Timeline
    from tangle_lang.runtime.encoding import run_to_json
    from tangle_lang.runtime.hosts.terminal import TerminalHost
    from tangle_lang.runtime.scenario import Options
    from tangle_lang.testing.running import Runner, read_scenario, start_of

    if [file, scenario, payload].count(common.STDIN) > 1:
        raise click.UsageError("only one file can be read from standard input")
    timeline = Timeline(verbose)
    asks = style != "json" and not no_input and os.isatty(0) and os.isatty(1)
    host = TerminalHost(Prompts(timeline)) if asks else None
    with running.workflows(rejudge_guards) as subjects:
        subject = subjects.add(common.read_source(file))
        source = common.read_source(scenario) if scenario else Source("")
        data = read_scenario(source, subject, subjects)
        if click.get_current_context().get_parameter_source("now") is ParameterSource.DEFAULT:
            now = start_of(data, now)
        runner = Runner(subject, source, subjects, Options(allow_egress=allow_egress))
        if payload:
            data["trigger"] = {"payload": _read_payload(payload)}
        timeline.is_made_up = not data.get("trigger")
        run = runner.run(data, now, host=host, listeners=[timeline.listen])
    if style == "json":
        common.print_json(run_to_json(run))
    else:
        timeline.show(run)
    sys.exit(common.FAILED if run.status == "failed" else 0)


def _read_payload(name: str) -> Json:
    from tangle_lang.syntax.loader import load
    from tangle_lang.testing.checks import data_faults

    document = load(common.read_source(name))
    if faults := data_faults(document):
        common.refuse(document.source, faults, common.UNUSABLE)
    return document.root.value
