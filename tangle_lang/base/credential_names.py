"""Tells from the name of a value, and from the names above it, whether it is a credential."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.values import Json

Place = tuple[str | int, ...]


class Suspicion(IntEnum):
    """How strongly a name says that its value is a credential."""

    NONE = 0
    REMOTE = 1
    """As under `secretValue` or `appKey`: text that looks generated is hidden, unreported."""
    FAINT = 2
    """As under `tokens`, which may hold words or counts: only long and opaque text is one."""
    LIKELY = 3
    """As under `token`: any text is one, except a count or a symbol such as `USDC`."""
    CERTAIN = 4
    """As under `password`: any text or number is one."""


_GRANTING = r"(?:access|auth|api|refresh|bearer|session|bot|private|security)[_-]?token"
_CERTAIN = (
    r"(?:password|passwd|passphrase|mnemonic|secret|credential"
    rf"|{_GRANTING}(?!s)"
    r"|(?:api|access|auth|secret|private|signing|encryption|license|subscription|master)[_-]?key"
    r"|(?:db|smtp|mail|user|admin|root|sql|redis|ftp)[_-]?(?:pass|pwd))"
)
NAME = rf"(?:{_CERTAIN}s?|(?<!page)(?<!page_)(?<!next)(?<!next_)token)"
"""How the name of a credential ends, in any case."""
_ABOUT_ONE = (
    "ID|NAME|FILE|PATH|DIR|URL|TYPE|HEADER|LIMIT|COUNT|BUDGET|LENGTH|MAX|MIN|TTL|EXPIR"
    "|SYMBOL|ADDRESS|AMOUNT|PRICE|USAGE"
)
_VARIABLE = (
    r"_(?:PWD|KEYS?|PAT)|(?<![A-Za-z])(?:PASS|AUTH)"
    rf"|(?:PASSWORD|SECRET|TOKEN|API_KEY)_(?!{_ABOUT_ONE})[A-Z0-9_]{{1,30}}"
)
SECRET_NAME = rf"(?:(?i:{NAME}|authorization|cookie)|{_VARIABLE})\d?"
"""It adds the names of headers, and the further endings of environment variables."""
_STEMS = (
    *("pass", "pw", "secret", "credential", "token", "key", "auth", "cookie", "_pat", "jwt"),
    *("bearer", "mnemonic"),
)
"""Every such name holds one of these, in lower case."""
_UP_TO_VALUE = lazy_pattern(r"""\w{1,60}+["']?[ \t]*+[:=]""")

_HARMLESS = (
    r"(?i)(?:(?:page|next|sync|continuation|cursor|delta|pagination)[_-]?tokens?"
    r"|(?:cache|project|issue|sort|partition|primary|public|idempotency|object|s3|state|dedupe?"
    r"|lock)_keys?)$|^(?-i:(?:has|is|needs|requires)[_A-Z])"
)
_FAINT = r"(?i)(?:tokens|cookies|(?<![a-z])auth|jwt)$"
_REMOTE = (
    r"(?:^|[_. -]|(?=[A-Z]))(?i:pass(?:word|wd|code|phrase)?|pwd?|pat|secret|credential|token"
    r"|bearer|oauth|(?:api|private|app|application|consumer|routing|integration|ssh|hmac|account"
    r"|deploy|client|server|service|role|functions|admin|write|sdk|webhook|shared|session)[_-]?key)"
    r"(?![a-z])"
)
_DESCRIBES = (
    r"(?:^|[_.-]|(?=[A-Z]))(?i:ids?|names?|type|kind|user|username|login|email|account|owner|host"
    r"|port|region|provider|description|title|label|symbol|status|state|scopes?|url|uri|path|ref"
    r"|version|visibility|count|total|length|format|currency|at|on|time|date|expires|in|expiry"
    r"|created|updated|required|enabled|input|output|error|calls|request|choice|takes|mode"
    r"|address|arn|sha|fingerprint|prefix)$"
)
"""Such a field of `credentials` says something about them, and is none itself."""
_KEYED_BY_ID = {"steps", "mocks", "answers", "hub", "history", "snapshots"}
"""A step called `rotate-secret` does not make all that it returns a credential."""
_NAMING = ("path", "name", "key", "Name", "Key", "header")
_STATES = {
    *("true", "false", "yes", "no", "none", "null", "include", "omit", "same-origin"),
    *("required", "missing", "valid", "invalid", "expired", "approved", "declined", "pending"),
}
"""These values switch a credential on or off, as in the options of `fetch`, or report on it."""
_SYMBOL = (
    r"(?:[A-Za-z]{1,5}|[a-z]{1,3}[A-Z]{3,5})(?:[.-]e)?|\d?[A-Z]{2,8}|[\d.,]{1,9}"
    r"|(?:[A-Z]{2,5} |[A-Z][a-z]{1,9} )?[A-Z][a-z]{1,9}|0x[0-9a-fA-F]{40}"
    r"|[A-Z]{2,5}[/-][A-Z]{3,4}|[a-z]{2,5}[/-](?:usd[ct]?|eur|btc|eth)"
)
"""A currency's symbol, name or address, a pair of symbols, or a count."""
_WORD = r"[A-Z]?[a-z]{3,}|(?<![^\W_])[A-Z]{3,}(?![^\W_])"
_ORDINARY = r"[A-Za-z][a-z]{0,13}|[\d.,:TZ+-]+|https?://[^?@]*"


