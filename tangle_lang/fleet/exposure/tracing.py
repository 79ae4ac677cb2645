"""Traces all that an action is given back to where outside text may enter its workflow."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.wording import quote
from tangle_lang.checks.chains.values import NEVER, Fields, Keys
from tangle_lang.diagnostics.findings import Related
from tangle_lang.expressions.tree import Path
from tangle_lang.fleet.exposure.authors import (
    SENDER,
    is_written,
    lists_author,
    may_hold_text,
    parts_at,
)
from tangle_lang.fleet.exposure.intake import KEEP_OUT, Intake, Origin, or_trust, trusts
from tangle_lang.fleet.members import FleetWorkflow
from tangle_lang.semantic import tree
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.records import COMPUTED
from tangle_lang.semantic.environment import WEBHOOK
from tangle_lang.semantic.facts import always_passes
from tangle_lang.semantic.sites import Predicate, Read
from tangle_lang.semantic.tree import Action, Trigger

_MOST_NOTES = 12
_BOOKKEEPING = (("status",), ("costUsd",))
_CHECKOUTS = (("source", "pr"), ("source", "ref"))


class Arrival(NamedTuple):
    """Outside text that another run puts into a workflow's `trigger`."""

    fields: Collection[Keys]
    """The paths below `trigger` that hold it."""
    known: Fields
    is_from_provider: bool
    way: tuple[Related, ...]

    def fails(self, condition: Predicate) -> bool:
        """Tell whether a condition is surely false in the run that it starts."""
        return self.known.reduce(condition.condition, in_doubt=True) == NEVER


class _Use(NamedTuple):
    """A value, or all that an action has, on its way to the effect in question."""

    what: Read | Action
    last: Action
    """The last action on that way within the same run. State leads on to other runs."""
    is_tested: bool = False
    """Whether it decides a condition, so that even a boolean passes an outsider's word on."""
    way: tuple[Related, ...] = ()


