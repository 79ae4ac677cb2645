"""Explains a path that misses, and says what to write instead. `fields` finds such paths."""

from typing import NamedTuple

from tangle_lang.base.types import Type
from tangle_lang.base.wording import (
    listing,
    near_miss,
    plural,
    quote,
    suggest,
)
from tangle_lang.checks.suggestions import offer, over_segment, parsing_advice, resting_on
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Rule
from tangle_lang.expressions.tree import accessor
from tangle_lang.model.kinds import FAILURE, FANOUT_FIELDS, LOOP_FIELDS
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.resolution import follow
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import (
    AgentRun,
    Foreach,
    IntegrationInvoke,
    Parallel,
    ScriptRun,
    Step,
    WaitEvent,
    WorkflowRun,
)

UNKNOWN_FIELD = Rule(
    "unknown_field",
    "warning",
    "data",
    """A path or a script reads a field or an index that the value never has. It expands to `""`, a
    comparison with it is false, and the run stays green. Types come from each step's kind, from
    providers' descriptions of their events, from the Hub catalog, and from the samples and schemas
    in `tangle-lang.toml`. A webhook's body is `trigger` itself: if your callers do post a `payload`
    key, give the body a type.""",
    """
    - id: gate
      decision: { title: Ship it?, options: [ship, hold] }
    - agent.run:
        profile: writer
        prompt: Announce that we chose ${steps.gate.[-text-]{+choice+}}
    """,
    needs="tool types",
    explains=["fixed outcome"],
)

_ONLY_TEXT = "an agent answers only in `text`; parse it in a `script.run`, or use `op: contains`"
_WRAPPERS = ("output", "outputs", "result", "payload", "data")
_TYPED_BY_GUESS = (ScriptRun, IntegrationInvoke, WaitEvent)
"""The kinds whose outputs we know from inference or samples, and not from the platform."""
_TOPOLOGY_OF_FIELD = dict.fromkeys(LOOP_FIELDS, "loop") | dict.fromkeys(FANOUT_FIELDS, "fanout")


class _Remedy(NamedTuple):
    advice: str
    fix: Fix | None = None
    alternatives: tuple[Fix, ...] = ()


def explain(analysis: Analysis, read: Read, position: int) -> Diagnostic:
    """Report that a read misses at the segment in a position."""
    owner, segment = read.resolution.types[position], read.path.segments[position]
    if isinstance(segment, str):
        return _unknown_field(analysis, read, position, segment)
    subject = quote(read.path.prefix(position))
    index = quote(accessor(segment))
    if owner.positions is not None:
        count = len(owner.positions)
        message = f"{subject} has {plural(count, 'entry')}, so there is no {index}"
        advice = f"indices count from 0 to {count - 1}"
    else:
        message = f"{subject} is {owner.in_words()}, not a list"
        advice = parsing_advice(analysis, owner) or _fields_in_words(owner) or f"remove {index}"
    message += resting_on(owner, lambda sure: sure.element(segment) is not None)
    return UNKNOWN_FIELD.formerly("index_out_of_range").at(
        read.segment_span(position), message, advice
    )


def _unknown_field(analysis: Analysis, read: Read, position: int, name: str) -> Diagnostic:
    """Report a field that the value lacks, with advice on what to write."""
    owner, span = read.resolution.types[position], read.segment_span(position)
    message = _lack(analysis, read, position, name)
    message += resting_on(owner, lambda sure: sure.field(name) is not None)
    remedy = _family_remedy(analysis, read, position) or _remedy(read, position, owner, name)
    if remedy:
        advice, fix, others = remedy
        return UNKNOWN_FIELD.at(span, message, advice, fix, alternatives=others)
    meant, fields = suggest(name, owner.fields), _own_fields(owner)
    advice = _fields_in_words(owner) or "end the path before it"
    if _is_of_agent(read, position) or _is_below_answer(read, position):
        advice, fields = _ONLY_TEXT, ["text"] if fields else []
    return offer(
        UNKNOWN_FIELD.at(span, message, advice), meant, fields, over_segment(read, position)
    )


