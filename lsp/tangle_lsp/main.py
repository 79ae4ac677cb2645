"""Puts the server together and runs it."""

import gc
import io
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Event

from pygls.io_ import StdoutWriter, run

from tangle_lsp import display, navigation, preview, search, sync, writing
from tangle_lsp.inbox import Inbox
from tangle_lsp.publisher import Publisher
from tangle_lsp.server import Server

FEATURES: list[Callable[[Server], None]] = [
    writing.register,
    navigation.register,
    display.register,
    search.register,
    preview.register,
]
"""Each feature module's `register`."""


def serve() -> None:
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    output, sys.stdout = sys.stdout, sys.stderr  # a stray print must not reach the client
    server = Server()
    publisher = Publisher(server)
    sync.register(server, publisher)
    for register in FEATURES:
        register(server)
    server.protocol.set_writer(StdoutWriter(output.buffer))
    inbox = Inbox(sys.stdin.fileno(), publisher.patience, publisher.work)
    _keep_collections_short()
    with suppress(BrokenPipeError, KeyboardInterrupt):
        run(Event(), io.BufferedReader(inbox, 1 << 16), server.protocol)


def _keep_collections_short() -> None:
    """The collector skips what was imported, and meets an edit's garbage while it is small."""
    gc.freeze()
    gc.set_threshold(10_000, 2, 10)
    gc.enable()
