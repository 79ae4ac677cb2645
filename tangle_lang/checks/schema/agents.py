"""Settings of an agent that have no documented effect."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import has_profile_or_line, when
from tangle_lang.checks.schema.undocumented import UNDOCUMENTED
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import AgentRun

UNUSED_PROFILE_KEY = Rule(
    "unused_by_inference",
    "warning",
    "logic",
    """An `inference` step is one model call, and its profile carries only a system prompt. Other
    keys that would shape the agent's behaviour do nothing there. Set `model` on the step.""",
    """
    - agent.run:
        topology: { inference: {} }{+
        model: openai/gpt-5+}
        profile:
          prompt: { systemPrompt: You write short greetings. }[-
          model: { default: openai/gpt-5 }-]
        prompt: Greet the team.
    """,
)

_LABELS = frozenset(["name", "description", "version", "tags", "metadata"])
_ADVICE = {"model": "set `model` on the step", "prompt": "move the text into `systemPrompt`"}


@when(has_profile_or_line)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report an agent's undocumented `line`, and profile keys that `inference` ignores."""
    for agent in analysis.actions(AgentRun):
        if "line" in agent.config:
            message = "the platform's reference does not list `line` for an agent"
            advice = "confirm it with `tangle workflows validate`"
            yield UNDOCUMENTED.formerly("undocumented_key").at(
                analysis.source_map.key(agent, "line"), message, advice
            )
        profile = agent.config.get("profile")
        if not isinstance(profile, dict) or agent.topology != "inference":
            continue
        for key in profile:
            if key not in _LABELS and key != "prompt":
                yield _unused(analysis, agent, key)
        for key in profile.get("prompt", ()):
            if key != "systemPrompt":
                yield _unused(analysis, agent, "prompt", key)


def _unused(analysis: Analysis, agent: AgentRun, *keys: str) -> Diagnostic:
    """Report a key of a profile that an `inference` step does not use."""
    return UNUSED_PROFILE_KEY.at(
        analysis.source_map.key(agent, "profile", *keys),
        f"an `inference` step takes only a system prompt from its profile, not {quote(keys[-1])}",
        _ADVICE.get(keys[0], "remove it, or write `topology: { single: {} }`"),
    )
