"""Reads the router's reply to a request for a chat completion."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from tangle_lang.base.values import Json
from tangle_lang.platform.errors import PlatformError, one_line
from tangle_lang.platform.keys import KEY_VARIABLE
from tangle_lang.platform.replies import object_in
from tangle_lang.runtime.hosts.platform import ModelAnswer

if TYPE_CHECKING:
    from httpx import Response

CHECK_KEY = f"set `{KEY_VARIABLE}` to a valid API key"
_BY_STATUS = {
    401: ("ROUTER_UNAUTHENTICATED", CHECK_KEY),
    402: ("ROUTER_NO_CREDIT", "add credit to your account"),
    403: ("ROUTER_FORBIDDEN", CHECK_KEY),
    404: ("ROUTER_NOT_FOUND", "check the model's name, and `--router-url`"),
    429: ("ROUTER_RATE_LIMITED", "it did not lift while the step could wait, so try again later"),
}
_NO_CREDIT = ("insufficient", "credit", "billing", "payment", "budget")
"""Words of an error's `code` or `type`. OpenAI's protocol sends `insufficient_quota` as a 429."""
_CUT_SHORT = {
    "length": ("the cap on tokens", "ask for a shorter answer, or choose another model"),
    "max_tokens": ("the cap on tokens", "ask for a shorter answer, or choose another model"),
    "content_filter": ("the provider's content filter", "reword the prompt"),
}
_PRICES = {"prompt_tokens": "X-Tangle-Price-Input", "completion_tokens": "X-Tangle-Price-Output"}


def is_rate_limited(response: "Response") -> bool:
    """Tell whether the response has status 429, too many requests."""
    return _status(response) == 429


def completion_in(response: "Response") -> ModelAnswer:
    """Read the model's answer from the router's response.

    One that is not whole has an `error`, and still its cost.
    """
    body = object_in(response.text) or {}
    if not response.is_success:
        raise _refusal(_status(response), response.status_code, body.get("error") or response.text)
    choices, usage = body.get("choices"), body.get("usage")
    choice = _mapping(choices[0] if isinstance(choices, list) and choices else None)
    text = _text_of(_mapping(choice.get("message")).get("content"))
    error = _fault(body, choice)
    if text is None and not error:
        problem = f"the router's reply holds no text (it sent {one_line(response.text)})"
        error = PlatformError("UNKNOWN_REPLY", problem, "check the model, and `--router-url`")
    cost = _cost(_mapping(usage), response.headers)
    return ModelAnswer(text or "", usage, cost, body.get("model"), error)


def _status(response: "Response") -> int:
    """Return the HTTP status, or 402 for a 429 that no wait would cure."""
    if response.status_code != 429:
        return response.status_code
    error = _mapping((object_in(response.text) or {}).get("error"))
    names = f"{error.get('code')} {error.get('type')}".lower()
    return 402 if any(word in names for word in _NO_CREDIT) else 429


def _text_of(content: Json) -> str | None:
    """Join the parts of an answer, without its reasoning."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    parts = (part if isinstance(part, dict) else {"text": part} for part in content)
    texts = (p.get("text") for p in parts if p.get("type", "text") in ("text", "output_text"))
    found = [each for each in texts if isinstance(each, str)]
    return "".join(found) if found else None


def _fault(body: Json, choice: Json) -> PlatformError | None:
    """Return the error for an answer that is not whole despite a status of success, or None."""
    reason = str(choice.get("finish_reason")).lower()
    if (error := choice.get("error") or body.get("error")) or reason == "error":
        problem = "the model's answer ended in an error" + _quoted(error)
        return PlatformError("ROUTER_FAILED", problem, "try again, or choose another model")
    if reason in _CUT_SHORT:
        cause, remedy = _CUT_SHORT[reason]
        return PlatformError("ANSWER_CUT_SHORT", f"{cause} cut the answer short", remedy)
    if refusal := _mapping(choice.get("message")).get("refusal"):
        problem = "the model refused to answer" + _quoted(refusal)
        return PlatformError("ROUTER_FAILED", problem, "reword the prompt")
    return None


def _refusal(meant: int, sent: int, error: Json) -> PlatformError:
    """Make the error for a failed response, by the status that was `meant` and the one `sent`."""
    code, remedy = _BY_STATUS.get(meant, ("ROUTER_FAILED", "check the step, or try again later"))
    if 300 <= sent < 400:
        remedy = "redirects are not followed, so give the final address as `--router-url`"
    return PlatformError(code, f"the router answered with HTTP {sent}{_quoted(error)}", remedy)


def _quoted(error: Json) -> str:
    """Return an error's message in parentheses, or an empty string if it has none."""
    said = one_line(error.get("message", error) if isinstance(error, dict) else error or "")
    return f" ({said})" if said else ""


def _cost(usage: Json, headers: Mapping[str, str]) -> float | None:
    """Return a call's exact charge, or else its tokens at their list prices."""
    charges: list[Json] = [
        headers.get("X-Tangle-Cost-USD"),
        *map(usage.get, ("billed_cost", "cost")),
    ]
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        charges.append(sum(float(usage[n]) * float(headers[price]) for n, price in _PRICES.items()))
    for charge in charges:
        with suppress(TypeError, ValueError, OverflowError):
            if 0 <= float(charge) < math.inf:
                return round(float(charge), 10)
    return None


def _mapping(value: Json) -> Json:
    """Return the value if it is a dictionary, or else an empty one."""
    return value if isinstance(value, dict) else {}
