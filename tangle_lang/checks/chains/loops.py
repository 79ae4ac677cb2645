"""Finds the chains of runs that never die out."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING

from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.chains.hops import Hop
from tangle_lang.checks.chains.index import TriggerIndex, arrives
from tangle_lang.checks.chains.values import ALWAYS, NEVER, Fields, all_of
from tangle_lang.expressions.conditions import comparisons_in
from tangle_lang.semantic.environment import WEBHOOK
from tangle_lang.solver.solving import can_hold

if TYPE_CHECKING:
    import networkx

Loop = tuple[Hop, ...]
"""Each hop's event starts the next, and that of the last starts the first."""

_MOST_TRIES = 8
"""How many of the cycles through one hop are judged, the shortest first."""
_MOST_LAPS = 6


class Loops:
    """The loops among some hops. Only what surely happens counts, and the `likely` hops."""

    def __init__(self, hops: Sequence[Hop], likely: Collection[Hop] = ()) -> None:
        self._hops = dict.fromkeys(each for each in hops if each.write.is_sure or each in likely)
        self._index = _index_of(self._hops)

    def through(self, hop: Hop) -> Loop | None:
        """Return a shortest loop that begins with a hop, if there is one."""
        groups = self._index.matching(hop.echo, False, _MOST_TRIES) if hop in self._hops else []
        if not groups:
            return None
        # Most loops have one or two hops. They need no graph, which may have an edge a pair.
        heard = islice((each for group in groups for each in group.entries), _MOST_TRIES)
        short = [(hop,), *((hop, each) for each in heard if each is not hop)]
        closed = (each for each in short if _starts(each[-1], hop))
        return next(filter(_goes_on, chain(closed, islice(self._cycles(hop), _MOST_TRIES))), None)

    def _cycles(self, hop: Hop) -> Iterator[Loop]:
        """Yield the cycles that lead from a hop through others, the shortest first."""
        import networkx

        if hop in self._graph:
            for path in networkx.shortest_simple_paths(self._graph, hop.echo.fields, hop):
                if others := [each for each in path[:-1] if isinstance(each, Hop)]:
                    yield (hop, *others)

    @cached_property
    def _graph(self) -> "networkx.DiGraph[object]":
        """Build the graph of edges on cycles: from a hop to its event, its groups, their hops."""
        import networkx

        # Filters are compared only among the hops whose kinds of event lead back to them.
        kinds: networkx.DiGraph[object] = networkx.DiGraph()
        for hop in self._hops:
            kinds.add_edge(hop, hop.echo.event.topic)
            kinds.add_edges_from((topic, hop) for topic in hop.start.topics)
        circular = _on_cycles(kinds)
        hops = [each for each in self._hops if each in circular]
        index = _index_of(hops)
        graph: networkx.DiGraph[object] = networkx.DiGraph()
        heard_by = {hop: index.matching(hop.echo, in_doubt=False) for hop in hops}
        for hop, groups in heard_by.items():
            graph.add_edge(hop, hop.echo.fields)
            graph.add_edge(hop.echo.fields, id(groups))  # Alike events share one list.
        lists = {id(each): each for each in heard_by.values()}
        graph.add_edges_from((key, group) for key, groups in lists.items() for group in groups)
        for group in dict.fromkeys(group for groups in lists.values() for group in groups):
            graph.add_edges_from((group, hop) for hop in group.entries)
        return _on_cycles(graph)


def _index_of(hops: Iterable[Hop]) -> TriggerIndex[Hop]:
    """Index some hops by what starts them."""
    return TriggerIndex((topic, hop.condition, hop) for hop in hops for topic in hop.start.topics)


def _on_cycles(graph: "networkx.DiGraph[object]") -> "networkx.DiGraph[object]":
    """Return the graph of those edges that lie on a cycle."""
    import networkx

    parts = networkx.strongly_connected_components(graph)
    part_of = {node: at for at, part in enumerate(parts) for node in part}
    return networkx.DiGraph([(a, b) for a, b in graph.edges if part_of[a] == part_of[b]])


def files_of(loop: Loop) -> list[str]:
    """List the workflows that a loop's events start, without their children."""
    return list(dict.fromkeys(hop.start.member.name for hop in loop))


