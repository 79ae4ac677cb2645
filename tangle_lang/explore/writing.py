"""Writes the events of a search as a scenario, in the form that users write and `run` plays."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from tangle_lang.base.times import duration_text, instant
from tangle_lang.base.types import ANY
from tangle_lang.base.values import Json
from tangle_lang.explore.classes import OTHER_TEXT
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.outcomes import Outcome, Way, items_path
from tangle_lang.explore.timing import durations
from tangle_lang.explore.variables import Place, Variable, value_at
from tangle_lang.expressions.evaluator import MISSING
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.scenarios.default_trigger import default_trigger
from tangle_lang.scenarios.placeholders import Placeholders
from tangle_lang.scenarios.sample_data import filled, uses_in
from tangle_lang.semantic import tree

FAILURE_TEXT = "it went wrong"

_SHARES_OF_CAP = (0, 0.01, 0.1, 0.25, 0.5, 0.75, 0.99)

Keys = tuple[str, ...]


class ChildRun(NamedTuple):
    """The events with which a mapped child ends in one way."""

    writer: "Writer"
    events: Sequence[Event]


class _Visit:
    """One outcome of the trigger or of a step, with what later events needed of its output."""

    def __init__(self, source: int, outcome: Outcome, takes: int = 0) -> None:
        self.source = source
        self.outcome = outcome
        self.takes = takes
        self.picks = dict(outcome.picks)
        self.lengths: dict[Keys, int] = {}
        """How many items a `foreach` must find at a path."""
        self.list_source: tuple[_Visit, Keys] | None = None
        """Where a `foreach` found its items."""
        self.passed: dict[Keys, Json] = {}
        """What a child must be passed from a path."""
        self.harmless: dict[Keys, Sequence[Json]] = {}
        """The values to try first at a path, since others would make the run fail."""

    @property
    def is_read(self) -> bool:
        return bool(self.picks or self.lengths or self.passed)

    def lengthen(self, keys: Keys, length: int) -> None:
        """The results of a `foreach` are as many as the items that it was given."""
        self.lengths[keys] = max(length, self.lengths.get(keys, 0))
        if self.list_source and keys == ("items",):
            self.list_source[0].lengthen(self.list_source[1], length)

    def wanted(self) -> dict[Keys, list[tuple[Variable, int]]]:
        """How the tests of each variable must come out, by the variable's stem."""
        by_stem = defaultdict(list)
        for variable, classes in self.outcome.classes.items():
            if variable in self.picks or len(classes) == 1:
                truth = self.picks.get(variable, next(iter(classes)))
                by_stem[variable.stem].append((variable, truth))
        return by_stem

    def value(self, start: Json, fill: Callable[[Json], Json]) -> Json:
        """`fill` adds what the workflow reads, which must not change what conditions find."""
        for keys, passed in self.passed.items():
            start = _with(start, keys, passed)
        value = self._corrected(fill(self._corrected(fill(start))))
        for keys, length in self.lengths.items():
            if (items := value_at(value, keys)) and isinstance(items, list):
                value = _with(value, keys, items + items[-1:] * (length - len(items)))
        return value

    def _corrected(self, value: Json) -> Json:
        for stem, picks in self.wanted().items():
            pieces = [self.outcome.classes[each][truth] for each, truth in picks]
            old = value_at(value, stem)
            for leaf in (*self.harmless.get(stem, ()), old, _joined(pieces), *pieces):
                if all(each.truth_for(leaf) == truth for each, truth in picks):
                    value = value if leaf is old else _with(value, stem, leaf)
                    break
        return value


