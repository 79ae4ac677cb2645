"""What the two users of HTTP share: their client and their deadlines."""

from collections.abc import Callable
from concurrent.futures import Future
from importlib.util import find_spec
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

from tangle_lang.base.urls import is_loopback
from tangle_lang.platform.errors import PlatformError, one_line

if TYPE_CHECKING:
    from httpx import Client

_T = TypeVar("_T")
_PROXY_VARIABLES = "`HTTPS_PROXY`, `HTTP_PROXY` or `ALL_PROXY`"


def client_for(url: str) -> "Client":
    """Make a client that follows no redirect, which could lead a key elsewhere.

    It uses the environment's proxy, unless the address is on this machine.
    """
    if find_spec("httpx") is None:
        problem = "this needs the package `httpx`"
        raise PlatformError("EXTRA_MISSING", problem, "run `pip install 'tangle-lang[live]'`")
    import httpx

    try:
        return httpx.Client(follow_redirects=False, trust_env=not is_loopback(url))
    except ImportError:
        problem = "the environment names a SOCKS proxy, which needs the package `socksio`"
        remedy = f"run `pip install 'httpx[socks]'`, or unset it in {_PROXY_VARIABLES}"
    except (ValueError, httpx.InvalidURL):  # Their texts could show the proxy's password.
        problem = f"a proxy in {_PROXY_VARIABLES} has an address that cannot be used"
        remedy = "write it as `http://HOST:PORT`, or unset it"
    except OSError as error:
        problem = f"the trusted certificates cannot be read ({one_line(error)})"
        remedy = "check `SSL_CERT_FILE` and `SSL_CERT_DIR`"
    raise PlatformError("NETWORK_SETTINGS", problem, remedy)


def within(seconds: float, work: Callable[[], _T]) -> _T:
    """Return the result of `work`, or raise `TimeoutError` after some seconds.

    An HTTP client's own timeout restarts with every byte.
    """
    result: Future[_T] = Future()

    def settle() -> None:
        """Run the work, and store its result or exception in the future."""
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    Thread(target=settle, daemon=True).start()
    return result.result(max(seconds, 0))
