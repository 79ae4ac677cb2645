"""Finds the user's API key where Tangle's CLI looks for it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

KEY_VARIABLE = "TANGLE_API_KEY"
FILE_VARIABLE = "TANGLE_API_KEY_FILE"
_MOST_CHARACTERS = 8192


def find_key() -> str:
    """Return the user's API key, or "" if there is none.

    Raises `OSError` if the key's file cannot be read.
    """
    settings = {**_dotenv(), **os.environ}
    if name := settings.get(FILE_VARIABLE):
        with Path(name).open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MOST_CHARACTERS).strip()
    return (settings.get(KEY_VARIABLE) or "").strip()


def keys_to_hide() -> set[str]:
    """Return each API key that `tangle` or the router could repeat."""
    keys = {os.environ.get(KEY_VARIABLE, "").strip()}
    with suppress(OSError):
        keys.add(find_key())
    return keys - {""}


def _dotenv() -> Mapping[str, str | None]:
    """Read `.env` in the current folder. Like `tangle`, pass over one that cannot be read."""
    with suppress(OSError), Path(".env").open(encoding="utf-8-sig", errors="replace") as file:
        from dotenv import dotenv_values

        return dotenv_values(stream=file, interpolate=False)
    return {}
