"""The process that explores one workflow for the server. See `exploring`."""

import os
import pickle
import sys


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # before the imports, which are most of a small job
    from tangle_lang.base.source import Source
    from tangle_lang.ide.exploring import explore_file
    from tangle_lang.workspace.file_systems import Disk, Overlay
    from tangle_lang.workspace.workspace import Workspace

    name, text, unsaved = pickle.load(sys.stdin.buffer)
    files = Overlay(Disk())
    for path, other in unsaved.items():
        files.set_text(path, other)
    found = explore_file(Workspace(files, forgiving=True), Source(text, name))
    pickle.dump(found, sys.stdout.buffer)


if __name__ == "__main__":
    main()
