"""Agents that are placed where their work cannot be done."""

from collections.abc import Iterator

from tangle_lang.base.source import KeyPath
from tangle_lang.base.wording import listing
from tangle_lang.checks.preconditions import has_placement_keys, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.placement import sandbox_needs, tool_needs, venue_of, worker_needs
from tangle_lang.semantic.tree import AgentRun

REFUSED_PLACEMENT = Rule(
    "refused_placement",
    "error",
    "schema",
    """An agent's `placement` cannot do the step's work, so the platform refuses it. A harness, a
    repository, skills, several rounds and most of a profile need a sandbox. `objects` and `http`
    need the worker, and `connections` either. With no `placement` a step runs in a sandbox, and
    `objects` or `http` is then a hint, since the platform's answer to that is not documented.""",
    """
    - agent.run:
        placement: [-inference-]{+auto+}
        profile: triager
        connections: [github]
        prompt: Sum up the open issues.
    """,
)

_UNABLE = {
    "inference": "one model call",
    "worker": "the worker",
    "sandbox": "a sandbox",
}


@when(has_placement_keys)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report agents whose `placement` cannot do their work."""
    for agent in analysis.actions(AgentRun):
        if unmet := _unmet(agent):
            yield _refusal(analysis, agent, unmet)


def _unmet(agent: AgentRun) -> list[KeyPath]:
    """List the keys of an agent's config that its placement cannot honour."""
    config, venue = agent.config, venue_of(agent.config)
    if venue == "sandbox" or agent.topology == "inference":  # That topology has rules of its own.
        return worker_needs(config)
    return [*sandbox_needs(config), *(tool_needs(config) if venue == "inference" else ())]


def _refusal(analysis: Analysis, agent: AgentRun, unmet: list[KeyPath]) -> Diagnostic:
    """Report the keys that an agent's placement cannot honour."""
    config, source_map = agent.config, analysis.source_map
    message = f"{_UNABLE[venue_of(config)]} cannot honour {_names(unmet)}"
    if unmet == [("model",)]:
        message = "outside a sandbox, the step's `model` must be the one that its profile names"
    first, *others = (source_map.key(agent, *keys) for keys in unmet)
    related = [Related(span, "nor this") for span in others]
    finding = REFUSED_PLACEMENT.at(first, message, _advice(analysis, agent), related=related)
    return finding if "placement" in config else finding._replace(severity="hint")


def _advice(analysis: Analysis, agent: AgentRun) -> str:
    """Say which placement would do an agent's work."""
    config = agent.config
    if agent.topology == "inference":
        return "remove `topology`, and write `placement: worker`"
    of_worker, of_sandbox = worker_needs(config), list(sandbox_needs(config))
    if not analysis.source_map[agent].config.get("harness"):  # The default may be filled in.
        of_sandbox = [each for each in of_sandbox if each != ("harness",)]
    if of_worker and of_sandbox:
        return (
            f"only the worker has {_names(of_worker)}, and only a sandbox {_names(of_sandbox)};"
            " split the step in two"
        )
    return f"write `placement: {'sandbox' if of_sandbox else 'worker'}`"


def _names(paths: list[KeyPath]) -> str:
    """Format key paths as a list of dotted names."""
    return listing(".".join(map(str, keys)) for keys in paths)
