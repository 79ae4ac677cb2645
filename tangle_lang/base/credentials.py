"""Finds credentials in text. `credential_in_file` reports them, and `redaction` hides them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tangle_lang.base.credential_names import (
    NAME,
    SECRET_NAME,
    assigning_lines,
    has_stem,
    is_credential,
    only_names_one,
    suspicion_of,
)
from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span

SIGNING_SECRET = "signing secret"
_FORMATS = [
    (SIGNING_SECRET, r"whsec_[A-Za-z0-9+/=_-]{8,}"),
    *(("GitHub token", rf"gh{use}_[A-Za-z0-9]{{30,}}") for use in "pousr"),
    ("GitHub token", r"github_pat_\w{30,}"),
    *(("GitLab token", rf"gl{use}-[\w-]{{20,}}") for use in ("pat", "dt", "rt", "ptt")),
    ("Slack token", r"xox[abcdeprs]-[0-9][A-Za-z0-9-]{10,}"),
    ("Slack token", r"xapp-[0-9][A-Za-z0-9-]{10,}"),
    ("API key", r"sk-(?:(?:ant|proj|tan|or|svcacct|admin)-[\w-]{16,}|[A-Za-z0-9]{32,})"),
    *(("Stripe key", rf"{use}k_(?:live|test)_[A-Za-z0-9]{{16,}}") for use in "sr"),
    *(("AWS access key", rf"{use}[A-Z0-9]{{16}}(?![A-Z0-9])") for use in ("AKIA", "ASIA")),
    ("Google API key", r"AIza[\w-]{35}"),
    ("Google token", r"ya29\.[\w.-]{20,}"),
    ("Google client secret", r"GOCSPX-[\w-]{20,}"),
    ("npm token", r"npm_[A-Za-z0-9]{30,}"),
    ("PyPI token", r"pypi-AgE[\w-]{30,}"),
    ("Hugging Face token", r"hf_[A-Za-z0-9]{30,}"),
    ("SendGrid key", r"SG\.[\w-]{16,}\.[\w-]{16,}"),
    ("Linear key", r"lin_(?:api|oauth)_[A-Za-z0-9]{30,}"),
    ("Notion token", r"ntn_[A-Za-z0-9]{30,}"),
    ("Shopify token", r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}"),
    ("DigitalOcean token", r"dop_v1_[a-f0-9]{40,}"),
    ("Docker token", r"dckr_pat_[\w-]{20,}"),
    ("Vault token", r"hvs\.[\w-]{24,}"),
    ("Atlassian token", r"ATATT3[\w=-]{30,}"),
    ("Sentry token", r"sntry[su]_[\w+/=]{30,}"),
    ("Supabase token", r"sbp_[a-f0-9]{40}"),
    ("Groq key", r"gsk_[A-Za-z0-9]{40,}"),
    ("xAI key", r"xai-[A-Za-z0-9]{40,}"),
    ("private key", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    (
        "private key",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)*"
        r"[A-Za-z0-9+/]{16}[\w+/=\s\\]*",
    ),
]
_GLUED = r"[^\W_](?<!\\[nrt])(?<!%[0-9A-Fa-f]{2})"
"""A letter before a prefix makes it the end of a longer word, unless it ends an escape (`%20`)."""
_KEPT_PREFIX = 6

_PARAMETER = (
    r"""(?i)[?&#](?:[\w-]{{0,30}}[_.-])?(?:{})=((?:(?!\$\{{)[^\s&#"'`<>,)\]}}\\]){{{},}})"""
)
"""A parameter of a URL, by the end of its name and the least length of its value."""
_ANY_PARAMETER = lazy_pattern(r"[?&#][\w.-]++=")
_PARAMETERS = [
    ("token", _PARAMETER.format(rf"[a-z0-9]{{0,30}}{NAME}|pass|pwd", 4)),
    ("key", _PARAMETER.format("key|sig|signature|auth|authorization|jwt", 8)),
    ("code", _PARAMETER.format("code", 20)),
]
_ARGUMENT = r"""\\?["']?([^\s"'`$<\\-][^\s"'`\\]{3,})"""
_COMMAND = r"\b(?:{})\b[^\n|;&]{{0,200}}?\s{}" + _ARGUMENT.replace("{3,}", "{{3,}}")
"""An argument, by its program and its option."""
_NOT_PROSE = r"""(?=["'\\]|[^\s"']{0,60}[\d_@!#%^*+=]|[a-z]{1,60}(?-i:[A-Z])|[a-z]{12})"""
"""What follows is quoted or no plain word, unlike the end of "add a --token option"."""
_AUTHORIZATION = r"""(?i)authorization\\?["']?[ \t]?[:=,][ \t]?\\?["'`]?"""

