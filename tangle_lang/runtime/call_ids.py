"""The ids of calls, and which of them can take a mock."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.wording import quote
from tangle_lang.semantic.tree import Action, Decision, Foreach, Parallel, Step, WaitTimer

_WRITTEN = re.compile(r"([^.]+)(?:\.(0|[1-9][0-9]{0,8}))?(\.onError)?")


class CallId(NamedTuple):
    """Names a call within its workflow. It is written `post`, `fan.1` or `fan.1.onError`."""

    step: str
    part: int | None = None
    """The branch of a `parallel`, the item of a `foreach`, or the post of a decision."""
    is_fallback: bool = False

    @staticmethod
    def parse(text: str) -> "CallId | None":
        """Parse a call id into its step, part and fallback flag, or return None."""
        match = _WRITTEN.fullmatch(text)
        return match and CallId(match[1], int(match[2]) if match[2] else None, bool(match[3]))

    @property
    def mock_ids(self) -> "tuple[CallId, ...]":
        """List the ids under which a scenario may mock this call, the most exact first."""
        return (self,) if self.part is None else (self, self._replace(part=None))

    def __str__(self) -> str:
        part = "" if self.part is None else f".{self.part}"
        return f"{self.step}{part}{'.onError' if self.is_fallback else ''}"


class NoSuchCall(NamedTuple):
    """Why a mock's key would serve no call, and what to write instead."""

    message: str
    help: str


def step_named_in(key: str) -> str:
    """Return the step that a mock's key names, even if the rest of the key is malformed."""
    return key.partition(".")[0]


def mockable_calls(step: Step) -> Iterator[tuple[CallId, Action]]:
    """Yield each call of a step that takes a mock. A `foreach` has one for all its items."""
    action = step.action
    if isinstance(action, Parallel):
        for part, branch in enumerate(action.children):
            yield from _with_fallback(CallId(step.id, part), branch)
    elif isinstance(action, Foreach):
        yield from _with_fallback(CallId(step.id), action.children[0])
    elif isinstance(action, Decision):
        yield from ((CallId(step.id, part), action) for part in range(_posts(action)))
    elif not isinstance(action, WaitTimer):
        yield from _with_fallback(CallId(step.id), action)


def served_actions(step: Step, call_id: CallId) -> list[Action]:
    """Return the actions whose calls a mock under this id can serve."""
    if isinstance(step.action, Foreach):
        call_id = call_id._replace(part=None)
    return [action for each, action in mockable_calls(step) if call_id in each.mock_ids]


def caller_of(step: Step, call_id: CallId) -> Action | None:
    """Return the action of a step that makes a call. There is none for a decision's post."""
    action = step.action
    if action.children:
        action = action.children[min(call_id.part or 0, len(action.children) - 1)]
    elif call_id.part is not None:
        return None
    return action.fallback if call_id.is_fallback else action


def why_unmockable(step: Step, key: str) -> NoSuchCall | None:
    """Explain why a key that starts with this step's id would serve no call."""
    name, call_id = step.id, CallId.parse(key)
    if call_id and served_actions(step, call_id):
        return None
    if isinstance(step.action, WaitTimer):
        return NoSuchCall(f"step `{name}` is a timer, which needs no mock", "remove it")
    if isinstance(step.action, Decision) and not _posts(step.action):
        message = f"step `{name}` is a decision that posts nothing"
        return NoSuchCall(message, "answer it under `answers`")
    if not call_id:
        advice = f"write `{name}`, `{name}.0` for a branch or item, or `{name}.onError`"
        return NoSuchCall(f"{quote(key[len(name) + 1 :])} is no part of step `{name}`", advice)
    if not served_actions(step, call_id._replace(is_fallback=False)):
        message = f"step `{name}` has no part {call_id.part}"
        return NoSuchCall(message, "branches and items count from 0")
    message = f"step `{name}` has no fallback there"
    return NoSuchCall(message, "only `onError: { do: … }` makes a call")


def _with_fallback(call_id: CallId, action: Action) -> Iterator[tuple[CallId, Action]]:
    """Yield a call id with its action, then the same for its fallback, if any."""
    yield call_id, action
    if action.fallback:
        yield call_id._replace(is_fallback=True), action.fallback


def _posts(decision: Action) -> int:
    """Count a decision's `notify` entries."""
    return len(decision.config.get("notify", ()))
