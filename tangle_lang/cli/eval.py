"""`tangle-lang eval`."""

import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.wording import plural
from tangle_lang.cli import common, live, running

if TYPE_CHECKING:
    from tangle_lang.ir.loaded import LoadedWorkflow
    from tangle_lang.testing.evals import Agent, AgentHost, EvalCase
    from tangle_lang.workspace.workspace import Workspace


@click.command("eval")
@click.argument("file", type=common.FILE)
@click.option("--step", metavar="ID", required=True, help="The agent that is really asked.")
@click.option(
    "--repeat", type=click.IntRange(1, 100), default=1, metavar="N", help="Ask N times a case."
)
@click.option("--model", metavar="SLUG", help="Ask this model, in place of the step's own.")
@live.router_option
@click.option("--dry-run", is_flag=True, help="Only count the requests.")
@common.style_option(["text", "json"], "How to print the results.")
@common.rejudge_option
@common.secrets_option
@common.now_option
def command(
    file: str,
    step: str,
    repeat: int,
    model: str | None,
    router_url: str | None,
    dry_run: bool,
    style: str,
    show_secrets: bool,
    now: datetime,
) -> None:
    """Ask a real model again, and see which cases change.

    FILE is a workflow. Each of its test cases and scenarios is played with one agent live and all
    else mocked, so nothing but that agent's requests is sent. They cost money.
    """
    from tangle_lang.cli.terminal import Console
    from tangle_lang.testing.evals import Agent, AgentHost

    with running.open_workspace(show_secrets) as workspace:
        workflow = running.workflow_in(workspace, file, "`eval` takes a workflow")
        agent = Agent(workflow.runnable(), step)
        cases = list(_cases_of(workflow, agent, workspace, now))
        if not (asked := [each for each in cases if each.requests]):
            advice = f"write some with `tangle-lang test --init {file}`, or record a run"
            raise FileError(f"no case or scenario gets an answer from `{step}`; {advice}")
        console = Console(workspace.secrets, False, lambda: None, err=True)
        planned = repeat * sum(each.requests for each in asked)
        console.tell(
            f"{plural(planned, 'request')} of `{step}` {'would' if dry_run else 'will'} be sent,"
            f" for {plural(len(asked), 'case')}. An answer that repeats a loop adds to them."
        )
        flags = live.LiveFlags(True, (), None, None, router_url, model)
        with live.live_host(flags, console, workspace.secrets) as real:
            host = AgentHost(agent, real, model)
            is_whole = dry_run or _ask(asked, repeat, host)
        report = {"step": step, "planned": planned, **_totals(host)}
        if style == "json":
            common.print_json(
                workspace.secrets.hide(report | {"cases": [c.to_json() for c in cases]})
            )
        elif not dry_run:
            for line in _lines(cases, host):
                click.echo(common.printable(workspace.secrets.hide_text(line)))
        if not is_whole:
            why = workspace.secrets.hide_text(host.obstacle.message) if host.obstacle else "Ctrl-C"
            common.complain(f"stopped early: {why}")
    has_error = any(trial.error for each in asked for trial in each.trials)
    sys.exit(common.FAILED if not is_whole or has_error or any(c.is_changed for c in asked) else 0)


def _cases_of(
    workflow: "LoadedWorkflow", agent: "Agent", workspace: "Workspace", now: datetime
) -> "Iterator[EvalCase]":
    """Play, as they are written, the workflow's test cases and the scenarios named after it."""
    from tangle_lang.runtime.scenario import Options
    from tangle_lang.scenarios.running import Runner
    from tangle_lang.testing.checks import check_tests
    from tangle_lang.testing.evals import EvalCase
    from tangle_lang.testing.pins.records import PINNED_START
    from tangle_lang.testing.suites import Suite
    from tangle_lang.workspace.discovery import namesake_workflow

    real_path, own = workspace.files.real_path, workflow.source.name
    for source in map(workspace.read, workspace.dependents(own)):
        kind = workspace.recognise(source)
        namesake = namesake_workflow(source.name, workspace.files)
        if kind == "test":
            checked = check_tests(source, workspace)
            if checked.workflow and real_path(checked.workflow.source.name) != real_path(own):
                continue  # It tests a parent.
            suite = Suite(checked, workspace, Options(), updating=True)
            for case in (each for each in suite.cases if each.kind == "case"):
                data = suite.scenario_of(case)
                start = PINNED_START if data.get("pinned") else now
                yield EvalCase(case.name, source.name, suite.runner, data, start, agent)
        elif kind == "scenario" and real_path(namesake or "") == real_path(own):
            runner = Runner(workflow, source, workspace)
            yield EvalCase(source.name, source.name, runner, runner.read_scenario(), now, agent)


def _ask(cases: "Sequence[EvalCase]", repeat: int, host: "AgentHost") -> bool:
    """Play every trial, and return False if that stopped early. What was paid for is reported."""
    try:
        for case in [*cases] * repeat:
            case.try_with(host)
            if host.obstacle:
                return False
    except KeyboardInterrupt:
        return False
    return True


def _totals(host: "AgentHost") -> dict[str, int | float]:
    """Return the number of model requests, their cost, and how many had no price."""
    return {
        "requests": host.requests,
        "costUsd": round(sum(each.cost or 0 for each in host.replies), 10),
        "unpriced": sum(each.cost is None and not each.error for each in host.replies),
    }


def _lines(cases: "Sequence[EvalCase]", host: "AgentHost") -> Iterator[str]:
    """Yield the text report of an evaluation: each case's verdict, then the totals."""
    from tangle_lang.runtime.results import brief, dollars

    for case in cases:
        errors = [each.error for each in case.trials if each.error]
        changed = [each for each in case.trials if each.change]
        verdict = (
            "CHANGED" if changed else "error" if errors else "same" if case.trials else "not asked"
        )
        tally = ""
        if case.trials[1:] and case.stability:
            tally = f" ({len(changed)} of {len(case.trials)} changed, {case.stability:.0%} stable)"
        yield f"{verdict:<9} {case.name}{tally}"
        for change, trial in {each.change: each for each in changed}.items():
            yield f"    {change}"
            yield from (f"    answer: {brief(answer)}" for answer in trial.answers)
        yield from (f"    {error}" for error in dict.fromkeys(errors))
    totals = _totals(host)
    unpriced = f", and {totals['unpriced']} had no price" if totals["unpriced"] else ""
    played = plural(sum(bool(each.trials) for each in cases), "case")
    yield ""
    yield (
        f"{sum(each.is_changed for each in cases)} of {played} changed route."
        f" {plural(host.requests, 'request')} cost {dollars(totals['costUsd'])}{unpriced}."
    )
