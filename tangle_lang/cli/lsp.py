"""`tangle-lang lsp`."""

import gc
import sys

import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, help="Changes nothing; editors pass it.")
@click.option(
    "--clientProcessId", "client", type=int, metavar="PID", help="Exit when this process ends."
)
def command(client: int | None) -> None:
    """Serve an editor over standard input and output."""
    # Importing the protocol's types leaves 9 MB of young garbage. Older objects need no look.
    gc.set_threshold(10_000, 1_000, 1_000)
    # pygls imports asyncio, which loads 4 MB of TLS unless it finds none. We open no connection.
    sys.modules.setdefault("ssl", None)  # type: ignore[arg-type]
    from tangle_lsp.main import serve

    serve(client)
