"""The `test` command."""

import math
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.values import Json
from tangle_lang.base.wording import did_you_mean, plural, quote, suggest
from tangle_lang.cli import common, running, searching

if TYPE_CHECKING:
    from tangle_lang.testing.batches import Batch
    from tangle_lang.workspace.workspace import Workspace


def _percentage(
    _context: click.Context, _option: click.Parameter, value: float | None
) -> float | None:
    """Validate that an option's value is between 0 and 100."""
    if value is not None and not 0 <= value <= 100:
        raise click.BadParameter("write a percentage from 0 to 100")
    return value


@click.command("test")
@click.argument("paths", nargs=-1, type=common.FILE)
@click.option("-k", "words", metavar="TEXT", help="Only the cases whose name holds this text.")
@click.option("--case", "names", metavar="NAME", multiple=True, help="Only this case or property.")
@click.option("--list", "only_list", is_flag=True, help="List the cases, and run none.")
@common.style_option(["text", "json"], "How to print results.")
@click.option("--junit", type=common.FILE, help="Also write JUnit XML to this file.")
@click.option(
    "--trace",
    type=common.FILE,
    help="Also write the runs of the failed cases, or of the only case, for an editor's inspector.",
)
@click.option("--coverage", is_flag=True, help="List the steps, guards and options not exercised.")
@click.option(
    "--fail-under",
    type=float,
    metavar="PERCENT",
    callback=_percentage,
    help="Show the coverage, and fail if it is below this. With --mutate, it applies to the score.",
)
@click.option(
    "--mutate", is_flag=True, help="Change each workflow in small ways, and list those that pass."
)
@click.option("--strict", is_flag=True, help="Fail a case on any note, or path that reads nothing.")
@click.option(
    "-v", "--verbose", is_flag=True, help="Name each case with its notes, and show failing runs."
)
@click.option(
    "--init",
    is_flag=False,
    flag_value="",
    type=click.Path(readable=False),
    help="Add pinned cases for all that the tests of these workflows or folders do not reach.",
)
@click.option("--update", is_flag=True, help="Show how the pins differ, and rewrite them.")
@searching.max_states_option
@running.egress_option
@common.rejudge_option
@common.secrets_option
@common.now_option
def command(
    paths: tuple[str, ...],
    words: str | None,
    names: tuple[str, ...],
    only_list: bool,
    style: str,
    junit: str | None,
    trace: str | None,
    coverage: bool,
    fail_under: float | None,
    mutate: bool,
    strict: bool,
    verbose: bool,
    init: str | None,
    update: bool,
    max_states: int,
    allow_egress: bool,
    show_secrets: bool,
    now: datetime,
) -> None:
    """Run the tests of workflows.

    PATHS are *.test.yml files, their workflows, or folders; the default is the current folder.
    """
    from tangle_lang.cli import mutation
    from tangle_lang.mutating.results import mutation_to_json
    from tangle_lang.runtime.scenario import Options
    from tangle_lang.testing.batches import Batch
    from tangle_lang.testing.junit import junit_xml
    from tangle_lang.testing.searcher import Searcher

    def is_wanted(name: str) -> bool:
        """Tell whether a test case's name passes the name filters."""
        return (words or "").casefold() in name.casefold() and (not names or name in names)

    has_run_options = any((update, junit, trace, names, words, only_list))
    _check_usage(init is not None, has_run_options, mutate, not (update or only_list))
    least_coverage = None if mutate or only_list else fail_under
    with running.open_workspace(show_secrets) as workspace:
        searcher = Searcher(workspace, max_states, searching.progress)
        if init is not None:
            from tangle_lang.cli.first_tests import write_tests

            sys.exit(write_tests([*filter(None, [init]), *paths], workspace, searcher, now))
        report = workspace.output(junit) if junit else None
        traces = workspace.output(trace) if trace else None
        options = Options(allow_egress=allow_egress, is_mutating=mutate)
        batch = Batch([], workspace, options, is_wanted, workspace.secrets, searcher, update)
        all_read = _add_files(batch, common.find_tests(workspace, paths), workspace)
        if not only_list:
            _run(batch, now, strict, verbose, is_quiet=style == "json")
        if style == "text":
            _show_summary(batch, only_list, coverage or least_coverage is not None)
        mutants = None
        if mutate and all_read and batch.has_passed and not any(_why_not_run(batch, names)):
            from tangle_lang.mutating.bench import plan_of

            plan = plan_of(batch, now, strict, allow_egress, max_states)
            mutants = mutation.judge_mutants(plan, workspace)
        if style == "json":
            added = mutation_to_json(mutants) if mutate else {}
            common.print_json(_to_json(batch, only_list) | added)
        elif mutants:
            mutation.show_report(mutants, verbose)
        if update and not only_list:
            _save_pins(batch, is_quiet=style == "json")
        if report:
            report.write(junit_xml(batch))
        if traces:
            from tangle_lang.ide.traces import traces_of_cases

            traces.write(traces_of_cases(batch.results, workspace.secrets))
    status = _exit_status(batch, names, least_coverage) if all_read else common.UNUSABLE
    sys.exit(mutation.exit_status(mutants, fail_under, status) if mutate else status)


