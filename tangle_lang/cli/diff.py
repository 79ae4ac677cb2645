"""`tangle-lang diff`."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common, searching

if TYPE_CHECKING:
    from tangle_lang.diff.files import FileChanges
    from tangle_lang.workspace.workspace import Workspace

_COLOURS = {"!": "yellow", "+": "green", "-": "red"}


@click.command("diff")
@click.argument("paths", nargs=-1, type=common.FILE, metavar="OLD NEW | --base REV [PATH]...")
@click.option("--base", metavar="REV", help="Compare every workflow with this git revision.")
@common.style_option(
    ["text", "markdown", "json"],
    "How to print the changes. Markdown suits a pull request or a job's summary.",
)
@click.option("--exit-code", is_flag=True, help="Exit with 1 if the meaning differs.")
@common.secrets_option
def command(
    paths: tuple[str, ...], base: str | None, style: str, exit_code: bool, show_secrets: bool
) -> None:
    """Say what a revision changes in meaning.

    OLD and NEW are each a workflow, its IR, REV:path for a file in git, or wf_ID[@REVISION] for a
    deployed workflow, which your `tangle` command fetches. With --base, PATHS are workflows or
    folders; the default is the current folder.
    """
    if base is None and len(paths) != 2:
        raise click.UsageError("give OLD and NEW, or --base REV to compare every workflow")
    if paths.count(common.STDIN) > (base is None):
        raise click.UsageError("only one of OLD and NEW can be standard input")
    with common.open_workspace(show_secrets=show_secrets) as workspace:
        if base is None:
            differs = _compare_two(paths[0], paths[1], style, workspace)
        else:
            differs = _compare_all(base, paths, style, workspace)
    sys.exit(common.FAILED if exit_code and differs else 0)


def _compare_two(old_name: str, new_name: str, style: str, workspace: "Workspace") -> bool:
    """Print the differences between two workflows, and return whether there are any."""
    from tangle_lang.cli import revisions
    from tangle_lang.diff.comparison import shifts_in_parent
    from tangle_lang.diff.formats import Formatter
    from tangle_lang.diff.review import review

    old, new = (revisions.Argument(name, workspace) for name in (old_name, new_name))
    with searching.progress(f"{old_name} with {new_name}", "Comparing"):
        changes = review(old.version, new.version)
        for parent in revisions.parents(old, new, workspace) if changes else ():
            changes += shifts_in_parent(*parent)
    formatter = Formatter(workspace.secrets)
    if style == "json":
        common.print_json({"changes": formatter.json(changes)})
    elif style == "markdown":
        _print_markdown(formatter.markdown(changes, new.version.program.name))
    else:
        _print_text(formatter.text(changes))
    return bool(changes)


def _compare_all(base: str, paths: tuple[str, ...], style: str, workspace: "Workspace") -> bool:
    """Print the changes to files since a base revision, and return whether there are any."""
    from tangle_lang.cli.changed_files import changed_workflows, open_base
    from tangle_lang.cli.changed_safeguards import weakened_files
    from tangle_lang.cli.projects import fleets_around
    from tangle_lang.cli.spreading import spread
    from tangle_lang.cli.versions import whole_checkout
    from tangle_lang.diff.files import by_urgency, diff_files
    from tangle_lang.diff.formats import Formatter
    from tangle_lang.diff.links import with_new_links

    paths = paths or (os.curdir,)
    before = open_base(base, paths, workspace)
    workspace = whole_checkout(workspace, before)

    def on_all_cores(work: "Callable[[str], FileChanges]", names: list[str]) -> "list[FileChanges]":
        with spread(work, names, workspace, "Playing") as results:
            return list(results)

    with searching.progress(f"with {base}", "Comparing"):
        files = diff_files(*changed_workflows(base, before, paths, workspace), on_all_cores)
        old = fleets_around(before, [each.moved_from or each.file for each in files])
        files = with_new_links(files, old, fleets_around(workspace, [each.file for each in files]))
        files = by_urgency([*files, *weakened_files(before, workspace, paths, files)])
    formatter = Formatter(workspace.secrets)
    if style == "json":
        common.print_json({"files": formatter.json_of_files(files)})
    elif style == "markdown":
        _print_markdown(formatter.markdown_of_files(files))
    else:
        _print_text(formatter.text_of_files(files))
    if any(each.status == "broken" for each in files):
        sys.exit(common.FAILED)
    return bool(files)


def _print_markdown(lines: Iterable[str]) -> None:
    common.print_utf8("".join(f"{line}\n" for line in lines))


def _print_text(lines: Iterable[str]) -> None:
    """Print the lines of a diff, in colour where allowed."""
    click.echo("\n".join(map(_coloured, lines)), color=common.wants_colour())


def _coloured(line: str) -> str:
    """Style a diff line: bold for a heading, or else coloured by its leading sign."""
    if not line.startswith(" "):
        return click.style(line, bold=True)
    return click.style(line, fg=_COLOURS.get(line.lstrip()[:1]))