_HEADER = (
    rf"(?i)(?<![\w-])(?=[a-z]+-)[a-z-]{{0,40}}?(?:{NAME}|-auth): ?{_NOT_PROSE}([\w.~+/=-]{{8,}})"
)

# Each place has a text to look for first, and a pattern whose group is the credential.
_PLACES = [
    ("password", "@", r"""://[^\s/:@]*:((?:(?!\$\{)[^\s/"'`{}])+)@"""),
    ("token", "@", r"://([\w-]{12,})@"),
    ("webhook's token", "hooks.slack.com", r"hooks\.slack\.com/\w+/\w+/\w+/([\w/]{16,})"),
    ("webhook's token", "/api/webhooks/", r"/api/webhooks/\d+/([\w-]{16,})"),
    ("bot's token", "api.telegram.org", r"api\.telegram\.org/bot\d+:([\w-]{16,})"),
    ("token", "bearer ", rf"(?i)bearer {_NOT_PROSE}([\w.~+/=-]{{12,}})"),
    ("token", "authorization", _AUTHORIZATION + r"(?:basic|bearer|token|bot) ([\w.~+/=:-]{8,})"),
    (
        "token",
        "authorization",
        rf"{_AUTHORIZATION}(?:[\w-]{{2,30}} )?(?![\w-]+ [\w.~+/=:-]{{8}}){_NOT_PROSE}"
        r"""((?:\w+=\\?"[^"\n]{0,200}",? ?){1,12}|[\w.~+/=:-]{8,})""",
    ),
    ("cookie", "cookie:", r"""(?i)cookie: ?([\w-]+=[^\s"'`$\\]{4,}(?:; ?[^\s"'`$\\]+)*)"""),
    ("password", "curl ", r"""\s(?:-u|--(?:proxy-)?user)[ =]?["']?[\w.@-]+:([^\s"'$][^\s"']*)"""),
    ("password", "--", rf"(?i)(?<!\S)--[a-z-]{{0,30}}?(?:{NAME}|pass) {_NOT_PROSE}{_ARGUMENT}"),
    ("password", " -p", _COMMAND.format(r"mysql\w*|mariadb", "-p")),
    ("password", " -p", _COMMAND.format(r"sshpass|(?:docker|podman|az) login|mongo\w*", "-p ?")),
    ("password", "redis-cli", _COMMAND.format("redis-cli", "-a ")),
    ("token", "eyj", r"(?<![\w-])eyJ[\w-]{8,}\.([\w-]{8,}\.[\w-]{8,})"),
]

_QUOTED = r""""(?P<double>(?:[^"\\\n]|\\.)+)"|'(?P<single>(?:[^'\n]|'')+)'"""
_IN_CODE = rf"""{SECRET_NAME}(?:["']?[ \t]?[:=][ \t]?(?:{_QUOTED})|=(?P<bare>[^\s"'&;,)]{{6,}}))"""
"""An assignment inside a script, a command, a prompt or JSON."""
_IN_YAML = (
    rf"""{SECRET_NAME}["']?[ \t]*:[ \t]*(?:{_QUOTED}"""
    r"""|["']?(?P<bare>[^\s"'#&*|>{\[](?:[^\s,}]|,(?=\S)|[ \t](?=[^\s#}]))*))"""
)
_MADE_UP = r"(?i)example|change.?me|your|xxxx|0000|dummy|placeholder|redacted|replace|todo|[<$(*]"


class Credential(NamedTuple):
    noun: str
    span: Span
    has_known_format: bool = False

    @property
    def secret_part(self) -> Span:
        """Return the span without the prefix that only tells the credential's format."""
        return self.span[0] + _KEPT_PREFIX * self.has_known_format, self.span[1]


