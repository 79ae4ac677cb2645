"""The most that one run can do. No run passes these bounds, though none may reach them."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import ceil
from typing import NamedTuple

from tangle_lang.base.times import milliseconds
from tangle_lang.explore.space import Move, Space
from tangle_lang.explore.timing import longest_pause, retry_delays
from tangle_lang.model.limits import MAX_ITEMS
from tangle_lang.runtime.engine.graph_rules import indices
from tangle_lang.semantic import tree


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


def bounds_of(space: Space, children: Mapping[tree.WorkflowRun, Space]) -> Bounds:
    """It is true of every run only if the space is complete."""
    *counts, time = _load_of_run(space, children)
    waits = any(move.ending == "waiting" for move in space.all_moves())
    return Bounds(counts[0], counts[1], counts[2], None if waits else time)


def _load_of_run(space: Space, children: Mapping[tree.WorkflowRun, Space]) -> _Load:
    loads = [_load(action, children) for action in space.model.actions]
    called = {id(move): _steps_called(move) for move in space.all_moves()}
    total = _Load(*(_heaviest(space, called, weights) for weights in zip(*loads, strict=True)))
    if not _is_never_held_up(space):
        return total
    reached = {step for steps in called.values() for step in steps}
    ends = [0] * len(loads)
    for step in space.model.order.in_order:
        start = max((ends[edge.source] for edge in space.model.rules.joining[step]), default=0)
        ends[step] = start + (loads[step].milliseconds if step in reached else 0)
    return total._replace(milliseconds=min(total.milliseconds, max(ends)))


def _steps_called(move: Move) -> list[int]:
    return [event.subject for event in move.events if event.kind == "call"]


def _heaviest(space: Space, called: dict[int, list[int]], weights: Sequence[int]) -> int:
    """The heaviest path. On a cycle of states, each step can be called `maxNodeVisits` times."""
    budget, onward = space.model.program.max_node_visits, {-1: 0}
    for members in space.components:
        moves = [move for member in members for move in space.moves[member]]
        inner = [move for move in moves if move.target not in onward]
        repeated = {step for move in inner for step in called[id(move)]}
        exits = (
            onward[move.target] + sum(weights[s] for s in called[id(move)] if s not in repeated)
            for move in moves
            if move.target in onward
        )
        weight = budget * sum(weights[step] for step in repeated) + max(exits, default=0)
        onward |= dict.fromkeys(members, weight)
    steps = space.model.program.steps
    each_alone = sum(weights[s.index] * (budget if s.may_repeat else 1) for s in steps)
    return min(onward[0], each_alone)


def _is_never_held_up(space: Space) -> bool:
    """Whether each step runs once, as soon as it is released, so that branches overlap in time."""
    model, order = space.model, space.model.order
    pairs = combinations(indices(model.pauses), 2)
    return (
        not model.rules.back_edges
        and all(order.awaits(one, other) or order.awaits(other, one) for one, other in pairs)
        and not any(order.may_lack_a_slot(step, model.pauses) for step in range(order.count))
    )


def _load(action: tree.Action, children: Mapping[tree.WorkflowRun, Space]) -> _Load:
    if action.children:
        return _load_of_fan_out(action, [_load(each, children) for each in action.children])
    attempts = action.retry.max_attempts if action.retry else 1
    loads = [_load_of_call(action)] * attempts + [_Load(milliseconds=retry_delays(action))]
    if action.fallback:
        loads.append(_load_of_call(action.fallback))
    if isinstance(action, tree.WorkflowRun) and action in children:
        loads.append(_load_of_run(children[action], children))
    return _total(loads)


def _load_of_fan_out(action: tree.Action, parts: list[_Load]) -> _Load:
    at_once = action.config["maxConcurrency"]
    if isinstance(action, tree.Foreach):
        items = action.config["items"]
        parts = parts * (len(items) if isinstance(items, list) else MAX_ITEMS)
    longest = max((part.milliseconds for part in parts), default=0)
    total = _total(parts)
    return total._replace(
        milliseconds=min(total.milliseconds, ceil(len(parts) / at_once) * longest)
    )


def _load_of_call(action: tree.Action) -> _Load:
    match action:
        case tree.AgentRun():
            time = milliseconds(action.config["timeout"]) or 0
            return _Load(1, 1, action.config.get("maxRounds", 1), time)
        case tree.ScriptRun():
            return _Load(1, milliseconds=action.config["timeoutMs"])
        case tree.Decision() | tree.WaitTimer() | tree.WaitEvent():
            return _Load(1, milliseconds=longest_pause(action) or 0)
    return _Load(1)


def _total(loads: list[_Load]) -> _Load:
    return _Load(*map(sum, zip(*loads, strict=True)))
