"""What an agent is told, as far as the workflow shows it."""

import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import AgentRun
from tangle_lang.syntax.nodes import Scalar

EXPRESSION = lazy_pattern(r"\$\{[^}]{0,1024}\}")
_PATH = lazy_pattern(r"\b(?:trigger|steps|history|item)[.\[]\w")
_NEGATION = lazy_pattern(r"\b(?:no|not|never|without|cannot|avoid|if|than)\b|n't\b")
_INSTRUCTIONS = lazy_pattern(r"(?i)(rubric|instructions?|prompt|guidelines)\W*$")


def placed_instructions(analysis: Analysis, agent: AgentRun) -> list[Placed]:
    """Return the prompt, and the strings of an inline profile apart from its name."""
    placed = (analysis.source_map.place(agent, text, *keys) for keys, text in _instructions(agent))
    return list(filter(None, placed))


def instructions(analysis: Analysis, agent: AgentRun) -> list[Scalar]:
    """Return the YAML nodes of the prompt and of an inline profile's strings."""
    return [each.node for each in placed_instructions(analysis, agent)]


def told_to(agent: AgentRun) -> str:
    """Return an agent's prompt and inline profile as one text.

    This needs no positions, so the agent may be a child workflow's.
    """
    return "\n".join(text for _, text in _instructions(agent))


def _instructions(agent: AgentRun) -> Iterator[tuple[KeyPath, str]]:
    """Yield the prompt and each string of an inline profile but its name, with their keys."""
    yield ("prompt",), agent.config["prompt"]
    if isinstance(profile := agent.config.get("profile"), dict):
        yield from (each for each in _strings(("profile",), profile) if each[0][1] != "name")


def _strings(keys: KeyPath, value: Json) -> Iterator[tuple[KeyPath, str]]:
    """Yield each string inside a JSON value, with the keys that lead to it."""
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings((*keys, key), each)


def asks_for(order: re.Pattern[str], told: str) -> re.Match[str] | None:
    """Find an order in the lower-case form of some instructions, unless its sentence negates it."""
    lower = told.lower()
    for found in order.finditer(lower):
        sentence = re.split(r"[.\n]", lower[max(0, found.start() - 200) : found.start()])[-1]
        if not _NEGATION.search(sentence):
            return found
    return None


def has_stray_path(agent: AgentRun) -> bool:
    """Tell whether the instructions name a path outside `${…}`, which `not_expanded` judges."""
    return bool(_PATH.search(EXPRESSION.sub("", told_to(agent))))


def has_unseen_role(agent: AgentRun) -> bool:
    """Tell whether a catalog's profile, a skill or an expression may bring more instructions.

    The built-in `code-reviewer` does not count, since it names no verdict.
    """
    profile = agent.config.get("profile")
    is_named = isinstance(profile, str) and profile != "code-reviewer"
    reads = (str(each.path) for each in agent.references if each.place == "config")
    return is_named or bool(agent.config.get("skills")) or any(map(_INSTRUCTIONS.search, reads))
