"""The Lark grammar of Tangle's expressions and condition paths."""

from pathlib import Path

GRAMMAR = Path(__file__).with_name("expression.lark").read_text(encoding="utf-8")
