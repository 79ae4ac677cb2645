"""The effect of one call of a Hub tool, and of a grant to call any."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal

from tangle_lang.base.values import Json
from tangle_lang.catalog.conduct import Conduct, grant_conduct, tool_conduct
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.tool_facts import CausedEvent, tool_facts
from tangle_lang.semantic.effects.records import Effect
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action


def call_effect(action: Action, path: str, inputs: Json, environment: Environment) -> Effect:
    """Describe a call, whether its path and input are as written or as a run has expanded them."""
    inputs = inputs if isinstance(inputs, dict) else {}
    conduct = tool_conduct(path, inputs, environment.catalog, environment.effects)
    facts = tool_facts()
    given = {plain_name(key): value for key, value in inputs.items()}
    recipients = _texts(given, facts.recipient_inputs)
    repository = "/".join(_texts(given, facts.repository_inputs)) if "repo" in given else None
    target = repository or next(iter(recipients or _texts(given, facts.target_inputs)), None)
    events = tuple(_events(path, inputs, conduct))
    return Effect(action, "tool", conduct, path, target, recipients, inputs, events)


def grant_effects(action: Action, environment: Environment) -> Iterator[Effect]:
    """Yield an unknown write for each of `connections`, with its provider as the target."""
    providers = {each.id: each.provider for each in environment.catalog.connections or ()}
    for index, name in enumerate(action.connections):
        provider = providers.get(name, name)
        conduct = grant_conduct(provider, environment.effects)
        yield Effect(action, "grant", conduct, target=provider, at=("connections", index))


def input_role(key: str) -> Literal["repository", "recipient"] | None:
    """Say which part of a call's target an input names, if any."""
    facts, name = tool_facts(), plain_name(key)
    if name in facts.repository_inputs:
        return "repository"
    return "recipient" if name in facts.recipient_inputs else None


@lru_cache(maxsize=1024)
def plain_name(key: str) -> str:
    """Spell an input's name as the lists of `ToolFacts` do."""
    return "".join(words(key))


def is_prose_input(name: str | int) -> bool:
    """Tell whether an input's name says that it is text for people to read."""
    facts = tool_facts()
    return str(name).lower().endswith((*facts.message_inputs, *facts.prose_endings))


def _texts(given: Mapping[str, Json], names: Sequence[str]) -> tuple[str, ...]:
    """List the non-empty strings and integers that the named inputs hold, as text."""
    values = [given[name] for name in names if name in given]
    flat = (each for value in values for each in (value if isinstance(value, list) else [value]))
    return tuple(str(each) for each in flat if type(each) in (str, int) and each != "")


def _events(path: str, inputs: Mapping[str, Json], conduct: Conduct) -> Iterator[CausedEvent]:
    """Yield the provider's events that a call causes with these inputs."""
    for event in tool_facts().events.get(path, ()):
        has_input = not event.inputs or any(map(inputs.get, event.inputs))
        has_verb = event.verb in (None, *conduct.verbs) or "may-be-critical" in conduct.traits
        has_values = all(inputs.get(name) == value for name, value in event.values)
        if has_input and has_verb and has_values:
            yield event
