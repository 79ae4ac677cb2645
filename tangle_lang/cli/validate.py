"""`tangle-lang validate`."""

import os
import sys
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tangle_lang.base.redaction import redact
from tangle_lang.base.source import Source
from tangle_lang.base.wording import listing, plural, series
from tangle_lang.cli import common

if TYPE_CHECKING:
    from tangle_lang.cli.batch import Job, Outcome
    from tangle_lang.diagnostics.findings import Diagnostic

_LONG_BATCH = 200


@click.command("validate")
@click.argument("paths", nargs=-1, type=common.FILE)
@click.option(
    "--format",
    "style",
    type=click.Choice(["annotated", "concise", "json", "sarif", "github"]),
    default="annotated",
    show_default=True,
    help="How to print findings.",
)
@click.option("--hints", is_flag=True, help="Print hints too. JSON always has them.")
@click.option("--strict", is_flag=True, help="Fail on warnings as well as errors.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes.")
@click.option("--unsafe-fixes", is_flag=True, help="Apply the fixes that guess, too.")
@click.option("--diff", is_flag=True, help="Show what the fixes would change, and write nothing.")
@click.option("--only-ours", is_flag=True, help="Pass over named files that a folder search would.")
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
    only_ours: bool,
    rejudge_guards: bool,
    now: datetime,
) -> None:
    """Find the mistakes in workflows and their tests.

    PATHS are files, folders, or - for standard input; the default is the current folder. A file
    that you name is always checked. In a folder, YAML that is not a workflow is left alone.
    """
    from tangle_lang.cli.batch import Job
    from tangle_lang.cli.formats import FORMATS, Report

    paths = paths or (".",)
    fix = fix or unsafe_fixes or diff
    prints_text = fix and not diff and common.STDIN in paths
    if prints_text and len(paths) > 1:
        raise click.UsageError("with --fix, - must be the only path")
    if (diff or prints_text) and style != "annotated":
        message = "--format has no effect where the output is the fixed text or a diff"
        raise click.UsageError(message)
    for_people = style in ("annotated", "concise")
    names = _files(paths, only_ours)
    job = Job(now, rejudge_guards, hints or style == "json", fix, unsafe_fixes, write=not diff)
    outcomes = _check(names, job)
    findings, unusable = _collect(names, outcomes, for_people)
    fixes = sum(outcome.fixes for outcome in outcomes)
    if diff or prints_text:
        _print_fixed(outcomes, diff)
    else:
        FORMATS[style](Report(len(names), findings))
    if not names:
        click.echo(common.printable(f"No workflow found in {listing(paths, 'or')}."), err=True)
    elif for_people and (findings or not unusable):
        click.echo(_summary(len(names), [each for _, each in findings], fixes, diff), err=True)
    failing = ("error", "warning") if strict else ("error",)
    failed = any(each.severity in failing for _, each in findings) or (diff and fixes)
    sys.exit(common.UNUSABLE if unusable else common.FAILED if failed else 0)


def _files(paths: tuple[str, ...], only_ours: bool) -> list[str]:
    from tangle_lang.cli.batch import projects
    from tangle_lang.workspace.discovery import discover, kind_of

    names: list[str] = []
    for path in paths:
        if os.path.isdir(path):
            names += [str(file) for file, _ in discover(Path(path), projects)]
        elif not only_ours or kind_of(Path(path), projects):
            names.append(path)
    return list({os.path.abspath(name): name for name in names}.values())


def _check(names: list[str], job: "Job") -> "list[Outcome]":
    from tangle_lang.cli.batch import check_files

    outcomes = check_files(names, job)
    if len(names) < _LONG_BATCH or not sys.stderr.isatty():
        return list(outcomes)
    with click.progressbar(outcomes, len(names), "Checking", show_pos=True, file=sys.stderr) as bar:
        return list(bar)


def _collect(
    names: list[str], outcomes: "list[Outcome]", for_people: bool
) -> "tuple[list[tuple[Source, Diagnostic]], bool]":
    """All findings, and whether some file could not be checked. Says why, once for each cause."""
    from tangle_lang.workspace.project import ConfigurationError
    from tangle_lang.workspace.rules import UNREADABLE_FILE

    findings, causes = [], set()
    for name, outcome in zip(names, outcomes, strict=True):
        findings += [(outcome.source, each) for each in outcome.diagnostics if outcome.source]
        if not (failure := outcome.failure) or str(failure) in causes:
            continue
        causes.add(str(failure))
        if isinstance(failure, ConfigurationError):
            findings += [(failure.source, each) for each in failure.diagnostics]
            continue
        common.complain(str(failure))
        if not for_people:  # a program that reads only the report must not take it for clean
            findings.append((Source("", name), UNREADABLE_FILE.at((0, 0), str(failure), path=())))
    return findings, bool(causes)


def _print_fixed(outcomes: "list[Outcome]", as_diff: bool) -> None:
    """As bytes, so that line breaks and the encoding come out as they are in the file."""
    for outcome in outcomes:
        if outcome.original and outcome.source:
            old, new = (each.bom + each.text for each in (outcome.original, outcome.source))
            text = _unified_diff(outcome.source.name, old, new) if as_diff else new
            click.echo(text.encode(errors="surrogateescape"), nl=False)


def _unified_diff(name: str, old: str, new: str) -> str:
    import difflib
    import re

    # A preview ends up in build logs, and the lines around a fix may hold a credential.
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", redact(text)) for text in (old, new))
    lines = difflib.unified_diff(before, after, name, name)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _summary(files: int, diagnostics: "list[Diagnostic]", fixes: int, previewed: bool) -> str:
    from tangle_lang.diagnostics.fixing import automatic_fix

    counts = Counter(each.severity for each in diagnostics)
    found = [plural(counts[name], name) for name in ("error", "warning", "hint") if counts[name]]
    parts = [f"Checked {plural(files, 'file')}: {series(found) or 'no problems'}."]
    if fixes:
        parts = [f"{'Would apply' if previewed else 'Applied'} {plural(fixes, 'fix')}.", *parts]
    safe = sum(bool(automatic_fix(each, unsafe=False)) for each in diagnostics)
    any_kind = sum(bool(automatic_fix(each, unsafe=True)) for each in diagnostics)
    offers = [f"--fix mends {safe}"] if safe else []
    offers += [f"--unsafe-fixes mends {any_kind}"] if any_kind > safe else []
    return " ".join([*parts, f"{'; '.join(offers)}."] if offers else parts)
