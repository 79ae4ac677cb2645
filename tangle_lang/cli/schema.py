"""`tangle-lang schema`."""

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.wording import listing
from tangle_lang.cli import common
from tangle_lang.diagnostics.findings import FaultyFileError


@click.command("schema")
@click.argument("paths", nargs=-1, type=common.FILE)
@click.option("--tests", is_flag=True, help="Print the schema of a *.test.yml file instead.")
@click.option("--scenario", is_flag=True, help="Print the schema of a scenario instead.")
@click.option("--typescript", is_flag=True, help="Print the declarations for scripts instead.")
def command(paths: tuple[str, ...], tests: bool, scenario: bool, typescript: bool) -> None:
    """Print the JSON Schema of a workflow.

    --typescript declares the platform's modules, and the input of each script in the workflows
    at PATHS.
    """
    if tests + scenario + typescript > 1:
        raise click.UsageError("give only one of --tests, --scenario and --typescript")
    if typescript:
        _print_declarations(paths)
    elif paths:
        raise click.UsageError("only --typescript takes paths")
    else:
        _print_schema(tests, scenario)


def _print_declarations(paths: tuple[str, ...]) -> None:
    """Print the TypeScript declarations for the scripts of the given workflows."""
    from tangle_lang.typescript.declarations import declarations

    with common.open_workspace() as workspace:
        found = common.search(workspace, paths, False, False).found if paths else []
        sources = (workspace.read(path) for path, kind in found if kind in ("workflow", None))
        compilations = [workspace.compile(each) for each in sources]
        if paths and not compilations:
            raise FileError(f"no workflow was found in {listing(paths, 'or')}")
        if broken := next((each for each in compilations if each.structural_errors), None):
            raise FaultyFileError(broken.source, broken.errors)
        common.print_utf8(declarations(each.analysis for each in compilations))


def _print_schema(tests: bool, scenario: bool) -> None:
    """Print the JSON Schema of workflows, test files or scenarios."""
    from tangle_lang.schema.json_schema import json_schema
    from tangle_lang.schema.language import SHAPE

    if tests or scenario:
        from tangle_lang.scenarios.models import Scenario
        from tangle_lang.schema.derivation import shape_of
        from tangle_lang.testing.models import TestFile

        common.print_json(json_schema(shape_of(TestFile if tests else Scenario)))
    else:
        common.print_json(json_schema(SHAPE))
