"""Steps that no run can reach, and pauses that can meet."""

from collections.abc import Hashable, Iterator
from itertools import combinations

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.model.kinds import KINDS
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.facts import Facts, conflict, facts_of, is_fact, requirements
from tangle_lang.semantic.tree import Step, is_known
from tangle_lang.syntax.nodes import key_at

NEVER_RELEASED = Rule(
    "join_never_releases",
    "warning",
    "logic",
    """No run can release this step, so it is always skipped. Either it needs all of several routes
    that exclude each other, or it waits for a failure that `onError: continue` absorbs first.""",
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
)
OVERLAPPING_WAITS = Rule(
    "overlapping_waits",
    "warning",
    "logic",
    """Two decisions or waits lie on parallel branches, but a run parks on only one at a time.
    While it waits for the first, it misses the second one's event.""",
    """
    - id: legal
      decision: { title: Legal sign-off?, options: [yes, no] }
    - id: finance
      needs: [{+legal+}]
      decision: { title: Finance sign-off?, options: [yes, no] }
    """,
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

_PAUSES = [kind for kind, config in KINDS.items() if config.family in ("wait", "decision")]


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    steps, graph = analysis.program.steps, analysis.graph
    if not graph.is_known:
        return
    handlers = [step for step in steps if step.join == "any_failed"]
    yield from filter(None, (_idle_handler(analysis, step) for step in handlers))
    yield from _below_handlers(analysis)
    pauses = [step for step in steps if step.action.kind in _PAUSES]
    is_routed = any(edge.when or edge.target.join != "all" for edge in graph.edges)
    if is_routed or len(pauses) > 1:
        needed = requirements(analysis)
        yield from _exclusive_routes(analysis, needed)
        yield from _overlaps(analysis, pauses, needed)


def _below_handlers(analysis: Analysis) -> Iterator[Diagnostic]:
    for edge in analysis.graph.edges:
        if edge.implicit and edge.source.join == "any_failed" and not edge.target.action.condition:
            message = f"this waits for {quote(edge.source.id)}, and so runs only after a failure"
            span = analysis.source_map.step(edge.target)
            yield IMPLICIT_AFTER_HANDLER.at(span, message, "write its `needs`")


def _idle_handler(analysis: Analysis, step: Step) -> Diagnostic | None:
    node_of = analysis.source_map.node
    modes = [node_of(edge.source).text("onError") for edge in step.needs if not edge.back]
    absorbers = [mode for mode in modes if mode and mode.value == "continue"]
    join = node_of(step).get("join")
    if join and not modes:
        message = "this step waits for no other, so no failure releases it and it starts at once"
        return NEVER_RELEASED.at(join.span, message, "list in `needs` the steps that may fail")
    if not join or len(absorbers) < len(modes):
        return None
    related = [Related(each.span, "this absorbs the failure") for each in absorbers]
    message = "every step that this waits for has `onError: continue`, so none of them ever fails"
    return NEVER_RELEASED.at(join.span, message, "remove `onError: continue`", related=related)


def _exclusive_routes(analysis: Analysis, needed: dict[Step, Facts]) -> Iterator[Diagnostic]:
    graph, dead = analysis.graph, set()
    for step in graph.in_order:
        stable = [f for f in needed[step].values() if not (f.step and f.step.may_repeat)]
        if not (pair := conflict(stable)) or _can_be_entered_from_behind(analysis, step):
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
    """A back-edge needs no join, and it can fire if another step of its loop has a way in."""
    graph = analysis.graph
    loop = (each for each in graph.route_to(step) if graph.leads(step, each))
    return any(each.join != "all" for each in loop)


def _overlaps(
    analysis: Analysis, pauses: list[Step], needed: dict[Step, Facts]
) -> Iterator[Diagnostic]:
    graph, reported = analysis.graph, set()
    for first, second in combinations(pauses, 2):
        if second in reported or graph.leads(first, second) or graph.leads(second, first):
            continue
        if not _look_exclusive(analysis, first, second, needed):
            reported.add(second)
            yield OVERLAPPING_WAITS.at(
                analysis.source_map.key(second.action),
                f"this can park while {quote(first.id)} does, but a run parks on one at a time",
                f"add {quote(first.id)} to `needs`",
                related=[Related(analysis.source_map.key(first.action), "the other pause")],
            )


def _look_exclusive(
    analysis: Analysis, first: Step, second: Step, needed: dict[Step, Facts]
) -> bool:
    """Whether two steps depend on the same data in different ways, as the arms of a choice do."""
    if _has_loose_guard(analysis, first, second) or _has_loose_guard(analysis, second, first):
        return True
    one, other = (needed[step] | facts_of(analysis.if_of(step.action)) for step in (first, second))
    return not _own_subjects(one, other).isdisjoint(_own_subjects(other, one))


def _own_subjects(facts: Facts, others: Facts) -> set[Hashable]:
    return {fact.subject for key, fact in facts.items() if key not in others}


def _has_loose_guard(analysis: Analysis, step: Step, other: Step) -> bool:
    """Whether a condition that the facts do not capture stands on the way to only this step."""
    own = set(analysis.graph.route_to(step)) - set(analysis.graph.route_to(other))
    guards = [analysis.guard_of(edge) for each in own for edge in each.needs]
    predicates = [each for each in (analysis.if_of(step.action), *guards) if each]
    has_choice = any(each.join != "all" and len(each.needs) > 1 for each in own)
    return has_choice or not all(
        is_known(each.condition) and all(map(is_fact, each.tests)) for each in predicates
    )
