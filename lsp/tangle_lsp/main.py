"""Puts the server together and runs it."""

import gc
import logging
import sys
from collections.abc import Callable
from contextlib import suppress

from lsprotocol import types as lsp

from tangle_lsp import actions, display, navigation, preview, search, sync, writing
from tangle_lsp.exploring import Explorer
from tangle_lsp.lifetime import exit_with
from tangle_lsp.protocol import ClientConnection
from tangle_lsp.publisher import Publisher
from tangle_lsp.scripting import Scripting
from tangle_lsp.server import Server

FEATURES: list[Callable[[Server], None]] = [
    writing.register,
    actions.register,
    navigation.register,
    display.register,
    search.register,
    preview.register,
]
"""Each feature module's `register`."""


def serve(client_process_id: int | None = None) -> None:
    """Run the language server on standard input and output until it exits."""
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    output, sys.stdout = sys.stdout, sys.stderr  # a stray print must not reach the client
    server = Server()
    explorer = Explorer(server)
    scripting = Scripting(server)
    sync.register(server, Publisher(server, explorer, scripting))
    for register in FEATURES:
        register(server)

    @server.on(lsp.INITIALIZE)
    def initialize(params: lsp.InitializeParams) -> None:
        """Record the client's commands, watch its process and register our commands."""
        options = params.initialization_options
        commands = options.get("clientCommands") if isinstance(options, dict) else None
        server.client_commands = commands if isinstance(commands, list) else []
        exit_with(params.process_id, server.loop)
        actions.register_commands(server)

    exit_with(client_process_id, server.loop)
    # Python could not close `sys.stdin` at exit while a thread is reading through it.
    ClientConnection(server, server.loop, output.buffer, scripting.takes).listen(sys.stdin.fileno())
    _keep_pauses_short()
    try:
        with suppress(KeyboardInterrupt):
            server.loop.run()
    finally:
        explorer.stop()
        scripting.stop()


def _keep_pauses_short() -> None:
    """Tune the garbage collector and the thread switcher, so that requests seldom wait.

    The collector skips what was imported, and a search on another thread soon gives way.
    """
    gc.freeze()
    gc.set_threshold(10_000, 2, 10)
    sys.setswitchinterval(0.001)