class Writer:
    def __init__(self, machine: Machine, now: datetime) -> None:
        self._machine = machine
        self._model = model = machine.model
        self._now = now
        self._placeholders = Placeholders(model.workflow)
        self._trigger_uses = [use for use in uses_in(model.program) if use.root == "trigger"]
        self._made_up: dict[int, Json] = {}

    def scenario(self, events: Sequence[Event], timed: bool = False) -> Json:
        """With `timed`, the calls take time, so that they end in the order of the events."""
        trigger, *visits = self._visits(events, timed)
        tables = _Tables()
        self._write(visits, tables, timed)
        return {**self._start(trigger), **self._state(visits), **tables.written()}

    def _state(self, visits: list[_Visit]) -> dict[str, Json]:
        """Gives each `foreach` over `state` the list that its first visit needs."""
        state: Json = {}
        for visit in reversed(visits):
            path, outcome = items_path(self._model.actions[visit.source]), visit.outcome
            has_list = outcome.items or outcome.is_empty
            if has_list and path and path.root == "state" and path.segments:
                state = _with(state, Place(0, path.segments).stem, [OTHER_TEXT] * outcome.items)
        return {"state": state} if state else {}

    def _visits(self, events: Sequence[Event], timed: bool) -> list[_Visit]:
        takes = durations(events, self._machine) if timed else {}
        visits: list[_Visit] = []
        latest: dict[int | None, _Visit] = {}
        for position, (kind, subject, value, _) in enumerate(events):
            source = value[0].variable.source if kind == "choose" else subject
            if source in latest and latest[source].outcome.status == "waiting":
                continue  # The events go on as if it had ended, so that the other branches do.
            if kind == "choose" and source is not None:
                latest[source].picks[value[0].variable] = value[1]
            elif kind in ("trigger", "finish"):
                visits.append(_Visit(subject, value, takes.get(position, 0)))
                if kind == "finish":
                    self._ask_of_sources(visits[-1], latest)
                latest[subject] = visits[-1]
        return visits

    def _ask_of_sources(self, visit: _Visit, latest: dict[int | None, _Visit]) -> None:
        """Notes on earlier visits what a `foreach` or a child needs of their outputs."""
        action, outcome = self._model.actions[visit.source], visit.outcome
        path = items_path(action)
        if (place := path and self._model.variables.place(path)) and place.source in latest:
            visit.list_source = latest[place.source], place.stem
            latest[place.source].lengthen(place.stem, outcome.items)
        if not isinstance(outcome.child, ChildRun):
            return
        trigger = outcome.child.writer._visits(outcome.child.events, timed=False)[0]
        body = trigger.value({}, lambda value: value)
        for at, parts in action.templates:
            passed = value_at(body, map(str, at[1:])) if at[0] == "input" else MISSING
            if passed is not MISSING and len(parts) == 1 and isinstance(parts[0], Path):
                place = self._model.variables.place(parts[0])
                if place and place.source in latest and place.stem == place.segments:
                    latest[place.source].passed[place.stem] = passed

    def _start(self, visit: _Visit) -> dict[str, Json]:
        row = visit.outcome.row
        assert row
        if row.kind == "schedule":
            until = instant(row.until or "")
            start = until and min(self._now, until - timedelta(days=1))
            before = {"now": start.isoformat()} if start else {}
            return {**before, "trigger": {"schedule": {}}}
        if id(row) not in self._made_up:
            alone = self._model.program._replace(triggers=(row._replace(enabled=True),))
            delivery = default_trigger(alone, self._model.workflow.environment, self._now)
            self._made_up[id(row)] = delivery.as_trigger
        # Only what a condition replaced is filled again, since the rest follows the row's type.
        replaced = [stem for stem in visit.wanted() if stem]
        uses = [u for u in self._trigger_uses if any(_is_below(u.segments, s) for s in replaced)]
        value = visit.value(self._made_up[id(row)], lambda value: filled(value, ANY, "", uses))
        if row.kind == "webhook":
            return {"trigger": {"webhook": value}}
        return {"trigger": {key: value[key] for key in ("provider", "event", "payload")}}

    def _write(self, visits: list[_Visit], tables: "_Tables", timed: bool) -> None:
        for visit in visits:
            action, outcome = self._model.actions[visit.source], visit.outcome
            call_id = CallId(action.step.id)
            if isinstance(action, tree.Decision):
                tables.answers[call_id.step].append(self._answer(visit))
            elif isinstance(outcome.child, ChildRun):
                writer, events = outcome.child
                inner = tables.workflows[action.config["workflow"]]
                writer._write(writer._visits(events, timed)[1:], inner, timed)
                tables.mocks[call_id.step].append(_taking({}, visit.takes))
            elif action.children:
                self._write_parts(action, visit, tables)
            elif not isinstance(action, tree.WaitTimer):
                fill = self._filler(call_id._replace(is_fallback=outcome.way == "fallback"))
                has_error = outcome.way in ("error", "timeout")
                start = _least_output(action.fallback if outcome.way == "fallback" else action)
                start = {"status": "failed", "error": FAILURE_TEXT} if has_error else start
                if cap := self._model.program.max_run_cost_usd:
                    visit.harmless["costUsd",] = [cap * share for share in _SHARES_OF_CAP]
                value = visit.value(start, (lambda value: value) if has_error else fill)
                given = value if visit.is_read else MISSING
                self._write_call(action, call_id, outcome.way, given, visit.takes, tables)

    def _write_parts(self, action: tree.Action, visit: _Visit, tables: "_Tables") -> None:
        is_read = bool(self._model.variables.of_source[visit.source])
        for at, (way, result) in enumerate(visit.outcome.parts):
            inner, call_id = action.children[at % len(action.children)], CallId(action.step.id, at)
            given = result.output if is_read else MISSING
            if given == {} or (way == "error" and result.output["error"] == OTHER_TEXT):
                given = MISSING
            self._write_call(inner, call_id, way, given, visit.takes, tables)

    def _write_call(
        self,
        action: tree.Action,
        call_id: CallId,
        way: Way,
        value: Json,
        takes: int,
        tables: "_Tables",
    ) -> None:
        """`value` is the call's output, or `MISSING` if nothing depends on it."""
        if way == "skipped":
            return
        entries = tables.mocks[str(call_id)]
        if way == "output":
            entries.append(_taking(self._output(action, call_id, value), takes))
        elif way == "silence" or (way == "timeout" and value is MISSING):
            entries.append({})
        else:
            error = FAILURE_TEXT if value is MISSING or way == "fallback" else value["error"]
            attempts = action.retry.max_attempts if action.retry else 1
            entries += [*[{"error": error}] * (attempts - 1), _taking({"error": error}, takes)]
            if action.fallback:
                second = call_id._replace(is_fallback=True)
                works = way == "fallback"
                entry = self._output(action.fallback, second, value) if works else {"error": error}
                tables.mocks[str(second)].append(entry)

    def _output(self, action: tree.Action, call_id: CallId, value: Json) -> Json:
        if value is not MISSING:
            return {"output": value}
        is_needed = isinstance(action, tree.ScriptRun | tree.WaitEvent)
        return {"output": self._filler(call_id)({})} if is_needed else {}

    def _filler(self, call_id: CallId) -> Callable[[Json], Json]:
        return partial(self._placeholders.fill, call_id)

    def _answer(self, visit: _Visit) -> Json:
        if visit.outcome.way != "answer":
            return {}
        note = value_at(visit.value({}, lambda value: value), ["note"])
        answer = {"choice": visit.outcome.choice, **({} if note is MISSING else {"note": note})}
        return _taking(answer, visit.takes, "after")


