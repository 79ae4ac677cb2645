"""Tells what kind of address a URL is, and compares it with patterns."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from tangle_lang.base.patterns import lazy_pattern, matches_wildcard

_PARTS = lazy_pattern(r"(?s)(\w+://)(?:[^/?#]*@)?([^/?#]*)(.*)")
_USUAL_PORTS = {"http://": ":80", "https://": ":443"}


def normal_url(url: str) -> str:
    """Spell a URL or a pattern with a path, a lower-case host, and no user or usual port.

    A host that ends in `*` or in an expression may go on, so it gets no path.
    """
    if not (parts := _PARTS.match(url)):
        return url
    scheme, host, rest = parts[1].lower(), parts[2].lower(), parts[3]
    host = host.removesuffix(_USUAL_PORTS.get(scheme, "")).removesuffix(".")
    needs_slash = not rest.startswith("/") and (rest or not host.endswith(("*", "}")))
    return scheme + host + ("/" if needs_slash else "") + rest


def matches_url(url: str, pattern: str) -> bool:
    """Tell whether a URL, with or without its query, fits a wildcard pattern."""
    url, pattern = normal_url(url), normal_url(pattern)
    bare = url.partition("#")[0].partition("?")[0]
    return matches_wildcard(url, pattern) or matches_wildcard(bare, pattern)


def host_of(url: str) -> str:
    """Return the host of a URL or a pattern, without its port."""
    return normal_url(url).partition("://")[2].partition("/")[0].partition(":")[0]


def is_web_address(url: str) -> bool:
    """Tell whether text is an HTTP or HTTPS URL with a host."""
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_loopback(url: str) -> bool:
    """Tell whether a URL names this machine."""
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
