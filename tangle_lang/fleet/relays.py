"""Follows outside text from one workflow into the next."""

from collections import deque
from collections.abc import Iterator, Mapping
from functools import partial

from tangle_lang.base.source import KeyPath
from tangle_lang.base.wording import quote
from tangle_lang.checks.chains.echoes import Echo, echoes_of
from tangle_lang.checks.chains.hops import ActiveTrigger
from tangle_lang.checks.chains.index import TriggerIndex, arrives
from tangle_lang.checks.chains.values import NEVER, Fields, Keys, PartialText
from tangle_lang.checks.chains.writers import WritingRun
from tangle_lang.checks.security.outside_text import harms
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.expressions.conditions import Condition
from tangle_lang.fleet.inflows import Inflow, sent
from tangle_lang.fleet.members import Fleet, FleetWorkflow, ProjectFinding
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.taint import Relay, Taint

RELAYED_TEXT = Rule(
    "relayed_outside_text",
    "warning",
    "security",
    """One workflow copies outside text into an issue, a comment or a message of the owner's, and
    the workflow that this starts trusts the sender. So a stranger's words reach an agent that can
    push, or choose a target. Limit the first workflow to trusted senders, or have the second leave
    out what the first writes. `explore` and `validate --dependents` report it.""",
)

_MOST_NOTES = 24


class Relays:
    """The outside text that each workflow gets from the others."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._taints: dict[FleetWorkflow, dict[object, Taint]] = {
            each: {} for each in fleet.workflows
        }
        self._waiting = deque((each, each.taint) for each in fleet.workflows)
        starts = (start for each in fleet.workflows if _trusts(each) for start in each.starts)
        self._index = TriggerIndex((topic, s.condition, s) for s in starts for topic in s.topics)
        self._reached: set[object] = set()
        while self._waiting:
            self._spread(*self._waiting.popleft())

    def taints_of(self, workflow: FleetWorkflow) -> list[Taint]:
        """List a taint for each different event that brings a workflow such text."""
        return list(self._taints[workflow].values())

    def _spread(self, workflow: FleetWorkflow, taint: Taint) -> None:
        """Pass a workflow's outside text on to the workflows that its writes and calls start."""
        for effect in workflow.effects if workflow.starts or taint.relay else ():
            if effect.via != "child":
                for echo in _echoes(workflow, effect):
                    self._deliver(workflow, taint, effect, echo)
            elif taint.relay and (child := self._fleet.child_of(workflow, effect)):
                # A child's own taint already has what its parents take in themselves.
                fields = WritingRun().fields_of(effect.inputs)
                held = _held(workflow, taint, effect, {keys: keys for keys in fields if keys})
                if held:
                    way = _way(
                        workflow, effect, held, f"it is passed to {quote(child.program.name)}"
                    )
                    self._add(child, frozenset(held), Relay(held, lambda _: True, way))

    def _deliver(self, workflow: FleetWorkflow, taint: Taint, effect: Effect, echo: Echo) -> None:
        """Pass the outside text in an event to each workflow that the event can start."""
        if not (held := _held(workflow, taint, effect, echo.inputs)):
            return
        known = echo.fields.known
        opened = {keys: _opened(known[keys]) for keys in held}
        fields = Fields({**known, **opened})
        way = _way(workflow, effect, held, f"it is copied into {quote(echo)}")
        relay = Relay(held, partial(_may_meet, fields), way)
        key = str(echo), frozenset(held), effect.as_app
        for group in self._index.matching(echo._replace(fields=fields), in_doubt=True):
            if (group, key) not in self._reached and arrives(echo, group.condition):
                self._reached.add((group, key))
                for start in group.entries:
                    self._arrive(workflow, start, key, relay)

    def _arrive(
        self, writer: FleetWorkflow, start: ActiveTrigger, key: object, relay: Relay
    ) -> None:
        """Give a started workflow the relayed text, with a note on its trigger."""
        target = self._fleet.owner_of(start)
        if target is writer or target.program.name != writer.program.name:
            trigger = target.analysis.source_map.key(start.trigger)
            note = target.note(trigger, f"that starts {quote(target.program.name)}")
            self._add(target, key, relay._replace(way=(*relay.way, note)))

    def _add(self, target: FleetWorkflow, key: object, relay: Relay) -> None:
        """Record that relayed text reaches a workflow, and queue that to be followed further."""
        if key not in self._taints[target]:
            self._taints[target][key] = taint = Taint(target.analysis, relay=relay)
            self._waiting.append((target, taint))


