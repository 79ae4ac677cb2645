"""Loops: their budget, and what happens to the edges that leave them."""

import json
from collections.abc import Iterator

from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import has_loop, when
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Related, Rule, replace
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.facts import facts_of
from tangle_lang.semantic.sites import Predicate
from tangle_lang.semantic.tree import Need, Step
from tangle_lang.syntax.editing import separator_before
from tangle_lang.syntax.nodes import Mapping, key_at
from tangle_lang.syntax.scalars import as_scalar, in_flow_style

GUARDED_LOOP_EXIT = Rule(
    "guarded_loop_exit",
    "warning",
    "logic",
    """A guarded edge leaves a loop, in a project that has `rejudge-guards = false`. Under that
    rule, which is the first edition's, a guard that was false once stays dead for the whole run, so
    the edge works only if the loop ends in its first round. Use a plain `needs` and an `if`. By
    default, guards are judged again each round, and this is not reported.""",
    """
    - id: ask
      needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: later } }]
      decision: { title: Ship it?, options: [ship, later] }
    - [-needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: ship } }]-]{+needs: [ask]
      if: { path: steps.ask.choice, op: eq, value: ship }+}
      notify: { url: "https://example.com/ship", secret: wns_ship }
    """,
    needs="guards judged once",
    explains=["dead step"],
)
NO_SECOND_ROUND = Rule(
    "loop_cannot_repeat",
    "warning",
    "logic",
    """A workflow has a loop, and `maxNodeVisits: 1`. The first visit uses that budget up, so the
    run fails with `CYCLE_BUDGET_EXCEEDED` whenever the loop would go round.""",
    """
    maxNodeVisits: [-1-]{+5+}
    do:
      - id: ask
        needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: later } }]
        decision: { title: Ship it?, options: [ship, later] }
    """,
    explains=["no second round"],
)


@when(has_loop)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report loops that cannot repeat, and guarded exits that only a first round can take."""
    graph = analysis.graph
    if not graph.has_loops or not graph.is_known:
        return
    if analysis.program.max_node_visits == 1 and (budget := analysis.root.get("maxNodeVisits")):
        message = "this allows no second round, so the run fails when its loop repeats"
        yield NO_SECOND_ROUND.at(budget.span, message, "write the most rounds that you expect")
    if not analysis.program.rejudges_guards:
        yield from _guarded_exits(analysis, _rerun_steps(analysis))


def _rerun_steps(analysis: Analysis) -> set[Step]:
    """Return the steps on a cycle, and those that follow them whatever happens."""
    graph, rerun = analysis.graph, set()
    for step in graph.in_order:
        follows = step.join != "any_failed" and any(edge.source in rerun for edge in step.needs)
        unconditional = all(
            not edge.when and (edge.source in rerun or not edge.source.may_repeat)
            for edge in step.needs
        )
        if graph.reach.on_cycle(step.index) or (follows and unconditional):
            rerun.add(step)
    return rerun


def _guarded_exits(analysis: Analysis, rerun: set[Step]) -> Iterator[Diagnostic]:
    """Report guarded edges that leave a loop, and stay dead once their guard is false."""
    graph = analysis.graph
    guards = [(edge, guard) for edge in graph.edges if (guard := analysis.guard_of(edge))]
    to_repeat = {key for edge, guard in guards if edge.back for key in facts_of(guard)}
    for edge, guard in guards:
        leaves = edge.source in rerun and not graph.leads(edge.target, edge.source)
        changes = any(test.read.step in rerun for test in guard.tests)
        facts = facts_of(guard)
        holds_until_the_end = facts and facts.keys() <= to_repeat
        if leaves and changes and not holds_until_the_end:
            yield _dead_exit(analysis, edge, guard)


def _dead_exit(analysis: Analysis, edge: Need, guard: Predicate) -> Diagnostic:
    """Report one guarded edge out of a loop that no later round can take."""
    source, target = quote(edge.source.id), quote(edge.target.id)
    loops = [each for each in analysis.graph.edges if each.back]
    back = next((each for each in loops if analysis.graph.leads(each.target, edge.source)), None)
    return GUARDED_LOOP_EXIT.at(
        (key_at(analysis.root, guard.path) or guard.node).span,
        f"once false for {source}, this stays dead and no later round can release {target}",
        f"write `needs: [{edge.source.id}]`, and move the guard into an `if`",
        _move_to_if(analysis, edge, guard),
        [Related(analysis.source_map.need(back), "this edge starts another round")] if back else [],
    )


def _move_to_if(analysis: Analysis, edge: Need, guard: Predicate) -> Fix | None:
    """Return the fix that moves an edge's guard into an `if`, if that keeps the meaning.

    Unlike a guard, an `if` does not stop the steps that follow.
    """
    step, source = edge.target, analysis.source
    node, before = analysis.source_map.node(step), analysis.graph.certainly_before(step)
    reads_earlier = all(not test.read.step or test.read.step in before for test in guard.tests)
    is_simple = len(step.needs) == 1 and not step.action.condition and step.join == "all"
    is_last = not analysis.graph.downstream(step)
    if not (reads_earlier and is_simple and is_last and isinstance(node, Mapping)):
        return None
    span = node.keys["needs"].start, node.entries["needs"].end
    if span[0] > span[1] or set(source[span]) & set("#&*"):
        return None  # It would lose a comment, an anchor or an alias.
    needs = f"needs: [{as_scalar(edge.source.id, flow=True)}]"
    condition = in_flow_style(guard.node.value, _scalar_in_flow)
    text = f"{needs}{separator_before(source, node, 'needs')}if: {condition}"
    return replace(span, text, "Move the guard into an `if`", safe=False)


def _scalar_in_flow(value: Json) -> str:
    """Format a scalar for use in flow-style YAML."""
    return as_scalar(value, flow=True) if isinstance(value, str) else json.dumps(value)
