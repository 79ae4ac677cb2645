"""`tangle-lang validate`."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common

if TYPE_CHECKING:
    from tangle_lang.cli.batch import BatchOptions, CheckedFile
    from tangle_lang.cli.report import Report
    from tangle_lang.workspace.workspace import Workspace

_LONG_BATCH = 200


@click.command("validate")
@click.argument("paths", nargs=-1, type=common.FILE)
@common.format_option
@click.option("--hints", is_flag=True, help="Print hints too. JSON always has them.")
@common.strict_option
@click.option("--fix", is_flag=True, help="Apply the safe fixes.")
@click.option("--unsafe-fixes", is_flag=True, help="Apply the fixes that guess, too.")
@click.option("--diff", is_flag=True, help="Print the fixes as a patch, and write nothing.")
@click.option(
    "--platform", is_flag=True, help="Also upload each workflow for the platform's verdict."
)
@common.typescript_option
@common.only_ours_option
@common.dependents_option
@common.secrets_option
@common.rejudge_option
@common.now_option
def command(
    paths: tuple[str, ...],
    style: str,
    hints: bool,
    strict: bool,
    fix: bool,
    unsafe_fixes: bool,
    diff: bool,
    platform: bool,
    typescript: bool | None,
    only_ours: bool,
    dependents: bool,
    show_secrets: bool,
    now: datetime,
) -> None:
    """Find the mistakes in workflows, their tests and their scenarios.

    PATHS are files, folders, or - for standard input; the default is the current folder. A file
    that you name is always checked. In a folder, YAML that is not ours is left alone.
    """
    from tangle_lang.cli.batch import BatchOptions, shared_workspace
    from tangle_lang.cli.report import Report, nothing_found

    fix = fix or unsafe_fixes or diff
    prints_text = fix and not diff and common.STDIN in paths
    if prints_text and len(paths) > 1:
        raise click.UsageError("with --fix, - must be the only path")
    if (diff or prints_text) and (platform or typescript or style != "annotated"):
        option = "--platform" if platform else "--typescript" if typescript else "--format"
        raise click.UsageError(f"{option} has no use where the output is the fixed text or a diff")
    rejudge_guards = common.rejudge_choice()
    workspace = shared_workspace(rejudge_guards)
    search = common.search(workspace, paths, only_ours, dependents)
    names = [each.path for each in search.found]
    hints = hints or style == "json"
    typed = [] if diff or prints_text else _for_typescript(names, typescript, workspace)
    keep_source = platform or bool(typed)
    job = BatchOptions(now, rejudge_guards, hints, fix, unsafe_fixes, not diff, keep_source)
    outcomes = _check(names, job)
    if typed:
        from tangle_lang.cli.typescript import add_type_errors

        add_type_errors(outcomes, typed, job)
    if platform:
        from tangle_lang.cli.second_opinion import add_platform_errors

        add_platform_errors(outcomes, show_secrets)
    report = Report(len(names), style, show_secrets)
    _gather(names, outcomes, report, workspace)
    if dependents:
        _add_between_workflows(names, report, workspace, hints)
    if diff:
        from tangle_lang.cli.patches import print_patches

        print_patches(outcomes, show_secrets)
    elif not prints_text:
        report.print()
    elif source := outcomes[0].source:
        common.print_utf8(source.bom + source.text)
    if not names:
        sys.exit(nothing_found(paths, only_ours))
    fixes = sum(outcome.fixes for outcome in outcomes)
    report.summarise(before=_applied(fixes, diff), after=_offers(report))
    is_incomplete = strict and search.ignores_workflows and not only_ours
    has_failed = is_incomplete or (diff and fixes)
    sys.exit(report.exit_status(strict) or (common.FAILED if has_failed else 0))


def _for_typescript(names: list[str], choice: bool | None, workspace: "Workspace") -> list[int]:
    """List the indices of the files that TypeScript is to check."""
    if choice is not None:
        return list(range(len(names))) if choice else []
    return [n for n, name in enumerate(names) if workspace.projects.of_file(name).typescript]


def _check(names: list[str], job: "BatchOptions") -> "list[CheckedFile]":
    """Check the files and return the outcomes, with a progress bar for a long batch."""
    from tangle_lang.cli.batch import check_files, recheck_dependents, shared_workspace

    coming = check_files(names, job)
    if len(names) < _LONG_BATCH or not sys.stderr.isatty():
        outcomes = list(coming)
    else:
        with click.progressbar(
            coming, len(names), "Checking", show_pos=True, file=sys.stderr
        ) as bar:
            outcomes = list(bar)
    for warning in shared_workspace(job.rejudge_guards).warnings():
        common.warn(warning)
    if job.fix and job.write:
        recheck_dependents(names, outcomes, job)
    return outcomes


def _gather(
    names: list[str], outcomes: "list[CheckedFile]", report: "Report", workspace: "Workspace"
) -> None:
    """Add each checked file's diagnostics and failure to the report."""
    for name, outcome in zip(names, outcomes, strict=True):
        if (source := outcome.source) and outcome.diagnostics:
            report.add(source, outcome.diagnostics, workspace.workflows_named_in(source))
        if outcome.failure:
            report.add_failure(name, outcome.failure)


def _add_between_workflows(
    names: list[str], report: "Report", workspace: "Workspace", hints: bool
) -> None:
    """Add the project-level findings, which span workflows, to the report."""
    from tangle_lang.cli.projects import fleets_around
    from tangle_lang.fleet.findings import findings_in

    for fleet in fleets_around(workspace, names):
        for source, diagnostic, _ in findings_in(fleet):
            report.add(source, [diagnostic] if hints or diagnostic.severity != "hint" else [])


def _applied(fixes: int, previewed: bool) -> str:
    """Return a sentence on how many fixes were or would be applied."""
    from tangle_lang.base.wording import plural

    return f"{'Would apply' if previewed else 'Applied'} {plural(fixes, 'fix')}." if fixes else ""


def _offers(report: "Report") -> str:
    """Say how many of the findings each option would fix."""
    if not report.findings:
        return ""
    from tangle_lang.diagnostics.fixing import automatic_fix

    safe = sum(bool(automatic_fix(each, unsafe=False)) for _, each in report.findings)
    any_kind = sum(bool(automatic_fix(each, unsafe=True)) for _, each in report.findings)
    offers = [f"--fix fixes {safe}"] if safe else []
    offers += [f"--unsafe-fixes fixes {any_kind}"] if any_kind > safe else []
    return f"{'; '.join(offers)}." if offers else ""
