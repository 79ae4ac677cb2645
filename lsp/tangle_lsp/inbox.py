"""The client's input, as a stream that lets the server work while nothing is waiting in it."""

import io
import os
from collections.abc import Callable
from queue import Empty, Queue
from threading import Thread
from typing import Any

_CHUNK = 1 << 16
_MOST_CHUNKS = 16


class Inbox(io.RawIOBase):
    """Calls `on_silence` whenever no input has come for `patience()` seconds.

    So all work runs on one thread, requests come first, and a burst of edits is checked once.
    A thread does the reading because Windows cannot poll a pipe.
    """

    def __init__(
        self, descriptor: int, patience: Callable[[], float], on_silence: Callable[[], None]
    ) -> None:
        self._patience = patience
        self._on_silence = on_silence
        self._chunks: Queue[bytes] = Queue(_MOST_CHUNKS)
        self._unread = b""
        self._ended = False
        Thread(target=self._pump, args=(descriptor,), daemon=True).start()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._unread and not self._ended:
            try:
                self._unread = self._chunks.get(timeout=self._patience())
                self._ended = not self._unread
            except Empty:
                self._on_silence()
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size

    def _pump(self, descriptor: int) -> None:
        try:
            while chunk := os.read(descriptor, _CHUNK):
                self._chunks.put(chunk)
        finally:
            self._chunks.put(b"")
