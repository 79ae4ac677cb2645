"""The rows that triggers are stored as."""

from collections.abc import Hashable, Iterator

from tangle_lang.checks.preconditions import has_several_trigger_rows, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.model.limits import MAX_ROWS
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import SourceMap
from tangle_lang.semantic.tree import ProviderEvent, Schedule, Trigger, UnknownTrigger
from tangle_lang.syntax.nodes import Node

DUPLICATE_TRIGGER = Rule(
    "duplicate_trigger",
    "error",
    "schema",
    """Two triggers would be stored as the same row. A row is an event with one sub-action and
    one repository, a cron with its zone, or the webhook. A different `when` does not make a
    different row, and neither does `enabled: false`.""",
    """
    on:
      - provider_event: { connection: github, event: issues, actions: [opened] }
      - provider_event: { connection: github, event: issues, actions: [[-opened-]{+closed+}] }
    """,
)
TOO_MANY_ROWS = Rule(
    "too_many_trigger_rows",
    "error",
    "schema",
    f"""The triggers expand to more than {MAX_ROWS} rows. Each sub-action in `actions` is a row,
    whether or not its trigger is enabled.""",
)


@when(has_several_trigger_rows)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report triggers that repeat a row, or that expand to too many rows."""
    source_map, stored = analysis.source_map, analysis.program.triggers
    if len(stored) <= MAX_ROWS and len(
        {(row.kind, row.event, row.action) for row in stored}
    ) == len(stored):
        return
    rows = [(each, *row) for each in analysis.program.on for row in _rows(each, source_map)]
    if len(rows) > MAX_ROWS:
        message = f"this is trigger row {MAX_ROWS + 1}, and a workflow may have {MAX_ROWS}"
        advice = "leave out `actions`, which makes one row, and filter with `when`"
        yield TOO_MANY_ROWS.at(rows[MAX_ROWS][2].span, message, advice)
    seen: dict[Hashable, Node] = {}
    reported = set()
    for trigger, row, node in rows:
        if isinstance(trigger, UnknownTrigger) or trigger in reported:
            continue
        if row not in seen:
            seen[row] = node
            continue
        reported.add(trigger)
        yield DUPLICATE_TRIGGER.at(
            source_map.key(trigger)
            if seen[row] is node
            else node.span,  # An alias is the same node.
            "this repeats an earlier trigger",
            "remove it; to fire on either of two conditions, join them under `when: any`",
            related=[Related(seen[row].span, "first given here")],
        )


def _rows(trigger: Trigger, source_map: SourceMap) -> Iterator[tuple[Hashable, Node]]:
    """Yield the identity of each row that a trigger is stored as, with the node to report at."""
    key = source_map[trigger].key
    if config := trigger.config_of(ProviderEvent):
        event = trigger.provider, trigger.event, config.get("repo")
        actions = source_map.place_each(trigger, config.get("actions", ()), "actions")
        yield from (((*event, action.value), action.node) for action in actions)
        if not actions:
            yield (*event, None), key
    elif schedule := trigger.config_of(Schedule):
        yield (*schedule["cron"].split(), schedule["timezone"]), key
    elif trigger.kind:
        yield trigger.kind, key
