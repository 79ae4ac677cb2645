"""Steps that no run can reach, or that only a failure does."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import has_branching, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.facts import ConditionFacts, exclusive_pair, requirements
from tangle_lang.semantic.tree import Step
from tangle_lang.syntax.nodes import key_at

NEVER_RELEASED = Rule(
    "join_never_releases",
    "warning",
    "logic",
    """No run can release this step, so it is always skipped. Either it needs all of several routes
    that exclude each other, or it waits for a failure that `onError: continue` absorbs first. A
    handler that only some of its `needs` can release is reported too.""",
    """
    - id: ask
      decision: { title: Which plan?, options: [fast, slow] }
    - id: fast
      needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: fast } }]
      wait.timer: { seconds: 60 }
    - id: slow
      needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: slow } }]
      wait.timer: { seconds: 3600 }
    - needs: [fast, slow]{+
      join: any+}
      agent.run: { profile: writer, prompt: Report. }
    """,
    explains=["dead step"],
)
IMPLICIT_AFTER_HANDLER = Rule(
    "implicit_after_handler",
    "hint",
    "logic",
    """A step with no `needs` stands below a failure handler. It waits for the step above it, so
    it runs only when something has failed.""",
    """
    - id: build
      agent.run: { profile: builder, prompt: Build it. }
    - join: any_failed
      agent.run: { profile: debugger, prompt: Explain the failure. }
    - {+needs: [build]
      +}agent.run: { profile: writer, prompt: Announce the build. }
    """,
)


@when(has_branching)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report steps that can never be released, or that follow a failure handler by default."""
    steps, graph = analysis.program.steps, analysis.graph
    if not graph.is_known:
        return
    handlers = (step for step in steps if step.join == "any_failed")
    yield from filter(None, (_idle_handler(analysis, each) for each in handlers))
    yield from _below_handlers(analysis)
    if any(edge.when or edge.target.join != "all" for edge in graph.edges):
        yield from _exclusive_routes(analysis, requirements(analysis))


def _below_handlers(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report steps with no `needs` that stand below a failure handler, and so wait for it."""
    for edge in analysis.graph.edges:
        if edge.implicit and edge.source.join == "any_failed" and not edge.target.action.condition:
            message = f"this waits for {quote(edge.source.id)}, and so runs only after a failure"
            span = analysis.source_map.step(edge.target)
            yield IMPLICIT_AFTER_HANDLER.at(span, message, "write its `needs`")


def _idle_handler(analysis: Analysis, step: Step) -> Diagnostic | None:
    """Report a `join: any_failed` step that some or all of its `needs` can never release."""
    node_of = analysis.source_map.node
    sources = [edge.source for edge in step.needs if not edge.back]
    join = node_of(step).find("join")
    if join and not sources:
        message = "this step waits for no other, so no failure releases it and it starts at once"
        return NEVER_RELEASED.at(join.span, message, "list in `needs` the steps that may fail")
    absorbing = [each for each in sources if each.action.on_error == "continue"]
    if not join or not absorbing:
        return None
    absorbers = filter(None, (node_of(each).find("onError") for each in absorbing))
    related = [Related(each.span, "this absorbs the failure") for each in absorbers]
    if len(absorbing) < len(sources):
        name, edge = quote(absorbing[0].id), next(e for e in step.needs if e.source in absorbing)
        return NEVER_RELEASED.at(
            analysis.source_map.need(edge),
            f"{name} has `onError: continue`, so its failure never releases {quote(step.id)}",
            f"remove `onError: continue` from {name}, or take it out of these `needs`",
            related=related,
        )
    message = "every step that this waits for has `onError: continue`, so none of them ever fails"
    return NEVER_RELEASED.at(join.span, message, "remove `onError: continue`", related=related)


def _exclusive_routes(
    analysis: Analysis, needed: dict[Step, ConditionFacts]
) -> Iterator[Diagnostic]:
    """Report steps that need all of several routes which exclude each other."""
    graph, dead = analysis.graph, set()
    for step in graph.in_order:
        stable = [f for f in needed[step].values() if not (f.step and f.step.may_repeat)]
        if not (pair := exclusive_pair(stable)) or _can_be_entered_from_behind(analysis, step):
            continue
        dead.add(step)
        edges = [edge for edge in step.needs if not edge.back]
        if len(edges) > 1 and step.join == "all" and not any(edge.source in dead for edge in edges):
            node = analysis.source_map.node(step)
            yield NEVER_RELEASED.at(
                (key_at(node, ("needs",)) or node).span,
                f"{quote(step.id)} needs all of these, but no run takes all their routes",
                "add `join: any` to run it after whichever route is taken",
                related=[
                    Related(pair[0].span, "one route needs this"),
                    Related(pair[1].span, "another needs this"),
                ],
            )


def _can_be_entered_from_behind(analysis: Analysis, step: Step) -> bool:
    """Tell whether a back-edge may release a step, whatever its own join says.

    A back-edge needs no join, and it can fire if another step of its loop has a way in.
    """
    graph = analysis.graph
    loop = (each for each in graph.route_to(step) if graph.leads(step, each))
    return any(each.join != "all" for each in loop)
