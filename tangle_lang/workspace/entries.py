"""What a file system says of a path, and of the things in a folder."""

from typing import Literal, NamedTuple


class Status(NamedTuple):
    """What is at a path."""

    kind: Literal["file", "folder", "other"]
    stamp: object
    """This changes whenever the content does."""


class FolderEntry(NamedTuple):
    """One name in a folder."""

    name: str
    is_folder: bool
    is_link: bool
