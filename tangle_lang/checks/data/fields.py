"""Paths that surely miss, and so expand to nothing."""

from collections.abc import Iterator

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import KIND_NAMES
from tangle_lang.base.wording import (
    listing,
    near_miss,
    plural,
    quote,
    series,
    suggest,
)
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.suggestions import offer, over_segment, parsing_advice
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Rule
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.tree import accessor
from tangle_lang.model.kinds import FAILURE, FANOUT_FIELDS, KINDS, LOOP_FIELDS
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.resolution import follow
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import (
    AgentRun,
    Foreach,
    IntegrationInvoke,
    Parallel,
    ScriptRun,
    WaitEvent,
    Webhook,
    WorkflowRun,
)

UNKNOWN_FIELD = Rule(
    "unknown_field",
    "warning",
    "data",
    """A path names a field that the value never has. It expands to `""`, a comparison with it is
    false, and the run stays green. Types come from each step's kind, from GitHub's description of
    its events, from the Hub catalog, and from the samples and schemas in `tangle-lang.toml`.""",
    """
    - id: gate
      decision: { title: Ship it?, options: [ship, hold] }
    - agent.run:
        profile: writer
        prompt: Announce that we chose ${steps.gate.[-text-]{+choice+}}
    """,
)
INDEX_OUT_OF_RANGE = Rule(
    "index_out_of_range",
    "warning",
    "data",
    """A path indexes past the last branch of a `parallel`, or into something that is not a list.
    Indices count from 0.""",
    """
    - id: drafts
      parallel:
        branches:
          - agent.run: { profile: writer, prompt: Draft it. }
    - agent.run:
        profile: editor
        prompt: Edit ${steps.drafts.branches[[-1-]{+0+}]}
    """,
)
PAYLOAD_OF_WEBHOOK = Rule(
    "payload_of_webhook",
    "warning",
    "data",
    """A path reads `trigger.payload` where the trigger is a webhook, whose body is `trigger`
    itself. If your callers do post a `payload` key, give the body a type in `tangle-lang.toml`.""",
    """
    - agent.run: { profile: writer, prompt: "Sum up ${trigger[-.payload-].brief}" }
    """,
)
NOT_IN_EVERY_TRIGGER = Rule(
    "not_in_every_trigger",
    "hint",
    "data",
    """Only some of the triggers carry this field, so it is empty in runs that the others start.""",
    """
    on:
      - provider_event: { connection: github, event: issues }
      - schedule: { cron: "0 9 * * *", timezone: UTC }
    do:
      - agent.run:
          profile: triager
          prompt: Triage ${{+default(+}trigger.payload.issue.number{+, "all issues")+}}
    """,
)
WRONG_ARGUMENT = Rule(
    "wrong_argument_type",
    "warning",
    "data",
    """A function that works on a list, or on an object, is given something else.""",
    """
    - id: draft
      agent.run: { profile: writer, prompt: Draft it. }
    - agent.run:
        profile: editor
        prompt: Edit ${[-first(steps.draft.text)-]{+truncate(steps.draft.text, 80)+}}
    """,
)
SLICE_OF_LIST = Rule(
    "slice_of_list",
    "warning",
    "data",
    """`slice` is given a list. The platform documents it only for text, so it may cut the list's
    JSON in place of its elements. `first` and `last` take a count.""",
    """
    - id: work
      agent.run: { profile: builder, prompt: Build it. }
    - id: review
      trace.analyze: { trace: "${steps.work.traceRef.stepsPath}" }
    - agent.run:
        profile: builder
        prompt: Fix ${[-slice(steps.review.findings, 0, 3)-]{+first(steps.review.findings, 3)+}}
    """,
)

