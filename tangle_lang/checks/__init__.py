"""The checks: a folder for each category, and a module for each topic.

A module declares its rules, and its `check(analysis)` yields its findings. It is imported only for
a file that has one of its topics. A new module must be listed in `CHECKS`.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from importlib import import_module

from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic import tree
from tangle_lang.semantic.analysis import Analysis

_Check = Callable[[Analysis], Iterable[Diagnostic]]

CHECKS: dict[str, tuple[str, ...]] = {
    "schema.triggers": ("always",),
    "schema.events": (tree.ProviderEvent.kind, tree.WaitEvent.kind, tree.Decision.kind),
    "schema.schedules": (tree.Schedule.kind,),
    "schema.work": ("always",),
    "schema.agents": (tree.AgentRun.kind,),
    "schema.undocumented": (tree.LineSend.kind, "execution"),
    "graph.edges": ("unknown graph",),
    "expression.grammar": ("expression",),
    "expression.scopes": ("expression",),
    "expression.condition_size": ("condition",),
    "schema.notify": (tree.Notify.kind,),
    "schema.decisions": (tree.Decision.kind,),
    "logic.waits": (tree.WaitEvent.kind,),
    "logic.fan_outs": (tree.Parallel.kind, tree.Foreach.kind),
    "logic.yaml_traps": ("always",),
    "logic.open_maps": ("always",),
    "data.fields": ("expression",),
    "data.step_reads": ("expression",),
    "data.children": (tree.WorkflowRun.kind,),
    "data.comparisons": ("condition",),
    "data.github_values": ("condition on a ref or a state",),
    "logic.loops": ("loop",),
    "logic.joins": ("branching",),
    "logic.failures": ("failure read",),
    "agents.verdicts": ("condition on a step",),
    "agents.critiques": ("loop",),
    "agents.checkouts": ("sandbox agent",),
    "logic.timeouts": ("timeout", "timeoutMs", "onTimeout", "default"),
    "data.snapshots": (tree.TraceAnalyze.kind, tree.SandboxSnapshot.kind, "resume"),
    "scripts.source": (tree.ScriptRun.kind,),
    "scripts.inputs": (tree.ScriptRun.kind,),
    "scripts.access": (tree.ScriptRun.kind,),
    "security.credentials": ("always",),
    "security.outside_text": (
        "source",
        "computed url",
        tree.WorkflowRun.kind,
        tree.Decision.kind,
        tree.IntegrationInvoke.kind,
    ),
    "security.feedback": (tree.IntegrationInvoke.kind, "source"),
    "catalog.connections": (
        "provider to check",
        "connections",
        tree.Decision.kind,
        tree.WaitEvent.kind,
    ),
    "catalog.slack": ("resolve",),
    "catalog.tools": (tree.IntegrationInvoke.kind, tree.Decision.kind),
    "catalog.inputs": (tree.IntegrationInvoke.kind, tree.Decision.kind),
    "catalog.sandboxes": (tree.ScriptRun.kind, "connections", "prompt names the hub"),
    "catalog.expressions": (
        tree.IntegrationInvoke.kind,
        tree.Decision.kind,
        tree.WorkflowRun.kind,
        "source",
    ),
}
"""Each module, with the topics that call for it. `topics_of` says which ones a file has."""

_TOPICS = frozenset(topic for topics in CHECKS.values() for topic in topics)
_SPELT_BY_GITHUB = ("ref", "head_branch", "state", "merged")


def findings(analysis: Analysis) -> Iterator[Diagnostic]:
    """Run each check whose topic the workflow has."""
    for check in _checks_for(topics_of(analysis)):
        yield from check(analysis)


def topics_of(analysis: Analysis) -> frozenset[str]:
    """Return the kinds of a workflow's triggers and actions, their keys, and some other topics."""
    topics = {"always", *_topics_of_data(analysis), *_topics_of_graph(analysis)}
    for entry, syntax in analysis.source_map.entries.items():
        topics.add(entry.kind)
        if type(syntax.config.value) is dict:
            topics.update(syntax.config.value)
        if isinstance(entry, tree.AgentRun):
            if "inference" not in entry.config.get("topology", ()):
                topics.add("sandbox agent")
            if "hub exec" in entry.config["prompt"]:
                topics.add("prompt names the hub")
        elif entry.kind == tree.Notify.kind and not entry.setting("url"):
            topics.add("computed url")
        elif isinstance(entry, tree.Trigger) and entry.provider not in (None, "github"):
            topics.add("provider to check")
    if not analysis.environment.catalog.builtin:
        topics.add("provider to check")
    return _TOPICS.intersection(topics)


def _topics_of_data(analysis: Analysis) -> Iterator[str]:
    if analysis.sites:
        yield "expression"
    if analysis.predicates:
        yield "condition"
    for read in analysis.reads:
        segments = read.path.segments
        if read.comparison and read.step:
            yield "condition on a step"
        elif read.comparison and segments and segments[-1] in _SPELT_BY_GITHUB:
            yield "condition on a ref or a state"
        if read.step and ("error" in segments or "status" in segments):
            yield "failure read"


def _topics_of_graph(analysis: Analysis) -> Iterator[str]:
    if analysis.graph.has_loops:
        yield "loop"
    if not analysis.graph.is_known:
        yield "unknown graph"
    for step in analysis.program.steps:
        if not step.follows_previous or step.join != "all":
            yield "branching"


@lru_cache(maxsize=256)
def _checks_for(topics: frozenset[str]) -> list[_Check]:
    wanted = (module for module, own in CHECKS.items() if not topics.isdisjoint(own))
    return [import_module(f"{__name__}.{module}").check for module in wanted]
