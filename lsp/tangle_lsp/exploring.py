"""Runs `explore` on the open workflows, one at a time, in a process of its own.

A search can take seconds and much memory. In another process it never holds up a keystroke, an
edit can end it at once, and its memory goes back to the system.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Thread
from typing import NamedTuple

from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.ide.cases import ExploredFinding
from tangle_lang.ide.file import File
from tangle_lsp.documents import OpenDocument
from tangle_lsp.server import Server

_WORKER = [sys.executable, "-P", "-m", "tangle_lsp.explore_worker"]
"""`-P` keeps the folder that the editor has open off the path of imports."""
_FAILURE = ExploredFinding(
    Diagnostic(
        "incomplete_search",
        "hint",
        "tooling",
        (0, 0),
        "the search of all runs failed",
        "see the server's log, or run `tangle-lang explore`",
    )
)


class _Search(NamedTuple):
    document: OpenDocument
    file: File
    """The version that is being explored."""
    process: "subprocess.Popen[bytes]"


class Explorer:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._search: _Search | None = None

    def go_on(self, on_result: Callable[[OpenDocument], None]) -> None:
        """Start on the next workflow that is not explored yet, unless a search is under way."""
        self.stop_if_stale()
        documents = self._server.ours
        if self._search or not (document := next(filter(_is_due, documents), None)):
            return
        unsaved = dict(self._server.unsaved.texts)
        job = pickle.dumps((document.source.name, document.source.text, unsaved))
        process = subprocess.Popen(_WORKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._search = search = _Search(document, document.file, process)

        def wait() -> None:
            """Wait for the worker process's output, and post it to the event loop."""
            output = _exchange(process, job)
            self._server.loop.post(partial(self._finish, search, output, on_result))

        Thread(target=wait, daemon=True).start()

    def stop_if_stale(self) -> None:
        """Stop the running search if its document has changed or closed."""
        search = self._search
        if search and not (
            search.document in self._server.ours and search.document.file is search.file
        ):
            self.stop()

    def stop(self) -> None:
        """Kill the process of the running search, if there is one."""
        if self._search:
            self._search.process.kill()
            self._search = None

    def _finish(
        self, search: _Search, output: bytes, on_result: Callable[[OpenDocument], None]
    ) -> None:
        """Store a search's findings on its document and report them, unless it is stale."""
        self.stop_if_stale()
        if search is not self._search:
            return
        self._search, document = None, search.document
        is_sound = output and not search.process.returncode
        document.explored = pickle.loads(output) if is_sound else [_FAILURE]
        on_result(document)


def _exchange(process: "subprocess.Popen[bytes]", job: bytes) -> bytes:
    """Send a job and wait for the answer. The input stays open, as a sign that we are alive."""
    assert process.stdin
    assert process.stdout
    with suppress(OSError), process:  # it may be killed at any time
        process.stdin.write(job)
        process.stdin.flush()
        return process.stdout.read()
    return b""


def _is_due(document: OpenDocument) -> bool:
    """Tell whether a document is a valid, included workflow that is not yet explored."""
    is_new = document.kind == "workflow" and document.explored is None
    return is_new and not document.is_excluded and document.compilation.program is not None
