"""`tangle-lang lsp`."""

import gc

import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, help="Changes nothing; editors pass it.")
def command() -> None:
    """Serve an editor over standard input and output."""
    gc.disable()  # imports free next to nothing; the server turns it on again
    from tangle_lsp.main import serve

    serve()
