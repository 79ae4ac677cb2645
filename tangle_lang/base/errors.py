"""The error that the layers which read no file share with those that do."""


class FileError(Exception):
    """A file cannot be read or written. The message names the file and the cause."""
