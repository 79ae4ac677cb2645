"""Where a `notify` may post, and with which key."""

import re
from collections.abc import Iterator
from contextlib import suppress

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.preconditions import when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import Notify
from tangle_lang.syntax.offsets import span_in

INVALID_URL = Rule(
    "invalid_url",
    "error",
    "schema",
    """A `notify` URL is malformed, has an expression in its host, or names a private, loopback
    or metadata address. The platform vets the host when the workflow is saved.""",
    """
    - notify: { url: "https://[-10.0.0.7-]{+example.com+}/hook" }
    """,
)
KEY_SCOPE = Rule(
    "signing_key_scope",
    "error",
    "schema",
    """A signing key is bound to one exact URL, path and query included. So a URL with an
    expression cannot name a key, and two URLs cannot share one.""",
    """
    - notify:
        url: "https://example.com/hook[-/${trigger.team}-]"
        secret: wns_billing
    """,
)
UNSIGNED = Rule(
    "unsigned_notify",
    "hint",
    "security",
    """A `notify` with no `secret` is signed with the deployment's key, which the hosted platform
    gives to nobody. The receiver cannot tell it from a forgery.""",
    """
    - notify:
        url: https://example.com/hook{+
        secret: wns_billing+}
    """,
)

# URL parsers on the web take a backslash for a slash.
_AUTHORITY = lazy_pattern(r"https://((?:\$\{[^}]*\}|[^/\\?#])*)", re.IGNORECASE)
_PLAIN_HOST = lazy_pattern(r"(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|app|example)")


@when(Notify)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report faults in each `notify`'s host and signing key."""
    source_map = analysis.source_map
    first_use: dict[str, Placed] = {}
    for action, config in analysis.configs_of(Notify):
        url = source_map.place(action, config["url"], "url")
        authority = url and _AUTHORITY.match(url.value)
        if not url or not authority:
            continue
        if problem := _host_problem(authority[1]):
            span = (
                span_in(analysis.source, url.node, *authority.span(1)) if authority[1] else url.span
            )
            finding = INVALID_URL.at(span, problem, "post to a fixed, public host")
            yield used_at(analysis, action.path, finding)
        elif secret := source_map.place(action, config.get("secret"), "secret"):
            yield from _key_scope(url, secret, first_use.setdefault(secret.value, url))
        elif isinstance(action, Notify):
            yield _unsigned(source_map[action].key.span)


def _host_problem(authority: str) -> str | None:
    """Say why the platform would refuse a `notify`'s host, if it would."""
    if _PLAIN_HOST.fullmatch(authority):
        return None
    if "${" in authority:
        return "the host of a `notify` URL cannot hold an expression"
    from tangle_lang.checks.schema.hosts import host_problem  # Its imports take 3 ms.

    return host_problem(authority)


def _key_scope(url: Placed, secret: Placed, first: Placed) -> Iterator[Diagnostic]:
    """Report a signing key that is used with a computed URL, or with two URLs."""
    if "${" in url.value.partition("#")[0]:
        message = "a signing key belongs to one URL, and this step's URL holds an expression"
        advice = "move the expression into `payload`, or remove `secret`"
        yield KEY_SCOPE.at(secret.span, message, advice, related=[Related(url.span, "the URL")])
    elif (
        "${" not in first.value
        and url.value != first.value
        and _receiver(url.value) != _receiver(first.value)
    ):
        message = "a signing key belongs to one URL, and this key is used with another too"
        related = [Related(first.span, "the other URL")]
        yield KEY_SCOPE.at(url.span, message, "mint one key for each receiver", related=related)


def _receiver(url: str) -> object:
    """Normalise a URL, so that two spellings of one receiver compare equal."""
    from urllib.parse import urlsplit

    with suppress(ValueError):
        parts = urlsplit(url)
        return parts.hostname, parts.port or 443, parts.path or "/", parts.query
    return url


def _unsigned(span: Span) -> Diagnostic:
    """Report a `notify` that has no `secret`."""
    message = "with no `secret`, the receiver cannot verify this delivery"
    return UNSIGNED.at(span, message, "mint a key for this URL, and add `secret: wns_…`")
