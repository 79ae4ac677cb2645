"""Recognises credentials, to report them and to keep them unprinted."""

import re
from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.values import Json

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
_GLUED = re.compile(r"[^\W_](?<!\\[nrt])(?<!%[0-9A-Fa-f]{2})")
"""Before a prefix, this makes it the end of a longer word. An escape, such as `%20`, does not."""

_NAME = r"(?:password|passwd|secret|(?<!page)(?<!page_)token|(?:api|access|secret|private)[_-]?key)"
_SECRET_NAME = re.compile(rf"(?:{_NAME}|authorization)$", re.IGNORECASE)
# Too uncertain to report, but likely enough to hide. Each has a text to look for first.
_LIKELY = [
    ("://", r"://[^\s/:@]+:([^\s/@${}]+)@"),
    ("://", rf"(?i)[?&](?:[\w-]{{0,30}}{_NAME}|key|sig|signature)=([\w%.~+/=-]{{8,}})"),
    ('":"', rf'(?i){_NAME}":"(?!wns_)([^"\\$]+)"'),
    ("hooks.slack.com", r"hooks\.slack\.com/\w+/\w+/\w+/([\w/]{16,})"),
    ("/api/webhooks/", r"/api/webhooks/\d+/([\w-]{16,})"),
    ("api.telegram.org", r"api\.telegram\.org/bot\d+:([\w-]{16,})"),
    ("Bearer ", r"Bearer ([\w.~+/=-]{20,})"),
    ("eyJ", r"(?<![\w-])eyJ[\w-]{8,}\.([\w-]{8,}\.[\w-]{8,})"),
]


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
                if not (found.start() and _GLUED.match(text, found.start() - 1)):
                    yield name, found.span()


def redact(text: str) -> str:
    """The text, at the same length, with each credential starred out but for its prefix."""
    spans = [(start + 6, end) for _, (start, end) in secrets_in(text)]
    for sign, pattern in _LIKELY:
        if sign in text:
            spans += [found.span(1) for found in re.finditer(pattern, text)]
    pieces, done = [], 0
    for start, end in sorted(spans):
        start, end = max(start, done), max(end, done)
        pieces += [text[done:start], re.sub(r"\S", "*", text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])


def redact_value(value: Json, key: str = "") -> Json:
    """Each string redacted, and starred out whole if its key is like `DB_PASSWORD`."""
    if isinstance(value, dict):
        return {redact(name): redact_value(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [redact_value(inner, key) for inner in value]
    if not isinstance(value, str):
        return value
    only_names_one = not value or "${" in value or value.startswith("wns_")
    return "********" if _SECRET_NAME.search(key) and not only_names_one else redact(value)
