"""What is true each time that a step is called, whatever the run."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.search import Search
from tangle_lang.explore.state import State
from tangle_lang.expressions.conditions import Combination, Condition, comparisons_in
from tangle_lang.semantic.endings import SUCCESSES
from tangle_lang.semantic.tree import Decision, Program, Step
from tangle_lang.solver.logic import Formula, can_both_hold


class Requirements(NamedTuple):
    choices: dict[str, frozenset[str]]
    """The decisions that have a choice by then, each with the options that it can be."""
    answered: frozenset[str]
    """Those of them whose choice never comes from a timeout."""
    conditions: tuple[Condition, ...]
    """The other guards on the way to it that always held, and its own `if`."""
    passed: frozenset[str]
    """The steps above it that have always succeeded by then."""


def requirements_of(step: Step, search: Search) -> Requirements | None:
    """Find what a step requires, or None if no run calls it. The search must be complete."""
    state, order = search.model.state, search.model.outline.order
    calls = search.states_after(ModelEvent("call", step.index))
    if not calls.satisfiable():
        return None
    choices, answered, passed = {}, set(), set()
    for own in state.steps:
        at = own.step.index
        if not (order.leads(at, step.index) or order.awaits(step.index, at)):
            continue
        if _always(calls, own.at(*SUCCESSES)):
            passed.add(own.step.id)
        if isinstance(own.action, Decision) and _always(calls, own.at("answer", "default")):
            endings = [each for each in own.endings if can_both_hold(calls, own.ended_as(each))]
            choices[own.step.id] = frozenset(each.choice or "" for each in endings)
            answered |= {own.step.id} if all(each.way == "answer" for each in endings) else set()
    program = state.outline.program
    parts = (part for each in _held(step, calls, state) for part in _parts(each))
    held = {str(each): each for each in parts if not _is_of_choices(each, program)}
    return Requirements(choices, frozenset(answered), tuple(held.values()), frozenset(passed))


def _always(states: Formula, claim: Formula) -> bool:
    """Tell whether a claim holds in all of these states."""
    return not can_both_hold(states, ~claim)


def _held(step: Step, calls: Formula, state: State) -> Iterator[Condition]:
    """Yield the guards and `if`s on the way to a step that held in every run that calls it."""
    outline = state.outline
    for at in outline.order.in_order:
        if at == step.index or outline.order.leads(at, step.index):
            guards = [
                (e.guard, ModelEvent("guard", e.number, True)) for e in outline.rules.joining[at]
            ]
            for condition, event in (
                *guards,
                (state.steps[at].action.condition, ModelEvent("if", at, True)),
            ):
                if condition and _always(calls, state.mark(event)):
                    yield condition


def _is_of_choices(condition: Condition, program: Program) -> bool:
    """Tell whether a condition reads only the answers to decisions."""
    paths = [each.path for each in comparisons_in(condition)]
    steps = [program.step_read_by(path) for path in paths]
    is_choice = all(path.segments[1:] in (("choice",), ("timedOut",)) for path in paths)
    return is_choice and all(step and isinstance(step.action, Decision) for step in steps)


def _parts(condition: Condition) -> Iterator[Condition]:
    """Yield the conditions that an `all` joins, at any depth."""
    if isinstance(condition, Combination) and condition.combinator == "all":
        for part in condition.conditions:
            yield from _parts(part)
    else:
        yield condition
