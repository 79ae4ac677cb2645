"""Triggers that fire several times for what a workflow does once."""

from collections.abc import Iterator

from tangle_lang.base.wording import listing, quote
from tangle_lang.catalog.event_facts import Happening, event_facts
from tangle_lang.catalog.keys import words
from tangle_lang.checks.chains.echoes import payload_keys
from tangle_lang.checks.chains.values import ALWAYS, Fields, exactly
from tangle_lang.checks.data.event_meanings import MISREAD_EVENT
from tangle_lang.checks.preconditions import may_fire_repeatedly, uses_state, when
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import outside_writes
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Trigger

_OF_CHANGES = {"change", "changes", "changed", "edit", "edits", "edited", "updated", "activity"}
_ADDS_UP = {"message", "creates", "commitment"}
"""The traits of writes whose repeats show."""


@when(may_fire_repeatedly)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a trigger with no `actions`, or with two that one happening sends."""
    program = analysis.program
    writes = (e for action in program.actions for e in outside_writes(action, analysis.environment))
    if uses_state.holds(analysis) or not any(each.traits & _ADDS_UP for each in writes):
        return
    for trigger in (each for each in program.on if each.provider == "github" and each.enabled):
        happening = event_facts().happenings.get(trigger.event or "")
        if happening and not any(_tells_actions_apart(each) for each in analysis.reads):
            found = _twice if trigger.actions else _unfiltered
            yield from found(analysis, trigger, happening)


def _tells_actions_apart(read: Read) -> bool:
    """Tell whether a path reads the sub-action, or a field that only some sub-actions have."""
    field = read.path.segments[1:2]
    return read.path.root == "trigger" and (not field or field[0] in event_facts().of_one_action)


def _unfiltered(analysis: Analysis, trigger: Trigger, happening: Happening) -> Iterator[Diagnostic]:
    """Report a trigger with no `actions`, in a workflow that says it is about new things."""
    said = set(words(f"{analysis.program.name} {analysis.program.description}"))
    if said.intersection(happening.assumed_by) and said.isdisjoint(_OF_CHANGES):
        yield MISREAD_EVENT.at(
            analysis.source_map.span(trigger, "event"),
            f"with no `actions`, this also fires {happening.also}, and each run writes again",
            f"add `actions: [{happening.first}]`",
        )


def _twice(analysis: Analysis, trigger: Trigger, happening: Happening) -> Iterator[Diagnostic]:
    """Report sub-actions that come together, unless the trigger's `when` may leave those out."""
    for sent in happening.together:
        both = [each for each in trigger.actions if each in sent["actions"]]
        fields = Fields({payload_keys(key): exactly(each) for key, each in sent["with"].items()})
        if len(both) > 1 and fields.reduce(trigger.when or ALWAYS, in_doubt=False) == ALWAYS:
            yield MISREAD_EVENT.at(
                analysis.source_map.span(trigger, "actions"),
                f"{sent['of']} sends {listing(both)}, and each run writes again",
                f"keep only {quote(happening.first if happening.first in both else both[-1])}",
            )
            return
