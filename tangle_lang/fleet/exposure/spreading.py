"""Follows the outside text that may be in a write or a call to each workflow that may see it."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

from tangle_lang.base.source import KeyPath
from tangle_lang.base.wording import quote
from tangle_lang.catalog.conduct import is_computed
from tangle_lang.catalog.tool_facts import CausedEvent, tool_facts
from tangle_lang.checks.chains.echoes import Echo, echoes_of, payload_keys
from tangle_lang.checks.chains.values import Fields, Items, Keys, OneOf, PartialText, Value
from tangle_lang.checks.chains.writers import WritingRun
from tangle_lang.diagnostics.findings import Related
from tangle_lang.fleet.exposure.intake import Intake, Origin
from tangle_lang.fleet.exposure.tracing import Arrival, Tracer
from tangle_lang.fleet.listeners import Listeners
from tangle_lang.fleet.members import Fleet, FleetWorkflow
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.records import COMPUTED
from tangle_lang.semantic.environment import WEBHOOK

_MOST_NOTES = 12
_ANYWHERE: Mapping[Keys, Keys] = {(): ()}
"""Any part of what is sent may come to be in any field."""


class Exposure:
    """The outside text that may reach each effect of a fleet. It is worked out on first use."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet

    def at(self, workflow: FleetWorkflow, effect: Effect) -> Iterator[Origin]:
        """Yield the outside text in all that an effect is given, and in its conditions."""
        return self._tracers[workflow].reaching(effect)

    @cached_property
    def _tracers(self) -> Mapping[FleetWorkflow, Tracer]:
        return _Spread(self._fleet).tracers


