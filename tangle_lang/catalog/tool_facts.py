"""What is known of providers and their tools. The facts themselves are in `tool_facts.json`."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.catalog.fact_files import FactTable, as_fields, load_facts


class Words(FactTable):
    """What the words in the name of a tool, or in a URL, suggest."""

    reading: frozenset[str]
    also_nouns: frozenset[str]
    """Reading verbs that count only where a verb must stand: `list.purge` does not read."""
    describing: frozenset[str]
    """More verbs with which the description of a read begins."""
    writing: frozenset[str]
    commitment: frozenset[str]
    """Verbs that merge, pay, deploy or publish."""
    removal: frozenset[str]
    costly: frozenset[str]
    """Nouns that make any write a commitment."""
    message: frozenset[str]
    marker: frozenset[str]
    """Nouns for what is put back as easily as it is removed."""
    undoing: frozenset[str]
    """Commitments that a refusal may call for."""
    creating: frozenset[str]
    reporting: frozenset[str]
    """Words by which a URL tells of a deed and does not do it, as `/deploy-failed`."""


class VerbInput(NamedTuple):
    """A value of an input that adds a verb to any write, as `state: closed` adds `close`."""

    input: str
    value: str
    verb: str
    tools: Sequence[str]
    """The tools that are documented to take it."""


class CausedEvent(NamedTuple):
    """An event that a write makes a provider deliver."""

    provider: str
    event: str
    action: str | None = None
    once: bool = False
    """Whether repeating the write on the same thing causes nothing, as with a merge."""
    if_changed: bool = False
    """Whether it is caused only if one of `inputs` differs from what was there, as with an edit."""
    uncertain: bool = False
    """Whether it arrives only in some setups, as mail does only if the inbox is a recipient."""
    inputs: Sequence[str] = ()
    """It is caused only if one of these is given."""
    verb: str | None = None
    """It is caused only if a `VerbInput` may add this verb."""
    values: Sequence[tuple[str, str]] = ()
    """It is caused only if these inputs have these values."""
    sets: str | None = None
    """With `once`, an input whose other values undo the write, so that it works again."""
    branch: str | None = None
    """The field of the subject that names the branch in its `ref`."""
    creates: bool = False
    """Whether it is about a new thing, on which a write that works `once` works again."""
    subject: str | None = None
    """The object of the payload that was there before, and that the write's input names."""
    author: str | None = None
    """The object of the payload whose `user` is whoever makes the write."""
    fields: Sequence[tuple[str, str]] = ()
    """Paths of the payload, each with the input that fills it."""
    fixed: Sequence[tuple[str, Json]] = ()
    """Paths of the payload, each with the value that it always has."""
    spelling: Sequence[tuple[str, str]] = ()
    """Values of inputs, each with its spelling in the payload."""
    each: str | None = None
    """It comes once for each element of the first of `inputs`, which stands at this path."""

    @property
    def topic(self) -> tuple[str, str]:
        """Return the provider and the event, which is what a trigger listens to."""
        return self.provider, self.event

    def __str__(self) -> str:
        return f"{self.event}.{self.action}" if self.action else self.event


class Chains(FactTable):
    """What else is known of the payload of an event that a write causes."""

    input_defaults: Mapping[str, Json]
    envelopes: Mapping[str, str]
    """By provider, a field that may wrap the whole payload."""
    subject_inputs: Sequence[str]
    """The inputs that name an issue or a pull request."""
    subject_fields: Mapping[str, str]
    """The fields of a payload that name its issue or pull request, each with that object."""
    always_sent: Sequence[str]
    """Fields that are never missing from an event whose kind has them."""
    fixed_parts: Sequence[str]
    """The parts of a subject that nothing changes."""
    lasting_parts: Sequence[str]
    """The parts of a subject that stay as they are, unless a write changes them."""
    own_repository: Sequence[str]
    """The fields of a payload that name the repository which it comes from."""
    senders: Mapping[str, Mapping[str, Json]]
    """By `identity`, the sender's `type` and its likely `associations` with the repository."""
    app_writes: Sequence[str]
    """The writes that can go out as the app."""
    bot_suffix: str
    bot_filters: Mapping[str, str]
    """By provider, a condition that leaves out what bots write."""


class OutsideText(FactTable):
    """Where replies and payloads hold what strangers wrote. `*` is a wildcard."""

    tools: Sequence[str]
    fields: Sequence[str]
    """Whoever opens an issue, sends a message or names a branch may fill these with anything."""
    prose: Sequence[str]
    """The last words of the fields of a webhook's body that its caller passes on from others."""
    chosen_by_fork: Sequence[str]
    owned: Sequence[str]
    """Objects that only a repository's owners can change."""
    machine_made: Sequence[str]
    senders: Sequence[str]
    """Fields that say who sent an event."""
    bystanders: Sequence[str]
    """Objects that have such a field too, though they name someone other than the sender."""
    issued: Sequence[str]
    """More fields that a provider fills itself, unless they lie in what a fork chooses."""
    authored: Sequence[str]
    """The parts of an event that have their own author, who need not be its sender."""
    replies: Sequence[str]
    """Those of them that anyone can add to another's issue or pull request."""
    authors: Sequence[str]
    """The paths within such a part that say who its author is."""
    outsiders: Sequence[str]
    """Values at those paths that anyone can come to have."""
    written_by_sender: Mapping[str, str]
    """The part that the sender wrote, by event and action."""
    pushed: Sequence[str]
    """The parts of events that stand for what an agent pushed."""
    seen_as: Mapping[str, Mapping[str, str]]
    """By event, the parts that it has under another name."""
    stranger: Mapping[str, str]
    """What an issue or a pull request says of an author whom no filter trusts."""


