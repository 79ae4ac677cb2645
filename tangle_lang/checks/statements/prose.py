"""The places where a workflow speaks in words, and the rule for a setting that belies them."""

import re
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source, Span
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.syntax.nodes import Node, Scalar
from tangle_lang.syntax.offsets import span_in

CONTRADICTS_ITSELF = Rule(
    "contradicts_itself",
    "warning",
    "logic",
    """A setting differs from what the workflow itself says of it. The `description` opens with
    other days or times than the schedule has, or puts a threshold's own number on the other side.
    A wait is not as long as its comment or the `description` says, or has a stated deadline's
    number in another unit.
    Or a decision's `answer.map` takes a plain yes for the refusal, and a plain no for the
    approval. Only English is read.""",
    """
    description: Every Monday at 09:00, start the week.
    on:
      schedule: { cron: "0 9 * * [-0-]{+1+}", timezone: Europe/Madrid }
    """,
)

_SMALL = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: count for count, word in enumerate(_SMALL.split(), start=1)}
_COUNTS |= {"fourteen": 14, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_COUNTS |= {"sixty": 60, "ninety": 90, "twenty-four": 24, "forty-five": 45, "forty-eight": 48}
COUNT = (
    rf"(?<![\w.,-])(?:\d{{1,9}}(?:,\d{{3}}){{0,3}}(?:\.\d{{1,3}})?|{'|'.join(reversed(_COUNTS))})"
)
"""The pattern of a number in digits or in words."""
_COMMENT = lazy_pattern(r"[ \t}\],]*[ \t]#[ \t]*([^\r\n]*)")


class Prose(NamedTuple):
    """A text for people: a string's value, or a comment that begins at an offset."""

    text: str
    source: Source
    origin: Scalar | int

    def cite(self, span: Span) -> list[Related]:
        """Point at the part of the text that makes a statement."""
        if isinstance(self.origin, int):
            return [Related((self.origin + span[0], self.origin + span[1]), "stated here")]
        return [Related(span_in(self.source, self.origin, *span), "stated here")]


def count_of(written: str) -> float:
    """Convert a match of `COUNT` to its number. An article counts as one."""
    return (
        float(written.replace(",", "")) if written[0].isdigit() else _COUNTS.get(written.lower(), 1)
    )


def description(analysis: Analysis) -> Prose | None:
    """Return the workflow's description as prose, or None if it has none."""
    node = analysis.root.text("description")
    return Prose(node.value, analysis.source, node) if node else None


def comment_after(analysis: Analysis, node: Node) -> Prose | None:
    """Return the comment that follows a value on its line."""
    found = _COMMENT.match(analysis.source.text, node.end)
    return Prose(found[1], analysis.source, found.start(1)) if found else None


def words_before(found: re.Match[str]) -> str:
    """Return the few words that lead up to a match, in lower case."""
    return found.string[max(0, found.start() - 60) : found.start()].lower()
