"""Which field of which provider's events a path reads."""

from collections.abc import Sequence
from typing import NamedTuple

from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Trigger, WaitEvent


class EventField(NamedTuple):
    """A field of the events that start or resume a run."""

    provider: str
    events: Sequence[str]
    name: str
    """Its dotted path, without any envelope around the payload."""
    triggers: Sequence[Trigger] = ()
    """The triggers that may have sent it. There are none for an event that resumes a run."""


def event_field(analysis: Analysis, read: Read) -> EventField | None:
    """Return the field that a path reads, if one provider sends all the events that it may see."""
    scope, segments = read.site.scope, read.path.segments
    triggers: Sequence[Trigger] = ()
    if read.step and isinstance(read.step.action, WaitEvent):
        source, segments = read.step.action.event_source, read.fields
    elif read.path.root != "trigger" or segments[:1] != ("payload",):
        return None
    elif scope.action and scope.place == "delivery":
        source, segments = scope.action.event_source, segments[1:]
    else:
        source, segments = None, segments[1:]
        triggers = [scope.trigger] if scope.trigger else analysis.program.on
    topics = [(each.provider, each.event) for each in triggers]
    topics += [(source["provider"], source["event"])] if source else []
    provider = topics[0][0] if topics else None
    if not provider or any(each != provider for each, _ in topics):
        return None
    if segments[:1] == (tool_facts().chains.envelopes.get(provider, ""),):
        segments = segments[1:]
    name = ".".join(each for each in segments if isinstance(each, str))
    return EventField(provider, [event or "" for _, event in topics], name, triggers)
