"""`tangle-lang schema`."""

import click

from tangle_lang.cli import common


@click.command("schema")
@click.option("--tests", is_flag=True, help="Print the schema of a *.test.yml file instead.")
@click.option("--scenario", is_flag=True, help="Print the schema of a scenario instead.")
def command(tests: bool, scenario: bool) -> None:
    """Print the JSON Schema of a workflow."""
    from tangle_lang.model.workflow import Workflow
    from tangle_lang.schema.json_schema import json_schema
    from tangle_lang.testing.models import Scenario, TestFile

    if tests and scenario:
        raise click.UsageError("give --tests or --scenario, not both")
    common.print_json(json_schema(TestFile if tests else Scenario if scenario else Workflow))
