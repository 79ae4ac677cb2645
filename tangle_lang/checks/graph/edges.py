"""Ids, `needs` and cycles."""

from collections.abc import Iterator

from tangle_lang.base.wording import listing, quote
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.preconditions import has_faulty_graph, when
from tangle_lang.checks.suggestions import not_one_of
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import SourceMap
from tangle_lang.semantic.tree import Need, Step, Unknown, UnknownStep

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


@when(has_faulty_graph)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report duplicate ids, `needs` that name no step, and cycles with no guard."""
    by_id, source_map = analysis.program.by_id, analysis.source_map
    for step in analysis.program.steps:
        if by_id[step.id] is not step:
            yield from _duplicate(source_map, by_id[step.id], step)
    for step, name in source_map.unresolved:
        if name.value and analysis.surely_lacks(name.value):
            others = [other for other in by_id if other != step.id]
            advice = f"the other steps are {listing(others)}" if others else "remove it"
            message = f"there is no step {quote(name.value)}"
            finding = not_one_of(UNKNOWN_NEED, name, message, others, advice)
            yield used_at(analysis, (*step.action.path, "needs"), finding)
    yield from _cycles(analysis)


def _duplicate(source_map: SourceMap, first: Step, second: Step) -> Iterator[Diagnostic]:
    """Report two steps with the same id, at one whose id is written out."""
    named, other = (second, first) if source_map.id(second) else (first, second)
    name, is_written = source_map.id(named), source_map.id(other) is not None
    if name and (is_written or not isinstance(other.action, Unknown)):
        whose = "is already the id of" if is_written else "is the default id of"
        message = f"{quote(named.id)} {whose} step {other.index + 1}"
        related = [Related(source_map.step(other), "the other step")]
        yield DUPLICATE_ID.at(name.span, message, "give each step its own id", related=related)


def _cycles(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report one shortest unguarded cycle in each strongly connected component."""
    edges = {
        (edge.source.index, edge.target.index): edge
        for edge in analysis.graph.edges
        if not edge.back
        and not isinstance(edge.target, UnknownStep)
        and analysis.graph.forward.leads(edge.target.index, edge.source.index)
    }
    if not edges:
        return
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph(list(edges))
    for component in networkx.strongly_connected_components(graph):
        upward = [
            (end, start) for start, end in edges if start >= end and {start, end} <= component
        ]
        if upward:
            head, tail = min(upward)
            route = [*networkx.shortest_path(graph, head, tail), head]
            yield _cycle(
                analysis.source_map, [edges[pair] for pair in networkx.utils.pairwise(route)]
            )


def _cycle(source_map: SourceMap, cycle: list[Need]) -> Diagnostic:
    """Report a cycle that has no guard, at the edge that closes it."""
    *onward, closing = cycle
    shown = " -> ".join([closing.target.id, *(edge.target.id for edge in cycle)])
    return UNGUARDED_CYCLE.at(
        source_map.need(closing),
        f"the cycle {shown} has no guarded edge",
        f"for a loop, write `{{ id: {closing.source.id}, when: … }}`; otherwise remove an edge",
        related=[Related(source_map.need(edge), _waiting(edge)) for edge in onward],
    )


def _waiting(edge: Need) -> str:
    """Say in words which step an edge makes its target wait for."""
    subject = "has no `needs`, so it" if edge.implicit else quote(edge.target.id)
    return f"{subject} waits for {quote(edge.source.id)}"