_ONLY_TEXT = "its answer is text, so parse that in a `script.run`"
_WRAPPERS = ("output", "outputs", "result", "payload", "data")
_TYPED_BY_GUESS = (ScriptRun, IntegrationInvoke, WaitEvent)
"""The kinds whose outputs we know from inference or samples, and not from the platform."""
_TOPOLOGY_OF_FIELD = dict.fromkeys(LOOP_FIELDS, "loop") | dict.fromkeys(FANOUT_FIELDS, "fanout")


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    several_triggers = len(analysis.program.on) > 1
    for read in analysis.reads:
        types, missing, _ = read.resolution
        found = None
        if missing is not None:
            found = _miss(analysis, read, missing)
        elif types[-1] is ANY:
            found = _likely_miss(analysis, read)
        if not found and several_triggers and read.path.root == "trigger":
            found = _per_trigger(analysis, read)
        if not found and read.call:
            found = _argument(analysis, read)
        if found and not _is_excused(analysis, read):
            yield used_at(analysis, read.site.path, found)


def _is_excused(analysis: Analysis, read: Read) -> bool:
    scope, (types, missing, _) = read.site.scope, read.resolution
    if scope.place == "filter" and read.path.segments[:1] != ("payload",):
        return True  # It is out of scope, which is an error of its own.
    if read.step and not scope.awaits(read.step, analysis.graph):
        return True  # It is likely the wrong step, which is a finding of its own.
    if read.path.root == "history" and analysis.program.is_chain:
        return True  # So is this.
    if read.path.root == "trigger" and read.expects_a_miss and analysis.typer.inputs:
        return missing is not None and "object" in types[missing].kinds  # It is an optional input.
    # A scheduled workflow may also be started as a child.
    return missing == 0 and not types[0].fields and read.function == "default"


def _miss(analysis: Analysis, read: Read, position: int) -> Diagnostic:
    owner, segment = read.resolution.types[position], read.path.segments[position]
    subject = quote(read.path.prefix(position))
    if isinstance(segment, str):
        message = _lack(analysis, read, position, segment)
        finding = UNKNOWN_FIELD.at(read.segment_span(position), message)
        if remedy := _family_remedy(analysis, read, position) or _remedy(
            read, position, owner, segment
        ):
            return finding._replace(help=remedy[0], fix=remedy[1])
        finding = finding._replace(help=_fields_in_words(owner) or "end the path before it")
        if _is_of_agent(read, position):
            finding = finding._replace(help=f"{finding.help}; {_ONLY_TEXT}")
        meant = suggest(segment, owner.fields)
        return offer(finding, meant, _own_fields(owner), over_segment(read, position))
    index = quote(accessor(segment))
    if owner.positions is not None:
        count = len(owner.positions)
        message = f"{subject} has {plural(count, 'entry')}, so there is no {index}"
        advice = f"indices count from 0 to {count - 1}"
    else:
        message = f"{subject} is {_in_words(owner)}, not a list"
        advice = parsing_advice(analysis, owner) or _fields_in_words(owner) or f"remove {index}"
    return INDEX_OUT_OF_RANGE.at(read.segment_span(position), message, advice)


def _lack(analysis: Analysis, read: Read, position: int, name: str) -> str:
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
        return f"{subject} is {_in_words(owner)}, which has no field {quote(name)}"
    if read.path.root == "trigger" and position == 1 and read.path.segments[0] == "payload":
        filtered = read.site.scope.trigger
        triggers = [filtered] if filtered else analysis.program.on
        events = dict.fromkeys(trigger.event for trigger in triggers if trigger.event)
        if events and read.site.scope.place != "delivery":
            return f"the payload of {listing(events, 'or')} has no {quote(name)} for these triggers"
    return f"{subject} has no field {quote(name)}"


def _is_of_input(analysis: Analysis, read: Read, position: int) -> bool:
    """Whether a segment picks from what a parent passes."""
    if read.path.root != "trigger" or read.site.scope.place in ("delivery", "filter"):
        return False
    return any(
        follow(each, read.path.segments[:position]).missing is None
        for each in analysis.typer.inputs
    )


