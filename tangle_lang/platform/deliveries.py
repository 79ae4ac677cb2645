"""Posts the request of a `notify` step to the receiver that the command line names."""

from functools import partial
from typing import TYPE_CHECKING

from tangle_lang.base.values import Json
from tangle_lang.platform.errors import PlatformError, one_line
from tangle_lang.platform.web import client_for, within

if TYPE_CHECKING:
    from httpx import Client

TIMEOUT_SECONDS = 30


def deliver(url: str, request: Json) -> int:
    """Post a request once, following no redirect, and return the HTTP status.

    Raises `PlatformError`.
    """
    client = client_for(url)
    import httpx

    try:
        with client:
            return within(TIMEOUT_SECONDS, partial(_post, client, url, request))
    except (TimeoutError, httpx.TimeoutException):
        problem = f"{url} gave no answer in {TIMEOUT_SECONDS:g} seconds"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        problem = f"cannot reach {url} ({one_line(error)})"
    raise PlatformError("NOTIFY_FAILED", problem, "check that your receiver is running")


def _post(client: "Client", url: str, request: Json) -> int:
    """POST a request to a URL, and return the HTTP status code."""
    with client.stream(  # Only the status counts, so the body is never read.
        "POST",
        url,
        content=request["body"].encode(errors="backslashreplace"),
        headers=request["headers"],
        timeout=TIMEOUT_SECONDS,
    ) as response:
        return response.status_code
