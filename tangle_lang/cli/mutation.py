"""`test --mutate`: judges the mutants, shows the survivors and gives the score."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

import click

from tangle_lang.base.redaction import revealing
from tangle_lang.base.wording import plural, series
from tangle_lang.cli import common, searching
from tangle_lang.cli.parallel import usable_cores
from tangle_lang.cli.start_up import collect_garbage_rarely
from tangle_lang.mutating.results import MutantResult, MutationReport
from tangle_lang.testing.mismatch import as_case
from tangle_lang.workspace.workspace import Workspace

if TYPE_CHECKING:
    from tangle_lang.mutating.bench import Plan


def judge_mutants(plan: "Plan", workspace: Workspace) -> MutationReport:
    """Run the tests against every mutant in parallel, and return the report."""
    from tangle_lang.mutating.running import Mutation  # A plain `test` needs none of it.

    with searching.progress("the mutants", "Listing"):
        mutation = Mutation(plan, workspace)
    open_loader = partial(_workers_workspace, workspace.rejudge_guards, workspace.secrets.show)
    results = []
    with searching.counting("Judging", len(mutation), "mutant") as advance:
        for result in mutation.results_on(usable_cores(), open_loader):
            results.append(result.hidden(workspace.secrets))
            advance(1)
    return MutationReport(results)


@contextmanager
def _workers_workspace(rejudge_guards: bool | None, show_secrets: bool) -> Iterator[Workspace]:
    """Provide the workspace for a mutation worker process."""
    collect_garbage_rarely()
    with revealing() if show_secrets else nullcontext():
        yield Workspace(rejudge_guards=rejudge_guards)


def show_report(report: MutationReport, verbose: bool) -> None:
    """Print the mutants that the tests missed, or all if verbose, and the score."""
    by_file = defaultdict(list)
    for result in report.results:
        by_file[result.file].append(result)
    for result in [*report.scored, *report.unjudged]:
        if verbose or result.status != "killed":
            _show_mutant(result, verbose)
    if len(by_file) > 1:
        for file, results in by_file.items():
            _echo(f"{common.printable(file)}: {_tally(MutationReport(results))}")
    _echo(_tally(report))
    reasons = {"invalid": "that `validate` refuses", "equivalent": "that provably change nothing"}
    counts = report.counts
    if left_out := [f"{n:,} {reasons[key]}" for key, n in sorted(counts.items()) if key in reasons]:
        _echo(f"Left out {series(left_out)}.")
    if not verbose and (ready := sum(bool(each.case) for each in report.results)):
        _echo(f"`-v` also prints {plural(ready, 'case')} to paste.")


def exit_status(report: MutationReport | None, fail_under: float | None, of_tests: int) -> int:
    """Say why a mutation is no success, if it is none. `of_tests` is the tests' own status."""
    if not report:
        common.complain("no mutant was tried, since the tests must pass first")
        return of_tests
    if report.unjudged:
        common.complain(f"{plural(len(report.unjudged), 'mutant')} could not be judged")
        return common.UNUSABLE
    if report.score is None:
        common.complain("these workflows have no mutants, so there is no score")
        return common.UNUSABLE
    if fail_under is not None and report.score < fail_under:
        score = _percent(report.score)
        common.complain(f"the mutation score is {score}, and `--fail-under` is {fail_under:g}%")
        return common.FAILED
    return 0


def _show_mutant(result: MutantResult, verbose: bool) -> None:
    """Print a mutant's status and change, with what killed it or how to kill it."""
    is_killed = result.status == "killed"
    word, colour = ("killed", "green") if is_killed else (result.status.upper(), "red")
    place = f"{result.file}:{result.range.line}:{result.range.column}"
    _echo(f"{click.style(word, fg=colour)} {common.printable(f'{place}: {result.change}')}")
    detail = f"by: {result.killed_by}" if is_killed else f"help: {result.help}"
    _echo(f"    {common.printable(detail)}")
    if result.is_cut_off:
        _echo("    note: a script did not end, and was made to time out")
    if verbose and result.case:
        _echo("    Paste this under `cases`, and run `test --update`:\n")
        _echo("\n".join(map(common.printable, as_case(result.case).split("\n"))))


def _tally(report: MutationReport) -> str:
    """Return a sentence on how many mutants were killed, survived or were uncovered."""
    if report.score is None:
        return "No mutant counts."
    counts = report.counts
    killed = f"Killed {counts['killed']:,} of {plural(len(report.scored), 'mutant')}"
    rest = [f"{counts[each]:,} {each}" for each in ("survived", "uncovered") if counts[each]]
    return f"{killed} ({_percent(report.score)}){': ' if rest else ''}{', '.join(rest)}."


def _percent(score: float) -> str:
    """Format a score as a percentage, rounded down to one decimal place."""
    return f"{math.floor(score * 10) / 10:g}%"  # Rounding up could show the limit itself.


def _echo(text: str) -> None:
    """Print text, in colour where allowed."""
    click.echo(text, color=common.wants_colour())