def scalars_in(value: Json, name: str = "") -> Iterator[tuple[Place, Json, bool]]:
    """Yield each text and number in a value with its place, and whether to hide it."""
    stack: list[tuple[Place, Json, str, Suspicion]] = [((), value, name, suspicion_of(name))]
    while stack:
        place, each, key, suspicion = stack.pop()
        if isinstance(each, dict | list | tuple):
            inner = reversed(list(members(each, key, suspicion)))
            stack += (((*place, at), item, named, level) for at, item, named, level in inner)
        elif isinstance(each, str) or type(each) is int:
            yield place, each, may_be_credential(each, suspicion)


def members(
    holder: Json, name: str, suspicion: Suspicion
) -> Iterator[tuple[str | int, Json, str, Suspicion]]:
    """Yield each member of a list or mapping: its key, its value, its name and its suspicion."""
    if isinstance(holder, dict):
        for key, value in holder.items():
            yield key, value, key, _of_field(holder, key, name, suspicion)
    else:
        for index, value in enumerate(holder):
            yield index, value, name, max(suspicion, _of_item(holder, index))


def _of_field(holder: dict[str, Json], key: str, name: str, suspicion: Suspicion) -> Suspicion:
    """Rate how likely a mapping's field is to be a credential, by its key and its context."""
    if name == "signingKeys":
        return Suspicion.CERTAIN
    if name in _KEYED_BY_ID and isinstance(holder[key], dict | list):
        return Suspicion.NONE
    if name == "properties" and isinstance(holder[key], dict) and "type" in holder[key]:
        return Suspicion.NONE  # a JSON Schema
    if key in ("value", "Value"):  # as in a condition on `trigger.token`, or a header
        given = (holder[each] for each in _NAMING if isinstance(holder.get(each), str))
        return max([suspicion, *map(suspicion_of, given)])
    if key in ("key", "pass") and suspicion > Suspicion.REMOTE and "value" not in holder:
        return Suspicion.CERTAIN
    if (own := suspicion_of(key)) > Suspicion.REMOTE:
        return own
    if not suspicion or (re.search(_DESCRIBES, key[-50:]) and not _is_variable(key)):
        return own
    return Suspicion.LIKELY if suspicion is Suspicion.CERTAIN else min(suspicion, Suspicion.FAINT)


def _is_variable(key: str) -> bool:
    """Tell whether a key looks like an environment variable."""
    return key.isupper() and "_" in key


