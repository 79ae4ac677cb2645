"""Which workflows start which."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.checks.chains.hops import ActiveTrigger, Hop
from tangle_lang.checks.chains.index import TriggerIndex, arrives
from tangle_lang.checks.chains.loops import Loop
from tangle_lang.checks.chains.values import ALWAYS, NEVER, all_of
from tangle_lang.fleet.members import Fleet, FleetWorkflow
from tangle_lang.semantic.tree import WorkflowRun
from tangle_lang.solver.solving import can_hold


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


def links_in(fleet: Fleet) -> list[WorkflowLink]:
    """List the links that begin or end at a chosen workflow, each once."""
    chosen, found = set(fleet.chosen), dict[object, WorkflowLink]()
    everyone = _index_of(fleet.workflows)
    ours = _index_of(fleet.chosen) if len(chosen) < len(fleet.workflows) else everyone
    for workflow in fleet.workflows:
        writers = {fleet.place_of(hop.start, hop.write)[0] for hop in workflow.hops}
        for link in _links_from(fleet, workflow, everyone if writers & chosen else ours):
            key = link._replace(is_certain=True)
            if chosen & {link.source, link.target} and (link.is_certain or key not in found):
                found[key] = link
    return sorted(found.values(), key=lambda each: each.source.file)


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


def _links_from(
    fleet: Fleet, workflow: FleetWorkflow, listeners: TriggerIndex[ActiveTrigger]
) -> Iterator[WorkflowLink]:
    """Yield a workflow's links to its children, and to those of the `listeners` that it starts."""
    for call, child in fleet.children_of(workflow):
        yield WorkflowLink(workflow, call.action.step.id, child, WorkflowRun.kind)
    for hop in workflow.hops:
        for group in listeners.matching(hop.echo, in_doubt=True):
            is_certain = arrives(hop.echo, group.condition) and _passes(
                hop, group.entries[0], False
            )
            if is_certain or _passes(hop, group.entries[0], True):
                link = _link(fleet, hop, group.entries[0], is_certain)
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
