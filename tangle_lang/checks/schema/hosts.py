"""Tells a public host from a malformed or a private one, by its spelling alone."""

import ipaddress
import re
import socket
from urllib.parse import unquote, urlsplit

from tangle_lang.base.wording import quote

_INTERNAL_NAME = re.compile(r"(.*\.)?(localhost|local|internal)|metadata(\.goog)?")
_NUMERIC_HOST = re.compile(r"(.*\.)?(\d+|0x[0-9a-f]*)")


def host_problem(authority: str) -> str | None:
    """Say why the platform would refuse the host and port of a URL, if it would."""
    try:
        parts = urlsplit(f"https://{authority}")
        _ = parts.port  # This raises on a malformed one.
        host = unquote(parts.hostname or "").rstrip(".")
        address = _address(host)
    except (ValueError, OSError):
        host, address = "", None
    if not host or re.search(r"[\s<>^|]", host):
        return "this is not a valid host and port"
    is_private = address and (not address.is_global or address.is_multicast)
    if is_private or _INTERNAL_NAME.fullmatch(host):
        return f"{quote(host)} is a private, loopback or metadata address"
    return None


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """Parse a host as an IP address, or return None if it is a name."""
    if ":" in host:
        address = ipaddress.IPv6Address(host)
        return address.ipv4_mapped or address
    if not _NUMERIC_HOST.fullmatch(host):
        return None
    # This only parses. Like a URL parser, it takes `2130706433` and `0x7f.1`.
    return ipaddress.IPv4Address(socket.inet_aton(host))
