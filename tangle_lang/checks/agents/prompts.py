"""What an agent is told, as far as the workflow shows it."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import AgentRun
from tangle_lang.syntax.nodes import Scalar, descendants

EXPRESSION = lazy_pattern(r"\$\{[^}]{0,1024}\}")


def instructions(analysis: Analysis, agent: AgentRun) -> Iterator[Scalar]:
    """Yield the prompt, and the strings of an inline profile apart from its name."""
    config = analysis.source_map[agent].config
    if prompt := config.text("prompt"):
        yield prompt
    profile = config.get("profile")
    for path, node in descendants(profile) if profile else ():
        if path and path != ("name",) and (text := node.text()):
            yield text


def has_unseen_role(agent: AgentRun) -> bool:
    """Whether a catalog's profile or skill may say more. The built-in reviewer names no verdict."""
    profile = agent.config.get("profile")
    is_named = isinstance(profile, str) and profile != "code-reviewer"
    return is_named or bool(agent.config.get("skills"))
