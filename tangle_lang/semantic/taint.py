"""Follows text that people outside the workflow wrote, from step to step."""

from collections import deque
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial
from typing import NamedTuple, assert_never

from tangle_lang.base.patterns import matches_any
from tangle_lang.base.source import KeyPath
from tangle_lang.base.types import OPEN_OBJECT, Type
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.diagnostics.findings import Related
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.tree import Literal, Segment
from tangle_lang.semantic import tree
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.environment import WEBHOOK
from tangle_lang.semantic.facts import always_passes, lists_values
from tangle_lang.semantic.sites import Predicate, Read
from tangle_lang.semantic.tree import (
    Action,
    ProviderEvent,
    Schedule,
    Step,
    Trigger,
    WaitEvent,
    Webhook,
    WorkflowRun,
)
from tangle_lang.syntax.loader import load

_BOOKKEEPING = ("status", "costUsd", "rounds", "gatePassed", "topology", "sandboxId")
_MOST_ANCESTORS = 2  # Further up, a hook counts as open. This also ends a cycle of parents.


class Route(NamedTuple):
    """The way by which outside text reaches a read."""

    reads: tuple[Read, ...]
    """The reads, from where the text comes in to where it is used."""
    authenticated: bool
    """Whether it comes from a caller who holds the hook's token, and is not distrusted."""
    earlier: tuple[Related, ...] = ()
    """Its way through other workflows, before the first read."""


class Relay(NamedTuple):
    """An event of the owner's own, into which another run has copied outside text."""

    fields: Collection[tuple[Segment, ...]]
    """The paths below `trigger` that hold the text."""
    may_meet: Callable[[Condition], bool]
    way: tuple[Related, ...]