def _family_remedy(analysis: Analysis, read: Read, position: int) -> tuple[str, Fix | None] | None:
    """Return advice and a fix for a field that is missed between a parent and a child."""
    owner, name = read.resolution.types[position], str(read.path.segments[position])
    if _is_of_input(analysis, read, position):
        if advice := parsing_advice(analysis, owner):
            return advice, None
        if "object" in owner.kinds and not suggest(name, owner.fields):
            return "add it to the parent's `input`, or read it with `default(…)`", None
    call = read.step.action if read.step and position - 1 == read.first_field else None
    if not isinstance(call, WorkflowRun) or read.fields[0] != "steps":
        return None
    from tangle_lang.semantic.family import child_of

    child = child_of(analysis.environment, call)
    if not child or name not in child.program.step_at:
        return "a child's steps are read by their position, as in `steps[0]`", None
    index = accessor(child.program.step_at[name].index)
    fix = read.site.fix(f"Write `{index}`", read.edit(position, position + 1, index), safe=False)
    return f"a child's steps are read by their position, so write `{index}`", fix


def _is_into_schedule(read: Read, position: int) -> bool:
    return read.path.root == "trigger" and position == 0 and not read.resolution.types[0].fields


def _remedy(read: Read, position: int, owner: Type, name: str) -> tuple[str, Fix | None] | None:
    """Return advice and a fix for a missing field, if the mistake is a well-known one."""

    def rewrite(end: int, text: str, *, safe: bool) -> tuple[str, Fix]:
        """Put `text` in place of the segments from `position` up to `end`."""
        rest = "".join(map(accessor, read.path.segments[end:]))
        whole = quote(read.path.prefix(position) + text + rest)
        fix = read.site.fix(f"Write {whole}", read.edit(position, end, text), safe=safe)
        return f"write {whole}", fix

    following = read.path.segments[position + 1 : position + 2]
    if name in _WRAPPERS and following and following[0] in owner.fields:
        return rewrite(position + 1, "", safe=_is_documented(read, position))
    if meant := near_miss(name, owner.fields, _synonyms(read)):
        _, fix = rewrite(position + 1, accessor(meant), safe=False)
        return f"did you mean {quote(meant)}?", fix
    if name in _TOPOLOGY_OF_FIELD and _is_of_agent(read, position):
        return f"only an agent whose topology is `{_TOPOLOGY_OF_FIELD[name]}` gives it", None
    for wrapper in ("output", "payload"):
        inner = owner.fields.get(wrapper)
        if inner and (name in inner.fields or inner.coverage == "open"):
            return rewrite(
                position,
                accessor(wrapper),
                safe=name in inner.fields and _is_fan_out_result(read, position),
            )
    element = owner.element()
    if element and name in ("length", "size", "count") and name not in element.fields:
        return "count the list in a `script.run`; `op: truthy` tests that it is not empty", None
    if element and element.field(name) and None not in read.path.segments:
        advice, fix = rewrite(position, "[]", safe=False)
        return f"{advice} for every element, or put `[0]` there for the first", fix
    if _is_into_schedule(read, position):
        return "read `state` or a step instead, or add a trigger that carries data", None
    return None


def _is_of_agent(read: Read, position: int) -> bool:
    return position == read.first_field and isinstance(read.step and read.step.action, AgentRun)


def _is_documented(read: Read, position: int) -> bool:
    """Whether a segment picks from an output whose fields the platform itself lists."""
    actions = read.step.action.walk() if read.step and position == read.first_field else None
    return actions is not None and not any(isinstance(each, _TYPED_BY_GUESS) for each in actions)


def _is_fan_out_result(read: Read, position: int) -> bool:
    """Whether a segment picks from `branches[k]` or `items[k]`, whose fields never vary."""
    if not read.step or not isinstance(read.step.action, Parallel | Foreach):
        return False
    return position - 2 == read.first_field


def _synonyms(read: Read) -> dict[str, str]:
    kind = read.step and read.step.action.kind
    return dict(KINDS[kind].output_synonyms) if kind else {}


def _own_fields(owner: Type) -> list[str]:
    """Return an object's fields, without those that every step has when it fails."""
    failure = FAILURE.fields
    return [
        name
        for name in owner.fields
        if name not in failure or owner.fields[name] is not failure[name]
    ]


def _fields_in_words(owner: Type) -> str | None:
    own = _own_fields(owner)
    return f"it has {listing(own)}" if own else None


