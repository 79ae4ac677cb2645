"""Waits for events, and decisions that an event answers."""

from collections.abc import Iterator

from tangle_lang.catalog.keys import words
from tangle_lang.checks.preconditions import resolves_by_event, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.conditions import Comparison, Condition, UnknownCondition
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import (
    Decision,
    IntegrationInvoke,
    Notify,
    Schedule,
    WaitEvent,
    Webhook,
)

NO_HOOK = Rule(
    "wait_without_webhook",
    "error",
    "schema",
    """A `wait.event` with no `source` waits on the workflow's own hook, which exists only if the
    workflow has a `webhook` trigger.""",
    """
    on:
      - schedule: { cron: "0 9 * * *", timezone: UTC }{+
      - webhook: {}+}
    do:
      - wait.event:
          match: { path: trigger.job, op: eq, value: "${state.job}" }
    """,
)
UNCORRELATED = Rule(
    "uncorrelated_wait",
    "warning",
    "logic",
    """A `wait.event` matches on nothing that belongs to this run. When two runs are parked, a
    delivery meant for one resumes the other. It is a hint where only one run may ever be parked:
    for a wait on the workflow's own hook in a run that has no id to match, or one that ends in a
    scheduled run. Under `any`, each alternative must match a value of the run, in a decision's
    `resolve` too.""",
    """
    - wait.event:
        source: { provider: stripe, event: invoice.paid }{+
        match: { path: trigger.payload.id, op: eq, value: "${trigger.invoice}" }+}
    """,
)
FIXED_MATCH = UNCORRELATED.with_severity("hint").formerly("fixed_hook_match")

_HANDLE = "trigger.transport.handle"
_FOR_ALL = frozenset({"all", "global", "shutdown", "freeze"})
"""Words of a delivery that is meant for every parked run, such as `cancel_all`."""
_IDS = frozenset({"id", "uuid", "fingerprint"})
_SHARED = frozenset({"channel", "team", "workspace", "org", "tenant"})
"""Things whose id many runs have in common."""


@when(WaitEvent)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report waits that have no hook to wait on, or that can take another run's delivery."""
    may_have_hook = any(each.kind in (Webhook.kind, "") for each in analysis.program.on)
    for wait in analysis.actions(WaitEvent):
        if "source" not in wait.config and not may_have_hook:
            message = "this waits on the workflow's own hook, but there is no `webhook` trigger"
            advice = "add `webhook: {}` to `on`, or give a `source`"
            yield NO_HOOK.at(analysis.source_map.key(wait), message, advice)
        elif not any(template.at[0] == "match" for template in wait.templates):
            # The reference itself matches a hook's delivery on a fixed value.
            has_id = _has_sent_an_id(analysis, wait) or _came_with_an_id(analysis, wait)
            is_plain_hook = "source" not in wait.config and not has_id
            may_be_alone = is_plain_hook or _ends_in_a_scheduled_run(analysis, wait)
            rule = FIXED_MATCH if wait.match and may_be_alone else UNCORRELATED
            yield rule.at(
                analysis.source_map.key(wait, "match"),
                "this matches no value of this run, so it can take another run's delivery",
                'compare an id in the delivery with one of this run: `value: "${steps.<id>.…}"`',
            )
        else:
            yield from _loose_match(analysis, wait)


@when(resolves_by_event)
def check_answers(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report decisions that the answer to another message can settle."""
    for decision in analysis.actions(Decision):
        if any(each.path.prefix(2) == _HANDLE for each in decision.references):
            yield from _loose_match(analysis, decision)


def _loose_match(analysis: Analysis, action: WaitEvent | Decision) -> Iterator[Diagnostic]:
    """Report a match that names a value of this run, and can hold without it."""
    if action.match and not _correlates(action.match):
        yield UNCORRELATED.at(
            analysis.source_map.key(action, *action.match_at),
            "this also holds without this run's value, so it can take another run's delivery",
            "compare that value with `eq`, and join it to the rest with `all`",
        )


def _correlates(condition: Condition, negated: bool = False, is_option: bool = False) -> bool:
    """Tell whether a match holds only for a delivery of this run, or for one that stops all."""
    if isinstance(condition, Comparison):
        is_exclusion = condition.op == ("eq" if negated else "neq")
        is_for_all = not negated and not _FOR_ALL.isdisjoint(words(str(condition.value)))
        is_own = "${" in str(condition.value) and not is_exclusion
        # Every decision of a workflow may be posted to the same channel.
        is_shared = _HANDLE in str(condition.value) and _SHARED & {*words(str(condition.path))}
        return (is_for_all or (is_own and not is_shared)) if is_option else is_own
    if isinstance(condition, UnknownCondition):
        return True
    combinator, members = condition
    parts = (_correlates(e, negated != (combinator == "not"), combinator == "any") for e in members)
    return any(parts) if (combinator == "all") != negated else all(parts)


def _has_sent_an_id(analysis: Analysis, wait: WaitEvent) -> bool:
    """Tell whether a call before a wait passes on an id, by which runs could be told apart."""
    return any(
        each.place == "config" and _is_own_id(words(str(each.path.segments[-2:])))
        for step in analysis.graph.certainly_before(wait.step)
        if isinstance(step.action, IntegrationInvoke | Notify)
        for each in step.action.references
    )


def _came_with_an_id(analysis: Analysis, wait: WaitEvent) -> bool:
    """Tell whether the delivery that starts a run has an id, and the fields that a wait tests."""
    reads = [each for each in analysis.program.references() if each.path.root == "trigger"]
    started = {each.path for each in reads if each.place != "delivery"}
    tested = {each.path for each in wait.references if each.place == "delivery"}
    return tested <= started and any(_is_own_id(words(str(e.segments[-2:]))) for e in started)


def _is_own_id(name: list[str]) -> bool:
    """Tell whether a field's words name an id that may differ from run to run."""
    return not _IDS.isdisjoint(name[-1:]) and _SHARED.isdisjoint(name[-2:])


def _ends_in_a_scheduled_run(analysis: Analysis, wait: WaitEvent) -> bool:
    """Tell whether a wait has a timeout and needs no step, in a workflow that is only scheduled.

    Such a wait is likely over before the next run starts, and no step made anything to match.
    """
    is_scheduled = all(isinstance(each, Schedule) for each in analysis.program.on)
    return is_scheduled and "timeoutSeconds" in wait.config and not wait.step.needs