def _lack(analysis: Analysis, read: Read, position: int, name: str) -> str:
    """Return the message that says what lacks the field."""
    owner, subject = read.resolution.types[position], quote(read.path.prefix(position))
    if read.step and position == read.first_field:
        kind = read.step.action.kind
        article = "an" if kind[0] in "aeiou" else "a"
        return f"step {quote(read.step.id)} is {article} `{kind}`, which gives no {quote(name)}"
    if _is_of_input(analysis, read, position) and "object" in owner.kinds:
        return f"no workflow that runs this one passes {quote(name)}"
    if _is_into_schedule(read, position):
        return f"a run that a schedule starts has no payload, so there is no {quote(name)}"
    if "object" not in owner.kinds:
        return f"{subject} is {owner.in_words()}, which has no field {quote(name)}"
    if read.path.root == "trigger" and position == 1 and read.path.segments[0] == "payload":
        filtered = read.site.scope.trigger
        triggers = [filtered] if filtered else analysis.program.on
        events = dict.fromkeys(trigger.event for trigger in triggers if trigger.event)
        if events and read.site.scope.place != "delivery":
            return f"the payload of {listing(events, 'or')} has no {quote(name)} for these triggers"
    return f"{subject} has no field {quote(name)}"


def _is_of_input(analysis: Analysis, read: Read, position: int) -> bool:
    """Tell whether a segment picks from what a parent passes."""
    if read.path.root != "trigger" or read.site.scope.place in ("delivery", "filter"):
        return False
    return any(
        follow(each, read.path.segments[:position]).missing is None
        for each in analysis.typer.inputs
    )


def _family_remedy(analysis: Analysis, read: Read, position: int) -> _Remedy | None:
    """Return advice and a fix for a field that is missed between a parent and a child."""
    owner, name = read.resolution.types[position], str(read.path.segments[position])
    if _is_of_input(analysis, read, position):
        if advice := parsing_advice(analysis, owner):
            return _Remedy(advice)
        if "object" in owner.kinds and not suggest(name, owner.fields):
            return _Remedy("add it to the parent's `input`, or read it with `default(…)`")
    call = read.step.action if read.step and position - 1 == read.first_field else None
    if not isinstance(call, WorkflowRun) or read.fields[0] != "steps":
        return None
    from tangle_lang.semantic.family import child_of

    child = child_of(analysis.environment, call)
    if not child or name not in child.program.step_at:
        return _Remedy("a child's steps are read by their position, as in `steps[0]`")
    index = accessor(child.program.step_at[name].index)
    fix = read.site.fix(f"Write `{index}`", read.edit(position, position + 1, index), safe=False)
    return _Remedy(f"a child's steps are read by their position, so write `{index}`", fix)


def _is_into_schedule(read: Read, position: int) -> bool:
    """Tell whether a segment picks a field of a schedule's trigger, which has none."""
    return read.path.root == "trigger" and position == 0 and not read.resolution.types[0].fields


def _remedy(read: Read, position: int, owner: Type, name: str) -> _Remedy | None:
    """Return advice and a fix for a missing field, if the mistake is a well-known one."""
    following = read.path.segments[position + 1 : position + 2]
    if name in _WRAPPERS and following and following[0] in owner.fields:
        return _rewrite(read, position, position + 1, "", safe=_is_documented(read, position))
    if meant := near_miss(name, owner.fields, read.synonyms):
        rewrite = _rewrite(read, position, position + 1, accessor(meant))
        return rewrite._replace(advice=f"did you mean {quote(meant)}?")
    if name in _TOPOLOGY_OF_FIELD and _is_of_agent(read, position):
        return _Remedy(f"only an agent whose topology is `{_TOPOLOGY_OF_FIELD[name]}` gives it")
    for wrapper in ("output", "payload"):
        inner = owner.fields.get(wrapper)
        if inner and (name in inner.fields or inner.coverage == "open"):
            safe = name in inner.fields and _is_fan_out_result(read, position)
            return _rewrite(read, position, position, accessor(wrapper), safe=safe)
    if _is_into_schedule(read, position):
        return _Remedy(
            "read `state` or a step instead, or add a trigger that carries data; for the input of"
            ' a manual run, add `trigger = "manual"` to `[[payloads]]` in `tangle-lang.toml`'
        )
    element = owner.element()
    return _list_remedy(read, position, element, name) if element else None


