"""What an agent is told, as far as the workflow shows it."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.values import Json
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import AgentRun
from tangle_lang.syntax.nodes import Scalar, descendants

EXPRESSION = lazy_pattern(r"\$\{[^}]{0,1024}\}")
_INSTRUCTIONS = lazy_pattern(r"(?i)(rubric|instructions?|prompt|guidelines)\W*$")


def instructions(analysis: Analysis, agent: AgentRun) -> Iterator[Scalar]:
    """Yield the prompt, and the strings of an inline profile apart from its name."""
    config = analysis.source_map[agent].config
    if prompt := config.text("prompt"):
        yield prompt
    profile = config.get("profile")
    for path, node in descendants(profile) if profile else ():
        if path and path != ("name",) and (text := node.text()):
            yield text


def told_to(agent: AgentRun) -> str:
    """Return the text of `instructions`. It needs no positions, so the agent may be a child's."""
    profile = agent.config.get("profile")
    parts = (
        [each for key, each in profile.items() if key != "name"] if type(profile) is dict else []
    )
    return "\n".join(_strings([agent.config["prompt"], *parts]))


def _strings(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def has_unseen_role(agent: AgentRun) -> bool:
    """Whether a catalog's profile, a skill or an expression may bring more instructions.

    The built-in reviewer names no verdict.
    """
    profile = agent.config.get("profile")
    is_named = isinstance(profile, str) and profile != "code-reviewer"
    reads = (str(each.path) for each in agent.references if each.place == "config")
    return is_named or bool(agent.config.get("skills")) or any(map(_INSTRUCTIONS.search, reads))