class _Spread:
    """A tracer for each workflow, with all that can arrive from the others."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        intake = Intake(fleet)
        self.tracers = {each: Tracer(each, intake) for each in fleet.workflows}
        self._listeners = Listeners(fleet.workflows)
        self._passed: set[tuple[FleetWorkflow, Keys]] = set()
        self._has_reached_all = False
        self._waiting = dict.fromkeys(fleet.workflows)
        while self._waiting:
            workflow, _ = self._waiting.popitem()
            for effect in workflow.effects:
                self._follow(workflow, effect)

    def _follow(self, writer: FleetWorkflow, effect: Effect) -> None:
        """Pass on the outside text in one effect."""
        if child := self._fleet.child_of(writer, effect):
            self._pass_down(writer, effect, child)
        elif effect.via == "child" and is_computed(effect.target):
            self._pass_to_any(writer, effect)
        elif effect.may_write:
            for echo in self._echoes(effect):
                self._send(writer, effect, echo)

    def _pass_down(self, parent: FleetWorkflow, call: Effect, child: FleetWorkflow) -> None:
        """Give a child the outside text in its input."""
        given = call.inputs if isinstance(call.inputs, dict) else {}
        for keys in [(key,) for key in given] or [()]:
            origin = next(self.tracers[parent].sent(call, ("input", *keys)), None)
            if origin and (child, keys) not in self._passed:
                self._passed.add((child, keys))
                way = _way(parent, call, origin, f"it is passed to {quote(child.program.name)}")
                self._add(child, Arrival([keys], Fields({}), False, way))

    def _pass_to_any(self, parent: FleetWorkflow, call: Effect) -> None:
        """Give every workflow the outside text in the input of a child whose id is computed."""
        origin = next(self.tracers[parent].sent(call, ("input",)), None)
        if origin and not self._has_reached_all:
            self._has_reached_all = True
            way = _way(parent, call, origin, "it is passed to a child that may be any workflow")
            for each in self._fleet.workflows:
                self._add(each, Arrival([()], Fields({}), False, way))

    def _echoes(self, effect: Effect) -> Iterator[Echo]:
        """Yield the events that an effect may cause, each with the fields that it may fill."""
        known = list(echoes_of(effect, WritingRun()))
        for echo in known:
            if effect.via == "push":
                pushed = map(payload_keys, tool_facts().outside_text.pushed)
                yield echo._replace(inputs=dict.fromkeys(pushed, ()))
            else:
                named = {payload_keys(path): (name,) for path, name in echo.event.fields}
                inputs = {**named, **echo.inputs} if effect.tool else echo.inputs or _ANYWHERE
                yield echo._replace(inputs=inputs)
        is_described = effect.tool in tool_facts().events and effect.inputs and not effect.span
        if not (known or is_described) and (effect.tool or effect.via == "grant"):
            provider = (effect.tool or effect.target or "").partition(".")[0]
            for topic in self._listeners.by_topic:
                if provider == topic[0] or (is_computed(provider) and topic[0] != WEBHOOK):
                    yield Echo(CausedEvent(*topic), Fields({}), _ANYWHERE)

    def _send(self, writer: FleetWorkflow, effect: Effect, echo: Echo) -> None:
        """Deliver the outside text in an event, and in later events about what it has written."""
        key, tracer = "payload" if effect.via == "notify" else "input", self.tracers[writer]
        held = {
            keys: origin
            for keys, place in _computed(effect, echo.inputs)
            for origin in islice(tracer.sent(effect, (*effect.at[:-1], key, *place)), 1)
        }
        if not held:
            return
        way = _way(writer, effect, next(iter(held.values())), f"it may get into {quote(echo)}")
        known = {
            keys: _opened(value)
            for keys, value in echo.fields.known.items()
            if keys not in held or isinstance(value, PartialText | Items)
        }
        self._deliver(echo.event._replace(uncertain=False), known, list(held), way)
        self._linger(echo.event, known, list(held), way)

    def _linger(
        self,
        event: CausedEvent,
        known: Mapping[Keys, Value],
        held: list[Keys],
        way: tuple[Related, ...],
    ) -> None:
        """Deliver the text in an issue or a pull request to whatever event may follow on it."""
        facts = tool_facts()
        for subject in dict.fromkeys(facts.chains.subject_fields.values()):
            own = [keys for keys in held if keys[1:2] == (subject,)]
            for topic in self._listeners.by_topic if own else ():
                if topic[0] == event.provider:
                    name = facts.outside_text.seen_as.get(topic[1], {}).get(subject, subject)
                    fields = [("payload", name, *keys[2:]) for keys in own]
                    lasting = dict(_lasting(known, subject, name, own))
                    after = event.action if event.creates and topic == event.topic else None
                    self._deliver(CausedEvent(*topic), lasting, fields, way, after)

    def _deliver(
        self,
        event: CausedEvent,
        known: Mapping[Keys, Value],
        held: list[Keys],
        way: tuple[Related, ...],
        after: str | None = None,
    ) -> None:
        """Give the fields of an event that hold outside text to each workflow that it may start."""
        echo = Echo(event, Fields(known))
        for start in self._listeners.take(echo, frozenset(held), after):
            target = self._fleet.owner_of(start)
            trigger = target.analysis.source_map.key(start.trigger)
            note = target.note(trigger, f"that may start {quote(target.program.name)}")
            self._add(target, Arrival(held, echo.fields, event.provider != WEBHOOK, (*way, note)))

    def _add(self, target: FleetWorkflow, arrival: Arrival) -> None:
        """Record that text arrives at a workflow, and queue that to be followed further."""
        self.tracers[target].arrivals.append(arrival)
        self._waiting[target] = None


def _computed(effect: Effect, inputs: Mapping[Keys, Keys]) -> Iterator[tuple[Keys, KeyPath]]:
    """Yield each innermost field whose input is not written out, with its place in the input."""
    outer = {keys[:length] for keys in inputs for length in range(len(keys))}
    for keys, place in inputs.items():
        written = effect.inputs.get(str(place[0]), COMPUTED) if place else COMPUTED
        if keys not in outer and "${" in str(written):
            yield keys, tuple(each for each in place if each is not None)


def _lasting(
    known: Mapping[Keys, Value], subject: str, name: str, held: list[Keys]
) -> Iterator[tuple[Keys, Value]]:
    """Yield what stays true of an event's repository and subject, which is later called `name`."""
    fixed = tool_facts().chains.fixed_parts
    for keys, value in known.items():
        if keys[1:2] == ("repository",):
            yield keys, value
        elif keys[1:2] == (subject,) and keys[2:]:
            renamed = ("payload", name, *keys[2:])
            if keys in held or keys[2] in fixed:
                yield renamed, value
            elif None in keys and isinstance(value, OneOf):  # More labels may be added.
                yield renamed, Items(tuple(value.values[0] or ()))


def _opened(value: Value) -> Value:
    """Let the computed parts of a text hold any words."""
    return value._replace(vocabulary=None) if isinstance(value, PartialText) else value


def _way(writer: FleetWorkflow, effect: Effect, origin: Origin, words: str) -> tuple[Related, ...]:
    """Return the notes that trace outside text up to an effect, cut to the most that are shown."""
    first, *rest = *origin.way, writer.note(writer.span_of(effect), words)
    return (first, *rest[-_MOST_NOTES:])
