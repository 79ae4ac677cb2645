"""Which workflows start which."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.checks.chains.hops import ActiveTrigger, Hop
from tangle_lang.checks.chains.index import Group, TriggerIndex, arrives
from tangle_lang.checks.chains.loops import Loop
from tangle_lang.checks.chains.values import ALWAYS, NEVER, all_of
from tangle_lang.fleet.members import Fleet, FleetWorkflow
from tangle_lang.semantic.tree import WorkflowRun
from tangle_lang.solver.solving import can_hold

MOST_LINKS = 100


class WorkflowLink(NamedTuple):
    """A step of one workflow that can start another."""

    source: FleetWorkflow
    step: str
    target: FleetWorkflow
    via: str
    """The event, or `webhook`, or `workflow.run`."""
    is_certain: bool = True
    """Whether the target's filters pass the event, and not just may."""

    @property
    def is_call(self) -> bool:
        """Tell whether the link runs its target as a child workflow."""
        return self.via == WorkflowRun.kind

    def to_json(self) -> dict[str, Json]:
        ends = {"from": self.source.file, "step": self.step, "to": self.target.file}
        return {**ends, "via": self.via, "certain": self.is_certain}


class ListedLinks(NamedTuple):
    """The links that are shown of a fleet."""

    links: list[WorkflowLink]
    cut_short: set[tuple[FleetWorkflow, str]]
    """The steps that may start more workflows than are listed."""


def links_in(fleet: Fleet) -> list[WorkflowLink]:
    """List all the links that begin or end at a chosen workflow, each once."""
    return _links(fleet, None).links


def listed_links(fleet: Fleet) -> ListedLinks:
    """List the links to show. Among many chosen workflows, there are `MOST_LINKS` for an event.

    Without that limit, workflows that all start each other would have a link for each pair.
    """
    return _links(fleet, MOST_LINKS if len(fleet.chosen) > MOST_LINKS else None)


def loops_in(fleet: Fleet) -> Iterator[Loop]:
    """Yield loops that together cover every write of the chosen workflows which lies on one."""
    covered: set[Hop] = set()
    for hop in (hop for each in fleet.chosen for hop in each.hops):
        if hop not in covered and (loop := fleet.loops.through(hop)):
            covered.update(loop)
            yield loop


def links_of(fleet: Fleet, loop: Loop) -> list[WorkflowLink]:
    """List the links that make up a loop, with its calls of children."""
    links = []
    for hop, after in pairwise((*loop, loop[0])):
        parent, call = fleet.owner_of(hop.start), hop.write.call
        if call and (child := fleet.child_of(parent, call)):
            links.append(WorkflowLink(parent, call.action.step.id, child, WorkflowRun.kind))
        links.append(_link(fleet, hop, after.start))
    return links


def children_first(fleet: Fleet, workflows: Sequence[FleetWorkflow]) -> list[FleetWorkflow]:
    """List some workflows in their order, with the descendants of each before it."""
    import networkx

    graph: networkx.DiGraph[FleetWorkflow] = networkx.DiGraph()
    graph.add_nodes_from(workflows)
    waiting = list(workflows)
    for parent in waiting:  # The list grows on the way.
        for _, child in fleet.children_of(parent):
            waiting += [child] * (child not in graph)
            graph.add_edge(parent, child)
    return list(networkx.dfs_postorder_nodes(graph))


def _index_of(workflows: Sequence[FleetWorkflow]) -> TriggerIndex[ActiveTrigger]:
    """Index the triggers of some workflows."""
    starts = (start for each in workflows for start in each.starts)
    return TriggerIndex((topic, each.condition, each) for each in starts for topic in each.topics)


def _links(fleet: Fleet, most: int | None) -> ListedLinks:
    """List the links that begin or end at a chosen workflow, up to `most` for each event."""
    chosen, found, cut_short = set(fleet.chosen), dict[object, WorkflowLink](), set()
    everyone = _index_of(fleet.workflows)
    ours = _index_of(fleet.chosen) if len(chosen) < len(fleet.workflows) else everyone
    for workflow in fleet.workflows:
        calls = fleet.children_of(workflow)
        links = [WorkflowLink(workflow, e.action.step.id, to, WorkflowRun.kind) for e, to in calls]
        for hop in workflow.hops:
            writer, effect = fleet.place_of(hop.start, hop.write)
            listeners = everyone if writer in chosen else ours
            groups = listeners.matching(hop.echo, True, most and most + 1)
            links += islice(_links_of_event(fleet, hop, groups), most)
            if most and sum(len(each.entries) for each in groups) > most:
                cut_short.add((writer, effect.action.step.id))
        for link in (each for each in links if each.source in chosen or each.target in chosen):
            key = link[:-1]
            if link.is_certain or key not in found:
                found[key] = link
    return ListedLinks(sorted(found.values(), key=lambda each: each.source.file), cut_short)


def _links_of_event(
    fleet: Fleet, hop: Hop, groups: list[Group[ActiveTrigger]]
) -> Iterator[WorkflowLink]:
    """Yield the links from a write to the triggers, among some groups, that its event passes."""
    for group in groups:
        first = group.entries[0]
        is_certain = arrives(hop.echo, group.condition) and _passes(hop, first, False)
        if is_certain or _passes(hop, first, True):
            link = _link(fleet, hop, first, is_certain)
            yield from (link._replace(target=fleet.owner_of(each)) for each in group.entries)


def _passes(hop: Hop, start: ActiveTrigger, in_doubt: bool) -> bool:
    """Tell whether a hop's event can pass a trigger's condition, or if `in_doubt`, may."""
    needed = hop.echo.fields.reduce(start.condition, in_doubt)
    return needed == ALWAYS or (needed != NEVER and can_hold(all_of([hop.condition, needed])))


def _link(fleet: Fleet, hop: Hop, start: ActiveTrigger, is_certain: bool = True) -> WorkflowLink:
    """Build the link from the step that makes a write to the workflow that it starts."""
    source, effect = fleet.place_of(hop.start, hop.write)
    return WorkflowLink(
        source, effect.action.step.id, fleet.owner_of(start), str(hop.echo), is_certain
    )
