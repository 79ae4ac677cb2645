"""Recognises credentials by their issuers' prefixes, to report them and to keep them unprinted."""

import re
from collections.abc import Iterator

from tangle_lang.source import Span

SIGNING_SECRET = "signing secret"
_FORMATS = [
    (SIGNING_SECRET, r"whsec_[A-Za-z0-9+/=_-]{8,}"),
    *(("GitHub token", rf"gh{use}_[A-Za-z0-9]{{30,}}") for use in "pous"),
    ("GitHub token", r"github_pat_\w{30,}"),
    ("Slack token", r"xox[abeprs]-[0-9][A-Za-z0-9-]{10,}"),
    ("API key", r"sk-(?:(?:ant|proj|tan|or)-[\w-]{16,}|[A-Za-z0-9]{32,})"),
    ("Stripe key", r"sk_live_[A-Za-z0-9]{16,}"),
    ("AWS access key", r"AKIA[A-Z0-9]{16}"),
    ("Google API key", r"AIza[\w-]{35}"),
    (
        "private key",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n)*[A-Za-z0-9+/]{16}[\w+/=\s\\]*",
    ),
]
_PREFIX = re.compile(r"[\w-]+")


def _prefix(pattern: str) -> str:
    found = _PREFIX.match(pattern)
    return found[0] if found else ""


# A search for the literal prefix is many times quicker than the pattern, and seldom succeeds.
_SEARCHES = [(_prefix(pattern), name, pattern) for name, pattern in _FORMATS]


def secrets_in(text: str) -> Iterator[tuple[str, Span]]:
    """What each credential is, and where."""
    for prefix, name, pattern in _SEARCHES:
        if prefix in text:
            for found in re.finditer(pattern, text):
                before = text[max(0, found.start() - 1) : found.start()]
                if not before.isalnum():
                    yield name, found.span()


def redact(text: str) -> str:
    """The text, at the same length, with all but the start of each credential starred out."""
    for _, (start, end) in list(secrets_in(text)):
        text = text[: start + 6] + re.sub(r"\S", "*", text[start + 6 : end]) + text[end:]
    return text
