"""The process that explores one workflow for the server. See `exploring`."""

import os
import pickle
import sys
from threading import Thread


def main() -> None:
    """Explore the workflow that is pickled on standard input, and write the findings back."""
    if hasattr(os, "nice"):
        os.nice(10)  # before the imports, which are most of a small job
    try:
        name, text, unsaved = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):  # the server ended while it sent the job
        return
    Thread(target=_exit_with_server, daemon=True).start()

    from tangle_lang.base.source import Source
    from tangle_lang.ide.exploring import explore_file
    from tangle_lang.workspace.file_systems import Disk, Overlay
    from tangle_lang.workspace.workspace import Workspace

    files = Overlay(Disk())
    for path, other in unsaved.items():
        files.set_text(path, other)
    found = explore_file(Workspace(files, forgiving=True), Source(text, name))
    pickle.dump(found, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # at once, since the server closes our input when it has the answer


def _exit_with_server() -> None:
    """Wait until our input closes, which it does however the server ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main()
