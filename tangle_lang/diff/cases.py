"""Gathers the cases that are played on both revisions."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diff.changes import Change
from tangle_lang.diff.comparison import RevisionComparison
from tangle_lang.diff.searches import Runs
from tangle_lang.diff.sides import Side
from tangle_lang.explore.events import START, ModelEvent
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.conditions import Condition, negation
from tangle_lang.scenarios.records import layered
from tangle_lang.semantic.tree import ScriptRun, Step
from tangle_lang.testing.generating.budget import Budget
from tangle_lang.testing.generating.scaffold import Sources, missing_cases
from tangle_lang.testing.pins.records import PINNED_START
from tangle_lang.testing.searcher import Searcher

_MOST_WORK = 60_000
"""The budget of each side, which is less than that of `test --init`: a review must be quick."""
_SENT = ("input", "payload", "url", "title", "model")
_PROMPTS = ("prompt", "systemPrompt")


class SharedCase(NamedTuple):
    name: str
    scenario: Json
    is_of_old: bool
    """Whether it names the steps and options of the old revision."""


def cases_of(
    comparison: RevisionComparison, edits: list[Change]
) -> tuple[list[SharedCase], str | None]:
    """List each side's written and generated cases, and runs that an edited guard tells apart.

    Also return a note if the search for cases was cut short.
    """
    sides, (old, new) = comparison.sides, comparison.gates.runs
    searched = _sides_to_search(comparison, edits)
    cases: dict[str, SharedCase] = {}
    shortfall = None
    for own, other, runs in ((sides.old, sides.new, old), (sides.new, sides.old, new)):
        assert runs.exploration
        is_old, budget = own is sides.old, Budget(_MOST_WORK)
        generated = _generated_cases(own, runs, budget) if own in searched else ()
        twins = sides.successor if is_old else sides.origin
        telling = _telling_cases(runs.exploration, own, other, twins)
        for name, scenario in (*own.version.tests().cases, *generated, *telling):
            cases.setdefault(repr(scenario), SharedCase(name, scenario, is_old))
        shortfall = shortfall or budget.shortfall
    return list(cases.values()), shortfall


def _sides_to_search(comparison: RevisionComparison, edits: list[Change]) -> list[Side]:
    """List the sides whose generated cases can show something that the edits do not."""
    old, new = comparison.sides.old, comparison.sides.new
    if not comparison.has_same_children:
        return [old, new]
    # A prompt that keeps all its expressions loses no value, and steers no mocked answer.
    edits = [each for each in edits if not each.is_wording or each.loses_reads]
    if not edits:
        return []
    return [old] if all(_keeps_cases(each, new) for each in edits) else [old, new]


def _keeps_cases(edit: Change, side: Side) -> bool:
    """Tell whether an edit changes only text that is sent, so both sides need the same cases."""
    if edit.topic != "step" or not (edit.key.startswith(_SENT) or edit.key.endswith(_PROMPTS)):
        return edit.topic == "power"
    actions = side.program.step_at[edit.step or ""].action.walk()
    return not (edit.gains_reads or any(isinstance(each, ScriptRun) for each in actions))


def _generated_cases(side: Side, runs: Runs, budget: Budget) -> Iterator[tuple[str, Json]]:
    """Yield the cases that `test --init` would write."""
    assert runs.exploration
    workflow = runs.exploration.workflow
    sources = Sources(Source("", workflow.source.name), {}, side.version.samples(), ())
    searcher = Searcher(runs.loader).reusing(runs.exploration)
    made = missing_cases(workflow, sources, runs.loader, searcher, PINNED_START, Secrets(), budget)
    return ((each.data["name"], layered(made.defaults, each.data)) for each in made.cases)


def _telling_cases(
    exploration: Exploration, own: Side, other: Side, twins: dict[Step, Step]
) -> Iterator[tuple[str, Json]]:
    """Yield for each edited guard a run that it lets through on this side alone."""
    for name, event, guard, twin in _paired_guards(exploration, own, other, twins):
        meaning = other.condition(twin).meaning
        is_edited = not guard or own.condition(guard).meaning != meaning
        # The other side's guard can be asked here only if its paths name the same steps.
        if is_edited and own.condition(twin).meaning == meaning:
            goal = Goal(On([event], negation(twin)))
            if witness := exploration.example(goal, thorough=False).witness:
                yield f"only one revision lets {name} run", witness.scenario


def _paired_guards(
    exploration: Exploration, own: Side, other: Side, twins: dict[Step, Step]
) -> Iterator[tuple[str, ModelEvent, Condition | None, Condition]]:
    """Yield each guard of the other side, with this side's guard and the event of passing it."""
    for row, twin_row in zip(own.program.triggers, other.program.triggers, strict=False):
        if twin_row.when and row.kind == twin_row.kind:
            yield "the workflow", START, row.when, twin_row.when
    for step, twin in twins.items():
        if twin.action.condition:
            yield (
                step.id,
                ModelEvent("call", step.index),
                step.action.condition,
                twin.action.condition,
            )
    for edge in (each for each in exploration.outline.rules.edges if each.guard):
        source, target = (own.program.steps[at] for at in (edge.source, edge.target))
        for need in twins[target].needs if target in twins else ():
            if need.when and need.source is twins.get(source):
                yield target.id, ModelEvent("guard", edge.number, True), edge.guard, need.when
