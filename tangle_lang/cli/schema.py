"""`tangle-lang schema`."""

import click

from tangle_lang.cli import common


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of a workflow."""
    from tangle_lang.model.workflow import Workflow
    from tangle_lang.schema.json_schema import json_schema

    common.print_json(json_schema(Workflow))
