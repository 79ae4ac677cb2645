"""Follows outside text from one workflow into the next."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from functools import partial

from tangle_lang.base.source import KeyPath
from tangle_lang.base.wording import quote
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.chains.echoes import Echo, echoes_of, payload_keys
from tangle_lang.checks.chains.hops import Hop
from tangle_lang.checks.chains.values import (
    NEVER,
    Copy,
    Fields,
    Keys,
    PartialText,
    exactly,
)
from tangle_lang.checks.chains.writers import WritingRun
from tangle_lang.checks.security.outside_text import harms
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.expressions.conditions import Condition
from tangle_lang.fleet.inflows import Inflow, sent
from tangle_lang.fleet.listeners import Listeners
from tangle_lang.fleet.members import Fleet, FleetWorkflow, ProjectFinding
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.taint import Relay, Taint
from tangle_lang.semantic.tree import Decision, Webhook

RELAYED_TEXT = Rule(
    "relayed_outside_text",
    "warning",
    "security",
    """One workflow copies outside text into an issue, a comment or a message of the owner's, and
    the workflow that this starts trusts the sender. So a stranger's words reach an agent that can
    push, or choose a target. The first may also pass the text to a child, or comment as the owner
    on the stranger's own issue. Limit it to trusted senders, or have the second leave out what
    the first writes. `explore` and `validate --dependents` report it.""",
)

_MOST_NOTES = 24


class Relays:
    """The outside text that each workflow is known to get from the others."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._taints: dict[FleetWorkflow, list[Taint]] = {each: [] for each in fleet.workflows}
        self._listeners = Listeners(filter(_trusts, fleet.workflows))
        self._called: set[object] = set()
        self._waiting = deque((each, each.taint) for each in fleet.workflows)
        while self._waiting:
            self._spread(*self._waiting.popleft())

    def taints_of(self, workflow: FleetWorkflow) -> list[Taint]:
        """List a taint for each different event or call that brings a workflow such text."""
        return self._taints[workflow]

    def _spread(self, workflow: FleetWorkflow, taint: Taint) -> None:
        """Pass a workflow's outside text on to the workflows that its writes and calls start."""
        for effect in workflow.effects if workflow.starts or taint.relay else ():
            if child := self._fleet.child_of(workflow, effect):
                self._pass_down(workflow, taint, effect, child)
            elif effect.via != "child":
                for echo in _echoes(workflow, effect):
                    if held := _held(workflow, taint, effect, echo.inputs):
                        way = _way(workflow, effect, held, f"it is copied into {quote(echo)}")
                        self._deliver(workflow, echo, held, way)
        for hop in () if taint.relay else workflow.hops:
            self._vouch(workflow, hop)

    def _pass_down(
        self, parent: FleetWorkflow, taint: Taint, call: Effect, child: FleetWorkflow
    ) -> None:
        """Give a child the outside text in its input."""
        hooks = (each.trigger for each in child.starts if isinstance(each.trigger, Webhook))
        if not taint.relay and any(map(child.taint.is_open, hooks)):
            return  # Its own taint has that text already.
        fields = WritingRun().fields_of(call.inputs)
        held = _held(parent, taint, call, {keys: keys for keys in fields if keys})
        if held and (key := (child, frozenset(held))) not in self._called:
            self._called.add(key)
            way = _way(parent, call, held, f"it is passed to {quote(child.program.name)}")
            self._add(child, Relay(held, lambda _: True, way))

    def _vouch(self, workflow: FleetWorkflow, hop: Hop) -> None:
        """Pass on the text of a stranger's issue, which the event of a write to it carries."""
        facts, subject = tool_facts().outside_text, hop.echo.event.subject
        known = hop.echo.fields.known
        kept = [k for k, v in known.items() if isinstance(v, Copy) and k[-1] in facts.fields]
        if not kept or not _is_unattended(workflow, hop):
            return
        author = {payload_keys(f"{subject}.{k}"): exactly(v) for k, v in facts.stranger.items()}
        trigger = workflow.analysis.source_map.key(hop.start.trigger)
        way = (
            workflow.note(trigger, "anyone can start this"),
            workflow.note(workflow.span_of(hop.effect), f"{quote(hop.echo)} carries their text"),
        )
        # Their text may also steer what the write says.
        steered = _held(
            workflow, workflow.taint, hop.effect, {} if hop.write.call else hop.echo.inputs
        )
        fields = Fields({**known, **author, **{keys: _opened(known[keys]) for keys in steered}})
        self._deliver(workflow, hop.echo._replace(fields=fields), kept, way)

    def _deliver(
        self, writer: FleetWorkflow, echo: Echo, held: Collection[Keys], way: tuple[Related, ...]
    ) -> None:
        """Pass the fields of an event that hold outside text to each workflow that it can start."""
        known = echo.fields.known
        fields = Fields({**known, **{keys: _opened(known[keys]) for keys in held}})
        for start in self._listeners.take(echo._replace(fields=fields), frozenset(held)):
            target = self._fleet.owner_of(start)
            if target is writer or target.program.name != writer.program.name:
                trigger = target.analysis.source_map.key(start.trigger)
                note = target.note(trigger, f"that starts {quote(target.program.name)}")
                self._add(target, Relay(held, partial(_may_meet, fields), (*way, note)))

    def _add(self, target: FleetWorkflow, relay: Relay) -> None:
        """Record that relayed text reaches a workflow, and queue that to be followed further."""
        taint = Taint(target.analysis, relay=relay)
        self._taints[target].append(taint)
        self._waiting.append((target, taint))


def relay_findings(fleet: Fleet) -> Iterator[ProjectFinding]:
    """Report where such text does harm, if the workflow or one on the text's way is chosen."""
    relays, chosen = Relays(fleet), {each.source for each in fleet.chosen}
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
        f"{harm.message}, by way of a workflow that this one trusts",
        "limit that workflow to trusted senders, or leave out what it sends with `when` or `if`",
        related=harm.related,
    )
    return finding._replace(severity=harm.severity)


def _trusts(workflow: FleetWorkflow) -> bool:
    """Tell whether some step takes the trigger's text for safe. Others gain nothing by a relay."""
    actions = workflow.program.actions
    is_open = len(workflow.starts) == 1 and all(map(workflow.taint.anyone_starts, actions))
    return not is_open or bool(workflow.environment.relatives)


def _is_unattended(workflow: FleetWorkflow, hop: Hop) -> bool:
    """Tell whether a stranger can bring a write about, with no decision before it."""
    action, taint, analysis = hop.effect.action, workflow.taint, workflow.analysis
    is_asked = any(analysis.graph.leads(e.step, action.step) for e in analysis.actions(Decision))
    return not is_asked and taint.is_open(hop.start.trigger) and taint.anyone_starts(action)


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