class Taint:
    """The analysis of where outside text goes in one workflow.

    With a `relay`, only the text that it brings counts.
    """

    def __init__(self, analysis: Analysis, depth: int = 0, relay: Relay | None = None) -> None:
        self._analysis = analysis
        self.relay = relay
        self._depth = depth
        """How many children lie between this workflow and the one that is being checked."""
        self._open_kinds = {
            by_reply: {each.kind for each in analysis.program.on if self.is_open(each, by_reply)}
            for by_reply in (False, True)
        }
        self._outputs: dict[Step, Route] = {}
        self._is_open: dict[tuple[Action, bool], bool] = {}
        self._has_spread = False

    def anyone_starts(self, action: Action, by_reply: bool = False) -> bool:
        """Tell whether any sender can make an action run, since no condition lists them.

        `by_reply`, they can also if only the author of what they comment on is listed.
        """
        if (key := (action, by_reply)) not in self._is_open:
            has_text = bool(self.relay or self._open_kinds[by_reply])
            bars = partial(self._bars, by_reply=by_reply)
            self._is_open[key] = has_text and not always_passes(self._analysis, action, bars)
        return self._is_open[key]

    def _bars(self, condition: Predicate, by_reply: bool) -> bool:
        """Tell whether a condition is false for the events that bring the text."""
        if self.relay:
            return not self.relay.may_meet(condition.condition)
        return _lists_senders(condition, by_reply)

    def route_to(self, read: Read) -> Route | None:
        """Return how outside text reaches a read, if it can."""
        route, action = self._trace(read), read.site.scope.action
        if not (route and action and route.reads[0].path.root == "trigger"):
            return route
        return route if self.anyone_starts(action, _is_of_reply(route.reads[0])) else None

    def routes_to(self, reads: Iterable[Read]) -> list[Route]:
        """List a route from each place at which outside text comes in that reaches some reads."""
        waiting, seen, found = list(reads), set[Step](), dict[Read, Route]()
        for read in waiting:  # The list grows on the way.
            if not (route := self.route_to(read)):
                continue
            found.setdefault(route.reads[0], route)
            if read.path.root == "item":
                waiting += self._lists_behind(read)
            elif read.step and read.step not in seen:
                seen.add(read.step)
                waiting += (each for step, each in self._passed_on if step is read.step)
        return list(found.values())

    def _trace(self, read: Read) -> Route | None:
        """Return how outside text reaches a read, whoever may start the run."""
        if not _can_be_prose(read):
            return None
        if read.path.root == "trigger":
            return self._from_trigger(read)
        if read.path.root == "item":
            routes = map(self.route_to, self._lists_behind(read))
            return _extended(next(filter(None, routes), None), read)
        if read.step is None or (read.fields and read.fields[-1] in _BOOKKEEPING):
            return None
        if not self.relay and self._fetches_outside_text(read) and _is_free_text(read.fields, read):
            return Route((read,), authenticated=False)
        if not self._has_spread:
            self._has_spread = True
            self._spread()
        return _extended(self._outputs.get(read.step), read)

    @cached_property
    def _passed_on(self) -> list[tuple[Step, Read]]:
        """Return the reads from which steps make their outputs."""
        return [
            (action.step, read)
            for action in self._analysis.program.actions
            if _relays(action)
            for site in self._analysis.templates_of(action)
            if site.keys[0] != "source" or site.is_script
            for read in site.reads
        ]

    def _spread(self) -> None:
        """Find a shortest route of outside text into each step's output, breadth first."""
        readers: dict[Step | None, list[tuple[Step, Read]]] = {}
        for step, read in self._passed_on:
            for source in self._lists_behind(read) if read.path.root == "item" else [read]:
                readers.setdefault(source.step, []).append((step, read))
        pending = deque(self._passed_on)
        while pending:
            step, read = pending.popleft()
            if step not in self._outputs and (route := self.route_to(read)):
                self._outputs[step] = route
                pending += readers.get(step, [])

    def _lists_behind(self, item: Read) -> list[Read]:
        """Return what the `items` of the `foreach` around a read of `item` reads."""
        action = item.site.scope.action
        items = action and action.loop and self._analysis.template_at(action.loop, "items")
        return [read for read in items.reads if read.path.root != "item"] if items else []

    def _from_trigger(self, read: Read) -> Route | None:
        """Return the route for a read of `trigger`, if it gives outside text."""
        kinds, segments = self._open_kinds[_is_of_reply(read)], read.path.segments
        if relay := self.relay:
            is_picked = not _picks(read) or _is_free_text(segments[1:], read)
            holds_it = is_picked and any(_overlap(each, segments) for each in relay.fields)
            return Route((read,), False, relay.way) if holds_it else None
        is_event = segments[0] == "payload" if segments else ProviderEvent.kind in kinds
        if is_event and kinds - {Schedule.kind}:
            is_prose = _is_free_text(segments[1:], read)
            return Route((read,), authenticated=False) if is_prose else None
        is_body = Webhook.kind in kinds and segments[:1] != ("transport",)
        if is_body and self._is_only_a_child:
            passed = (each for keys, each in self._passed if _overlap(keys, segments))
            return next((Route((read,), authenticated) for authenticated in passed), None)
        is_authenticated = not self._analysis.environment.distrusts_hook
        return Route((read,), is_authenticated) if is_body else None

    @cached_property
    def _is_only_a_child(self) -> bool:
        """Tell whether parents are taken for the only callers, as the hook's body has no type."""
        is_untyped = self._analysis.environment.payload_type(WEBHOOK, None) is OPEN_OBJECT
        return bool(self._analysis.typer.inputs) and is_untyped and self._depth < _MOST_ANCESTORS

    @cached_property
    def _passed(self) -> list[tuple[KeyPath, bool]]:
        """List the inputs in which a parent passes outside text, each with `authenticated`."""
        relatives, passed = self._analysis.environment.relatives, []
        for source, environment in relatives.parents() if relatives else ():
            parent = Analysis(load(source), environment)
            taint = Taint(parent, self._depth + 1)
            for call in parent.actions(WorkflowRun):
                if relatives and call.config["workflow"] in relatives.ids():
                    reads = [read for site in parent.templates_of(call) for read in site.reads]
                    routes = [(read.site.keys[1:], taint.route_to(read)) for read in reads]
                    passed += [(keys, route.authenticated) for keys, route in routes if route]
        return passed

    def is_open(self, trigger: Trigger, by_reply: bool = False) -> bool:
        """Tell whether a trigger fires for senders that are neither trusted nor in its `when`."""
        provider = WEBHOOK if trigger.is_written_as(Webhook) else trigger.provider
        if not trigger.enabled or self._is_trusted(provider, trigger.event):
            return False
        when = self._analysis.filter_of(trigger)
        return not (when and _lists_senders(when, by_reply))

    def _is_trusted(self, provider: str | None, event: str | None) -> bool:
        """Tell whether the project trusts this event, or all events of its provider."""
        trusted = self._analysis.environment.trusted
        return (provider, event) in trusted or (provider, None) in trusted

    def _fetches_outside_text(self, read: Read) -> bool:
        """Tell whether the step that is read takes in what strangers wrote."""
        action = read.step.action if read.step else None
        if isinstance(action, WaitEvent) and (source := action.config.get("source")):
            return not self._is_trusted(source["provider"], source["event"])
        effects = self._analysis.effects_of(action) if action else ()
        # A script returns what it likes, so its whole output counts only if it has such a field.
        may_be_reply = bool(read.fields) or _holds_free_text(read.resolution.result)
        return any(e.brings_outside_text and (may_be_reply or not e.span) for e in effects)


