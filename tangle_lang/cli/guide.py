"""`tangle-lang guide`."""

import click

from tangle_lang.cli import common


@click.command("guide")
def command() -> None:
    """Print a short guide to writing workflows, for a person or a coding agent."""
    from tangle_lang.cli.guide_text import guide

    common.print_utf8(guide())
