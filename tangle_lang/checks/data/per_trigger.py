"""Fields that are empty in every run of one of several triggers."""

from collections.abc import Iterator
from functools import lru_cache

from tangle_lang.base.types import Type
from tangle_lang.base.wording import listing
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.preconditions import has_several_trigger_rows, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.conditions import conjunction
from tangle_lang.expressions.tree import Segment
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.resolution import follow
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Action, AgentRun, TriggerRow

NOT_IN_EVERY_TRIGGER = Rule(
    "not_in_every_trigger",
    "warning",
    "data",
    """Only some of the triggers carry this field, so it is empty in every run that another one, or
    another sub-action, starts. It is a hint unless a write or a checkout is sure to use it.""",
    """
    on:
      - provider_event: { connection: github, event: issues }
      - schedule: { cron: "0 9 * * *", timezone: UTC }
    do:
      - integration.invoke:
          path: slack.post_message
          input:
            channel: C0123
            text: Triage ${{+default(+}trigger.payload.issue.number{+, "all issues")+}}
    """,
)


@when(has_several_trigger_rows)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report fields of the payload that only some of the triggers carry."""
    rows = [(row, analysis.typer.of_row(row)) for row in analysis.program.triggers if row.enabled]
    types = tuple(type for _, type in rows)
    for read in analysis.reads:
        if read.path.root != "trigger" or not (lacks := _lacking(types, read.path.segments)):
            continue
        scope = read.site.scope
        is_sent = scope.place == "config" and not read.expects_a_miss
        is_known = read.resolution.missing is None
        if scope.action and is_sent and is_known and not _has_a_stand_in(read, rows):
            yield from _empty(analysis, read, scope.action, [rows[at] for at in lacks])


@lru_cache(maxsize=256)  # Files with the same triggers share their types.
def _lacking(types: tuple[Type, ...], path: tuple[Segment, ...]) -> list[int]:
    """List the positions of the triggers' types that lack a field of the payload."""
    if path[:1] != ("payload",):
        return []
    return [at for at, each in enumerate(types) if follow(each, path).missing is not None]


def _has_a_stand_in(read: Read, rows: list[tuple[TriggerRow, Type]]) -> bool:
    """Tell whether the string has no words of its own, and each trigger fills some part of it."""
    site = read.site
    is_bare = sum(each.end - each.start for each in site.holes) == len(site.node.value.strip())
    paths = [each.path.segments for each in site.reads if each.path.root == "trigger"]
    return is_bare and all(any(follow(t, p).missing is None for p in paths) for _, t in rows)


def _empty(
    analysis: Analysis, read: Read, action: Action, lacking: list[tuple[TriggerRow, Type]]
) -> Iterator[Diagnostic]:
    """Report a read that is empty under the `lacking` triggers, if they can reach its action."""
    from tangle_lang.semantic.effects import outside_writes
    from tangle_lang.semantic.effects.needs import needs_value
    from tangle_lang.semantic.facts import conditions_before
    from tangle_lang.solver.solving import can_hold

    before = conditions_before(analysis, action)
    if action.step.join != "all" and len(action.step.needs) > 1:
        before = [each for each in before if each.path[-1] == "if"]
    own = [p.condition for p in before if all(t.read.path.root == "trigger" for t in p.tests)]
    rows = [
        row for row, type in lacking if can_hold(conjunction(row.when, *own), {"trigger": type})
    ]
    is_filtered = len(own) < len(before)  # A step's output may tell the triggers apart.
    if not rows or (is_filtered and action.step.action.condition):
        return
    keys, environment = read.site.keys, analysis.environment
    sends = any(
        each.via in ("tool", "notify") and not each.span
        for each in outside_writes(action, environment)
    )
    is_checkout = isinstance(action, AgentRun) and keys[0] == "source"
    is_needed = (
        action.kind and read.site.is_one_expression and needs_value(action, keys, environment)
    )
    is_serious = (sends or is_checkout or is_needed) and not is_filtered
    names = (".".join(filter(None, (row.event or row.kind, row.action))) for row in rows)
    rule = NOT_IN_EVERY_TRIGGER if is_serious else NOT_IN_EVERY_TRIGGER.with_severity("hint")
    message = f"this is empty when {listing(dict.fromkeys(names), 'or')} starts the run"
    found = rule.at(read.span, message, "give it a fallback with `default(…)`")
    yield used_at(analysis, read.site.path, found)
