"""Notices changes on disk, since not every client watches files for us."""

from collections import deque

from tangle_lang.workspace.entries import Status
from tangle_lang.workspace.file_systems import Disk

_MOST_AT_ONCE = 100


class WatchedDisk(Disk):
    """Remembers the status of each path that the workspace has looked at."""

    def __init__(self) -> None:
        self._seen: dict[str, object] = {}
        self._turns: deque[str] = deque()

    def read(self, path: str, limit: int) -> bytes:
        """Read a file, and start watching it for changes."""
        self.status(path)
        return super().read(path, limit)

    def status(self, path: str) -> Status | None:
        """Return a file's status, and start watching it for changes."""
        status = super().status(path)
        if path not in self._seen:
            self._seen[path] = _stamp(status)
            self._turns.append(path)
        return status

    def has_changed(self) -> bool:
        """Look again at some of the paths, in turn, so that a large project costs no more."""
        changed = False
        for _ in range(min(_MOST_AT_ONCE, len(self._turns))):
            path = self._turns[0]
            self._turns.rotate(-1)
            stamp = _stamp(super().status(path))
            changed |= stamp != self._seen[path]
            self._seen[path] = stamp
        return changed


def _stamp(status: Status | None) -> object:
    """Return what to compare to see whether a path has changed.

    For a folder that is only its kind, since its stamp changes with every file made in it.
    """
    return status and (status.stamp if status.kind == "file" else status.kind)
