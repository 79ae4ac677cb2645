"""Workflows that take a provider's event to mean more than it does."""

from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.values import compact_json
from tangle_lang.base.wording import quote
from tangle_lang.catalog.event_facts import MixedEvent, event_facts
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.preconditions import may_misread_an_event, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import Effect, outside_writes
from tangle_lang.semantic.effects.needs import needs_value
from tangle_lang.semantic.facts import conditions_before
from tangle_lang.semantic.sites import Predicate, Read, Test
from tangle_lang.semantic.tree import AgentRun, Decision, ScriptRun, Trigger

MISREAD_EVENT = Rule(
    "misread_event",
    "warning",
    "logic",
    """A workflow takes an event to mean more than it does. `closed` is not merged, `completed` is
    not success, a review need not approve, a push may be to any branch, and a comment may be on a
    plain issue. A few fields, such as an issue's `body` or a message's `bot_id`, are often absent,
    and `neq` is false on them. A trigger with no `actions` fires for each edit, and one release
    sends several. A reaction's `item_user` and `event_ts` are not who reacted and to what. It is a
    hint if nothing shows that only one outcome is meant.""",
    """
    on:
      provider_event:
        connection: github
        event: pull_request
        actions: [closed]{+
        when: { path: trigger.payload.pull_request.merged, op: eq, value: true }+}
    do:
      - notify: { url: "https://ci.example.com/deploy", secret: wns_ci }
    """,
)


@when(may_misread_an_event)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report events whose outcome is not tested, and reads of fields that are often absent."""
    for trigger in analysis.program.on:
        if trigger.provider == "github" and trigger.enabled:
            yield from _mixed_trigger(analysis, trigger)
    for predicate in analysis.predicates.values():
        yield from _unequal_when_absent(analysis, predicate)
    yield from filter(None, (_needed_when_absent(analysis, read) for read in analysis.reads))


def _field_of(read: Read) -> str | None:
    """Return the dotted path that a read takes in a trigger's payload, or None for other reads."""
    root, *fields = map(str, read.path.segments or ("payload",))
    return ".".join(fields) if read.path.root == "trigger" and root == "payload" else None


def _mixed_trigger(analysis: Analysis, trigger: Trigger) -> Iterator[Diagnostic]:
    """Report a trigger whose event has several outcomes, if nothing tells them apart."""
    for mixed in (each for each in event_facts().outcomes if each.event == trigger.event):
        # Beside other sub-actions, this one is wanted only as a change like any other.
        if mixed.action and trigger.actions != (mixed.action,) and not _is_only(mixed, trigger):
            continue
        reads = [
            (field, read)
            for read in analysis.reads
            if read.site.scope.place != "delivery" and read.site.scope.trigger in (None, trigger)
            if (field := _field_of(read)) is not None
        ]
        span = analysis.source_map.span(trigger, "actions" if trigger.actions else "event")
        yield from _untested(analysis, mixed, reads, span)


def _is_only(mixed: MixedEvent, trigger: Trigger) -> bool:
    """Tell whether a trigger with no `actions` is taken to be meant for this sub-action."""
    return not trigger.actions and mixed.action != "closed"


def _untested(
    analysis: Analysis, mixed: MixedEvent, reads: list[tuple[str, Read]], span: Span
) -> Iterator[Diagnostic]:
    """Report an event whose outcome nothing looks at before the workflow writes."""
    actions = analysis.program.actions
    writes = [each for action in actions for each in outside_writes(action, analysis.environment)]
    asks = any(isinstance(each, Decision) for each in actions)
    commits = not asks and any(map(_commits, writes)) and not mixed.assumed_by_inputs
    telling = [read for field, read in reads if _tells(field, mixed)]
    if not writes or any(_decides(each) or not commits for each in telling):
        return
    if mixed.assumed_by_inputs:
        numbers = (read for field, read in reads if field == "issue.number" and read.site.keys)
        uses = [each for each in numbers if each.site.keys[-1] in mixed.assumed_by_inputs]
        if not any(
            each.site.scope.action.on_error == "fail" for each in uses if each.site.scope.action
        ):
            return
        is_assumed = True
    else:
        said = [analysis.program.name, analysis.program.description, *(e.inputs for e in writes)]
        is_assumed = commits or not set(words(str(said))).isdisjoint(mixed.assumed_by)
    if is_assumed or mixed.action in ("closed", "completed"):
        test = (
            "op: exists" if mixed.value is None else f"op: eq, value: {compact_json(mixed.value)}"
        )
        yield (MISREAD_EVENT if is_assumed else MISREAD_EVENT.with_severity("hint")).at(
            span,
            f"this fires {mixed.also}, and nothing tests {quote(mixed.fields[0])}",
            f"add to `when` the test `{{ path: trigger.payload.{mixed.fields[0]}, {test} }}`",
        )


