"""Recognises credentials, to report them and to keep them out of what we print.

`redact` knows a credential by its look alone. `Secrets` also remembers the values that a user's
files hold under names such as `DB_PASSWORD`, and hides them wherever they turn up. Commands pass
data through it before they format it, since escaping or cutting would disguise a credential.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import takewhile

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
_GLUED = r"[^\W_](?<!\\[nrt])(?<!%[0-9A-Fa-f]{2})"
"""A letter before a prefix makes it the end of a longer word, unless it ends an escape (`%20`)."""

_NAME = (
    r"(?:password|passwd|passphrase|secret|credentials?|(?<!page)(?<!page_)token"
    r"|(?:api|access|auth|secret|private|signing|encryption|license|subscription)[_-]?key"
    r"|(?:db|smtp|mail|user|admin|root|sql|redis|ftp)[_-]?(?:pass|pwd))"
)
_ABOUT_ONE = "ID|NAME|FILE|PATH|DIR|URL|TYPE|HEADER|LIMIT|COUNT|BUDGET|LENGTH|MAX|MIN|TTL|EXPIR"
_VARIABLE = (
    r"_(?:PWD|KEY|PAT)|(?<![A-Za-z])(?:PASS|AUTH|SECRETS)"
    rf"|(?:PASSWORD|SECRET|TOKEN|API_KEY)_(?!{_ABOUT_ONE})[A-Z0-9_]{{1,30}}"
)
_SECRET_NAME = rf"(?:(?i:{_NAME}|authorization|cookie)|{_VARIABLE})\d?"
"""How the name of a credential ends. Environment variables have some further endings."""
_STEMS = ("pass", "pwd", "secret", "credential", "token", "key", "auth", "cookie", "_pat")
"""Every such name holds one of these, in lower case."""

_PARAMETER = (
    r"""(?i)[?&#](?:[\w-]{{0,30}}[_.-])?(?:{})=((?:(?!\$\{{)[^\s&#"'`<>,)\]}}\\]){{{},}})"""
)
"""A parameter of a URL, by the end of its name and the least length of its value."""

# These are too uncertain to report, but likely enough to hide. Each has a text to look for first.
_LIKELY = [
    ("://", r"""://[^\s/:@]*:((?:(?!\$\{)[^\s/"'`{}])+)@"""),
    ("://", r"://([\w-]{12,})@"),
    ("://", _PARAMETER.format(rf"[a-z0-9]{{0,30}}{_NAME}|pass|pwd", 4)),
    ("://", _PARAMETER.format("key|sig|signature|auth|authorization|jwt", 8)),
    ("://", _PARAMETER.format("code", 20)),
    ('":"', rf'(?i){_NAME}":"(?!wns_)([^"\\$]+)"'),
    ("hooks.slack.com", r"hooks\.slack\.com/\w+/\w+/\w+/([\w/]{16,})"),
    ("/api/webhooks/", r"/api/webhooks/\d+/([\w-]{16,})"),
    ("api.telegram.org", r"api\.telegram\.org/bot\d+:([\w-]{16,})"),
    ("Bearer ", r"Bearer ([\w.~+/=-]{20,})"),
    ("Basic ", r"""(?i)authorization["']?:? ?["']?Basic ([\w+/=]{8,})"""),
    ("curl ", r"""\s(?:-u|--user)[ =]["']?[\w.@-]+:([^\s"'$][^\s"']*)"""),
    ("--", r"""\s--(?:password|token|api-key) ["']?(?=[^\s"']{0,60}\d)([^\s"'$-][^\s"']{5,})"""),
    ("eyJ", r"(?<![\w-])eyJ[\w-]{8,}\.([\w-]{8,}\.[\w-]{8,})"),
]


_QUOTED = r""""(?P<double>(?:[^"\\\n]|\\.)+)"|'(?P<single>(?:[^'\n]|'')+)'"""
_IN_CODE = rf"""{_SECRET_NAME}(?:["']?[ \t]?[:=][ \t]?(?:{_QUOTED})|=(?P<bare>[^\s"'&;,)]{{6,}}))"""
"""An assignment inside a script, a command or a prompt."""
_IN_YAML = (
    rf"""{_SECRET_NAME}["']?[ \t]*:[ \t]*(?:{_QUOTED}"""
    r"""|["']?(?P<bare>[^\s"'#&*|>{\[](?:[^\s,}]|,(?=\S)|[ \t](?=[^\s#}]))*))"""
)