class _Tables:
    """The mocks and answers of one workflow, and those of its children."""

    def __init__(self, workflows: "dict[str, _Tables] | None" = None) -> None:
        self.mocks: dict[str, list[Json]] = defaultdict(list)
        self.answers: dict[str, list[Json]] = defaultdict(list)
        self._is_root = workflows is None
        self.workflows = workflows if workflows is not None else defaultdict(self._of_child)

    def written(self) -> dict[str, Json]:
        children = self.workflows.items() if self._is_root else ()
        tables = {
            "mocks": dict(_without_repeats(self.mocks)),
            "answers": dict(_without_repeats(self.answers)),
            "workflows": {name: own for name, each in children if (own := each.written())},
        }
        return {key: table for key, table in tables.items() if table}

    def _of_child(self) -> "_Tables":
        return _Tables(self.workflows)


def _without_repeats(table: dict[str, list[Json]]) -> Iterator[tuple[str, list[Json]]]:
    """The last entry of a list repeats, and an empty one is as good as none."""
    for key, entries in table.items():
        while len(entries) > 1 and repr(entries[-1]) == repr(entries[-2]):
            entries.pop()
        if any(entries):
            yield key, entries


def _least_output(action: tree.Action | None) -> Json:
    """A made-up status would fail a `notify`."""
    return {"status": 200} if isinstance(action, tree.Notify) else {}


def _taking(entry: Json, takes: int, key: str = "takes") -> Json:
    return {**entry, key: written_duration(takes)} if takes else entry


def written_duration(milliseconds: int) -> str:
    text = duration_text(milliseconds)
    if " " not in text:
        return text
    return f"{milliseconds}ms" if milliseconds % 1000 else f"{milliseconds // 1000}s"


def _is_below(segments: Sequence[object], stem: Keys) -> bool:
    return len(segments) > len(stem) and tuple(segments[: len(stem)]) == stem


def _joined(pieces: list[Json]) -> Json:
    """One text or list that holds the words of several variables at one stem."""
    if len(pieces) == 1:
        return pieces[0]
    if all(isinstance(each, list) for each in pieces):
        return [element for each in pieces for element in each]
    words = (each for each in pieces if isinstance(each, str) and each != OTHER_TEXT)
    return "\n".join(words) or OTHER_TEXT


def _with(value: Json, keys: Keys, leaf: Json) -> Json:
    """A copy with `leaf` at a path, or with nothing there if that is `MISSING`."""
    if not keys:
        return leaf
    fields = dict(value) if isinstance(value, dict) else {}
    if leaf is MISSING and keys[0] not in fields:
        return value
    fields[keys[0]] = _with(fields.get(keys[0]), keys[1:], leaf)
    return {key: each for key, each in fields.items() if each is not MISSING}
