"""Gathers the cases that are played on both revisions."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.diff.searches import Runs
from tangle_lang.diff.sides import Side, Sides
from tangle_lang.explore.events import START, ModelEvent
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.conditions import Condition, negation
from tangle_lang.scenarios.records import layered
from tangle_lang.semantic.tree import Step
from tangle_lang.testing.generating.scaffold import Sources, missing_cases
from tangle_lang.testing.pins.records import PINNED_START
from tangle_lang.testing.searcher import Searcher


class SharedCase(NamedTuple):
    name: str
    scenario: Json
    is_of_old: bool
    """Whether it names the steps and options of the old revision."""


def cases_of(sides: Sides, old: Runs, new: Runs) -> list[SharedCase]:
    """List each side's written and generated cases, and runs that an edited guard tells apart."""
    cases: dict[str, SharedCase] = {}
    for own, other, runs in ((sides.old, sides.new, old), (sides.new, sides.old, new)):
        assert runs.exploration
        twins = sides.successor if own is sides.old else sides.origin
        telling = _telling_cases(runs.exploration, own, other, twins)
        for name, scenario in (*own.version.tests().cases, *_generated_cases(own, runs), *telling):
            cases.setdefault(repr(scenario), SharedCase(name, scenario, own is sides.old))
    return list(cases.values())


def _generated_cases(side: Side, runs: Runs) -> Iterator[tuple[str, Json]]:
    """Yield the cases that `test --init` would write."""
    assert runs.exploration
    workflow = runs.exploration.workflow
    sources = Sources(Source("", workflow.source.name), {}, side.version.samples(), ())
    searcher = Searcher(runs.loader).reusing(runs.exploration)
    made = missing_cases(workflow, sources, runs.loader, searcher, PINNED_START, Secrets())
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
