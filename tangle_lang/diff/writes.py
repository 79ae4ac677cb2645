"""Which edits change what a write does: its target, its amount, its recipients or its count."""

from collections.abc import Iterator

from tangle_lang.base.values import Json, as_text
from tangle_lang.diff.changes import Change, code
from tangle_lang.diff.prose import is_prose
from tangle_lang.diff.sides import Side, Sides
from tangle_lang.semantic import tree
from tangle_lang.semantic.attempts import attempts_of
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.calls import input_role
from tangle_lang.semantic.tree import Action, Step

_SENT = ("input", "payload", "items", "identity", "connection")
"""The keys of a config that say what is sent, and as whom. `powers` judges tools and URLs."""


def critical_writes(side: Side, step: Step) -> list[Effect]:
    """List the critical writes of a step, its branches, its fallbacks and its mapped children."""
    return [each for each in side.effects(step) if each.kind == "critical"]


def first_critical_step(side: Side, steps: list[Step]) -> Step | None:
    """Return the first of the steps that makes a critical write, or None."""
    return next((step for step in steps if critical_writes(side, step)), None)


def write_risk(side: Side, old: Action, new: Action, key: str, change: Change) -> str | None:
    """Say what an edit of the setting at `key` does to an action's writes, if that matters."""
    if key.startswith("onError.do.") and old.fallback and new.fallback:
        return write_risk(side, old.fallback, new.fallback, key.removeprefix("onError.do."), change)
    names = names_in(key)
    actions = [new, *new.children] if isinstance(new, tree.Foreach) else [new]
    writes = [e for e in side.effects(new.step) if e.action in actions and e.is_outside_write]
    is_critical = any(each.kind == "critical" for each in writes)
    if key == "retry" and is_critical and _attempts(new) > _attempts(old):
        return f"its critical write can be sent {_attempts(new)} times"
    if not writes or names[0] not in _SENT or isinstance(new, tree.ScriptRun):
        return None  # Only running a script shows what it does with its input.
    if any(input_role(each) == "recipient" for each in names[1:]) and _gains_a_value(change):
        return "it writes to someone new"
    if is_critical and not is_prose(names[1:], change.old, change.new):
        return "its critical write is not the same"
    return None


def names_in(key: str) -> list[str]:
    """Split a setting's path into its names, without the positions in lists."""
    parts = (each.strip('"]') for each in key.replace("[", ".").split("."))
    return [each for each in parts if not each.isdigit()]


def script_write_changes(sides: Sides, old: Step, new: Step) -> Iterator[Change]:
    """Report the targets and recipients that a script's own text has gained for its writes."""
    before, after = _named_in_scripts(sides.old, old), _named_in_scripts(sides.new, new)
    tools = {tool for tool, _ in before}
    for tool, target in (each for each in after if each not in before and each[0] in tools):
        message = f"{code(new.id)} now calls {code(tool)} for {code(target)}"
        yield Change("power", "changed", message, new.id, new=target, needs_attention=True)


def _named_in_scripts(side: Side, step: Step) -> list[tuple[str, str]]:
    """List each tool that a step's scripts write with, with each recipient or critical target."""
    calls = (each for each in side.effects(step) if each.span and each.is_outside_write)
    found = (
        (each.tool, name)
        for each in calls
        for name in (*each.recipients, each.kind == "critical" and each.target)
    )
    return list(dict.fromkeys((tool, name) for tool, name in found if tool and name))


def _attempts(action: Action) -> int:
    """Count how many times an action may be attempted."""
    return sum(each.action is action for each in attempts_of(action))


def _gains_a_value(change: Change) -> bool:
    """Tell whether a change adds a value that was not listed before."""
    return bool(_listed(change.new) - _listed(change.old))


def _listed(value: Json) -> set[str]:
    """Split a list, or a text with commas, into its entries."""
    entries = value if isinstance(value, list) else [] if value is None else [value]
    return {part.strip().lower() for each in entries for part in as_text(each).split(",")}
