"""Ids, `needs` and cycles."""

from collections.abc import Iterator

from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.outline import Edge, Step
from tangle_lang.syntax.editing import respell

DUPLICATE_ID = Rule(
    "duplicate_step_id",
    "error",
    "graph",
    """Two steps have the same id. A step with none is `step-N`, by its position from 1.""",
    """
    - id: pause
      wait.timer: { seconds: 60 }
    - id: [-pause-]{+soak+}
      wait.timer: { seconds: 3600 }
    """,
)
UNKNOWN_NEED = Rule(
    "unknown_need",
    "error",
    "graph",
    """`needs` names a step that does not exist.""",
    """
    - id: pause
      wait.timer: { seconds: 60 }
    - needs: [[-pauses-]{+pause+}]
      wait.timer: { seconds: 3600 }
    """,
)
UNGUARDED_CYCLE = Rule(
    "unguarded_cycle",
    "error",
    "graph",
    """Steps wait for each other in a circle that no guard can open or close. Remember that a
    step with no `needs` waits for the one above it.""",
    """
    - id: pause
      needs: [[-ask-]{+{ id: ask, when: { path: steps.ask.choice, op: eq, value: later } }+}]
      wait.timer: { seconds: 3600 }
    - id: ask
      decision: { title: Done yet?, options: [done, later] }
    """,
)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    outline = analysis.outline
    for step in outline.steps:
        if (first := outline.by_id[step.id]) is not step:
            yield from _duplicate(first, step)
    for step, name in outline.unknown_needs:
        if name.value and outline.surely_lacks(name.value):
            others = [other for other in outline.by_id if other != step.id]
            meant = suggest(name.value, others)
            otherwise = f"the other steps are {listing(others)}" if others else "remove it"
            advice = did_you_mean(meant, otherwise)
            message = f"there is no step {quote(name.value)}"
            yield UNKNOWN_NEED.at(name.span, message, advice, respell(name, meant, safe=False))
    if not analysis.graph.is_sure:
        yield from _cycles(analysis)


def _duplicate(first: Step, second: Step) -> Iterator[Diagnostic]:
    named, other = (second, first) if second.id_node else (first, second)
    if named.id_node and (other.id_node or not other.unsure):
        whose = "is already the id of" if other.id_node else "is the default id of"
        message = f"{quote(named.id)} {whose} step {other.index + 1}"
        related = [Related(other.span, "the other step")]
        yield DUPLICATE_ID.at(named.span, message, "give each step its own id", related=related)


def _cycles(analysis: Analysis) -> Iterator[Diagnostic]:
    """One shortest cycle for each knot of steps."""
    edges = {
        (edge.source.index, edge.target.index): edge
        for edge in analysis.graph.edges
        if not edge.back
        and not edge.target.unsure
        and analysis.graph.forward.leads(edge.target.index, edge.source.index)
    }
    if not edges:
        return
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph(list(edges))
    for knot in networkx.strongly_connected_components(graph):
        upward = [(end, start) for start, end in edges if start >= end and {start, end} <= knot]
        if upward:
            head, tail = min(upward)
            route = [*networkx.shortest_path(graph, head, tail), head]
            yield _cycle([edges[pair] for pair in networkx.utils.pairwise(route)])


def _cycle(cycle: list[Edge]) -> Diagnostic:
    *onward, closing = cycle
    shown = " -> ".join([closing.target.id, *(edge.target.id for edge in cycle)])
    return UNGUARDED_CYCLE.at(
        (closing.name or closing.target).span,
        f"the cycle {shown} has no guarded edge",
        f"for a loop, write `{{ id: {closing.source.id}, when: … }}`; otherwise remove an edge",
        related=map(_waiting, onward),
    )


def _waiting(edge: Edge) -> Related:
    source = quote(edge.source.id)
    if edge.name:
        return Related(edge.name.span, f"{quote(edge.target.id)} waits for {source}")
    return Related(edge.target.span, f"has no `needs`, so it waits for {source}")
