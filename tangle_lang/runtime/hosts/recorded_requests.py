"""The request that a recorded mock answered, and whether a call still asks the same."""

import re
from collections.abc import Iterator

from tangle_lang.base.redaction import STAND_IN
from tangle_lang.base.values import Json, same
from tangle_lang.base.wording import listing, quote
from tangle_lang.runtime.engine.requests import Invoke, Perform
from tangle_lang.runtime.results import WholeRunAbortedError, brief
from tangle_lang.runtime.scenario import Mock
from tangle_lang.semantic.tree import AgentRun

STALE = "STALE_RECORDING"
_OF_AN_AGENT = ("prompt", "model", "profile")
_NOT_SENT = ("timeout", "source", "secret")
_UNKNOWN_PART = re.compile(rf"{STAND_IN}|<placeholder [^>]*>")
"""A recording does not hold a credential, and a placeholder changes with its step's id."""


def written_request(request: Perform | Invoke) -> dict[str, Json]:
    """Write a request as a mock holds it."""
    if isinstance(request, Invoke):
        return {"tool": request.tool, "input": request.input}
    config = request.call.input
    if isinstance(request.action, AgentRun):
        return {key: config[key] for key in _OF_AN_AGENT if key in config}
    given = {key: value for key, value in config.items() if key not in _NOT_SENT}
    return {"tool": request.action.kind, "input": given}


def check_request(mock: Mock | None, request: Perform | Invoke) -> None:
    """End the run if a mock's answer was to another tool or input. Other changes get a note."""
    if not mock or not mock.request or mock.request.keys() == {"tools"}:
        return
    recorded, asked = mock.request, written_request(request)
    if "tool" not in recorded and "tool" not in asked:
        if changed := [key for key in _OF_AN_AGENT if _differ(recorded, asked, key)]:
            said = f"the recorded answer of `{request.context.id}` was to another"
            request.context.note(f"{said} {listing(changed)}; `tangle-lang eval` asks again")
    elif change := _change(recorded, asked):
        if mock.has_output or mock.error is not None:
            raise _stale(request, change)
        request.context.note(f"`{request.context.id}` {change}")


def check_script_tool(request: Invoke) -> None:
    """End the run if a recorded script asks for a tool that it did not ask for then."""
    context = request.context
    entries = context.run.fixtures.mocks.get(str(context.id), ())
    tools = [tool for each in entries for tool in (each.request or {}).get("tools", ())]
    if tools and request.tool not in tools:
        raise _stale(request, f"now calls {quote(request.tool)}, and then only {listing(tools)}")


def _stale(request: Perform | Invoke, change: str) -> WholeRunAbortedError:
    """Build the error that aborts a run whose request differs from its recording."""
    message = f"the recording is stale: `{request.context.id}` {change}"
    return WholeRunAbortedError(STALE, f"{message}; record it again, or edit the mock's `request`")


def _change(recorded: Json, asked: Json) -> str | None:
    """Describe the first difference between a recorded request and this one, or return None."""
    was, now = (each.get("tool", AgentRun.kind) for each in (recorded, asked))
    if was != now:
        return f"now calls {quote(now)}, and the recorded request was to {quote(was)}"
    if "input" not in recorded:
        return None
    for path, old, new in _differences(recorded["input"], asked["input"], "input"):
        return f"now sends {new} as `{path}`, and the recorded request had {old}"
    return None


def _differ(recorded: Json, asked: Json, key: str) -> bool:
    """Tell whether the recorded and the actual request differ under a key."""
    return any(_differences(recorded.get(key), asked.get(key), key))


def _differences(old: Json, new: Json, path: str) -> Iterator[tuple[str, str, str]]:
    """Yield each place at which two values differ, with how to print them."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key in old and key in new:
                yield from _differences(old[key], new[key], f"{path}.{key}")
            else:
                was, now = (brief(side[key]) if key in side else "nothing" for side in (old, new))
                yield f"{path}.{key}", was, now
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            yield from _differences(was, now, f"{path}[{index}]")
    elif not same(old, new) and not _fits(old, new):
        yield path, brief(old), brief(new)


def _fits(old: Json, new: Json) -> bool:
    """Tell whether a value is the recorded one, but for the parts that the recording lacks."""
    if type(old) is not type(new) or not isinstance(old, str | int):
        return False
    first, *rest = _UNKNOWN_PART.split(str(old))
    text, at = str(new), len(first)
    if not rest or not text.startswith(first):
        return False
    for part in rest[:-1]:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text[at:].endswith(rest[-1])
