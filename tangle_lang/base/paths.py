"""Spells the paths of files, also on Windows, where none leads from one drive to another."""

import os


def relative(path: str, start: str = os.curdir) -> str:
    """Return a path relative to a folder, or in full if it lies on another drive."""
    try:
        return os.path.relpath(path, start or os.curdir)
    except ValueError:
        return os.path.abspath(path)


def portable(path: str, start: str) -> str:
    """Return a path relative to a folder, with `/`, for a file that other systems will read."""
    return relative(path, start).replace(os.sep, "/")
