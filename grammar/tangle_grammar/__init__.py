"""The Lark grammar of Tangle's expressions and condition paths."""

import os
import sys
from importlib.util import cache_from_source
from typing import Literal

_FOLDER = os.path.dirname(__file__)  # pathlib is slow to import.
with open(os.path.join(_FOLDER, "expression.lark"), encoding="utf-8") as _file:
    GRAMMAR = _file.read()


def tables_cache() -> str | Literal[False]:
    """Return the file for Lark's parser tables, beside our bytecode, or False for no cache.

    As with bytecode, no new file is written under `sys.dont_write_bytecode`.
    """
    path = os.path.splitext(cache_from_source(__file__))[0] + ".lark"
    return path if os.path.exists(path) or not sys.dont_write_bytecode else False
