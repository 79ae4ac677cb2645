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
    "logic.loops": ("loop",),
    "logic.joins": ("branching",),
    "logic.choices": (tree.Decision.kind,),
    "logic.failures": ("error read",),
    "agents.verdicts": ("condition on a step",),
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
    "catalog.sandboxes": (tree.ScriptRun.kind, "connections"),
    "catalog.expressions": (tree.IntegrationInvoke.kind, tree.Decision.kind, "source"),
}
"""Each module, with the topics that call for it. `topics_of` says which ones a file has."""

_TOPICS = {topic for topics in CHECKS.values() for topic in topics}


def findings(analysis: Analysis) -> Iterator[Diagnostic]:
    """Run each check whose topic the workflow has."""
    for check in _checks_for(topics_of(analysis)):
        yield from check(analysis)


def topics_of(analysis: Analysis) -> frozenset[str]:
    """Return the kinds of a workflow's triggers and actions, their keys, and the topics below."""
    program, source_map = analysis.program, analysis.source_map
    topics = {"always"}
    for entry, syntax in source_map.entries.items():
        topics.add(entry.kind)
        if type(syntax.config.value) is dict:
            topics.update(syntax.config.value)
    topics &= _TOPICS
    others = {
        "expression": analysis.sites,
        "condition": analysis.predicates,
        "condition on a step": any(each.step and each.comparison for each in analysis.reads),
        "error read": "error" in analysis.source.text,
        "sandbox agent": any(
            each.topology != "inference" for each in analysis.actions(tree.AgentRun)
        ),
        "loop": analysis.graph.has_loops,
        "unknown graph": not analysis.graph.is_known,
        "branching": not program.is_chain or any(each.join != "all" for each in program.steps),
        "computed url": any(each.keys == ("url",) for each in analysis.sites.values()),
        "provider to check": not analysis.environment.catalog.builtin
        or any(each.provider not in (None, "github") for each in program.on),
    }
    return frozenset(topics.union(topic for topic, is_present in others.items() if is_present))


@lru_cache(maxsize=256)
def _checks_for(topics: frozenset[str]) -> list[_Check]:
    wanted = (module for module, own in CHECKS.items() if not topics.isdisjoint(own))
    return [import_module(f"{__name__}.{module}").check for module in wanted]