_STATUSES = ("succeeded", "failed", "skipped", "waiting", "passed")
_SWITCHES = ("true", "false", "include", "omit", "same-origin")
"""These values only turn credentials on or off, as in the options of `fetch`."""

HIDDEN = "********"
_IN_QUOTES = r"""(?<=[`"']){}(?=[`"'])"""
_WHOLE_WORD = r"(?<![\w-]){}(?![\w-])"
_KEPT_PREFIX = 6
_SHORTEST = 4
"""A shorter value is hidden only under its own name."""
_CUT_SHORT = 16
"""A long credential is recognised by this many characters, in case a message cut it short."""

# A search for the literal prefix is many times quicker than the pattern, and seldom succeeds.
_SEARCHES = [(re.split(r"[^\w-]", pattern)[0], name, pattern) for name, pattern in _FORMATS]

_is_revealing = ContextVar("is_revealing", default=False)


def secrets_in(text: str) -> Iterator[tuple[str, Span]]:
    """Find the credentials of a known format. Each comes with the name of its format."""
    for prefix, name, pattern in _SEARCHES:
        if prefix in text:
            for found in re.finditer(pattern, text):
                if not (found.start() and re.compile(_GLUED).match(text, found.start() - 1)):
                    yield name, found.span()


def redact(text: str) -> str:
    """Star out whatever looks like a credential. The text keeps its length."""
    return text if _is_revealing.get() else _starred(text, _recognised(text))


@contextmanager
def revealing() -> Iterator[None]:
    """Turn `redact` off, for `--show-secrets` and the Python API.

    Messages are worded far below those two, and pass through `redact` before they are cut short.
    """
    token = _is_revealing.set(True)
    try:
        yield
    finally:
        _is_revealing.reset(token)


def secrets_in_broken_yaml(text: str) -> list[Span]:
    """Find the values under names such as `DB_PASSWORD` in YAML that does not parse."""
    return _assigned(text, _IN_YAML)


def may_hold_secrets(text: str) -> bool:
    """Tell whether a file is worth parsing for `Secrets.learn`."""
    if _recognised(text) or "signingKeys" in text:
        return True
    return _has_stem(text) and bool(re.search(_SECRET_NAME, text))


class Secrets:
    """The credentials met so far. With `show`, it hides nothing."""

    def __init__(self, *, show: bool = False) -> None:
        self.show = show
        self._values: set[str] = set()
        self._public = set(_STATUSES)
        """Words that reports must spell out. They are hidden only under a credential's name."""
        self._by_start: dict[str, set[str]] = {}
        """The spellings that are hidden anywhere in a text, by their first characters."""
        self._pattern: re.Pattern[str] | None = None

    def learn(self, value: Json, key: str = "") -> None:
        """Remember the credentials in a workflow, a scenario or any other JSON value."""
        if self.show:
            return
        if isinstance(value, dict):
            if key == "do" and isinstance(step := value.get("id"), str) and _is_word(step):
                self._make_public(step)
            for name, inner in value.items():
                self.learn(inner, _name_of(value, name, key))
        elif isinstance(value, list | tuple):
            for inner in value:
                self.learn(inner, key)
        elif _is_secret(value, key):
            self.add(str(value))
        elif isinstance(value, str):
            for start, end in _evident(value):
                self.add(value[start:end])

    def add(self, secret: str) -> None:
        """Remember one credential, also as JSON and URLs spell it."""
        from urllib.parse import quote

        if secret in self._values or secret in self._public or len(secret.strip("* ")) < _SHORTEST:
            return
        self._values.add(secret)
        self._pattern = None
        escaped = json.dumps(secret, ensure_ascii=False)[1:-1]
        parts = [part for part in secret.split() if len(part) >= 8]  # YAML may fold its lines
        for spelling in (secret, escaped, quote(secret, "", errors="replace"), *parts):
            if _is_distinctive(spelling):
                self._by_start.setdefault(spelling[:_CUT_SHORT], set()).add(spelling)

    def hide(self, value: Json, key: str = "") -> Json:
        """Return a copy of a JSON value without credentials. `key` is the name that it has."""
        if self.show:
            return value
        self.learn(value, key)
        return self._hidden(value, key)

    def hide_text(self, text: str, also: Iterable[Span] = ()) -> str:
        """Star out the credentials in a text, which keeps its length and its line breaks."""
        return text if self.show else _starred(text, [*self._spans(text), *also])

    def is_secret(self, value: Json, key: str = "") -> bool:
        """Tell whether all of a value is a credential, by its name or by what we have learnt."""
        return _is_secret(value, key) or (isinstance(value, str) and value in self._values)

    def _make_public(self, word: str) -> None:
        self._public.add(word)
        self._values.discard(word)
        self._pattern = None

    def _hidden(self, value: Json, key: str) -> Json:
        if isinstance(value, dict):
            return {
                redact(name): self._hidden(inner, _name_of(value, name, key))
                for name, inner in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._hidden(inner, key) for inner in value]
        if self.is_secret(value, key):
            return HIDDEN
        return self.hide_text(value) if isinstance(value, str) else value

    def _spans(self, text: str) -> list[Span]:
        spans = list(_evident(text))
        if not self._values:
            return spans
        self._pattern = self._pattern or self._compile()
        for found in self._pattern.finditer(text):
            start = found.start()
            spans.append(found.span())
            for secret in self._by_start.get(found[0], ()):
                pairs = zip(secret, text[start : start + len(secret)], strict=False)
                shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
                spans.append((start, start + shared))
        return spans

    def _compile(self) -> re.Pattern[str]:
        """A short value counts only as a whole word, and an ordinary word only in quotes."""
        starts = [re.escape(each) for each in sorted(self._by_start, key=len, reverse=True)]
        others = [
            (_IN_QUOTES if _is_word(each) else _WHOLE_WORD).format(re.escape(each))
            for each in self._values
            if not _is_distinctive(each)
        ]
        return re.compile("|".join(starts + others))


