"""The most that one run can do. No run passes these bounds, though none may reach them."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import ceil
from typing import NamedTuple

from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.goals import On
from tangle_lang.explore.outline import Outline
from tangle_lang.explore.precedence import bit_set
from tangle_lang.explore.search import Search
from tangle_lang.model.limits import MAX_ITEMS
from tangle_lang.runtime.engine.graph_rules import indices
from tangle_lang.runtime.engine.scheduler import is_pause
from tangle_lang.semantic.attempts import Attempt, allowance_of, attempts_of
from tangle_lang.semantic.tree import Action, Foreach
from tangle_lang.solver import logic

Children = Mapping[Action, Search | None]


class Bounds(NamedTuple):
    calls: int
    """Each attempt, branch, item, fallback and pause counts, and so do those of children."""
    agent_calls: int
    agent_rounds: int
    milliseconds: int | None
    """None if a run can wait for ever. A call with no timeout of its own counts as instant."""


class _Load(NamedTuple):
    """The most that one visit of an action can do, apart from waiting for ever."""

    calls: int = 0
    agent_calls: int = 0
    agent_rounds: int = 0
    milliseconds: int = 0


def bounds_of(search: Search, children: Children) -> Bounds:
    """Work out the bounds of a workflow's runs. The search must be complete."""
    *counts, time = _load_of_run(search, children)
    waits = [ModelEvent("wait", step.index) for step in search.model.outline.program.steps]
    return Bounds(
        counts[0], counts[1], counts[2], None if search.has_path([On(waits)], False) else time
    )


def _load_of_run(search: Search, children: Children) -> _Load:
    """Return the most calls, agent rounds and time that one run can take."""
    outline, steps = search.model.outline, search.model.state.steps
    loads = [_load(own.action, children) for own in steps]
    kept = logic.bits_of(own.called for own in steps)
    others = logic.bit_set([bit for bit in search.model.state.bits if bit not in kept])
    called, repeated = search.states().exists(others), repeated_steps(search)

    def heaviest(weights: Sequence[int]) -> int:
        """Return an upper bound on the total weight of the steps that one run calls."""
        once = {
            own.called.bits[0]: weights[at] for at, own in enumerate(steps) if at not in repeated
        }
        most_visits = outline.program.max_node_visits
        return logic.heaviest(called, once) + most_visits * sum(weights[at] for at in repeated)

    total = _Load(*map(heaviest, zip(*loads, strict=True)))
    if not _is_never_held_up(outline):
        return total
    ends = [0] * len(loads)
    for at in outline.order.in_order:
        start = max((ends[edge.source] for edge in outline.rules.joining[at]), default=0)
        is_reached = logic.can_both_hold(called, steps[at].called.is_set)
        ends[at] = start + loads[at].milliseconds * is_reached
    return total._replace(milliseconds=min(total.milliseconds, max(ends)))


def repeated_steps(search: Search) -> set[int]:
    """Find the steps that a new round can come back to after they were called."""
    rules, steps = search.model.outline.rules, search.model.state.steps
    found: set[int] = set()
    for edge in rules.back_edges:
        states = search.states() & search.model.turns.due[edge.number]
        body = rules.bodies[edge.target]
        found |= {at for at in body if logic.can_both_hold(states, steps[at].called.is_set)}
    return found


def _is_never_held_up(outline: Outline) -> bool:
    """Tell whether each step runs once, as soon as it is released, so that branches overlap."""
    order = outline.order
    pauses = bit_set(step.index for step in outline.program.steps if is_pause(step.action))
    pairs = combinations(indices(pauses), 2)
    return (
        not outline.rules.back_edges
        and all(order.awaits(one, other) or order.awaits(other, one) for one, other in pairs)
        and not any(order.may_lack_a_slot(step, pauses) for step in range(order.count))
    )


def _load(action: Action, children: Children) -> _Load:
    """Return the most that one visit of an action can do, with its retries, parts and child."""
    if action.children:
        return _load_of_fan_out(action, [_load(each, children) for each in action.children])
    loads = list(map(_load_of_attempt, attempts_of(action)))
    if child := children.get(action):
        loads.append(_load_of_run(child, children))
    return _total(loads)


def _load_of_fan_out(action: Action, parts: list[_Load]) -> _Load:
    """Combine the worst-case loads of branches or items, allowing for concurrency."""
    if isinstance(action, Foreach):
        items = action.config["items"]
        parts = parts * (len(items) if isinstance(items, list) else MAX_ITEMS)
    longest = max((part.milliseconds for part in parts), default=0)
    total, waves = _total(parts), ceil(len(parts) / action.config["maxConcurrency"])
    return total._replace(milliseconds=min(total.milliseconds, waves * longest))


def _load_of_attempt(attempt: Attempt) -> _Load:
    """Return one attempt's worst-case counts of calls and agent rounds, and its time."""
    allowance = allowance_of(attempt.action)
    time = attempt.delay + (allowance.time_limit or 0)
    return _Load(1, int(allowance.agent_rounds > 0), allowance.agent_rounds, time)


def _total(loads: list[_Load]) -> _Load:
    """Add up loads, field by field."""
    return _Load(*map(sum, zip(*loads, strict=True)))