def remedy(hop: Hop, following: Hop) -> str:
    """Say how the trigger of one hop can leave out the event of the hop before it."""
    effect, event = hop.write.effect, hop.echo.event
    general = "give the trigger a `when` that this event does not meet"
    if event.provider == WEBHOOK:
        return "send a field that counts the rounds, and stop on it with an `if`"
    if effect.via == "push":
        leave_out = f"leave `{event.action}` out of the trigger's `actions`, or "
        return leave_out * bool(event.action) + general
    no_bots = tool_facts().chains.bot_filters.get(event.provider)
    if no_bots and (effect.as_app or event.provider != "github"):
        return f"add `{no_bots}` to the trigger's `when`"
    if effect.tool in tool_facts().chains.app_writes and not effect.span:
        paths = (each.path.segments for each in comparisons_in(following.condition))
        if any(path[-2:] in (("sender", "type"), ("user", "type")) for path in paths):
            return "the write goes out as the user, not as a bot; give it `identity: app`"
        return f"write with `identity: app`, and add `{no_bots}` to the trigger's `when`"
    if field := next((path for path, name in event.fields if name == "body"), None):
        test = f"{{ not: {{ path: trigger.payload.{field}, op: contains, value: MARK }} }}"
        return f"put a mark in the write's `body`, and add `{test}` to the trigger's `when`"
    return general


def _starts(hop: Hop, following: Hop) -> bool:
    """Tell whether the event of one hop meets the trigger and the guards of another."""
    return (
        hop.echo.event.topic in following.start.topics
        and hop.echo.fields.reduce(following.condition, in_doubt=False) != NEVER
        and arrives(hop.echo, following.condition)
    )


def _works_once(hop: Hop, loop: Loop) -> bool:
    """Tell whether a write causes nothing when the loop comes round to the same thing again."""
    event = hop.echo.event
    if event.if_changed:
        return not any(_changes(hop, loop, path, name) for path, name in event.fields)
    return event.once and not _is_undone(hop, loop)


def _changes(hop: Hop, loop: Loop, path: str, name: str) -> bool:
    """Tell whether an edit's input gives the field at `path` a new value in each lap."""
    if name not in hop.echo.event.inputs or name not in hop.write.effect.inputs:
        return False
    written, itself = str(hop.write.effect.inputs[name]), f"${{trigger.payload.{path}}}"
    rivals = (each.write.effect.inputs for each in loop if each.echo.event.if_changed)
    return (
        (itself in written and written != itself)
        or any("trigger." not in each for each in re.findall(r"\$\{[^}]*", written))
        or any(str(each.get(name, written)) != written for each in rivals)
    )


def _is_undone(hop: Hop, loop: Loop) -> bool:
    """Tell whether another write of a loop takes one back, as reopening an issue does."""
    if not (name := hop.echo.event.sets):
        return False

    def values(each: Hop) -> set[str]:
        """Return the values that a hop writes to the field, as text."""
        written = each.write.effect.inputs[name]
        return set(map(str, written if isinstance(written, list) else [written]))

    others = (values(each) for each in loop if each.echo.event.sets == name)
    return any(each.isdisjoint(values(hop)) and "${" not in str(each) for each in others)


def _goes_on(loop: Loop) -> bool:
    """Tell whether some first event keeps a cycle going for ever."""
    is_spent = any(_works_once(hop, loop) for hop in loop)
    if is_spent and not any(hop.echo.event.creates for hop in loop):
        return False
    names = {hop.start.member.name: hop.start.member.program.name for hop in loop}
    if len(set(names.values())) < len(names):  # The platform holds only one of two namesakes.
        return False
    needed = ALWAYS
    for _ in range(_MOST_LAPS):  # Go round backwards, until a lap asks for nothing new.
        before = needed
        for hop in reversed(loop):
            fields = Fields(hop.echo.fields.known, follows_copies=True)
            needed = all_of([hop.condition, fields.reduce(needed, in_doubt=False)])
        if needed in (NEVER, before):
            return needed != NEVER and can_hold(needed)
    return False