def relay_findings(fleet: Fleet, relays: Relays) -> Iterator[ProjectFinding]:
    """Report where such text does harm, if the workflow or one on the text's way is chosen."""
    chosen = {each.source for each in fleet.chosen}
    for workflow in fleet.workflows:
        taints = relays.taints_of(workflow)
        known = (
            {each.span for each in harms(workflow.analysis, workflow.taint)} if taints else set()
        )
        for harm in (each for taint in taints for each in harms(workflow.analysis, taint)):
            way = {each.source for each in harm.related if each.source}
            is_asked_for = not chosen.isdisjoint({workflow.source, *way})
            if way and is_asked_for and harm.span not in known:
                known.add(harm.span)
                if shown := workflow.shown(_finding(harm)):
                    yield ProjectFinding(workflow.source, shown)


def _finding(harm: Diagnostic) -> Diagnostic:
    """Reword a finding about outside text as one about text that another workflow relays."""
    finding = RELAYED_TEXT.at(
        harm.span,
        f"{harm.message}, by way of a write that goes out as the owner",
        "limit the workflow that copies it to trusted senders, or leave its writes out with `when`",
        related=harm.related,
    )
    return finding._replace(severity=harm.severity)


def _trusts(workflow: FleetWorkflow) -> bool:
    """Tell whether some step takes the trigger's text for safe. Others gain nothing by a relay."""
    actions = workflow.program.actions
    is_open = len(workflow.starts) == 1 and all(map(workflow.taint.anyone_starts, actions))
    return not is_open or bool(workflow.environment.relatives)


def _echoes(workflow: FleetWorkflow, effect: Effect) -> list[Echo]:
    """List an effect's events, with what the workflow's own triggers tell of their fields."""
    own = [hop.echo for hop in workflow.hops if hop.write.effect == effect]
    return own or list(echoes_of(effect, WritingRun()))


def _held(
    workflow: FleetWorkflow, taint: Taint, effect: Effect, inputs: Mapping[Keys, Keys]
) -> dict[Keys, Inflow]:
    """Find the fields of an effect's input that hold outside text.

    An object does not count for its parts' sake.
    """
    held = {}
    for keys, place in inputs.items():
        is_object = any(other != keys and other[: len(keys)] == keys for other in inputs)
        within: KeyPath = tuple(each for each in place if each is not None)
        found = () if is_object else sent(workflow, taint, effect, within)
        if inflow := next((each for each in found if each.is_prose), None):
            held[keys] = inflow
    return held


def _way(
    workflow: FleetWorkflow, effect: Effect, held: Mapping[Keys, Inflow], words: str
) -> tuple[Related, ...]:
    """Return the notes that trace outside text up to an effect, cut to the most that are shown."""
    notes = (*next(iter(held.values())).way, workflow.note(workflow.span_of(effect), words))
    return notes if len(notes) <= _MOST_NOTES else (notes[0], *notes[1 - _MOST_NOTES :])


def _opened(value: object) -> PartialText:
    """Return a text value that may hold any words beside its fixed ones, as a stranger's can."""
    return value._replace(vocabulary=None) if isinstance(value, PartialText) else PartialText()


def _may_meet(fields: Fields, condition: Condition) -> bool:
    """Tell whether these fields might satisfy a condition."""
    return fields.reduce(condition, in_doubt=True) != NEVER
