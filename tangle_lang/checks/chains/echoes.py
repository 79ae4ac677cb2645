"""The events that a write causes, with the fields that its input and its identity give them."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.catalog.conduct import is_computed
from tangle_lang.catalog.tool_facts import CausedEvent, tool_facts
from tangle_lang.checks.agents.prompts import told_to
from tangle_lang.checks.agents.pushing import makes_a_branch
from tangle_lang.checks.chains.values import (
    NAME,
    OWNER,
    Copy,
    Fields,
    Items,
    Keys,
    OneOf,
    PartialText,
    Value,
    exactly,
    only_value,
)
from tangle_lang.checks.chains.writers import WritingRun
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.records import COMPUTED
from tangle_lang.semantic.effects.script_inputs import inputs_of
from tangle_lang.semantic.environment import WEBHOOK
from tangle_lang.semantic.tree import AgentRun

CHANNEL: Keys = ("payload", "channel")
"""Where the event of any write to a channel has that channel."""

_BRANCHES = "refs/heads/"
_RUN_IDENTITY = ("workflowId", "runId", "firedAt")
"""What the platform posts beside a `notify` step's `payload`."""
_ORDER_TO_PUSH = r"(?<!not )(?<!ever )(?<!n't )\b[Pp]ush (?:\w+ ){0,3}to `?(main|master)\b"


class Echo(NamedTuple):
    """An event that comes back from a write."""

    event: CausedEvent
    """For a post to a workflow's hook, the provider is `WEBHOOK` and the event is its id."""
    fields: Fields
    inputs: Mapping[Keys, Keys] = {}
    """The fields that the write fills, each with its place in the write's input."""

    @property
    def topic(self) -> str:
        """Return the event's name without its sub-action."""
        return WEBHOOK if self.event.provider == WEBHOOK else self.event.event

    def __str__(self) -> str:
        return str(self.event) if self.event.action else self.topic


def echoes_of(effect: Effect, writer: WritingRun) -> Iterator[Echo]:
    """Yield the events of one write. Those of a child come from the child's own writes."""
    if workflow_id := effect.hook_id:
        posted = {**dict.fromkeys(_RUN_IDENTITY, COMPUTED), "payload": effect.inputs}
        body = writer.fields_of(posted) if effect.via == "notify" else {}
        inputs: dict[Keys, Keys] = {keys: keys[1:] for keys in body if keys[:1] == ("payload",)}
        yield Echo(CausedEvent(WEBHOOK, workflow_id, creates=True), Fields(body), inputs)
    elif effect.via == "push" and isinstance(effect.action, AgentRun):
        yield from _of_push(effect, effect.action, writer)
    elif effect.via == "tool":
        for event in effect.events:
            yield from _of_call(effect._replace(inputs=inputs_of(effect)), event, writer)


@cache
def payload_keys(path: str) -> Keys:
    """Split a path of `tool_facts`, such as `issue.labels[].name`."""
    return ("payload", *(each or None for each in path.replace("[]", ".").split(".")))


def _of_call(call: Effect, event: CausedEvent, writer: WritingRun) -> Iterator[Echo]:
    """Yield the event that a tool call causes, with the fields that its input fills."""
    fields = _common(call, event, writer)
    if event.provider == "github":
        owner, name = (writer.value_of(call.inputs.get(key, "${…}")) for key in ("owner", "repo"))
        fields |= _repository(owner, name, writer) | _sender(event, call.as_app)
    branch = event.branch and Fields(fields).read(Path("trigger", payload_keys(event.branch)))
    if isinstance(branch, Copy):
        fields[payload_keys("ref")] = branch._replace(prefix=_BRANCHES)
    inputs: dict[Keys, Keys] = {}
    for path, name_of_input in event.fields:
        keys = payload_keys(path)
        if name_of_input in call.inputs:
            inputs[keys] = (name_of_input,)
            fields[keys] = _field(keys, call.inputs[name_of_input], event, writer)
            if name_of_input.startswith("channel"):
                fields[CHANNEL] = fields[keys]
        elif not (event.subject or call.span):  # A script may add inputs out of sight.
            fields[keys] = exactly(tool_facts().chains.input_defaults.get(name_of_input, MISSING))
    if envelope := tool_facts().chains.envelopes.get(event.provider):
        fields |= {("payload", envelope, *k[1:]): v for k, v in fields.items() if k[0] == "payload"}
        inputs |= {("payload", envelope, *keys[1:]): each for keys, each in inputs.items()}
    if not event.each:
        yield Echo(event, Fields(fields), inputs)
        return
    elements = call.inputs[event.inputs[0]]
    for element in elements if isinstance(elements, list) else [elements]:
        own = {payload_keys(event.each): writer.value_of(element)}
        yield Echo(event, Fields(fields | own), inputs)


def _thawed(value: Json) -> Json:
    """Turn a tuple back into a list, and leave other values alone."""
    return list(value) if isinstance(value, tuple) else value