def _relays(action: Action) -> bool:
    """Tell whether an action's output is made from the text that it is given."""
    match variant := action.variant:
        case tree.AgentRun() | tree.ScriptRun() | tree.TraceAnalyze() | tree.WorkflowRun():
            return True
        case tree.IntegrationInvoke() | tree.Notify() | tree.LineSend():
            return False  # The receiver writes the reply.
        case tree.Decision() | tree.WaitEvent() | tree.WaitTimer():
            return False
        case tree.SandboxSpawn() | tree.SandboxSnapshot() | tree.Unknown():
            return False
        case tree.Parallel() | tree.Foreach():
            return False  # Each branch answers for itself.
        case _:
            assert_never(variant)


def _lists_senders(condition: Predicate, by_reply: bool) -> bool:
    """Tell whether a condition holds only for senders that it lists."""
    stranger = tool_facts().outside_text.stranger
    admitting = {
        test.comparison.path
        for test in condition.tests
        if (value := stranger.get(str(test.comparison.path).rpartition(".")[2]))
        and test.comparison.op in ("eq", "in")
        and test.comparison.holds_for(value)
    }
    return lists_values(condition, lambda r: _is_sender(r, by_reply) and r.path not in admitting)


def _is_of_reply(read: Read) -> bool:
    """Tell whether a path into the trigger reads a comment or a review."""
    return any(each in tool_facts().outside_text.replies for each in read.path.segments[1:2])


def _is_sender(read: Read, by_reply: bool) -> bool:
    """Tell whether a path reads who sent the trigger's event."""
    segments, facts = read.path.segments, tool_facts().outside_text
    if read.path.root != "trigger" or segments[-1:] == ("type",):
        return False
    if by_reply and not _is_of_reply(read) and any(e in facts.authored for e in segments[1:2]):
        return False
    is_of_another = any(each in facts.bystanders for each in segments)
    return not is_of_another and any(each in facts.senders for each in segments[-2:])


def _overlap(keys: tuple[Segment, ...], segments: tuple[Segment, ...]) -> bool:
    """Tell whether one path leads into the other, where `[]` matches any key."""
    return all(segment in (key, None) for key, segment in zip(keys, segments, strict=False))


def _extended(route: Route | None, read: Read) -> Route | None:
    """Return a route with one more read at its end, or None if there is no route."""
    return route and route._replace(reads=(*route.reads, read))


def _can_be_prose(read: Read) -> bool:
    """Tell whether a path's type allows free text, or an object or list that may hold some."""
    if read.resolution.missing is not None:
        return False
    found = read.resolution.result
    return bool(found.kinds & {"object", "array"}) or ("string" in found.kinds and not found.values)


def _is_free_text(segments: tuple[Segment, ...], read: Read) -> bool:
    """Tell whether a path into a provider's data gives an outsider's text, or holds some."""
    facts = tool_facts().outside_text
    names = [segment for segment in segments if isinstance(segment, str)]
    if read.call and _picks(read):
        keys = [each.value for each in read.call.arguments if isinstance(each, Literal)]
        return any(key in facts.fields for key in keys)
    if not names:
        return True
    if names[0] in facts.owned or matches_any(names[-1], facts.machine_made):
        return False
    if names[-1] in facts.fields or any(name in facts.chosen_by_fork for name in names):
        return True
    return not set(names) & set(facts.owned) and _holds_free_text(read.resolution.result)


def _picks(read: Read) -> bool:
    """Tell whether a path is an argument of `pick` or `pluck`."""
    return read.call is not None and read.call.name in ("pick", "pluck")


def _holds_free_text(found: Type) -> bool:
    """Tell whether an object, or a list's element, has a field that outsiders write."""
    inner = found.item or found
    return any(name in tool_facts().outside_text.fields for name in inner.fields)
