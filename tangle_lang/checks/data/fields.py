"""Paths that surely miss, and so expand to nothing."""

from collections.abc import Iterator

from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import KIND_NAMES
from tangle_lang.base.wording import (
    near_miss,
)
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.preconditions import has_expression, when
from tangle_lang.checks.suggestions import parsing_advice, resting_on
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.tree import Segment
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.resolution import follow
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import (
    IntegrationInvoke,
    WaitEvent,
    Webhook,
)

WRONG_ARGUMENT = Rule(
    "wrong_argument_type",
    "warning",
    "data",
    """A function that works on a list, an object or text is given something else. The platform
    documents `slice` only for text; on a list, use `first` or `last` with a count.""",
    """
    - id: draft
      agent.run: { profile: writer, prompt: Draft it. }
    - agent.run:
        profile: editor
        prompt: Edit ${[-first(steps.draft.text)-]{+truncate(steps.draft.text, 80)+}}
    """,
    needs="tool types",
)


@when(has_expression)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report paths that read a field which is not there, and arguments of the wrong type."""
    several_triggers = len(analysis.program.on) > 1
    for read in analysis.reads:
        types, missing, _ = read.resolution
        found = None
        if missing is not None:
            found = _explain(analysis, read, missing)
        elif types[-1] is ANY:
            found = _likely_miss(analysis, read)
        if not found and several_triggers and read.path.root == "trigger":
            found = _beside_a_webhook(analysis, read)
        if not found and read.call:
            found = _argument(analysis, read)
        if found and not _is_excused(analysis, read):
            yield used_at(analysis, read.site.path, found)


def _explain(analysis: Analysis, read: Read, position: int) -> Diagnostic:
    """Return the finding for a path that reads nothing at the segment in this position."""
    from tangle_lang.checks.data.misses import explain  # A sound file does not need it.

    return explain(analysis, read, position)


def _is_excused(analysis: Analysis, read: Read) -> bool:
    """Tell whether a miss should go unreported, being intended or another rule's finding."""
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


def _likely_miss(analysis: Analysis, read: Read) -> Diagnostic | None:
    """Report a field that the type does not rule out, but that is plainly a mistake."""
    types, segments = read.resolution.types, read.path.segments
    if read.path.root == "trigger" and _is_unwrapped_body(types[0], segments):
        from tangle_lang.checks.data.misses import payload_of_webhook

        return payload_of_webhook(read)
    if read.step and (read.fields == ("timedOut",) or read.fields[:-1] == ("error",)):
        from tangle_lang.checks.data.misses import misread_failure

        if found := misread_failure(read, read.step):
            return found
    for position, (owner, name) in enumerate(zip(types, segments, strict=False)):
        if not isinstance(name, str) or name in owner.fields:
            continue
        if position == read.first_field and _is_false_wrapper(read, owner, name):
            from tangle_lang.checks.data.misses import false_wrapper

            return false_wrapper(read, position, name)
        if owner.coverage == "partial" and near_miss(name, owner.fields, read.synonyms):
            return _explain(analysis, read, position)
    return None


def _is_unwrapped_body(trigger: Type, segments: tuple[Segment, ...]) -> bool:
    """Tell whether a path reads `payload` from a webhook's body that shows no sign of one."""
    is_open = trigger.kinds == {"object"} and trigger.coverage == "open"
    if segments[:1] != ("payload",) or not is_open or "payload" in trigger.fields:
        return False
    is_beside = any(each in trigger.fields for each in segments[1:2])
    return is_beside or set(trigger.fields) <= {"transport"}


def _is_false_wrapper(read: Read, output: Type, name: str) -> bool:
    """Tell whether a field is one that other clients put around a tool's response."""
    action = read.step and read.step.action
    if isinstance(action, WaitEvent):
        source = action.config.get("source")
        from tangle_lang.catalog.tool_facts import tool_facts

        provider = source["provider"] if source else None
        return name == "payload" and provider in tool_facts().without_payload
    if not isinstance(action, IntegrationInvoke) or action.fallback:
        return False
    from tangle_lang.semantic.tool_outputs import is_false_wrapper

    is_typed_without = name == "result" and output.coverage == "partial"
    return is_typed_without or is_false_wrapper(action.config["path"], name)


def _beside_a_webhook(analysis: Analysis, read: Read) -> Diagnostic | None:
    """Report a typo in an event's field that only a webhook trigger's untyped body could have."""
    scope, segments = read.site.scope, read.path.segments
    if scope.place in ("filter", "delivery") or segments[:1] != ("payload",):
        return None
    outcomes = {each: follow(root, segments) for each, root in analysis.typer.triggers.items()}
    lacking = [each for each, outcome in outcomes.items() if outcome.missing is not None]
    if all(each in lacking or each.is_written_as(Webhook) for each in outcomes):
        # A webhook's body could hold anything, but a near miss of an event's field is a typo.
        for outcome in (outcomes[each] for each in lacking):
            at = outcome.missing or 0
            if near_miss(str(segments[at]), outcome.types[at].fields):
                return _explain(analysis, read.resolved_as(outcome), at)
    return None


def _argument(analysis: Analysis, read: Read) -> Diagnostic | None:
    """Report a function whose first argument is of a type that it does not work on."""
    call, found = read.call, read.resolution.result
    function = FUNCTIONS.get(call.name) if call and call.arguments[0] is read.path else None
    if function and function.name == "slice" and found.kinds - {"null"} == {"array"}:
        message = "the platform documents `slice` only for text, and this is a list"
        return WRONG_ARGUMENT.formerly("slice_of_list").at(
            read.span, message, "write `first(path, n)` or `last(path, n)`"
        )
    if not function or not function.works_on or not found.kinds.isdisjoint(function.works_on):
        return None
    wanted = KIND_NAMES[function.works_on[0]]
    message = f"`{function.name}` works on {wanted}, and this is {found.in_words()}"
    message += resting_on(found, lambda sure: not sure.kinds.isdisjoint(function.works_on))
    return WRONG_ARGUMENT.at(
        read.span, message, parsing_advice(analysis, found) or f"give it {wanted}"
    )
