"""`tangle-lang schema`."""

import click

from tangle_lang.cli import common


@click.command("schema")
@click.option("--tests", is_flag=True, help="Print the schema of a *.test.yml file instead.")
@click.option("--scenario", is_flag=True, help="Print the schema of a scenario instead.")
def command(tests: bool, scenario: bool) -> None:
    """Print the JSON Schema of a workflow."""
    from tangle_lang.schema.json_schema import json_schema
    from tangle_lang.schema.language import SHAPE

    if tests and scenario:
        raise click.UsageError("give --tests or --scenario, not both")
    if tests or scenario:
        from tangle_lang.scenarios.models import Scenario
        from tangle_lang.schema.derivation import shape_of
        from tangle_lang.testing.models import TestFile

        common.print_json(json_schema(shape_of(TestFile if tests else Scenario)))
    else:
        common.print_json(json_schema(SHAPE))
