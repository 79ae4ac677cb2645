"""Writes a path of the search as a scenario, in the form that users write and `run` plays."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial

from tangle_lang.base.times import instant, written_duration
from tangle_lang.base.types import ANY, Type
from tangle_lang.base.values import Json
from tangle_lang.explore.children import FollowedChild
from tangle_lang.explore.demands import Segments, place_of
from tangle_lang.explore.model import StateModel
from tangle_lang.explore.outline import needs_a_mock
from tangle_lang.explore.reach import Move
from tangle_lang.explore.replay import says_something
from tangle_lang.explore.state import PART_WAYS, StepState
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path, paths_in
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.scenarios.sample_data import filled, with_leaf
from tangle_lang.semantic import tree
from tangle_lang.semantic.attempts import attempts_of
from tangle_lang.semantic.endings import Ending
from tangle_lang.semantic.lists import items_expression
from tangle_lang.solver.examples import TypeBounds, example
from tangle_lang.solver.logic import Assignment
from tangle_lang.solver.samples import OTHER_TEXT
from tangle_lang.solver.values import SymbolicValue

FAILURE_TEXT = "it went wrong"


class _Visit:
    """The start of a run or one ending of a step, with the state that it left."""

    def __init__(
        self, own: StepState | None, ending: Ending, state: Assignment, takes: int
    ) -> None:
        self.own = own
        self.ending = ending
        self.state = state
        self.takes = takes
        self.passed: dict[Segments, Json] = {}
        """What a later step needs at some paths, such as a text that it passes to a child."""
        self.child: tuple[Writer, list[_Visit]] | None = None

    def value(
        self, symbolic: SymbolicValue | None, shape: Type, start: Json, fill: Callable[[Json], Json]
    ) -> Json:
        """Make a value that agrees with the state, and has all that is read of it."""
        for segments, passed in self.passed.items():
            start = with_leaf(start, ANY, segments, lambda *_, leaf=passed: leaf)
        if not symbolic:
            return fill(start)
        bounds = TypeBounds(shape, shape.sure)
        first = example(symbolic, self.state, bounds, fill(start))
        return example(symbolic, self.state, bounds, fill(first))


class Writer:
    """A writer of a model's paths as scenarios."""

    def __init__(self, model: StateModel) -> None:
        self._model = model
        self._outline = model.outline

    def scenario(self, moves: Sequence[Move], takes: Mapping[int, int]) -> Json:
        """Write a path's moves as a scenario.

        `takes` has the duration of each call that needs one, by the position of its move.
        """
        start, *visits = self._visits(moves, takes)
        tables = _Tables()
        self._write(visits, tables)
        return {**self._start(start), **self._stored(visits), **tables.written()}

    def value_after(self, move: Move) -> tuple[SymbolicValue, Type, Json]:
        """Return the trigger or the output that a move sets, with its variables and its type."""
        visit = self._visit(move, 0)
        if not visit.own:
            return self._model.state.trigger, visit.ending.output, self._trigger(visit)
        own, shape = visit.own, visit.ending.output
        fill = partial(self._outline.placeholders.fill, CallId(own.step.id))
        value = visit.value(own.value, shape, {}, _unchanged if visit.ending.is_failure else fill)
        return own.value, shape, value

    def _visit(self, move: Move, takes: int) -> _Visit:
        """Return the start or the step's ending that a move stands for."""
        state, (transition, values) = self._model.state, move
        if transition.step is None:
            shape = self._outline.starts[values[state.start] - 1].shape
            return _Visit(None, Ending("output", shape), values, 0)
        own = state.steps[transition.step]
        ending = own.stages[values[own.stage]]
        return _Visit(
            own, ending if isinstance(ending, Ending) else Ending("silence"), values, takes
        )

    def _visits(self, moves: Sequence[Move], takes: Mapping[int, int]) -> list[_Visit]:
        """List the start and each step's ending on a path, with the runs of children."""
        visits: list[_Visit] = []
        latest: dict[int | None, _Visit] = {}
        for position, move in enumerate(moves):
            step = move.transition.step
            is_stuck = step in latest and latest[step].ending.way == "silence"
            if move.transition.kind in ("start", "finish", "wait") and not is_stuck:
                visits.append(self._visit(move, takes.get(position, 0)))
                self._follow_child(visits[-1], latest)
                latest[step] = visits[-1]
        return visits

    def _follow_child(self, visit: _Visit, latest: Mapping[int | None, _Visit]) -> None:
        """Find the run of a step's child, and note on earlier visits what it must be passed."""
        child = self._model.children.get(visit.own) if visit.own else None
        if (
            not isinstance(child, FollowedChild)
            or not child.search
            or visit.ending.way == "refused"
        ):
            return
        assert visit.own
        writer = Writer(child.search.model)
        start, *inner = writer._visits(child.moves(visit.ending.way, visit.state), {})
        visit.child = writer, inner
        body = Evaluator({"input": writer._trigger(start)})
        for at, parts in visit.own.action.templates:
            passed = body.read(Path(str(at[0]), at[1:]))
            is_needed = isinstance(passed, str) and "${" not in passed and len(parts) == 1
            place = isinstance(parts[0], Path) and place_of(parts[0], self._outline.program)
            if is_needed and place and place.step in latest:
                latest[place.step].passed[place.segments] = passed

    def _trigger(self, visit: _Visit) -> Json:
        """Make up a trigger that agrees with the state at the start of a run."""
        usual = self._outline.usual_trigger(visit.state[self._model.state.start] - 1)
        shape = visit.ending.output
        fill = partial(filled, shape=shape, name="", uses=self._outline.trigger_uses)
        return visit.value(self._model.state.trigger, shape, usual, fill)

    def _start(self, visit: _Visit) -> dict[str, Json]:
        """Write a scenario's `trigger`, and its `now` if that matters."""
        _, row, is_manual, _ = self._outline.starts[visit.state[self._model.state.start] - 1]
        if row and row.kind == tree.Schedule.kind:
            until = instant(row.until or "")
            start = until and min(self._outline.now, until - timedelta(days=1))
            return {**({"now": start.isoformat()} if start else {}), "trigger": {"schedule": {}}}
        value = self._trigger(visit)
        if row and row.kind == tree.ProviderEvent.kind:
            return {"trigger": {key: value[key] for key in ("provider", "event", "payload")}}
        return {"trigger": {"webhook" if row else "manual" if is_manual else "parent": value}}

    def _stored(self, visits: list[_Visit]) -> dict[str, Json]:
        """Return a `state` with the list that each `foreach` over it needs in its first visit."""
        stored: Json = {}
        for visit in reversed(visits):
            action = visit.own and visit.own.action
            expression = isinstance(action, tree.Foreach) and items_expression(action)
            if not visit.own or not expression or visit.ending.way == "refused":
                continue
            path, items = paths_in(expression)[0], [OTHER_TEXT] * visit.state[visit.own.count]
            if path.root == "state" and path.segments:
                stored = with_leaf(stored, ANY, path.segments, lambda *_, leaf=items: leaf)
        return {"state": stored} if stored else {}

    def _write(self, visits: list[_Visit], tables: "_Tables") -> None:
        """Add the mocks and answers of some visits to the tables."""
        for visit in visits:
            assert visit.own
            action, call_id = visit.own.action, CallId(visit.own.step.id)
            if visit.ending.way == "refused" or isinstance(action, tree.WaitTimer):
                continue
            if isinstance(action, tree.Decision):
                tables.answers[call_id.step].append(_answer(visit, visit.own.value))
            elif visit.child:
                visit.child[0]._write(visit.child[1], tables.workflows[action.config["workflow"]])
                tables.mocks[call_id.step].append(_taking({}, visit.takes))
            elif action.children:
                self._write_parts(visit.own, visit, tables)
            else:
                self._write_call(action, call_id, visit, visit.own.value, tables)

    def _write_parts(self, own: StepState, visit: _Visit, tables: "_Tables") -> None:
        """Add the mocks of a fan-out's branches or items."""
        count = visit.state[own.count] if own.counts else len(own.parts)
        for at in range(count):
            action = own.action.children[min(at, len(own.skips) - 1)]
            way = PART_WAYS[visit.state[own.parts[at]]]
            for ending in (each for each in self._outline.endings[action] if each.way == way):
                place: Segments = (own.results_key, at, "output")[: 2 if ending.is_failure else 3]
                symbolic = None if visit.ending.is_failure else own.value.at(place)
                # The last item that the search tells apart stands for any further ones.
                is_last = own.counts and at == len(own.parts) - 1
                call_id = CallId(own.step.id, None if is_last else at)
                part = _Visit(own, ending, visit.state, visit.takes)
                self._write_call(action, call_id, part, symbolic, tables)

    def _write_call(
        self,
        action: tree.Action,
        call_id: CallId,
        visit: _Visit,
        symbolic: SymbolicValue | None,
        tables: "_Tables",
    ) -> None:
        """Add a mock for each attempt that leads to the visit's ending."""
        way, error = visit.ending.way, FAILURE_TEXT
        if visit.ending.is_failure:
            start = {"status": "failed", "error": error}
            failure = visit.value(symbolic, visit.ending.output, start, _unchanged)
            error = failure.get("error", error)
        if way == "silence" or (way == "timeout" and error == FAILURE_TEXT):
            hangs = isinstance(action, tree.WorkflowRun)
            tables.mocks[str(call_id)].append({"hangs": True} if hangs else {})
            return
        attempts = list(attempts_of(action))[: 1 if way == "output" else None]
        for attempt in attempts:
            own_id, entry = (
                call_id._replace(is_fallback=attempt.action is not action),
                {"error": error},
            )
            if attempt is attempts[-1]:
                if not visit.ending.is_failure:
                    entry = self._output(attempt.action, own_id, visit, symbolic)
                entry = _taking(entry, visit.takes)
            tables.mocks[str(own_id)].append(entry)

    def _output(
        self, action: tree.Action, call_id: CallId, visit: _Visit, symbolic: SymbolicValue | None
    ) -> Json:
        """Make the mock of a call that succeeds. It is empty if the placeholder will do."""
        if not needs_a_mock(action) and not visit.passed:
            usual = symbolic and symbolic.encode(self._outline.usual_output(action, call_id))
            if not usual or visit.state.agrees_with(usual):
                return {}
        least = {"status": 200} if isinstance(action, tree.Notify) else {}
        fill = partial(self._outline.placeholders.fill, call_id)
        return {"output": visit.value(symbolic, visit.ending.output, least, fill)}