class Values(FactTable):
    """What the names of inputs and of fields say about their values."""

    roles: Mapping[str, Mapping[str, str]]
    """By provider, what each input means beyond its type."""
    mistakes: Mapping[str, Mapping[str, str]]
    """By role, the ends of paths that give something else, each with any right end."""
    never_numeric: Sequence[str]
    """Other text may hold digits, or `true`."""
    names_one_thing: Sequence[str]
    """The last words of inputs that are never JSON. Others, such as `body`, may be."""
    identifying_fields: Sequence[str]
    shown_fields: Mapping[str, str]
    """A field that marks an agent's output, a user or a label, with the one that people read."""
    names_of_people: Sequence[str]


class Formats(FactTable):
    """How values are written. `catalog/formats` reads this."""

    kinds: Mapping[str, Mapping[str, Json]]
    fields: Mapping[str, Mapping[str, str]]
    """By provider, the kind of each field of its events. `*` is a wildcard."""
    inputs: Mapping[str, Mapping[str, str]]
    """By tool, the kind of each input."""
    id_prefixes: Mapping[str, Mapping[str, Sequence[str]]]
    """By provider, how the ids of each kind of thing begin."""
    said_of_cents: str
    """The pattern by which a tool's description of an input says that it is in cents."""
    refused_of_app: Mapping[str, Mapping[str, Sequence[str]]]
    """By tool and input, the values that a call with `identity: app` may not have."""


class ToolFacts(FactTable):
    """The whole file. Names of inputs in its lists are matched in any case and style."""

    words: Words
    tools: Mapping[str, Sequence[str]]
    """Writes whose names mislead, each with the words to judge it by."""
    verb_inputs: Sequence[VerbInput]
    mailers: Sequence[str]
    mailing: Sequence[str]
    """The verbs with which a mailer sends."""
    message_hosts: Sequence[str]
    """Hosts whose hooks only post to a chat."""
    repository_inputs: Sequence[str]
    recipient_inputs: Sequence[str]
    target_inputs: Sequence[str]
    """Other inputs that name what a call acts on, the most telling first."""
    address_inputs: Sequence[str]
    """Inputs that say how to reach someone, though the call need not send to them."""
    message_inputs: Sequence[str]
    """The inputs that hold a whole message."""
    prose_endings: Sequence[str]
    """How the names of other inputs end that are text for people."""
    essential_endings: Sequence[str]
    """The last words of the inputs that a tool needs, where no schema says."""
    events: Mapping[str, Sequence[CausedEvent]]
    push_events: Sequence[CausedEvent]
    chains: Chains
    outside_text: OutsideText
    values: Values
    formats: Formats
    without_payload: Sequence[str]
    """The providers whose events have no `payload` field of their own."""
    errors_in_replies: Sequence[str]
    """The providers that may answer a call which succeeds with an `error`."""
    partly_known_tools: Mapping[str, Mapping[str, str]]
    """Tools that only the platform's reference names, with the types of the inputs it shows."""
    false_wrappers: Mapping[str, Sequence[str]]
    """Fields that other clients wrap a reply in, each with the providers that have none such."""


@cache
def tool_facts() -> ToolFacts:
    """Load the built-in facts about tools."""
    data = load_facts("tool_facts.json")
    data["words"] = Words(**{k: frozenset(v) for k, v in as_fields(data["words"]).items()})
    data["verb_inputs"] = [VerbInput(**each) for each in data["verb_inputs"]]
    data["events"] = {tool: _events(events) for tool, events in data["events"].items()}
    data["push_events"] = _events(data["push_events"])
    data["chains"] = Chains(**as_fields(data["chains"]))
    data["outside_text"] = OutsideText(**as_fields(data["outside_text"]))
    data["values"] = Values(**as_fields(data["values"]))
    data["formats"] = Formats(**as_fields(data["formats"]))
    return ToolFacts(**data)


def _events(entries: Sequence[Json]) -> tuple[CausedEvent, ...]:
    """Convert data entries to records of the events that a tool causes."""
    return tuple(CausedEvent(**{key: _frozen(each[key]) for key in each}) for each in entries)


def _frozen(value: Json) -> Json:
    """Convert a mapping to a tuple of pairs, and a list to a tuple."""
    if isinstance(value, dict):
        return tuple((key, _frozen(each)) for key, each in value.items())
    return tuple(value) if isinstance(value, list) else value
