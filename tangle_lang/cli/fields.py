"""`tangle-lang fields`."""

from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common

if TYPE_CHECKING:
    from tangle_lang.ide.fields import ReadableField
    from tangle_lang.ide.file import File
    from tangle_lang.semantic.tree import Step

_WIDEST_PATH = 48


@click.command("fields")
@click.argument("file", type=common.FILE)
@click.argument("step")
@click.argument("path", required=False)
@click.option(
    "--depth",
    type=click.IntRange(0, 8),
    default=3,
    show_default=True,
    help="How many levels of fields to list.",
)
@common.style_option(["text", "json"], "How to print the fields.")
@common.secrets_option
def command(
    file: str, step: str, path: str | None, depth: int, style: str, show_secrets: bool
) -> None:
    """List what a step's expressions can read, with types.

    STEP is an id or an index. PATH, such as trigger.payload.issue, lists only what lies below it.
    The workflow may have errors, so a step can be asked about while it is half written.
    """
    from tangle_lang.base.errors import FileError
    from tangle_lang.ide.file import File
    from tangle_lang.workspace.kinds import kind_of

    with common.open_workspace(show_secrets=show_secrets) as workspace:
        source = workspace.read(file)
        if (kind := kind_of(source)) != "workflow":
            raise FileError(f"{source.name} is a {kind} file; name its workflow instead")
        workflow = File.open(workspace, source, kind)
        reader = _step(workflow, step)
        if workflow.compilation.errors:
            common.warn(f"{source.name} has errors, so the list may lack something")
        hide = workspace.secrets.hide_text
        fields = [
            each._replace(path=hide(each.path), type=hide(each.type), doc=hide(each.doc))
            for each in _fields(workflow, reader, path, depth)
        ]
    if style == "text":
        _print_table(fields)
    else:
        keys = ("path", "type", "doc", "hasMore")
        listed = [dict(zip(keys, each, strict=True)) for each in fields]
        common.print_json({"file": source.name, "step": reader.id, "fields": listed})


def _step(workflow: "File", name: str) -> "Step":
    """Look up a workflow's step by id or index, or raise an error that suggests one."""
    from tangle_lang.base.errors import FileError
    from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
    from tangle_lang.ir.loaded import RefusedError

    steps = {str(key): step for key, step in workflow.program.step_at.items()}
    if name in steps:
        return steps[name]
    if not (ids := workflow.program.by_id):
        raise RefusedError(workflow.source, workflow.compilation.errors)
    advice = did_you_mean(suggest(name, ids), f"its steps are {listing(ids)}")
    raise FileError(f"{workflow.source.name} has no step {quote(name)}; {advice}")


def _fields(
    workflow: "File", step: "Step", written: str | None, depth: int
) -> "list[ReadableField]":
    """List the fields that a step can read, or only those below a given path."""
    from tangle_lang.base.wording import quote
    from tangle_lang.expressions.parser import parse_path
    from tangle_lang.expressions.tree import Path
    from tangle_lang.ide.fields import fields_below, fields_of

    if written is None:
        return list(fields_of(workflow, step, depth))
    if not isinstance(path := parse_path(written), Path):
        raise click.BadParameter(path.message, param_hint="PATH")
    if not (found := fields_below(workflow, step, path, depth)):
        message = f"step {quote(step.id)} finds nothing at {quote(path)}"
        raise click.BadParameter(message, param_hint="PATH")
    return found


def _print_table(fields: "list[ReadableField]") -> None:
    """Print each field's path, type and description on a line."""
    width = min(_WIDEST_PATH, max(len(each.path) for each in fields))
    for path, type, doc, has_more in fields:
        line = f"{path:{width}}  {type}{' …' * has_more}  {' '.join(doc.split())}"
        click.echo(common.printable(line.rstrip()))
    if any(each.has_more for each in fields):
        click.echo("\n… marks a path with more below it. Name it after STEP to list that.")