def _of_item(items: Json, index: int) -> Suspicion:
    """Rate how likely a list's item is to be a credential, by the item before it.

    Examples are `["--password", "x"]` and a header as a pair.
    """
    before, item = items[index - 1], items[index]
    if not (index and isinstance(before, str) and isinstance(item, str)) or item.startswith("-"):
        return Suspicion.NONE
    if before in ("-u", "--user") and re.fullmatch(r"[\w.@-]+:\D\S{7,}", item):
        return Suspicion.FAINT
    if before.startswith("--") and "=" not in before:
        return suspicion_of(before)
    is_header = len(items) == 2 and re.fullmatch(r"(?i)authorization|cookie|x-[\w-]+", before)
    return suspicion_of(before) if is_header else Suspicion.NONE


@lru_cache(maxsize=4096)
def suspicion_of(name: str) -> Suspicion:
    """Rate how strongly a name, or the last part of a path, suggests a credential."""
    name = name[-50:]
    if not has_stem(name) or re.search(_HARMLESS, name):
        return Suspicion.NONE
    if re.search(rf"(?:(?i:{_CERTAIN}s?)|{_VARIABLE})\d?$", name):
        return Suspicion.CERTAIN
    if re.search(rf"(?:{SECRET_NAME}|(?i:{_GRANTING}s))$", name):
        return Suspicion.LIKELY
    if re.search(_FAINT, name):
        return Suspicion.FAINT
    is_remote = re.search(_REMOTE, name) and not re.search(_DESCRIBES, name)
    return Suspicion.REMOTE if is_remote else Suspicion.NONE


def is_credential(value: Json, suspicion: Suspicion) -> bool:
    """Tell whether a value is a credential, given what its name suggests."""
    if suspicion <= Suspicion.REMOTE:
        return False
    if type(value) is int:
        return value > 999 if suspicion is Suspicion.CERTAIN else False
    if not isinstance(value, str) or only_names_one(value):
        return False
    if suspicion is Suspicion.FAINT:
        return len(value) >= 8 and " " not in value and not re.fullmatch(_ORDINARY, value)
    return suspicion is Suspicion.CERTAIN or not re.fullmatch(_SYMBOL, value)


def may_be_credential(value: Json, suspicion: Suspicion) -> bool:
    """Tell whether a value is likely enough to be a credential to hide it."""
    if suspicion is Suspicion.REMOTE:
        return isinstance(value, str) and looks_generated(value) and not only_names_one(value)
    return is_credential(value, suspicion)


def looks_generated(text: str) -> bool:
    """Tell whether a text is long and mostly no words, unlike a name, a path or a time."""
    if len(text) < 12 or not re.fullmatch(r"[\w+/=.~-]+", text) or re.fullmatch(_SYMBOL, text):
        return False
    in_words = sum(map(len, re.findall(_WORD, text)))
    return in_words * 2 < len(text) and sum(map(str.isalpha, text)) > 3


def only_names_one(value: str) -> bool:
    """Tell whether a text stands for a credential that is kept elsewhere, or is hidden already."""
    stands_for_one = "${" in value or value.startswith(("wns_", "<placeholder "))
    is_variable = re.fullmatch(r"\$[A-Z_]+|(?:\w+ )?\*{8}\d*", value)
    return bool(not value or stands_for_one or is_variable or value in _STATES)


def has_stem(text: str) -> bool:
    """Tell whether a text may hold the name of a credential, far quicker than a pattern can."""
    return any(map(text.lower().__contains__, _STEMS))


@lru_cache(maxsize=4)  # A file's text is searched once as text, and once by its values.
def stem_offsets(text: str) -> list[int]:
    """List in order the offsets at which the name of a credential may stand."""
    lowered = text.replace("\u0130", "I").lower()  # No other letter grows in lower case.
    offsets = []
    for stem in _STEMS:
        at = -1
        while (at := lowered.find(stem, at + 1)) >= 0:
            offsets.append(at)
    return sorted(offsets)


def assigning_lines(text: str) -> list[Span]:
    """Find the lines on which a `:` or `=` follows what may be the name of a credential."""
    lines, end = [], 0
    for at in stem_offsets(text):
        if at >= end and _UP_TO_VALUE.match(text, at):
            end = found if (found := text.find("\n", at)) >= 0 else len(text)
            lines.append((text.rfind("\n", 0, at) + 1, end))
    return lines
