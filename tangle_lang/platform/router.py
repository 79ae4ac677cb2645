"""Inference on the OpenAI-compatible model router."""

import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from typing import Any

from tangle_lang.base.values import Json
from tangle_lang.platform.errors import KEY_VARIABLE, PlatformError, one_line
from tangle_lang.platform.replies import object_in
from tangle_lang.platform.web import is_loopback, require_extra, within
from tangle_lang.runtime.engine.requests import timed_out
from tangle_lang.runtime.hosts.platform import Completion, Inference

DEFAULT_URL = "https://router.tangle.tools/v1"

_CHECK_KEY = f"set `{KEY_VARIABLE}` to a valid API key"
_BY_STATUS = {
    401: ("ROUTER_UNAUTHENTICATED", _CHECK_KEY),
    402: ("ROUTER_NO_CREDIT", "add credit to your account"),
    403: ("ROUTER_FORBIDDEN", _CHECK_KEY),
    404: ("ROUTER_NOT_FOUND", "check the model's name, and `--router-url`"),
    429: ("ROUTER_RATE_LIMITED", "it did not lift while the step could wait, so try again later"),
}
_PRICES = {"prompt_tokens": "X-Tangle-Price-Input", "completion_tokens": "X-Tangle-Price-Output"}
_MOST_ATTEMPTS = 8


class Router:
    def __init__(self, url: str, key: str | None) -> None:
        self._url = url
        self._key = key

    def infer(self, request: Inference, note: Callable[[str], None]) -> Completion:
        """Only a request that met the rate limit is sent again. Raises `Failure`."""
        create, attempt = self._create, 0  # Loading the client must not use up the step's time.
        deadline = time.monotonic() + request.time_limit / 1000
        while True:
            left, attempt = deadline - time.monotonic(), attempt + 1
            try:
                response = within(left, partial(self._post, create, request, left))
            except TimeoutError:
                raise timed_out(request.time_limit) from None
            if response.status_code != 429 or attempt == _MOST_ATTEMPTS:
                return _completion(response)
            pause = _pause(response.headers, attempt)
            if time.monotonic() + pause >= deadline:
                return _completion(response)
            note(f"the router's rate limit was reached, so the call waits {pause:g} s")
            time.sleep(pause)

    @cached_property
    def _create(self) -> Callable[..., Any]:
        """The client's function that asks for a chat completion."""
        require_extra("openai")
        if not self._key or not (self._key.isascii() and self._key.isprintable()):
            problem = f"`{KEY_VARIABLE}` is {'not a key' if self._key else 'not set'}"
            raise PlatformError("ROUTER_UNAUTHENTICATED", problem, _CHECK_KEY)
        with _without_openai_settings():
            import openai

            # A redirect could lead the key elsewhere.
            http = openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not is_loopback(self._url)
            )
            client = openai.OpenAI(
                base_url=self._url, api_key=self._key, max_retries=0, http_client=http
            )
        return client.chat.completions.with_raw_response.create

    def _post(self, create: Callable[..., Any], request: Inference, seconds: float) -> Any:
        """Gives the HTTP response, whatever its status."""
        import openai

        texts = {"system": request.system_prompt, "user": request.prompt}
        messages = [
            {"role": role, "content": text.encode(errors="replace").decode()}
            for role, text in texts.items()
            if text is not None
        ]
        try:
            return create(model=request.model, messages=messages, timeout=seconds).http_response
        except openai.APIStatusError as error:
            return error.response
        except openai.APITimeoutError:
            raise TimeoutError from None
        except openai.APIConnectionError as error:
            problem = f"cannot reach {self._url} ({one_line(error.__cause__ or error)})"
            remedy = "check your network, and `--router-url`"
            raise PlatformError("ROUTER_UNREACHABLE", problem, remedy) from None


@contextmanager
def _without_openai_settings() -> Iterator[None]:
    """The client reads `OPENAI_…` variables, whose headers and keys are not meant for Tangle."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _completion(response: Any) -> Completion:
    body: Json = object_in(response.text) or {}
    if not response.is_success:
        raise _refusal(response.status_code, body.get("error") or response.text)
    try:
        text = body["choices"][0]["message"]["content"]
    except (LookupError, TypeError):
        text = None
    if not isinstance(text, str):
        problem = f"the router's reply holds no text (it sent {one_line(response.text)})"
        raise PlatformError("UNKNOWN_REPLY", problem, "check the model, and `--router-url`")
    usage = body.get("usage")
    return Completion(text, usage, _cost(usage, response.headers), body.get("model"))


def _refusal(status: int, error: Json) -> PlatformError:
    code, remedy = _BY_STATUS.get(status, ("ROUTER_FAILED", "check the step, or try again later"))
    if 300 <= status < 400:
        remedy = "redirects are not followed, so give the final address as `--router-url`"
    said = one_line(error.get("message", error) if isinstance(error, dict) else error)
    problem = f"the router answered with HTTP {status}" + (f" ({said})" if said else "")
    return PlatformError(code, problem, remedy)


def _cost(usage: Json, headers: Mapping[str, str]) -> float | None:
    """The headers give dollars a token. Without them or the counts, the cost is not known."""
    try:
        cost = sum(float(usage[count]) * float(headers[price]) for count, price in _PRICES.items())
    except (LookupError, TypeError, ValueError, OverflowError):
        return None
    return round(cost, 10) if math.isfinite(cost) and cost >= 0 else None


def _pause(headers: Mapping[str, str], attempt: int) -> float:
    """Gives the wait that `Retry-After` asks for in seconds or as a date, or doubles from 1 s."""
    written, asked = headers.get("Retry-After", ""), math.nan
    with suppress(ValueError, OverflowError):
        asked = math.ceil(parsedate_to_datetime(written).timestamp() - time.time())
    with suppress(ValueError):
        asked = float(written)
    return asked if asked >= 0 else 2 ** (attempt - 1)