class Tracer:
    """The flow of values within one workflow, followed backwards."""

    def __init__(self, workflow: FleetWorkflow, intake: Intake) -> None:
        self.arrivals: list[Arrival] = []
        self._workflow = workflow
        self._analysis = workflow.analysis
        self._intake = intake

    def reaching(self, effect: Effect) -> Iterator[Origin]:
        """Yield the outside text in all that an effect is given, and in its conditions."""
        yield from self.sent(effect)
        tests = (test for each in self._conditions_of(effect.action) if each for test in each.tests)
        yield from self._traced([_Use(each.read, effect.action, is_tested=True) for each in tests])

    def sent(self, effect: Effect, within: KeyPath = ()) -> Iterator[Origin]:
        """Yield the outside text that an effect may send, from one part of its action's config.

        A script or an agent may send anything that it has.
        """
        action = effect.action
        if isinstance(action, tree.ScriptRun | tree.AgentRun):
            return self._traced([_Use(action, action)], effect if effect.span else None)
        sites = [
            each for each in self._analysis.templates_of(action) if _overlap(each.keys, within)
        ]
        return self._traced([_Use(read, action) for each in sites for read in each.reads])

    def _conditions_of(self, action: Action) -> Iterator[Predicate | None]:
        """Yield an action's `if`, those around it, and the guards on each route to it."""
        around: Action | None = action
        while around:
            yield self._analysis.if_of(around)
            around = around.parent
        steps = [action.step]
        for step in steps:  # The list grows on the way.
            yield from map(self._analysis.guard_of, step.needs)
            if step.join != "all_done":  # That also runs after steps which were passed by.
                sources = dict.fromkeys(edge.source for edge in step.needs)
                steps += [each for each in sources if each not in steps]

    def _traced(self, waiting: list[_Use], call: Effect | None = None) -> Iterator[Origin]:
        """Yield the origins behind some uses, the nearest first, but not a `call`'s own reply."""
        seen = set()
        for use in waiting:  # The list grows on the way.
            if (key := use._replace(way=())) in seen:
                continue
            seen.add(key)
            if isinstance(what := use.what, Action):
                found = self._intake.of(self._workflow, what, call)
                waiting += self._given_to(what, use)
            else:
                note = self._workflow.note(what.span, f"it is {'read' if use.way else 'used'} here")
                use = use._replace(way=(note, *use.way[-_MOST_NOTES:]))
                found = self._in_trigger(what, use.last)
                waiting += self._behind(what, use)
            yield from (each._replace(way=(*each.way, *use.way)) for each in found)

    def _given_to(self, action: Action, use: _Use) -> Iterator[_Use]:
        """Yield the reads that an action's output is made from, and who wrote a script's state."""
        for site in self._analysis.templates_of(action):
            if not isinstance(action, tree.Listener) or site.keys[:1] == ("options",):
                yield from (use._replace(what=each) for each in site.reads)
        for effect in self._analysis.effects_of(action):
            may_read = effect.kind == "read" or not effect.is_known
            if effect.via == "state" and effect.at == ("source",) and may_read:
                yield from self._stored(effect.target or COMPUTED, use)

    def _behind(self, read: Read, use: _Use) -> Iterator[_Use]:
        """Yield the actions that make the value of a read."""
        root, keys, reader = read.path.root, read.path.segments, read.site.scope.action
        makers: Sequence[Action] = ()
        if root == "state":
            yield from self._stored(str(keys[0]) if keys else COMPUTED, use)
        elif root == "item" and reader and reader.loop:
            makers = [reader.loop]
        elif read.step:
            action = read.step.action
            makers = list(action.walk()) if _passes_text(read, action, use.is_tested) else ()
        elif root in ("steps", "history"):
            makers = self._workflow.program.actions
        elif root == "decision" and reader:
            sites = self._analysis.templates_of(reader)
            yield from (use._replace(what=each) for site in sites for each in site.reads)
        yield from (use._replace(what=each) for each in makers)

    def _stored(self, key: str, use: _Use) -> Iterator[_Use]:
        """Yield the scripts that may store something under a key of the state, in any run."""
        for effect in self._workflow.effects:
            is_store = effect.via == "state" and effect.may_write and "removal" not in effect.traits
            if is_store and _may_be_one_key(key, effect.target or COMPUTED):
                note = self._workflow.note(self._workflow.span_of(effect), "it is stored here")
                way = (note, *use.way[-_MOST_NOTES:])
                yield _Use(effect.action, effect.action, use.is_tested, way)

    def _in_trigger(self, read: Read, last: Action) -> Iterator[Origin]:
        """Yield the outside text in a read of `trigger`, by any of the ways that a run starts."""
        if read.path.root != "trigger":
            return
        keys = _event_keys(read)
        name = str(Path("trigger", keys) if keys and read.site.keys in _CHECKOUTS else read.path)
        passed = list(filter(None, (last, read.site.scope.action)))
        for trigger in self._workflow.program.on:
            if advice := trigger.enabled and self._opening(trigger, read, keys, passed):
                yield Origin(name, (), advice, is_trigger=True)
        for arrival in self.arrivals:
            place = keys if arrival.is_from_provider else read.path.segments
            is_held = place is not None and any(_overlap(each, place) for each in arrival.fields)
            if is_held and not any(always_passes(self._analysis, e, arrival.fails) for e in passed):
                advice = f"{KEEP_OUT}, or from the other workflow's write"
                yield Origin(name, arrival.way, advice, is_trigger=True)

    def _opening(
        self, trigger: Trigger, read: Read, keys: Keys | None, passed: list[Action]
    ) -> str | None:
        """Say how to keep outsiders from writing what a trigger gives a read, if they can."""
        if trigger.is_written_as(tree.Webhook):
            return None if trusts(self._workflow, WEBHOOK) else or_trust(KEEP_OUT, WEBHOOK)
        if keys is None or not trigger.provider:
            return None
        if trusts(self._workflow, trigger.provider, trigger.event):
            return None
        for part in parts_at(keys[1:], read.resolution.result):
            if not self._lists(trigger, part, passed):
                who = "senders" if part == SENDER else f"authors of the {quote(part)}"
                return f"list the trusted {who} in the trigger's `when`, or {KEEP_OUT}"
        return None

    def _lists(self, trigger: Trigger, part: str, passed: list[Action]) -> bool:
        """Tell whether a trigger's `when`, or a condition on the way, lists a part's authors."""
        is_check = partial(lists_author, trigger=trigger, part=part)
        when = self._analysis.filter_of(trigger)
        is_filtered = when is not None and is_check(when)
        return is_filtered or any(always_passes(self._analysis, each, is_check) for each in passed)


def _event_keys(read: Read) -> Keys | None:
    """Return the part of a provider's event whose text a read gives, or None if it gives none."""
    keys = read.path.segments
    if read.site.keys in _CHECKOUTS and (read.site.keys[1] == "pr" or "head" in keys):
        # The number or the commit stands for all that the pull request's author wrote.
        return ("payload", "pull_request") if keys[1:] == ("number",) else keys[:2]
    is_payload = keys[:1] in ((), ("payload",))
    return keys if is_payload and is_written(keys[1:], read.resolution.result) else None


def _passes_text(read: Read, action: Action, is_tested: bool) -> bool:
    """Tell whether a read of a step's output may give some of the text that the step had."""
    is_providers = isinstance(action, tree.IntegrationInvoke) or (
        isinstance(action, tree.WaitEvent) and action.event_source
    )
    if read.fields in _BOOKKEEPING and not isinstance(action, tree.ScriptRun):
        return False
    if is_providers and not action.fallback:
        return is_written(read.fields, read.resolution.result)
    is_verdict = is_tested and not isinstance(action, tree.Decision)
    return is_verdict or may_hold_text(read.resolution.result.sure)


def _overlap(one: Keys, other: Keys) -> bool:
    """Tell whether one path leads into the other, where `[]` matches any key."""
    return all(a == b or None in (a, b) for a, b in zip(one, other, strict=False))


def _may_be_one_key(one: str, other: str) -> bool:
    """Tell whether two keys of the state may be the same, though either may end in `COMPUTED`."""
    return one == other or any(
        COMPUTED in a and b.startswith(a.partition(COMPUTED)[0])
        for a, b in ((one, other), (other, one))
    )
