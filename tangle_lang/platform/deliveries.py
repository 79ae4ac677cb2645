"""Posts the request of a `notify` step to the receiver that the command line names."""

from functools import partial

from tangle_lang.base.values import Json
from tangle_lang.platform.errors import PlatformError, one_line
from tangle_lang.platform.web import is_loopback, require_extra, within

TIMEOUT_SECONDS = 30


def deliver(url: str, request: Json) -> int:
    """Posts once, follows no redirect, and gives the HTTP status. Raises `PlatformError`."""
    require_extra("httpx")
    import httpx

    try:
        return within(TIMEOUT_SECONDS, partial(_post, url, request))
    except (TimeoutError, httpx.TimeoutException):
        problem = f"{url} gave no answer in {TIMEOUT_SECONDS:g} seconds"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        problem = f"cannot reach {url} ({one_line(error)})"
    raise PlatformError("NOTIFY_FAILED", problem, "check that your receiver is running")


def _post(url: str, request: Json) -> int:
    import httpx

    with httpx.stream(  # Only the status counts, so the body is never read.
        "POST",
        url,
        content=request["body"].encode(errors="backslashreplace"),
        headers=request["headers"],
        follow_redirects=False,
        timeout=TIMEOUT_SECONDS,
        trust_env=not is_loopback(url),
    ) as response:
        return response.status_code
