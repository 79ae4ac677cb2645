"""`tangle-lang lsp`."""

import gc

import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, help="Changes nothing; editors pass it.")
@click.option(
    "--clientProcessId", "client", type=int, metavar="PID", help="Exit when this process ends."
)
def command(client: int | None) -> None:
    """Serve an editor over standard input and output."""
    gc.disable()  # imports free next to nothing; the server turns it on again
    from tangle_lsp.main import serve

    serve(client)