def _in_words(found: Type) -> str:
    kinds = found.kinds - {"null"}
    return series([words for kind, words in KIND_NAMES.items() if kind in kinds], "or") or "null"


def _likely_miss(analysis: Analysis, read: Read) -> Diagnostic | None:
    """Find a name that the type does not rule out, but that is plainly meant for another."""
    types, segments = read.resolution.types, read.path.segments
    if read.path.root == "trigger" and segments[:1] == ("payload",) and _is_untyped_body(types[0]):
        fix = read.site.fix("Remove `.payload`", read.edit(0, 1, ""), safe=False)
        message = "a webhook's body is `trigger` itself, not `trigger.payload`"
        return PAYLOAD_OF_WEBHOOK.at(read.segment_span(0), message, "remove `.payload`", fix)
    for position, (owner, name) in enumerate(zip(types, segments, strict=False)):
        if not isinstance(name, str) or name in owner.fields:
            continue
        is_of_output = position == read.first_field
        if is_of_output and name == "result" and _has_no_wrapper(read, owner):
            return _needless_result(read, position)
        if owner.coverage == "partial" and near_miss(name, owner.fields, _synonyms(read)):
            return _miss(analysis, read, position)
    return None


def _needless_result(read: Read, position: int) -> Diagnostic:
    fix = read.site.fix("Remove `.result`", read.edit(position, position + 1, ""), safe=False)
    message = "an `integration.invoke` gives the provider's response with no `result` around it"
    return UNKNOWN_FIELD.at(read.segment_span(position), message, "remove `.result`", fix)


def _is_untyped_body(trigger: Type) -> bool:
    return (
        trigger.kinds == {"object"}
        and trigger.coverage == "open"
        and set(trigger.fields) <= {"transport"}
    )


def _has_no_wrapper(read: Read, output: Type) -> bool:
    """Other providers may have a `result` of their own."""
    action = read.step and read.step.action
    if not isinstance(action, IntegrationInvoke) or action.fallback:
        return False
    return action.config["path"].startswith("github.") or output.coverage == "partial"


def _per_trigger(analysis: Analysis, read: Read) -> Diagnostic | None:
    scope, segments = read.site.scope, read.path.segments
    if scope.place in ("filter", "delivery") or segments[:1] != ("payload",):
        return None
    outcomes = {each: follow(root, segments) for each, root in analysis.typer.triggers.items()}
    lacking = [each for each, outcome in outcomes.items() if outcome.missing is not None]
    if all(each in lacking or each.is_written_as(Webhook) for each in outcomes):
        # A webhook's body could hold anything, but a near miss of an event's field is a slip.
        for outcome in (outcomes[each] for each in lacking):
            at = outcome.missing or 0
            if near_miss(str(segments[at]), outcome.types[at].fields):
                return _miss(analysis, read.resolved_as(outcome), at)
    is_handled = read.function == "default" or scope.place != "config"
    if not lacking or is_handled or (scope.action and scope.action.step.action.condition):
        return None
    names = listing(dict.fromkeys(each.event or each.kind for each in lacking), "or")
    message = f"this is empty when {names} starts the run"
    return NOT_IN_EVERY_TRIGGER.at(read.span, message, "give it a fallback with `default(…)`")


def _argument(analysis: Analysis, read: Read) -> Diagnostic | None:
    call, found = read.call, read.resolution.result
    function = FUNCTIONS.get(call.name) if call and call.arguments[0] is read.path else None
    if function and function.name == "slice" and found.kinds - {"null"} == {"array"}:
        message = "the platform documents `slice` only for text, and this is a list"
        return SLICE_OF_LIST.at(read.span, message, "write `first(path, n)` or `last(path, n)`")
    if not function or not function.works_on or not found.kinds.isdisjoint(function.works_on):
        return None
    wanted = KIND_NAMES[function.works_on[0]]
    message = f"`{function.name}` works on {wanted}, and this is {_in_words(found)}"
    return WRONG_ARGUMENT.at(
        read.span, message, parsing_advice(analysis, found) or f"give it {wanted}"
    )