def _list_remedy(read: Read, position: int, element: Type, name: str) -> _Remedy | None:
    """Return advice and fixes for a field that is read from a list, and not from its elements."""
    if name in ("length", "size", "count") and name not in element.fields:
        return _Remedy("count the list in a `script.run`; `op: truthy` tests that it is not empty")
    if not element.field(name) or None in read.path.segments:
        return None
    every, first = (_rewrite(read, position, position, text) for text in ("[]", "[0]"))
    advice = f"{every.advice} for every element, or put `[0]` there for the first"
    return _Remedy(advice, every.fix, tuple(filter(None, [first.fix])))


def _rewrite(read: Read, start: int, end: int, text: str, *, safe: bool = False) -> _Remedy:
    """Return the advice and fix that put `text` in place of the segments from `start` to `end`."""
    rest = "".join(map(accessor, read.path.segments[end:]))
    whole = quote(read.path.prefix(start) + text + rest)
    return _Remedy(
        f"write {whole}", read.site.fix(f"Write {whole}", read.edit(start, end, text), safe=safe)
    )


def _is_below_answer(read: Read, position: int) -> bool:
    """Tell whether a segment picks a field of an agent's text."""
    return _is_of_agent(read, position - 1) and read.fields[0] in ("text", "finalMessage")


def _is_of_agent(read: Read, position: int) -> bool:
    """Tell whether a segment picks a field of an agent's output."""
    return position == read.first_field and isinstance(read.step and read.step.action, AgentRun)


def _is_documented(read: Read, position: int) -> bool:
    """Tell whether a segment picks from an output whose fields the platform itself lists."""
    actions = read.step.action.walk() if read.step and position == read.first_field else None
    return actions is not None and not any(isinstance(each, _TYPED_BY_GUESS) for each in actions)


def _is_fan_out_result(read: Read, position: int) -> bool:
    """Tell whether a segment picks from `branches[k]` or `items[k]`, whose fields never vary."""
    if not read.step or not isinstance(read.step.action, Parallel | Foreach):
        return False
    return position - 2 == read.first_field


def _own_fields(owner: Type) -> list[str]:
    """Return an object's fields, without those that every step has when it fails."""
    failure = FAILURE.fields
    return [
        name
        for name in owner.fields
        if name not in failure or owner.fields[name] is not failure[name]
    ]


def _fields_in_words(owner: Type) -> str | None:
    """Return help that lists an object's fields, or None if it has none."""
    own = _own_fields(owner)
    return f"it has {listing(own)}" if own else None


def false_wrapper(read: Read, position: int, name: str) -> Diagnostic:
    """Report a wrapper field that is not around a tool's response or an awaited event."""
    fix = read.site.fix(f"Remove `.{name}`", read.edit(position, position + 1, ""), safe=False)
    message = f"an `integration.invoke` gives the provider's response with no `{name}` around it"
    if read.step and isinstance(read.step.action, WaitEvent):
        message = "a `wait.event` gives the event's payload itself"
    return UNKNOWN_FIELD.at(read.segment_span(position), message, f"remove `.{name}`", fix)


def payload_of_webhook(read: Read) -> Diagnostic:
    """Report `trigger.payload` under a webhook, whose body is `trigger` itself."""
    fix = read.site.fix("Remove `.payload`", read.edit(0, 1, ""), safe=False)
    message = "a webhook's body is `trigger` itself, not `trigger.payload`"
    return UNKNOWN_FIELD.formerly("payload_of_webhook").at(
        read.segment_span(0), message, "remove `.payload`", fix
    )


def misread_failure(read: Read, step: Step) -> Diagnostic | None:
    """Report a wait's `timedOut`, or a field below the `error` that a failure handler reads."""
    last, reader = len(read.path.segments) - 1, read.site.scope.action
    if read.fields == ("timedOut",):
        if (
            not isinstance(step.action, WaitEvent)
            or "timedOut" in read.resolution.types[last].fields
        ):
            return None
        message = "only a decision gives `timedOut`; a `wait.event` that times out fails"
        advice = "give the wait `onError: continue`, and test that its `status` is `failed`"
        return UNKNOWN_FIELD.at(read.segment_span(last), message, advice)
    if not reader or reader.step.join != "any_failed" or read.expects_a_miss:
        return None
    if [need.source for need in reader.step.needs] != [step]:
        return None  # The step may have succeeded, with a reply that has an `error` of its own.
    message = f"a failed step's `error` is text, which has no field {quote(read.fields[-1])}"
    advice, fix, _ = _rewrite(read, last, last + 1, "")
    return UNKNOWN_FIELD.at(read.segment_span(last), message, advice, fix)
