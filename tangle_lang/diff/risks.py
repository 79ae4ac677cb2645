"""Which changes to an action's settings take a safeguard away."""

from tangle_lang.base.values import Json
from tangle_lang.diff.changes import Change, code
from tangle_lang.diff.conditions import admits_more
from tangle_lang.semantic import tree
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.options import is_approval, is_refusal
from tangle_lang.semantic.tree import Action

_PERMISSIONS = ["deny", "ask", "allow"]


def setting_risk(old: Action, new: Action, key: str, change: Change) -> str | None:
    """Say what follows from a change of the setting at `key`, if a reviewer should know it."""
    if key.startswith("onError.do.") and old.fallback and new.fallback:
        return setting_risk(old.fallback, new.fallback, key.removeprefix("onError.do."), change)
    match old, new:
        case tree.Listener(), tree.Listener() if key == ".".join(old.match_at):
            still_listens = isinstance(new, tree.WaitEvent) or new.match
            is_looser = still_listens and admits_more(new.match, old.match)
            return "deliveries that it ignored can resume the run" if is_looser else None
        case tree.Decision(), tree.Decision():
            return _decision_risk(old, new, key, change)
        case tree.AgentRun(), tree.AgentRun():
            return _agent_risk(old, new, key, change)
        case tree.Notify(), tree.Notify() if key == "secret" and change.kind == "removed":
            return "the receiver cannot verify its posts with that key"
        case tree.ScriptRun(), tree.ScriptRun() if key == "execution" and change.kind == "removed":
            return "the script has a network"
    return None


def _decision_risk(old: tree.Decision, new: tree.Decision, key: str, change: Change) -> str | None:
    """Say what follows from a change of a decision's answers or timeout, or return None."""
    if key.startswith("resolve.answer.map") and change.kind == "changed":
        was_refusal = is_refusal(change.old) and not is_refusal(change.new)
        return "an answer that refused no longer does" if was_refusal else None
    if key == "resolve.actor" and change.kind == "changed":
        return "someone else counts as the one who answered"
    before, after = _choice_of_silence(old), _choice_of_silence(new)
    if not after or is_refusal(after):
        return None
    if before and not is_refusal(before) and (is_approval(before) or not is_approval(after)):
        is_sooner = key == "timeout" and (allowance_of(new).time_limit or 0) < (
            allowance_of(old).time_limit or 0
        )
        return f"silence chooses {code(after)} sooner" if is_sooner else None
    # Several keys may have changed together, and the first of them carries the warning.
    cause = next(
        each
        for each in ("default", "onTimeout", "timeout")
        if old.config.get(each) != new.config.get(each)
    )
    return f"silence now chooses {code(after)}" if key == cause else None


def _choice_of_silence(decision: tree.Decision) -> str | None:
    """Return the option that a decision takes when nobody answers, or None."""
    times_out = allowance_of(decision).time_limit is not None
    return (
        decision.config.get("default")
        if times_out and decision.config.get("onTimeout") == "default"
        else None
    )


def _agent_risk(old: tree.AgentRun, new: tree.AgentRun, key: str, change: Change) -> str | None:
    """Say what follows from a change of an agent's branch, permissions or tools, or return None."""
    if key in ("source.ref", "source.pr") and old.pushes and new.pushes:
        return "the agent pushes from another branch"
    if (
        key.startswith("profile.")
        and ".permissions" in key
        and _rank(change.new) > _rank(change.old)
    ):
        return "the agent is less restricted"
    if key.startswith("profile.") and ".tools" in key and change.old is False:
        return "the agent has a tool that it was denied"
    return None


def _rank(permission: Json) -> int:
    """Rank a permission from `deny` to `allow`. One that is not written restricts nothing."""
    return _PERMISSIONS.index(permission if permission in _PERMISSIONS else "allow")
