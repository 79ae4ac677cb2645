"""Finds credentials in text. `credential_in_file` reports them, and `redaction` hides them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tangle_lang.base.credential_names import (
    NAME,
    SECRET_NAME,
    Suspicion,
    assigning_lines,
    has_stem,
    is_credential,
    looks_generated,
    only_names_one,
    stem_offsets,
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
    ("Supabase key", r"sb_secret_[\w-]{20,}"),
    ("Groq key", r"gsk_[A-Za-z0-9]{40,}"),
    ("xAI key", r"xai-[A-Za-z0-9]{40,}"),
    ("Grafana token", r"glsa_\w{32,}"),
    ("Perplexity key", r"pplx-[A-Za-z0-9]{40,}"),
    ("Replicate token", r"r8_[A-Za-z0-9]{37,}"),
    ("NVIDIA key", r"nvapi-[\w-]{40,}"),
    ("Tavily key", r"tvly-[\w-]{30,}"),
    ("LangSmith key", r"lsv2_(?:pt|sk)_\w{32,}"),
    ("Databricks token", r"dapi[a-f0-9]{32}"),
    ("Postman key", r"PMAK-[a-f0-9]{24}-[a-f0-9]{34}"),
    ("Square token", r"sq0(?:atp|csp)-[\w-]{22,}"),
    ("Figma token", r"figd_[\w-]{40,}"),
    ("Doppler token", r"dp\.(?:st|pt|sa|ct)\.(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("Tailscale key", r"tskey-[a-z]+-[\w-]{20,}"),
    ("Pulumi token", r"pul-[a-f0-9]{40}"),
    ("HubSpot token", r"pat-(?:na|eu)\d-[a-f0-9-]{36}"),
    ("RubyGems key", r"rubygems_[a-f0-9]{48}"),
    ("New Relic key", r"NRAK-[A-Z0-9]{27}"),
    ("Brevo key", r"xkeysib-[a-f0-9]{64}-\w{16}"),
    ("PlanetScale token", r"pscale_(?:tkn|pw|oauth)_[\w.-]{32,}"),
    ("1Password token", r"ops_eyJ[\w+/=-]{50,}"),
    ("Netlify token", r"nfp_[A-Za-z0-9]{36}"),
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
    ("webhook's token", "/incomingwebhook/", r"/IncomingWebhook/([\w/-]{16,})"),
    ("webhook's token", "hooks.zapier.com", r"hooks\.zapier\.com/hooks/catch/\d+/(\w{5,})"),
    ("webhook's token", ".make.com/", r"hook\.\w+\.make\.com/(\w{16,})"),
    ("bot's token", "api.telegram.org", r"api\.telegram\.org/bot\d+:([\w-]{16,})"),
    ("bot's token", ":aa", r"(?<![\w:])\d{8,10}:(AA[\w-]{33})(?![\w-])"),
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
    ("cookie", "curl ", r"""\s(?:-b|--cookie) ["']?[\w-]+=([^\s"'`$;\\]{8,})"""),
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
_BESIDE_A_NAME = lazy_pattern(
    r"""([\w-]{1,40}+)\\*["'`]?\]?"""
    r"""( ?: ?\w{1,12} ?=| {0,3}(?:[=!]==?|[:=,>]|\?\?|\|\|)| is | ) {0,3}[\[(]?\\*["'`]?"""
    r"""([\w+/.~!@#%^*-]{8,}+=*+)(?!\()"""
)
"""The rest of a name, what joins it to a value in code, settings or prose, and that value."""
_SCHEME = r"(?:[A-Z][A-Z0-9]{1,7}-){1,3}SHA-?\d{1,3}"
"""A way of signing, as in `Authorization: AWS4-HMAC-SHA256 …`."""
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
    beside = (span for span, is_sure in _beside_names(text) if is_sure) if lines else ()
    named = (
        Credential("credential", span) for span in (*_assigned(text, lines, _IN_CODE), *beside)
    )
    return (*_of_known_formats(text), *placed, *named)


@lru_cache(maxsize=4096)
def spans_to_hide(text: str) -> tuple[Span, ...]:
    """Find the secret part of each credential in a text, and of each that is only likely."""
    likely = (span for span, _ in _beside_names(text)) if has_stem(text) else ()
    return (*(each.secret_part for each in credentials_in(text)), *likely)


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


def _beside_names(text: str) -> Iterator[tuple[Span, bool]]:
    """Yield each likely credential that follows its name in any syntax, and whether it is sure."""
    end = 0
    for at in stem_offsets(text):
        if at < end or not (found := _BESIDE_A_NAME.match(text, at)):
            continue
        value = found[3].rstrip(".")
        is_a_word = not re.search(r"\d|[A-Z].*[A-Z]", value)
        if is_a_word or only_names_one(value) or re.fullmatch(_SCHEME, value):
            continue
        name = re.split(r"[^\w-]", text[max(at - 30, 0) : found.end(1)])[-1]
        level, joint = suspicion_of(name), found[2]
        is_generated = looks_generated(value)
        is_chosen = joint[-1] in ":=" and "." not in value and looks_real(value)
        if level and (is_generated or (is_chosen and level is Suspicion.CERTAIN)):
            is_assigned = joint[-1] in ":=" and not joint.endswith(("==", "!="))
            is_sure = is_generated and is_assigned and level >= Suspicion.LIKELY
            end = found.start(3) + len(value)
            yield (found.start(3), end), is_sure and not _may_be_a_variable(text, found.start(3))


def _may_be_a_variable(text: str, at: int) -> bool:
    """Tell whether an unquoted name stands at an offset, and has fields or stands elsewhere too."""
    name = re.compile(r"""(?<!["'`])([A-Za-z_]\w*+)(\.\w)?""").match(text, at)
    return bool(name and (name[2] or text.count(name[1]) > 1))


def _assigned(text: str, lines: list[Span], pattern: str) -> Iterator[Span]:
    """Yield the span of each credential that a line assigns to a name such as `password`."""
    for start, end in lines:
        for found in re.compile(pattern).finditer(text, start, end):
            group = found.lastgroup or 0
            lead = text[max(start, found.start() - 20) : found.start(group)]
            name = lead.rstrip("\"' \t").rstrip(":=").rstrip("\"' \t")
            if is_credential(found[group], suspicion_of(name)):
                yield found.span(group)
