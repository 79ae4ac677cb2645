"""What a step can do to the world outside the run."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from tangle_lang.catalog.hub import provider_of
from tangle_lang.diff.changes import Change, code
from tangle_lang.diff.sides import Side, Sides
from tangle_lang.semantic import tree
from tangle_lang.semantic.effects import tool_reads, tool_writes
from tangle_lang.semantic.script_outputs import script_of
from tangle_lang.semantic.tree import Action, Step

_INVOKE = re.compile(r"""\.invoke\(\s*["'`]([\w-]+(?:\.[\w-]+)+)["'`]""")
_EXPRESSION = re.compile(r"\$\{[^}]*\}")
_PHRASES = {
    "push": "push to {}",
    "connection": "use the connection {}",
    "egress": "reach the host {}",
    "objects": "read the objects under {}",
    "write": "call the write tool {}",
    "write as app": "call the write tool {} as the GitHub App",
    "tool": "call {}, which may write",
    "notify": "post to {}",
    "line": "send a text to {}",
    "approver": "be answered by {}",
    "workflow": "start the workflow {}",
}
_WRITES = {"push", "write", "write as app", "tool", "notify", "line", "workflow"}
_LISTS = [
    ("connection", ("connections",)),
    ("egress", ("egress", "allowDomains")),
    ("egress", ("http", "hosts")),
    ("objects", ("objects", "prefixes")),
    ("approver", ("resolve", "approvers")),
]
_TEMPLATES = [("notify", ("url",)), ("workflow", ("workflow",)), ("line", ("line", "member"))]


class Power(NamedTuple):
    kind: str
    target: str
    meaning: Hashable = None
    """The normal form of a target that holds an expression."""

    def __str__(self) -> str:
        return _PHRASES[self.kind].format(code(self.target))


def power_changes(sides: Sides, old: Step | None, new: Step | None) -> Iterator[Change]:
    """Compare the powers of one step, which may be missing from either side."""
    before, after = _powers_of(sides.old, old), _powers_of(sides.new, new)
    name = next(step.id for step in (new, old) if step)
    for power in (power for key, power in after.items() if key not in before):
        message, facts = f"{code(name)} can now {power}", _as_json(power)
        yield Change("power", "added", message, name, new=facts, needs_attention=True)
    for power in (power for key, power in before.items() if key not in after):
        yield Change(
            "power", "removed", f"{code(name)} can no longer {power}", name, _as_json(power)
        )


def may_write(side: Side, step: Step) -> bool:
    """Tell whether a step can change something outside the run. A decision does not count."""
    if isinstance(step.action, tree.Decision):
        return False
    # A connection allows any call, unless a script shows which ones it makes.
    has_grants = any(
        action.get("connections") and not _other_tools(action) for action in step.action.walk()
    )
    return has_grants or any(power.kind in _WRITES for power in _powers_of(side, step).values())


def _as_json(power: Power) -> dict[str, str]:
    return {"kind": power.kind, "target": power.target}


def _powers_of(side: Side, step: Step | None) -> dict[Hashable, Power]:
    """Gather the powers of a step, its branches and its fallbacks, by what each one means."""
    actions = step.action.walk() if step else ()
    powers = (power for action in actions for power in _powers(side, action))
    return {(power.kind, power.meaning or power.target): power for power in powers}


def _powers(side: Side, action: Action) -> Iterator[Power]:
    def at(kind: str, *keys: str) -> Power:
        setting = side.template(action, *keys)
        return Power(kind, setting.written, setting.meaning if setting.spelling else None)

    if isinstance(action, tree.LineSend):  # Its keys are not documented.
        yield Power("line", "a Hub line")
        return
    if isinstance(action, tree.AgentRun) and action.pushes:
        yield at("push", "source", "repo")
    yield from (Power(kind, name) for kind, keys in _LISTS for name in action.strings(*keys))
    yield from (at(kind, *keys) for kind, keys in _TEMPLATES if isinstance(action.get(*keys), str))
    tools = [Power("tool", path, _EXPRESSION.sub("${}", path)) for path in _other_tools(action)]
    for tool in [at("tool", "path")] if isinstance(action, tree.IntegrationInvoke) else tools:
        path = tool.target
        if not path.startswith("${"):
            yield Power("connection", provider_of(path))
        if tool_writes(path):
            yield tool._replace(kind="write as app" if action.get("identity") == "app" else "write")
        elif "${" in path or not tool_reads(path):
            yield tool


def _other_tools(action: Action) -> list[str]:
    """List the tools that a decision posts with, or that a script names."""
    if isinstance(action, tree.Decision):
        return [target["path"] for target in action.config.get("notify", ())]
    if not (action.get("connections") and (script := script_of(action))):
        return []
    # The parser cannot follow a client into a helper, and a review should not miss such a call.
    return [*(call.path for call in script.tool_calls), *_INVOKE.findall(action.get("source"))]
