"""How much this tool reads, and the rule that a larger file breaks."""

from tangle_lang.base.source import MAX_LINES
from tangle_lang.diagnostics.findings import Rule

MAX_CHARACTERS = 16 * 1024 * 1024
MAX_EXPRESSIONS = 200_000
MAX_DEPTH = 64
MAX_NODES = 2_000_000
"""The most keys and values that a file may write out."""
MAX_ALIASED_NODES = 250_000
"""The most that its aliases may add to them."""

INPUT_LIMIT = Rule(
    "input_limit",
    "error",
    "syntax",
    f"""The file is past a limit of this tool. It may hold {MAX_CHARACTERS >> 20} MiB of text,
    {MAX_NODES:,} keys and values and {MAX_EXPRESSIONS:,} expressions, on {MAX_LINES:,} lines,
    nested {MAX_DEPTH} deep. Its aliases may repeat {MAX_ALIASED_NODES:,} keys and values.""",
)