def _run(batch: "Batch", now: datetime, strict: bool, verbose: bool, is_quiet: bool) -> None:
    from tangle_lang.cli import verdicts

    with searching.counting("Running", len(batch.cases), "case") as advance:
        for result in batch.run(now, strict):
            advance(result.case.kind != "pin")
            if not is_quiet:
                with searching.making_way():
                    verdicts.show_case(result, verbose, batch.secrets)


def _check_usage(is_init: bool, has_run_options: bool, mutate: bool, runs_plainly: bool) -> None:
    """Raise a usage error if `--init` or `--mutate` comes with options that conflict."""
    if is_init and (has_run_options or mutate):
        raise click.UsageError("`--init` takes workflows and folders, and runs no tests")
    if mutate and not runs_plainly:
        raise click.UsageError("`--mutate` goes with neither `--update` nor `--list`")


def _show_summary(batch: "Batch", only_list: bool, with_coverage: bool) -> None:
    """Print the list of test cases, or the summary of their results."""
    from tangle_lang.cli import verdicts

    if only_list:
        verdicts.show_list(batch)
    else:
        verdicts.show_summary(batch, with_coverage)


def _to_json(batch: "Batch", only_list: bool) -> Json:
    """Build the JSON report of a test batch, with explanations of failed runs."""
    from tangle_lang.cli.verdicts import explanation

    report = batch.to_json()
    for case, result in zip(report["cases"], batch.results, strict=True):
        if result.failed_runs:
            case["explanation"] = explanation(result, batch.secrets)
    return report | ({"cases": [case.to_json() for case in batch.cases]} if only_list else {})


def _add_files(batch: "Batch", names: list[str], workspace: "Workspace") -> bool:
    """Add test files to a batch, and tell whether all could be read.

    One that cannot does not stop the others.
    """
    from tangle_lang.base.source import Source
    from tangle_lang.ir.loaded import RefusedError
    from tangle_lang.workspace.rules import UNREADABLE_FILE

    all_read = True
    with searching.tracking("Reading", plural(len(names), "test file")) as track:
        for name in track(names):
            try:
                batch.add(workspace.read(name))
            except FileError as error:
                found = UNREADABLE_FILE.at((0, 0), str(error), path=())
                batch.refuse(name, RefusedError(Source("", name), [found]))
                all_read = False
    return all_read


def _save_pins(batch: "Batch", is_quiet: bool) -> None:
    """Save the pins that changed, and print which files were updated."""
    from tangle_lang.workspace.pinning import save_pins

    saved = [each.path for each in batch.pins if each.save(save_pins)]
    for path in saved:
        click.echo(f"Updated {common.printable(path)}.", err=is_quiet)
    if not saved:
        click.echo("No pin has changed. A case has one if it says `pinned: true`.", err=is_quiet)


def _exit_status(batch: "Batch", names: tuple[str, ...], fail_under: float | None) -> int:
    """Return the exit status of a test batch, reporting tests not run or low coverage."""
    from tangle_lang.testing.coverage import percentage

    if batch.refusals:
        return common.FAILED
    complaints = list(_why_not_run(batch, names))
    for complaint in complaints:
        common.complain(complaint)
    if complaints:
        return common.FAILED if batch.failed else common.UNUSABLE
    if fail_under is not None and (reached := percentage(batch.coverage.values())) < fail_under:
        figure = math.floor(reached * 10) / 10  # rounding up could show the limit itself
        common.complain(f"the coverage is {figure:g}%, and `--fail-under` is {fail_under:g}%")
        return common.FAILED
    return common.FAILED if batch.failed else 0


def _why_not_run(batch: "Batch", names: tuple[str, ...]) -> Iterator[str]:
    """Explain each way in which fewer cases were found than the user asked for."""
    if not batch.all_names:
        yield "no test file was found; `tangle-lang test --init WORKFLOW` writes one"
        return
    unknown = [name for name in names if name not in batch.all_names]
    for name in unknown:
        advice = did_you_mean(suggest(name, batch.all_names), "`--list` shows their names")
        yield f"no case is named {quote(name)}; {advice}"
    if not (batch.cases or batch.results or unknown):
        yield "no case has such a name"
