"""`test --init`: writes the cases that workflows' tests lack, and says what it did."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.wording import plural
from tangle_lang.cli import common, running, searching
from tangle_lang.cli.annotated import annotate
from tangle_lang.cli.spreading import spread
from tangle_lang.ir.loaded import RefusedError
from tangle_lang.testing.generating.scaffold import Scaffold
from tangle_lang.testing.pins.storing import pins_path
from tangle_lang.testing.searcher import Searcher
from tangle_lang.workspace.pinning import Addition, TestsOf
from tangle_lang.workspace.workspace import Workspace


class _Plan(NamedTuple):
    """What is to be added to one test file."""

    path: str
    is_new: bool
    made: Scaffold
    addition: Addition | None


def write_tests(
    paths: Sequence[str], workspace: Workspace, searcher: Searcher, now: datetime
) -> int:
    """Return the exit status. A file that cannot be used does not stop the others."""
    if common.STDIN in paths:
        raise click.UsageError("`--init` needs the workflow's file, since the test names it")
    if not (names := list(_workflows(paths, workspace))):
        raise FileError("no workflow was found")
    status = 0
    with spread(partial(_plan, workspace, searcher, now), names, workspace, "Covering") as plans:
        for name, plan in zip(names, plans, strict=True):
            with searching.making_way():
                status = max(status, _carry_out(name, plan, workspace))
    return status


def _workflows(paths: Sequence[str], workspace: Workspace) -> Iterator[str]:
    """Yield the paths of the files found that are workflows or of no known kind."""
    return (
        path for path, kind in common.search(workspace, paths).found if kind in ("workflow", None)
    )


def _plan(
    workspace: Workspace, searcher: Searcher, now: datetime, name: str
) -> _Plan | RefusedError | FileError:
    try:
        workflow = running.workflow_in(workspace, name, "`--init` takes a workflow")
        tests = TestsOf(workflow, workspace)
        with searching.progress(name, "Varying", "runs") as on_play:
            return _Plan(tests.path, tests.is_new, *tests.completion(searcher, now, on_play))
    except (RefusedError, FileError) as error:
        return error


def _carry_out(name: str, plan: _Plan | RefusedError | FileError, workspace: Workspace) -> int:
    """Write a workflow's tests, or say why it gets none. Return the exit status."""
    try:
        if not isinstance(plan, _Plan):
            raise plan
        if plan.addition:
            plan.addition.write()
    except RefusedError as error:
        for each in error.diagnostics:
            click.echo(annotate(error.source, each, workspace.secrets), err=True)
        common.complain(f"{name} got no tests, because {error.source.name} has errors")
        return common.FAILED
    except FileError as error:
        common.complain(str(error))
        return common.UNUSABLE
    _describe(plan, workspace)
    return 0


def _describe(plan: _Plan, workspace: Workspace) -> None:
    made = plan.made
    path, pins = map(common.printable, (plan.path, pins_path(plan.path)))
    count = plural(len(made.cases), "case")
    if not made.cases:
        click.echo(f"Found no case to add to {path}.")
    else:
        done = f"Wrote {path}, with {count}" if plan.is_new else f"Added {count} to {path}"
        click.echo(f"{done}. Read {pins} for what they do.")
    if mocking := sum(bool(each.comment) for each in made.cases):
        click.echo(f"A script's mock is needed in {mocking} of them, as their comments say.")
    for note in made.notes:
        common.warn(workspace.secrets.hide_text(note))
    for obstacle in made.obstacles:
        common.warn(f"a case does not pass yet: {workspace.secrets.hide_text(obstacle)}")
    if made.obstacles:
        click.echo("Give that case likely values, or fix the step. Then run `test --update`.")
