"""Carries messages between the client and pygls.

Only this module leans on the inside of pygls, whose own loops can do no work between messages, and
leave some bad messages unanswered.
"""

import io
import json
import logging
import sys
from collections.abc import Callable, Iterator
from enum import Enum, EnumType
from functools import partial
from threading import Thread
from typing import Any, BinaryIO

from cattrs import Converter
from lsprotocol import types as lsp
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.exceptions import JsonRpcException
from pygls.io_ import StdoutWriter
from pygls.lsp.server import LanguageServer
from pygls.protocol import default_converter

from tangle_lsp.loop import Job, Loop, log

Defer = Callable[[str, Any, Callable[[Any], None]], bool]
"""Takes a request's method, its parameters and a way to reply, and tells whether it will."""

_TEXT_SYNC = (lsp.TEXT_DOCUMENT_DID_OPEN, lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.TEXT_DOCUMENT_DID_CLOSE)


def tolerant_converter() -> Converter:
    """Let unknown values of an enumeration through, as the protocol asks of its readers."""

    def member_or_value(value: object, kind: type[Enum]) -> object:
        """Return the enum member with this value, or the raw value if there is none."""
        return next((each for each in kind if each.value == value), value)

    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(lsp).values():
        if isinstance(kind, EnumType):  # a hook on their base would lose to that of `str` or `int`
            converter.register_structure_hook(kind, member_or_value)
    return converter


def declared(server: LanguageServer, path: str) -> Any:
    """Return what the client declared under a dotted path in snake case, or None."""
    return get_capability(server.client_capabilities, path)


def _is_unexpected(record: logging.LogRecord) -> bool:
    """Tell whether to keep a log record.

    pygls would log a traceback for each refusal, such as that of a rename.
    """
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))


class _Input(io.FileIO):
    """An input that calls a function before each read, which may wait."""

    def __init__(self, descriptor: int, before_read: Callable[[], None]) -> None:
        super().__init__(descriptor, closefd=False)
        self._before_read = before_read

    def readinto(self, buffer: Any, /) -> int:
        self._before_read()
        return super().readinto(buffer)


class ClientConnection:
    def __init__(self, server: LanguageServer, loop: Loop, output: BinaryIO, defer: Defer) -> None:
        self._defer = defer
        self._protocol = server.protocol
        self._loop = loop
        self._writer = StdoutWriter(output)
        self._protocol.set_writer(self._writer)
        self._is_initialized = self._is_shut_down = False
        logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_unexpected)
        # pygls's own documents split lines at U+2028, and take `c%3A` and `C:` for two drives.
        for method in _TEXT_SYNC:
            del self._protocol.fm.builtin_features[method]

    def listen(self, descriptor: int) -> None:
        """Read on a thread of its own, because Windows cannot poll a pipe."""
        Thread(target=self._read, args=(descriptor,), daemon=True).start()

    def _read(self, descriptor: int) -> None:
        """Post the incoming messages to the event loop, and exit when they end.

        Those that arrive together are posted together, so that no check comes between them.
        """
        arrived: list[Job] = []

        def hand_over() -> None:
            self._loop.post(*arrived)
            arrived.clear()

        try:
            for body in _bodies(io.BufferedReader(_Input(descriptor, hand_over), 1 << 16)):
                arrived.append(partial(self._receive, body))
        finally:
            self._loop.post(*arrived, partial(sys.exit, 0))

    def _receive(self, body: bytes) -> None:
        """Parse and dispatch one JSON-RPC message, replying with an error if it is bad."""
        try:
            data = json.loads(body)
        except (ValueError, RecursionError):
            self._refuse(None, lsp.ErrorCodes.ParseError, "the message is not JSON")
            return
        if not _is_well_formed(data):
            request = data.get("id") if isinstance(data, dict) else None
            request = request if isinstance(request, int | str) else None
            self._refuse(request, lsp.ErrorCodes.InvalidRequest, "this is not a JSON-RPC message")
        elif "method" not in data:
            return  # we wait for no answer to our own requests
        elif (refusal := self._dispatch(data)) and "id" in data:
            self._refuse(data["id"], *refusal)

    def _dispatch(self, data: dict[str, Any]) -> tuple[lsp.ErrorCodes, str] | None:
        """Hand a message to pygls, or return why not."""
        method = data["method"]
        if method == lsp.EXIT:
            sys.exit(0 if self._is_shut_down else 1)
        if self._is_shut_down:
            return lsp.ErrorCodes.InvalidRequest, "the server is shut down"
        if not self._is_initialized and method != lsp.INITIALIZE:
            return lsp.ErrorCodes.ServerNotInitialized, "initialize comes first"
        known: dict[str, Any] = {
            key: data[key] for key in ("jsonrpc", "id", "method") if key in data
        }
        try:
            message = self._protocol.structure_message({**known, "params": data.get("params")})
        except JsonRpcException:
            return lsp.ErrorCodes.InvalidParams, f"the parameters of {method} are malformed"
        self._is_initialized, self._is_shut_down = True, method == lsp.SHUTDOWN
        if "id" not in data or not self._is_deferred(data["id"], method, message):
            self._protocol.handle_message(message)
        return None

    def _is_deferred(self, request: int | str, method: str, message: Any) -> bool:
        """Offer a request to the deferring handler, and return whether it will reply later."""

        def reply(result: object) -> None:
            """Send the result as the response to the request."""
            self._write({"id": request, "result": result})

        try:
            return self._defer(method, getattr(message, "params", None), reply)
        except BrokenPipeError:
            raise
        except Exception:  # the usual handler then answers
            log.exception("%s failed", method)
            return False

    def _refuse(self, request: int | str | None, code: lsp.ErrorCodes, reason: str) -> None:
        """Send a JSON-RPC error response to a request."""
        self._write({"id": request, "error": {"code": code.value, "message": reason}})

    def _write(self, response: dict[str, object]) -> None:
        """Send a JSON-RPC response with its Content-Length header."""
        body = json.dumps({"jsonrpc": "2.0", **response}).encode()
        self._writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))


def _is_well_formed(data: object) -> bool:
    """Tell whether data is a valid JSON-RPC 2.0 request, notification or response."""
    if not isinstance(data, dict) or data.get("jsonrpc") != "2.0":
        return False
    if "method" not in data:
        return "result" in data or "error" in data
    return isinstance(data["method"], str) and isinstance(data.get("id", 0), int | str)


def _bodies(stream: BinaryIO) -> Iterator[bytes]:
    """Split the input into messages. One with no valid length counts as empty."""
    length = None
    while line := stream.readline():
        # After a message whose length was wrong, its rest runs into the next header.
        _, header, value = line.lower().rpartition(b"content-length:")
        if header:
            length = int(value) if value.strip().isdigit() else 0
        elif length is not None and not line.strip():
            yield stream.read(length)
            length = None
