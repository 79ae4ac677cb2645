"""Reads what `tangle … --json` prints: one document, which is a result or an error."""

import re
from collections.abc import Mapping
from contextlib import suppress

from tangle_lang.base.values import Json, parse_json
from tangle_lang.catalog.replies import advice_in, cause_in
from tangle_lang.platform.command import Finished
from tangle_lang.platform.errors import (
    MAY_HAVE_GONE_THROUGH,
    RUN_IT_YOURSELF,
    PlatformError,
    one_line,
)

_BY_STATUS = {
    64: ("TANGLE_USAGE", "update `tangle`, and check the provider's name"),
    65: ("TANGLE_INVALID_INPUT", "check the workflow, the profile or the tool's path"),
    69: ("TANGLE_UNAVAILABLE", "try again when the platform is back"),
    75: ("TANGLE_RATE_LIMITED", "wait a minute, and try again"),
    77: (
        "TANGLE_NOT_AUTHORISED",
        "check your credentials, connections and approvals with `tangle hub status`",
    ),
    78: ("TANGLE_NOT_CONFIGURED", "check your subscription, and the model's name"),
}
_OTHER_STATUS = ("TANGLE_FAILED", RUN_IT_YOURSELF)


def without_notices(text: str) -> str:
    """Cut off the warnings and update notices that Node's packages print around the JSON."""
    start = re.search(r"^\ufeff?(\{)", text, re.MULTILINE)
    return text[start.start(1) : text.rfind("}") + 1] if start else text


def object_in(text: str) -> dict[str, Json] | None:
    """Parse the JSON object in a command's output, without the SDK's envelope, or return None."""
    try:
        body = parse_json(without_notices(text))
    except ValueError:
        return None
    if not isinstance(body, dict):
        return None
    is_envelope = body.get("success") is True and isinstance(body.get("data"), dict)
    return body["data"] if is_envelope else body


def tool_result_of(finished: Finished, remedies: Mapping[str, str]) -> Json:
    """Return the provider's response from `tangle hub exec`, or raise its error.

    The docs show it both with and without a `result` wrapper.
    """
    if finished.status or any(map(_is_refusal, (finished.stdout, finished.stderr))):
        require_success(finished, remedies)
    for text in (
        finished.stdout.lstrip("\ufeff").strip() or "null",
        without_notices(finished.stdout),
    ):
        with suppress(ValueError):
            return _unwrapped(parse_json(text))
    error = unknown_reply(finished, "is not a JSON value")
    raise PlatformError(error.code, error.problem, MAY_HAVE_GONE_THROUGH)


def _is_refusal(text: str) -> bool:
    """Tell whether output is the CLI's own error, and not a response with a field named `error`."""
    body = object_in(text) or {}
    error = body.get("error")
    is_only_an_error = body.keys() <= {"error", "ok", "success"} and True not in body.values()
    return isinstance(error, dict) and (
        is_only_an_error or str(error.get("code")).startswith("HUB_")
    )


def _unwrapped(body: Json) -> Json:
    """Take the `result` wrapper off a response.

    A `result` beside other fields is the provider's own.
    """
    is_envelope = isinstance(body, dict) and body.get("success") is True
    for each in (body.get("data"), body) if is_envelope else (body,):
        if isinstance(each, dict) and each.keys() == {"result"}:
            return each["result"]
    return body


def result_of(finished: Finished, remedies: Mapping[str, str] = {}) -> dict[str, Json]:
    """Return a command's JSON reply, or raise its error.

    `remedies` are by the platform's error code.
    """
    require_success(finished, remedies)
    if (body := object_in(finished.stdout)) is None:
        raise unknown_reply(finished, "is not a JSON object")
    return body


def require_success(finished: Finished, remedies: Mapping[str, str] = {}) -> None:
    """Raise `PlatformError` if a command printed an error or exited with a failure.

    The Hub's reference gives neither the stream of an error nor its exit status.
    """
    for text in (finished.stdout, finished.stderr):
        if (body := object_in(text)) and isinstance(body.get("error"), dict):
            raise _reported_error(body, finished, remedies)
    if finished.status:
        raise _exit_error(finished)


def _exit_error(finished: Finished) -> PlatformError:
    """Build the error, with a remedy, for a command that exited with a failing status."""
    code, remedy = _BY_STATUS.get(finished.status, _OTHER_STATUS)
    problem = f"{finished.name} failed with status {finished.status}"
    said = one_line(finished.stderr or finished.stdout)
    return PlatformError(code, f"{problem}: {said}" if said else problem, remedy)


def unknown_reply(finished: Finished, fault: str) -> PlatformError:
    """Make the error for a reply that we cannot understand."""
    said = one_line(finished.stdout) or "nothing"
    problem = f"the reply to {finished.name} {fault} (it printed {said})"
    return PlatformError("UNKNOWN_REPLY", problem, RUN_IT_YOURSELF)


def _reported_error(body: Json, finished: Finished, remedies: Mapping[str, str]) -> PlatformError:
    """Make a `PlatformError` from the error that the CLI printed.

    Three shapes are documented. Their fields are looked for both in `error` and beside it.
    """
    error = body | body["error"]
    default_code, default_remedy = _BY_STATUS.get(finished.status, _OTHER_STATUS)
    code = one_line(error.get("code") or default_code)
    advice = [remedies.get(code), *advice_in(error)]
    remedy = "; ".join(one_line(each) for each in advice if each) or default_remedy
    problem = one_line(cause_in(error)).rstrip(".") or f"{finished.name} failed"
    return PlatformError(code, problem, remedy, error.get("details"))