def _name_of(mapping: dict[str, Json], key: str, parent: str) -> str:
    """Return the name that tells whether a value is secret, which is not always its own key."""
    if parent == "signingKeys":
        return "signing key"
    if parent == "signing key" and key in ("value", "previous"):
        return "secret"
    if key == "value":  # as in a condition on `trigger.token`, or a header's name and value
        return str(mapping.get("path") or mapping.get("name") or parent)
    if key in ("key", "pass") and (_is_secret_name(parent) or parent == "auth"):
        return "secret"
    return key


def _is_secret(value: Json, key: str) -> bool:
    is_candidate = isinstance(value, str) or (type(value) is int and value > 999)
    return is_candidate and _is_secret_name(key) and not _only_names_one(str(value))


@lru_cache(maxsize=4096)
def _is_secret_name(key: str) -> bool:
    return bool(re.search(_SECRET_NAME + "$", key[-50:]))


def _only_names_one(value: str) -> bool:
    stands_for_one = "${" in value or value.startswith(("wns_", "<placeholder "))
    return not value or stands_for_one or value in _SWITCHES


def _is_distinctive(secret: str) -> bool:
    """Tell whether a value is unlikely to be a part of ordinary text by chance."""
    return len(secret) >= 6 and not _is_word(secret)


def _is_word(secret: str) -> bool:
    return secret.isalpha() and secret.islower() and len(secret) < 12


@lru_cache(maxsize=4096)
def _evident(text: str) -> tuple[Span, ...]:
    """Find what a text itself gives away. A run repeats the same few texts many times."""
    return (*_recognised(text), *_assigned(text, _IN_CODE))


@lru_cache(maxsize=4096)
def _recognised(text: str) -> tuple[Span, ...]:
    spans = [(start + _KEPT_PREFIX, end) for _, (start, end) in secrets_in(text)]
    for sign, pattern in _LIKELY:
        if sign in text:
            spans += [found.span(1) for found in re.finditer(pattern, text)]
    return tuple(spans)


def _assigned(text: str, pattern: str) -> list[Span]:
    if ("=" not in text and ":" not in text) or not _has_stem(text):
        return []
    search = re.compile(pattern).finditer
    lines = (line.span() for line in re.finditer(".+", text) if _has_stem(line[0]))
    values = ((found, found.lastgroup or 0) for line in lines for found in search(text, *line))
    return [found.span(group) for found, group in values if not _only_names_one(found[group])]


def _has_stem(text: str) -> bool:
    """These plain searches are many times quicker than the pattern of a credential's name."""
    lowered = text.lower()
    return any(stem in lowered for stem in _STEMS)


def _starred(text: str, spans: Sequence[Span]) -> str:
    if not spans:
        return text
    pieces, done = [], 0
    for start, end in sorted(spans):
        start, end = max(start, done), max(end, done)
        pieces += [text[done:start], re.sub(r"\S", "*", text[start:end])]
        done = end
    return "".join([*pieces, text[done:]])
