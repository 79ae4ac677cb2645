"""`tangle-lang test`."""

import os
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common, running
from tangle_lang.workspace.files import FileError, create_text, read_source

if TYPE_CHECKING:
    from tangle_lang.testing.batches import Batch
    from tangle_lang.testing.subjects import Subjects


@click.command("test")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("-k", "words", metavar="TEXT", help="Only the cases whose name holds this text.")
@click.option("--case", "names", metavar="NAME", multiple=True, help="Only the case of this name.")
@click.option("--list", "only_list", is_flag=True, help="List the cases, and run none.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="How to print results.",
)
@click.option("--junit", type=click.Path(dir_okay=False), help="Also write JUnit XML to this file.")
@click.option("--coverage", is_flag=True, help="List the steps, guards and options not exercised.")
@click.option(
    "-v", "--verbose", is_flag=True, help="Name each case, and show failing runs in full."
)
@click.option(
    "--init", type=click.Path(readable=False), help="Write a first test for this workflow."
)
@running.egress_option
@common.rejudge_option
@common.now_option
def command(
    paths: tuple[str, ...],
    words: str | None,
    names: tuple[str, ...],
    only_list: bool,
    style: str,
    junit: str | None,
    coverage: bool,
    verbose: bool,
    init: str | None,
    allow_egress: bool,
    rejudge_guards: bool,
    now: datetime,
) -> None:
    """Run the tests of workflows.

    PATHS are *.test.yml files, their workflows, or folders; the default is the current folder.
    """
    from tangle_lang.cli import verdicts
    from tangle_lang.runtime.scenario import Options
    from tangle_lang.testing.batches import Batch

    def is_wanted(name: str) -> bool:
        return (words or "").casefold() in name.casefold() and (not names or name in names)

    with running.workflows(rejudge_guards) as subjects:
        if init:
            return _write_first_test(init, subjects, now)
        files = _test_files(paths or (".",))
        batch = Batch(files, subjects, Options(allow_egress=allow_egress), is_wanted)
        for result in () if only_list else batch.run(now):
            if style == "text":
                verdicts.show_case(result, verbose)
    if style == "json":
        listed = {"cases": [case.to_json() for case in batch.cases]} if only_list else {}
        common.print_json(batch.to_json() | listed)
    elif only_list:
        verdicts.show_list(batch)
    else:
        verdicts.show_summary(batch, coverage)
    if junit:
        _write_junit(Path(junit), batch)
    sys.exit(_exit_status(batch, files, only_list))


def _write_junit(path: Path, batch: "Batch") -> None:
    """In place, since the path may be a pipe."""
    from tangle_lang.testing.junit import junit_xml

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(junit_xml(batch), encoding="utf-8")
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None


def _exit_status(batch: "Batch", files: list[str], only_list: bool) -> int:
    if batch.refusals or batch.failed:
        return common.FAILED
    if batch.cases or only_list:
        return 0
    advice = "`tangle-lang test --init WORKFLOW` writes one"
    common.complain("no case has such a name" if files else f"no test file was found; {advice}")
    return common.UNUSABLE


def _test_file_of(workflow: str) -> Path:
    path = Path(workflow)
    return path.with_name(f"{path.stem.removesuffix('.tangle')}.test.yml")


def _test_files(paths: tuple[str, ...]) -> list[str]:
    from tangle_lang.workspace.discovery import discover, has_workflow_shape, kind_by_name
    from tangle_lang.workspace.project import Projects

    names, projects = [], Projects()
    for path in paths:
        if os.path.isdir(path):
            names += [str(file) for file, kind in discover(Path(path), projects) if kind == "test"]
        elif kind_by_name(Path(path)) == "test" or not has_workflow_shape(common.read_source(path)):
            names.append(path)
        elif _test_file_of(path).exists():
            names.append(str(_test_file_of(path)))
        else:
            raise FileError(f"{path} has no tests yet; `tangle-lang test --init {path}` writes one")
    return list({os.path.abspath(name): name for name in names}.values())


def _write_first_test(workflow: str, subjects: "Subjects", now: datetime) -> None:
    from tangle_lang.testing.scaffold import first_test

    subject = subjects.add(read_source(workflow))
    create_text(target := _test_file_of(workflow), first_test(subject, subjects, now))
    click.echo(f"Wrote {common.printable(str(target))}.")
