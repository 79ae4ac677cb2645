"""The Lark grammar of Tangle's expressions and condition paths."""

import sys
from importlib.util import cache_from_source
from pathlib import Path
from typing import Literal

GRAMMAR = Path(__file__).with_name("expression.lark").read_text(encoding="utf-8")


def tables_cache() -> str | Literal[False]:
    """Return the file for Lark's parser tables, beside our bytecode, or False for no cache.

    As with bytecode, no new file is written under `sys.dont_write_bytecode`.
    """
    path = Path(cache_from_source(__file__)).with_suffix(".lark")
    return str(path) if path.exists() or not sys.dont_write_bytecode else False
