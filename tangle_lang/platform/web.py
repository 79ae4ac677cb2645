"""What the two users of HTTP share: their addresses, their deadlines and their extra."""

from collections.abc import Callable
from concurrent.futures import Future
from importlib.util import find_spec
from ipaddress import ip_address
from threading import Thread
from typing import TypeVar
from urllib.parse import urlsplit

from tangle_lang.platform.errors import PlatformError

_T = TypeVar("_T")


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_loopback(url: str) -> bool:
    """A request to this machine must not go through the proxy that the environment names."""
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def require_extra(module: str) -> None:
    if find_spec(module) is None:
        problem = f"this needs the package `{module}`"
        raise PlatformError("EXTRA_MISSING", problem, "run `pip install 'tangle-lang[live]'`")


def within(seconds: float, work: Callable[[], _T]) -> _T:
    """Raises `TimeoutError` at the deadline. A client's own timeout restarts with every byte."""
    result: Future[_T] = Future()

    def settle() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    Thread(target=settle, daemon=True).start()
    return result.result(max(seconds, 0))