def _field(keys: Keys, written: Json, event: CausedEvent, writer: WritingRun) -> Value:
    """Return what is known of an event's field that one input of a write fills."""
    if keys[-1] in tool_facts().outside_text.fields:
        return writer.as_prose(writer.value_of(written))
    if isinstance(written, str):
        if written.startswith("#"):  # The event has the channel's id, and not its name.
            return PartialText()
        written = dict(event.spelling).get(written, written)
    value = writer.value_of(written)
    is_list = None in keys
    return Items(()) if is_list and not isinstance(written, list) else writer.narrowed(value)


def _of_push(push: Effect, agent: AgentRun, writer: WritingRun) -> Iterator[Echo]:
    """Yield the events that an agent's Git push causes."""
    repository = push.target or ""
    owner, slash, name = repository.partition("/")
    whole = writer.value_of(repository)
    if any(whole == Copy(payload_keys(each)) for each in tool_facts().chains.own_repository):
        common = _repository(Copy(OWNER), Copy(NAME), writer)
    else:
        common = _repository(writer.value_of(owner), writer.value_of(name), writer) if slash else {}
    is_new = makes_a_branch(told_to(agent))
    common[payload_keys("ref")] = None if is_new else _ref(agent, writer)
    for event in push.events:
        if event.subject and (is_new or not _may_be_the_head(push)):
            continue
        yield Echo(event, Fields(_common(push, event, writer) | common))


def _ref(agent: AgentRun, writer: WritingRun) -> Value:
    """Return the branch that an agent checks out, or the default one that its prompt names."""
    if not is_computed(agent.ref) and agent.ref:
        return exactly(_BRANCHES + agent.ref.removeprefix(_BRANCHES))
    if named := re.search(_ORDER_TO_PUSH, agent.config["prompt"]):
        return exactly(_BRANCHES + named[1])
    same = Copy(payload_keys("ref"))
    return same if agent.ref and writer.value_of(agent.ref) == same else None


def _may_be_the_head(push: Effect) -> bool:
    """Tell whether a push may go to a pull request's own branch."""
    ref = push.inputs.get("ref", "")
    return "pr" in push.inputs or (ref.startswith("${") and ".base." not in ref)


def _common(effect: Effect, event: CausedEvent, writer: WritingRun) -> dict[Keys, Value]:
    """Return the fields that any event of a write has, such as its action and its subject."""
    fields: dict[Keys, Value] = {
        ("provider",): exactly(event.provider),
        ("event",): exactly(event.event),
    }
    if event.action:
        fields[payload_keys("action")] = exactly(event.action)
    fields |= _kept(effect, event.subject, writer) if event.subject else {}
    return fields | {payload_keys(path): exactly(_thawed(value)) for path, value in event.fixed}


def _kept(effect: Effect, subject: str, writer: WritingRun) -> dict[Keys, Value]:
    """Return the fields that stay the same when a write goes to the issue that started the run."""
    facts = tool_facts().chains
    named = [writer.value_of(effect.inputs[k]) for k in facts.subject_inputs if k in effect.inputs]
    for path, origin in facts.subject_fields.items():
        if Copy(payload_keys(path)) in named:
            kept: dict[Keys, Value] = {
                payload_keys(f"{subject}.{part}"): Copy(payload_keys(f"{origin}.{part}"))
                for part in (*facts.fixed_parts, *writer.lasting)
            }
            kept[payload_keys("number")] = Copy(payload_keys(path))
            if origin != subject:  # GitHub tells an issue that is a pull request by this field.
                kept[payload_keys(f"{subject}.{origin}")] = PartialText()
            return kept
    return {}


def _repository(owner: Value, name: Value, writer: WritingRun) -> dict[Keys, Value]:
    """Return an event's `repository` fields, given the repository's owner and name."""
    is_same = (owner, name) == (Copy(OWNER), Copy(NAME))
    fields: dict[Keys, Value] = {OWNER: writer.narrowed(owner), NAME: writer.narrowed(name)}
    if is_same:
        fields[NAME[:-1]] = Copy(NAME[:-1])
    elif all(parts := [only_value(each) for each in fields.values()]):
        fields[payload_keys("repository.full_name")] = exactly("/".join(map(str, parts)))
    return fields


def _sender(event: CausedEvent, as_app: bool) -> dict[Keys, Value]:
    """Return the fields that say who caused a GitHub event: the App, or the user."""
    facts = tool_facts().chains
    sender = facts.senders["app" if as_app else "user"]
    login = PartialText(("", facts.bot_suffix)) if as_app else PartialText(lacks=facts.bot_suffix)
    fields: dict[Keys, Value] = {}
    for person in ("sender", *([f"{event.author}.user"] if event.author else [])):
        fields[payload_keys(f"{person}.type")] = exactly(sender["type"])
        fields[payload_keys(f"{person}.login")] = login
    if event.author:
        associations = OneOf(tuple(sender["associations"]))
        fields[payload_keys(f"{event.author}.author_association")] = associations
    return fields
