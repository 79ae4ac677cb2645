"""What a step can do to the world outside the run, and what a run can cost."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.graphs import Reach
from tangle_lang.catalog.hub import provider_of
from tangle_lang.diff.changes import code
from tangle_lang.expressions.tree import Call, Path
from tangle_lang.graph.labels import setting, text_of
from tangle_lang.ir.program import Action, Program
from tangle_lang.model.workflow import MAX_ITEMS
from tangle_lang.semantic.effects import pushes, tool_reads, tool_writes

_INVOKE = re.compile(r"""\.invoke\(\s*["'`]([\w-]+(?:\.[\w-]+)+)["'`]""")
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
    kind: str
    target: str

    def __str__(self) -> str:
        return _PHRASES[self.kind].format(code(self.target))


def powers_of(step: Action) -> list[Power]:
    """Those of its branches and fallbacks too."""
    return list(dict.fromkeys(power for action in step.walk() for power in _powers(action)))


def _powers(action: Action) -> Iterator[Power]:
    config = action.config
    if action.kind == "line.send":  # its keys are not documented
        yield Power("line", "a Hub line")
        return
    if pushes(action.kind, config):
        yield Power("push", _tidy(action, "source", "repo"))
    lists = {
        "connection": config.get("connections"),
        "egress": setting(config, "egress", "allowDomains") or setting(config, "http", "hosts"),
        "objects": setting(config, "objects", "prefixes"),
        "approver": setting(config, "resolve", "approvers"),
    }
    yield from (Power(kind, str(each)) for kind, names in lists.items() for each in names or ())
    singles = {"notify": ("url",), "workflow": ("workflow",), "line": ("line", "member")}
    yield from (Power(k, _tidy(action, *at)) for k, at in singles.items() if text_of(config, *at))
    for path in filter(None, _tools(action)):
        if not path.startswith("${"):
            yield Power("connection", provider_of(path))
        if tool_writes(path):
            yield Power("write as app" if config.get("identity") == "app" else "write", path)
        elif "${" in path or not tool_reads(path):
            yield Power("tool", path)


def _tools(action: Action) -> Iterator[str]:
    yield _tidy(action, "path")
    yield from (target["path"] for target in action.config.get("notify", ()))
    if action.config.get("connections"):
        yield from _INVOKE.findall(text_of(action.config, "source"))


def _tidy(action: Action, *keys: str) -> str:
    """A string of the config, with its expressions spelt in one way."""
    parts = dict(action.templates).get(keys) or (text_of(action.config, *keys),)
    return "".join(f"${{{part}}}" if isinstance(part, Path | Call) else part for part in parts)


def worst_case(program: Program) -> dict[str, int]:
    """Bounds on one run's agent calls, and on the rounds in them, if every guard holds."""
    index = {step.id: at for at, step in enumerate(program.steps)}
    needs = [(at, need) for at, step in enumerate(program.steps) for need in step.needs]
    reach = Reach(len(index), {(index[need.id], at) for at, need in needs})
    heads = {at for at, need in needs if need.back}
    total = {"calls": 0, "rounds": 0}
    for at, step in enumerate(program.steps):
        repeats = any(head == at or reach.leads(head, at) for head in heads)
        for calls, agent in _agents(step.action, program.max_node_visits if repeats else 1):
            total["calls"] += calls
            total["rounds"] += calls * agent.config.get("maxRounds", 1)
    return total


def assumes_items(program: Program) -> bool:
    """Whether the worst case takes a computed list to hold `MAX_ITEMS`."""
    loops = (step.action for step in program.steps if step.action.kind == "foreach")
    return any(isinstance(loop.config["items"], str) and any(_agents(loop, 1)) for loop in loops)


def _agents(action: Action, times: int) -> Iterator[tuple[int, Action]]:
    """Each agent in an action, with the most times that it is called."""
    if action.kind == "agent.run":
        yield times * (action.retry.max_attempts if action.retry else 1), action
    if isinstance(action.on_error, Action):
        yield from _agents(action.on_error, times)
    if action.kind == "foreach":
        items = action.config["items"]
        times *= len(items) if isinstance(items, list) else MAX_ITEMS
    for child in action.children:
        yield from _agents(child, times)
