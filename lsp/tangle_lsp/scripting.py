"""Has TypeScript check the open workflows' scripts, and answer for a cursor inside one.

Deno starts with the first script. Only a thread of its own waits for it, so the YAML's answers
never do.
"""

from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any

from lsprotocol import types as lsp

from tangle_lang.base.values import Json
from tangle_lang.ide.scripts import script_at
from tangle_lang.semantic.tree import ScriptRun
from tangle_lsp.documents import OpenDocument
from tangle_lsp.loop import log
from tangle_lsp.server import Server

if TYPE_CHECKING:
    from tangle_lang.typescript.deno import Deno
    from tangle_lsp.script_questions import Completing

Reply = Callable[[Json], None]
Work = Callable[["Deno"], Any]

_QUESTIONS = (
    lsp.TEXT_DOCUMENT_COMPLETION,
    lsp.TEXT_DOCUMENT_HOVER,
    lsp.TEXT_DOCUMENT_DEFINITION,
    lsp.TEXT_DOCUMENT_SIGNATURE_HELP,
)
_MOST_STARTS = 3


class Scripting:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._worker = _Worker(server)
        self._is_checking = False
        self._completing: Completing | None = None
        """The latest completion, whose items the client may ask more about."""
        server.on(lsp.COMPLETION_ITEM_RESOLVE)(lambda item: item)

    def takes(self, method: str, params: Any, reply: Reply) -> bool:
        """Answer a request later if it is about a script's code, and tell whether it is."""
        if method == lsp.COMPLETION_ITEM_RESOLVE and params.data and self._completing:
            self._worker.run(*self._completing.details(params, reply))
            return True
        document = self._server.workflow(params.text_document.uri) if method in _QUESTIONS else None
        if not document:
            return False
        offset = document.convert.offset(params.position)
        if not (parsed := script_at(document.file, offset)):
            return False
        from tangle_lsp.script_questions import QUESTIONS, Completing

        question = QUESTIONS[method](self._server, document, parsed, offset)
        if isinstance(question, Completing):
            self._completing = question
        if (known := question.known_answer(params)) is not None:
            reply(known)
        else:
            self._worker.run(question.ask, lambda found: reply(question.answer(found)))
        return True

    def go_on(self, on_result: Callable[[OpenDocument], None]) -> None:
        """Start on the next workflow whose scripts are not checked yet, unless one is under way."""
        if self._is_checking or not (document := next(filter(_is_due, self._server.ours), None)):
            return
        from tangle_lang.typescript.checking import TypeCheck

        document.type_errors = []
        file, check = document.file, TypeCheck(document.compilation)

        def finish(errors: list[list[Json]] | None) -> None:
            """Store and report the type errors if still current, then start the next check."""
            self._is_checking = False
            if errors and document in self._server.ours and document.file is file:
                document.type_errors = check.findings(errors)
                if document.type_errors:
                    on_result(document)
            self.go_on(on_result)

        if check.texts:
            self._is_checking = True
            self._worker.run(lambda deno: list(deno.errors(check.texts)), finish)

    def stop(self) -> None:
        """Stop the worker that runs Deno."""
        self._worker.stop()


def _is_due(document: OpenDocument) -> bool:
    """Tell whether a document is an included workflow whose scripts need a type check."""
    is_new = document.kind == "workflow" and document.type_errors is None
    return is_new and ScriptRun.kind in document.source.text and not document.is_excluded


class _Worker:
    """Owns the Deno process, and does one piece of work with it at a time."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._jobs: SimpleQueue[tuple[Work, Callable[[Any], None]]] = SimpleQueue()
        self._thread = Thread(target=self._serve, daemon=True)
        self._lock = Lock()
        self._deno: Deno | None = None
        self._starts_left = _MOST_STARTS
        self._told: set[str] = set()

    def run(self, work: Work, then: Callable[[Any], None]) -> None:
        """Pass the work's result to `then` on the server's loop, or None if there is none."""
        self._jobs.put((work, then))
        if not self._thread.is_alive():
            self._thread.start()

    def stop(self) -> None:
        """Close Deno, and prevent it from restarting."""
        self._starts_left = 0
        self._close()

    def _serve(self) -> None:
        """Run queued jobs on Deno forever, posting each result to the event loop."""
        from tangle_lang.runtime.results import ScriptsUnavailableError
        from tangle_lang.typescript.deno import RefusalError

        while True:
            (work, then), result = self._jobs.get(), None
            try:
                result = work(deno) if (deno := self._started()) else None
            except RefusalError as error:
                log.error("%s", error)
            except ScriptsUnavailableError as error:
                self._close()
                self._server.loop.post(partial(self._tell, str(error)))
            except Exception:
                log.exception("TypeScript failed")
            self._server.loop.post(partial(then, result))

    def _started(self) -> "Deno | None":
        """Return the Deno client, and start it first unless it has been started too often."""
        from tangle_lang.typescript.deno import Deno

        with self._lock:
            if not self._deno and self._starts_left:
                self._starts_left -= 1
                self._deno = Deno()
            return self._deno

    def _close(self) -> None:
        """Close the Deno client, if one is running."""
        with self._lock:
            if self._deno:
                self._deno.close()
            self._deno = None

    def _tell(self, cause: str) -> None:
        """Warn the user, once per cause, that scripts have no completion or type errors."""
        if cause not in self._told:
            self._told.add(cause)
            message = f"scripts have no completion or type errors. {cause}."
            self._server.tell(message, lsp.MessageType.Warning)
