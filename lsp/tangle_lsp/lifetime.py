"""Ends the server when the editor dies, even if another process keeps our input open."""

import os
import sys

from tangle_lsp.loop import Loop

_POLL = 1.0


def exit_with(process_id: int | None, loop: Loop) -> None:
    """Exit when a process ends.

    One that cannot be seen now may live outside our container, and is not watched.
    """

    def look() -> None:
        """Exit if the watched process has died, or else schedule another check."""
        if not _is_alive(process_id):
            sys.exit(1)
        loop.after(_POLL, look)

    if _is_alive(process_id):
        loop.after(_POLL, look)


def _is_alive(process_id: int | None) -> bool:
    """Tell whether a process with this id exists; always False on Windows."""
    if not process_id or process_id < 0 or os.name == "nt":  # there, signal 0 is Ctrl+C
        return False
    try:
        os.kill(process_id, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True