class _Tables:
    """The mocks and answers of one workflow, and those of its children."""

    def __init__(self, workflows: "dict[str, _Tables] | None" = None) -> None:
        self.mocks: dict[str, list[Json]] = defaultdict(list)
        self.answers: dict[str, list[Json]] = defaultdict(list)
        self._is_root = workflows is None
        self.workflows = workflows if workflows is not None else defaultdict(self._of_child)

    def written(self) -> dict[str, Json]:
        """Return the tables that are not empty, as a scenario holds them."""
        children = self.workflows.items() if self._is_root else ()
        tables = {
            "mocks": dict(_without_repeats(self.mocks)),
            "answers": dict(_without_repeats(self.answers)),
            "workflows": {name: own for name, each in children if (own := each.written())},
        }
        return {key: table for key, table in tables.items() if table}

    def _of_child(self) -> "_Tables":
        """Create empty scenario tables for a child, sharing the table of workflows."""
        return _Tables(self.workflows)


def _unchanged(value: Json) -> Json:
    """Return the value as it is."""
    return value


def _answer(visit: _Visit, symbolic: SymbolicValue) -> Json:
    """Write how a decision was answered, as a scenario holds it."""
    if visit.ending.way != "answer":
        return {}
    start = {"choice": visit.ending.choice, "timedOut": False}
    note = visit.value(symbolic, visit.ending.output, start, _unchanged).get("note", MISSING)
    answer = {"choice": visit.ending.choice, **({"note": note} if isinstance(note, str) else {})}
    return _taking(answer, visit.takes, "after")


def _without_repeats(table: dict[str, list[Json]]) -> Iterator[tuple[str, list[Json]]]:
    """Yield each list of mocks without the repeats at its end, unless it changes nothing.

    The last entry of a list repeats anyway, and an empty entry is as good as none.
    """
    for key, entries in table.items():
        while len(entries) > 1 and repr(entries[-1]) == repr(entries[-2]):
            entries.pop()
        if says_something(key, table):
            yield key, entries


def _taking(entry: Json, takes: int, key: str = "takes") -> Json:
    """Add a duration to a scenario entry under a key, unless it is zero."""
    return {**entry, key: written_duration(takes)} if takes else entry
