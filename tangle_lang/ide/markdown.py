"""Markdown in which the words of users and of the Hub stay text."""

import re

from tangle_lang.base.redaction import redact

_CODE_OR_MARKUP = re.compile(r"(?<!`)(`[^`\n]+`)(?!`)|([\\`*_\[\]<>#|~])")
_CODE_OR_ESCAPE = re.compile(r"`([^`\n]+)`|\\(.)|\*\*")
_LONGEST = 1500


def code(text: object) -> str:
    """Format text as a one-line Markdown code span, redacted and truncated."""
    return "`" + " ".join(redact(str(text)).replace("`", "'").split())[:_LONGEST] + "`"


def prose(text: str) -> str:
    """Make one line of a text, keeping its code spans and escaping all other markup."""
    one_line = " ".join(redact(text).split())[:_LONGEST]
    return _CODE_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[2]}", one_line)


def paragraphs(*parts: str | None) -> str:
    """Join the non-empty parts with blank lines."""
    return "\n\n".join(filter(None, parts))


def as_plain_text(markdown: str) -> str:
    """Strip code marks and escapes from Markdown."""
    return _CODE_OR_ESCAPE.sub(lambda found: found[1] or found[2] or "", markdown)
