"""What a step can do to the world outside the run."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple, assert_never

from tangle_lang.catalog.hub import provider_of
from tangle_lang.diff.changes import Change, code
from tangle_lang.diff.sides import Side, Sides
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.tree import Action, AgentRun, Decision, ScriptRun, Step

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


class Power(NamedTuple):
    """One thing that a step can do outside the run, such as push to a repository."""

    kind: str
    target: str
    meaning: Hashable = None
    """The normal form of a target that holds an expression."""
    is_of_one_call: bool = False
    """Whether a connection is used for one named tool, and not handed to a script or an agent."""

    def __str__(self) -> str:
        return _PHRASES[self.kind].format(code(self.target))


def power_changes(sides: Sides, old: Step | None, new: Step | None) -> Iterator[Change]:
    """Compare the powers of one step, which may be missing from either side."""
    before, after = _powers_of(sides.old, old), _powers_of(sides.new, new)
    name = next(step.id for step in (new, old) if step)
    for power in (power for key, power in after.items() if key not in before):
        if power.is_of_one_call and power.target in _connections_in_use(sides.old):
            continue
        message, facts = f"{code(name)} can now {power}", _as_json(power)
        yield Change("power", "added", message, name, new=facts, needs_attention=True)
    for power in (power for key, power in before.items() if key not in after):
        yield Change(
            "power", "removed", f"{code(name)} can no longer {power}", name, _as_json(power)
        )


def may_write(side: Side, step: Step) -> bool:
    """Tell whether a step can change something outside the run. Asking does not count."""
    return any(e.is_outside_write and "question" not in e.traits for e in side.effects(step))


def _connections_in_use(side: Side) -> set[str | None]:
    """Return the providers that a version's steps or triggers use."""
    powers = (each for step in side.program.steps for each in _powers_of(side, step).values())
    listening = {row.provider for row in side.program.triggers}
    return {each.target for each in powers if each.kind == "connection"} | listening


def _as_json(power: Power) -> dict[str, str]:
    """Return a power's kind and target as JSON data."""
    return {"kind": power.kind, "target": power.target}


def _powers_of(side: Side, step: Step | None) -> dict[Hashable, Power]:
    """Gather the powers of a step, its branches and its fallbacks, by what each one means."""
    if not step:
        return {}
    powers = [
        *(power for action in step.action.walk() for power in _permissions(action)),
        *(power for effect in side.effects(step) for power in _powers(side, effect)),
    ]
    powers.sort(key=lambda each: not each.is_of_one_call)  # Of two alike, the wider one stays.
    return {(power.kind, power.meaning or power.target): power for power in powers}


def _permissions(action: Action) -> Iterator[Power]:
    """Yield what is permitted and is no effect. A script has its grants even if it uses none."""
    if isinstance(action, ScriptRun):
        yield from (Power("connection", name) for name in action.connections)
        yield from (Power("egress", host) for host in action.allowed_hosts)
    elif isinstance(action, AgentRun) and (objects := action.config.get("objects")):
        yield from (Power("objects", prefix) for prefix in objects["prefixes"])
    elif isinstance(action, Decision) and (resolve := action.config.get("resolve")):
        yield from (Power("approver", name) for name in resolve["approvers"])


def _powers(side: Side, effect: Effect) -> Iterator[Power]:
    """Yield the powers that one effect needs."""

    def at(kind: str, *keys: str | int) -> Power:
        """Build a power of this kind, whose target is the action's setting at the keys."""
        setting = side.template(effect.action, *keys)
        return Power(kind, setting.written, setting.meaning if setting.spelling else None)

    target = effect.target or ""
    match effect.via:
        case "tool":
            path = effect.tool or ""
            yield from _tool_powers(effect, _named(path) if effect.span else at("tool", *effect.at))
        case "push":
            yield at("push", "source", "repo")
        case "notify":
            yield at("notify", *effect.at)
        case "child":
            yield at("workflow", *effect.at)
        case "line":
            yield at("line", *effect.at, "member") if effect.at else Power("line", "a Hub line")
        case "grant" if effect.is_conditional and effect.is_outside_write:
            # A script's calls are usually listed one by one, so losing sight of them is news.
            yield Power("tool", f"{target}.*")
        case "network" if effect.span and effect.is_outside_write:
            yield _named(target)._replace(kind="notify")
        case "grant" | "network" if not effect.is_conditional:
            yield at("connection" if effect.via == "grant" else "egress", *effect.at)
        case "grant" | "network" | "state" | "unknown":
            pass  # `_permissions` has a script's connections and hosts.
        case _:
            assert_never(effect.via)


def _named(name: str) -> Power:
    """Describe a tool or a URL that a script names."""
    return Power("tool", name, _EXPRESSION.sub("${}", name))


def _tool_powers(effect: Effect, tool: Power) -> Iterator[Power]:
    """Yield the connection that a tool call uses, and its write if it makes one."""
    if not tool.target.startswith("${"):
        yield Power("connection", provider_of(tool.target), is_of_one_call=True)
    if effect.is_outside_write:
        kind = "write as app" if effect.as_app else "write"
        yield tool if effect.basis == "none" else tool._replace(kind=kind)
