"""Inference on the OpenAI-compatible model router."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import TYPE_CHECKING

from tangle_lang.base.values import Json
from tangle_lang.platform.completions import CHECK_KEY, completion_in, is_rate_limited
from tangle_lang.platform.errors import PlatformError, one_line
from tangle_lang.platform.keys import FILE_VARIABLE, KEY_VARIABLE, find_key
from tangle_lang.platform.web import client_for, within
from tangle_lang.runtime.engine.requests import timed_out
from tangle_lang.runtime.hosts.platform import Inference, ModelAnswer

if TYPE_CHECKING:
    from httpx import Client, Response

DEFAULT_URL = "https://router.tangle.tools/v1"

_MOST_ATTEMPTS = 8
_LONGEST_PAUSE = 86_400


class Router:
    def __init__(self, url: str) -> None:
        self._url = url

    def infer(self, request: Inference, note: Callable[[str], None]) -> ModelAnswer:
        """Ask a model. Only a request that met the rate limit is sent again. Raises `Failure`."""
        key, attempt = _usable_key(), 0
        with client_for(self._url) as client:  # Loading it must not use up the step's time.
            deadline = time.monotonic() + request.time_limit / 1000
            while True:
                left, attempt = deadline - time.monotonic(), attempt + 1
                try:
                    response = within(left, partial(self._post, client, key, request, left))
                except TimeoutError:
                    raise timed_out(request.time_limit) from None
                if not is_rate_limited(response) or attempt == _MOST_ATTEMPTS:
                    return completion_in(response)
                pause = _pause(response.headers, attempt)
                if time.monotonic() + pause >= deadline:
                    return completion_in(response)
                note(f"the router's rate limit was reached, so the call waits {pause:g} s")
                time.sleep(pause)

    def _post(self, client: "Client", key: str, request: Inference, seconds: float) -> "Response":
        """POST a chat completion request to the router, and return the response."""
        import httpx

        try:
            return client.post(
                f"{self._url.rstrip('/')}/chat/completions",
                json=_body(request),
                headers={"Authorization": f"Bearer {key}"},
                timeout=seconds,
            )
        except httpx.TimeoutException:
            raise TimeoutError from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            problem = f"cannot reach {self._url} ({one_line(error)})"
            remedy = "check your network, any proxy in the environment, and `--router-url`"
            raise PlatformError("ROUTER_UNREACHABLE", problem, remedy) from None


def _usable_key() -> str:
    """Return the user's API key, or raise `PlatformError` if it is missing or malformed."""
    try:
        key = find_key()
    except OSError as error:
        problem = f"cannot read the file that `{FILE_VARIABLE}` names ({error.strerror})"
        raise PlatformError("ROUTER_UNAUTHENTICATED", problem, "correct or unset it") from None
    if not key:
        problem = f"`{KEY_VARIABLE}` is not set, and `{FILE_VARIABLE}` and `.env` give no key"
        remedy = f"{CHECK_KEY}, since only `tangle` can use its stored login"
        raise PlatformError("ROUTER_UNAUTHENTICATED", problem, remedy)
    if not (key.isascii() and key.isprintable()):
        problem = "your API key holds a character that no key has"
        raise PlatformError("ROUTER_UNAUTHENTICATED", problem, CHECK_KEY)
    return key


def _body(request: Inference) -> Json:
    """Build the JSON body of a request for a chat completion."""
    texts = [("system", request.system_prompt)] if request.system_prompt else []
    messages = [
        {"role": role, "content": text.encode(errors="replace").decode()}
        for role, text in [*texts, ("user", request.prompt)]
    ]
    tuning = {"max_tokens": request.max_tokens, "reasoning_effort": request.reasoning_effort}
    given = {name: value for name, value in tuning.items() if value}
    return {"model": request.model, "messages": messages, **given}


def _pause(headers: Mapping[str, str], attempt: int) -> float:
    """Return the seconds until the rate limit lifts. If no header says, double from 1 s."""
    now = _moment(headers.get("Date", "")) or time.time()  # The two clocks may differ.
    retry_after = headers.get("Retry-After", "")
    asked = [_number(retry_after), _moment(retry_after) - now]
    if (until_reset := _number(headers.get("X-RateLimit-Reset", "")) - now) > 0:
        asked.append(until_reset)
    longest = max((each for each in asked if each >= 0), default=2 ** (attempt - 1))
    return math.ceil(min(longest, _LONGEST_PAUSE))


def _moment(date: str) -> float:
    """Convert an HTTP date to Unix seconds, or to 0 if it is invalid."""
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(date).timestamp()
    return 0


def _number(text: str) -> float:
    """Parse a number, or return NaN."""
    with suppress(ValueError):
        return float(text)
    return math.nan