@lru_cache(maxsize=4096)  # A run repeats the same few texts many times.
def credentials_in(text: str) -> tuple[Credential, ...]:
    """Find the credentials in a text: by their format, their place, or an assignment to a name."""
    lines = assigning_lines(text)
    placed = (
        Credential(noun, found.span(1))
        for noun, pattern, span in _places_to_search(text, lines)
        for found in re.compile(pattern).finditer(text, *span)
        if not only_names_one(found[1]) and not _is_a_symbol(found)
    )
    assigned = (Credential("credential", span) for span in _assigned(text, lines, _IN_CODE))
    return (*_of_known_formats(text), *placed, *assigned)


def credentials_in_broken_yaml(text: str) -> list[Span]:
    """Find the values under names such as `DB_PASSWORD` in YAML that does not parse."""
    return list(_assigned(text, assigning_lines(text), _IN_YAML))


def may_hold_credentials(text: str) -> bool:
    """Tell whether a file is worth parsing for its credentials."""
    return has_stem(text) or bool(credentials_in(text))


def looks_real(secret: str) -> bool:
    """Tell whether a value looks generated or chosen, unlike a name, a word or a placeholder."""
    last_word = secret.rpartition(" ")[2]  # after a scheme, such as `Bearer`
    if len(last_word) < 8 or secret.count(" ") > 1 or re.search(_MADE_UP, secret):
        return False
    is_name = re.fullmatch(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|(?:[a-z]+[_./:-])+v?\d{0,4}", last_word)
    is_mixed = re.search(r"\d", last_word) and re.search("[A-Za-z]", last_word)
    return bool(is_mixed and not is_name and not last_word.startswith(("/", "./", "arn:", "http")))


def _of_known_formats(text: str) -> Iterator[Credential]:
    """Find the tokens of known formats. One pass over the text rules out most of the prefixes."""
    pairs = _before_separators(text)
    for prefix, its_pairs, noun, pattern in _prefixed_formats():
        if its_pairs <= pairs and prefix in text:
            for found in re.finditer(pattern, text):
                if not (found.start() and re.compile(_GLUED).match(text, found.start() - 1)):
                    yield Credential(noun, found.span(), has_known_format=True)


@cache
def _prefixed_formats() -> list[tuple[str, set[str], str, str]]:
    """List each format after its literal prefix, which is far quicker to find than the pattern."""
    prefixes = (re.split(r"[^\w-]", pattern, maxsplit=1)[0] for _, pattern in _FORMATS)
    formats = zip(prefixes, _FORMATS, strict=True)
    return [(prefix, _before_separators(prefix), *known) for prefix, known in formats]


def _before_separators(text: str) -> set[str]:
    """Return each pair of characters that a `_` or `-` follows, as `hp` in `ghp_`."""
    return {piece[-2:] for piece in text.replace("-", "_").split("_")[:-1] if len(piece) > 1}


def _places_to_search(text: str, lines: list[Span]) -> Iterator[tuple[str, str, Span]]:
    """Yield each place that a text shows a sign of: its noun, its pattern and where to search.

    The patterns are slow both to compile and to run. `lines` are the text's `assigning_lines`.
    """
    lowered, whole = text.lower(), (0, len(text))
    if "=" in text and "://" in text and _ANY_PARAMETER.search(text):
        yield from ((noun, each, whole) for noun, each in _PARAMETERS if lines or NAME not in each)
    for noun, sign, pattern in _PLACES:
        if sign in lowered and (NAME not in pattern or has_stem(text)):
            yield noun, pattern, whole
    yield from (("key", _HEADER, line) for line in lines if "-" in text[slice(*line)])


def _is_a_symbol(found: re.Match[str]) -> bool:
    """Tell whether a match is a currency's symbol, as in `?token=USDC`, and not a credential."""
    name = found.string[found.start() + 1 : found.start(1)]
    return name == "token=" and not is_credential(found[1], suspicion_of("token"))


def _assigned(text: str, lines: list[Span], pattern: str) -> Iterator[Span]:
    """Yield the span of each credential that a line assigns to a name such as `password`."""
    for start, end in lines:
        for found in re.compile(pattern).finditer(text, start, end):
            group = found.lastgroup or 0
            lead = text[max(start, found.start() - 20) : found.start(group)]
            name = lead.rstrip("\"' \t").rstrip(":=").rstrip("\"' \t")
            if is_credential(found[group], suspicion_of(name)):
                yield found.span(group)