def _commits(write: Effect) -> bool:
    """Tell whether a write makes a commitment, and is not part of a failure handler."""
    return "commitment" in write.traits and write.action.step.join != "any_failed"


def _tells(field: str, mixed: MixedEvent) -> bool:
    """Tell whether a path is a field that gives an event's outcome, or is inside or around one."""
    pairs = ((f"{field}.", f"{each}.") for each in mixed.fields)
    return not field or any(a.startswith(b) or b.startswith(a) for a, b in pairs)


def _decides(read: Read) -> bool:
    """Tell whether a read can keep a write from happening, and is not just printed."""
    action = read.site.scope.action
    return read.site.is_bare or isinstance(action, ScriptRun) or bool(action and action.child_id)


def _why_absent(analysis: Analysis, read: Read) -> str | None:
    """Say when a read finds nothing, if it is of a field that often is absent."""
    scope, field, facts = read.site.scope, _field_of(read), event_facts()
    if not field or scope.place == "delivery":
        return None
    for trigger in [scope.trigger] if scope.trigger else analysis.program.on:
        filled = [facts.present_after.get(each) for each in trigger.actions]
        inner = field.removeprefix(f"{tool_facts().chains.envelopes.get(trigger.provider or '')}.")
        for name, reason in facts.often_absent.get(trigger.provider or "", {}).items():
            is_filled = filled and all(each == name.rpartition(".")[2] for each in filled)
            if f"{inner}.".startswith(f"{name}.") and not is_filled:
                return reason
    return None


def _unequal_when_absent(analysis: Analysis, predicate: Predicate) -> Iterator[Diagnostic]:
    """Report a `neq` on a field that is often absent, since it is false then."""
    for test in predicate.tests:
        is_meant = test.value in (None, "")
        if (
            test.op == "neq"
            and not is_meant
            and _needs_presence(predicate, test)
            and (reason := _why_absent(analysis, test.read))
        ):
            yield MISREAD_EVENT.at(
                (test.node.find("op") or test.node).span,
                f"`neq` is false on a missing path, so this never holds when {reason}",
                "write `op: eq`, and put the comparison under `not`",
            )


def _needs_presence(predicate: Predicate, test: Test) -> bool:
    """Tell whether only this comparison keeps a condition from holding on a missing path."""
    others = [each for each in predicate.tests if each.comparison.path == test.comparison.path]
    return test.decisive and not test.negated and all(each.op == "neq" for each in others)


def _needed_when_absent(analysis: Analysis, read: Read) -> Diagnostic | None:
    """Report a required input that is filled from a field that is often absent."""
    site, action = read.site, read.site.scope.action
    if not action or site.is_bare or read.expects_a_miss or not site.is_one_expression:
        return None
    if not (reason := _why_absent(analysis, read)) or action.on_error != "fail":
        return None
    filters = filter(None, map(analysis.filter_of, analysis.program.on))
    tests = [t for each in (*filters, *conditions_before(analysis, action)) for t in each.tests]
    depth = 3  # `payload.issue.body`, or `payload.event.thread_ts`.
    own = [each for each in tests if each.read.path.segments[:depth] == read.path.segments[:depth]]
    if len(analysis.program.on) == 1 and any(_excludes(each, read) for each in own):
        message = f"a condition before this lets only runs without {quote(read.path)} through"
        return MISREAD_EVENT.at(read.span, message, "read a field that these runs have")
    judges = (each.read.step.action for each in tests if each.read.step)
    # A script or a tool before it may have checked the field, but an agent or a person has not.
    if own or not all(isinstance(each, AgentRun | Decision) for each in judges):
        return None
    if not action.kind or not needs_value(action, site.keys, analysis.environment):
        return None
    message = f"{quote(site.keys[-1])} goes out empty when {reason}"
    return MISREAD_EVENT.at(read.span, message, "give it a fallback with `default(…)`")


def _excludes(test: Test, read: Read) -> bool:
    """Tell whether a test lets a run through only if a path finds nothing."""
    is_absence = test.negated and test.op in ("exists", "truthy")
    return is_absence and test.decisive and test.read.path == read.path
