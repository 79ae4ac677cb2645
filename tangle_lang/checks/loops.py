"""What happens to the edges that leave a loop."""

import json
from collections.abc import Iterator

from tangle_lang.analysis.effects import writes
from tangle_lang.analysis.facts import facts_of
from tangle_lang.analysis.outline import Edge, Step
from tangle_lang.analysis.sites import Predicate
from tangle_lang.analysis.workflow import Analysis
from tangle_lang.diagnostics import Diagnostic, Fix, Related, Rule, replace
from tangle_lang.syntax.nodes import Mapping, key_at
from tangle_lang.syntax.scalars import as_scalar
from tangle_lang.values import Json
from tangle_lang.wording import quote

GUARDED_LOOP_EXIT = Rule(
    "guarded_loop_exit",
    "warning",
    "logic",
    """A guarded edge leaves a loop. A guard that was false once stays dead for the whole run, so
    the edge works only if the loop ends in its first round. Use a plain `needs` and an `if`. Some
    of the platform's templates assume that guards are judged afresh each round; if your deployment
    does that, `--rejudge-guards` turns this rule off.""",
    """
    - id: ask
      needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: later } }]
      decision: { title: Ship it?, options: [ship, later] }
    - [-needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: ship } }]-]{+needs: [ask]
      if: { path: "steps[0].choice", op: eq, value: ship }+}
      notify: { url: "https://example.com/ship", secret: wns_ship }
    """,
)
WRITES_EVERY_ROUND = Rule(
    "writes_every_round",
    "hint",
    "logic",
    """A step that writes follows a loop with no guard and no `if`. It does not wait for the loop to
    end: it runs in every round.""",
    """
    - id: ask
      needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: later } }]
      decision: { title: Ship it?, options: [ship, later] }
    - {+if: { path: "steps[0].choice", op: eq, value: ship }
      +}notify: { url: "https://example.com/ship", payload: { choice: "${steps.ask.choice}" } }
    """,
)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    graph = analysis.graph
    if not graph.has_loops or not graph.is_sure:
        return
    rerun = _rerun_steps(analysis)
    for step in rerun:
        action = step.action
        is_bare = not graph.reach.on_cycle(step.index) and not step.node.get("if")
        if is_bare and writes(action.kind, action.config.value):
            message = "this runs in every round of the loop above it"
            yield WRITES_EVERY_ROUND.at(
                step.span, message, "add an `if` that holds in the last round"
            )
    if analysis.environment.rejudge_guards:
        return
    guards = [(edge, guard) for edge in graph.edges if (guard := analysis.guard_of(edge))]
    to_repeat = {key for edge, guard in guards if edge.back for key in facts_of(guard)}
    for edge, guard in guards:
        leaves = edge.source in rerun and not graph.leads(edge.target, edge.source)
        changes = any(test.read and test.read.step in rerun for test in guard.tests)
        facts = facts_of(guard)
        if leaves and changes and not (facts and facts.keys() <= to_repeat):
            yield _dead_exit(analysis, edge, guard)


def _rerun_steps(analysis: Analysis) -> dict[Step, None]:
    """The steps on a cycle, and those that follow them whatever happens."""
    rerun: dict[Step, None] = {}
    for step in analysis.graph.in_order:
        follows = any(edge.source in rerun for edge in step.needs)
        unconditional = all(
            not edge.when and (edge.source in rerun or not analysis.graph.may_repeat(edge.source))
            for edge in step.needs
        )
        if analysis.graph.reach.on_cycle(step.index) or (
            follows and unconditional and step.join != "any_failed"
        ):
            rerun[step] = None
    return rerun


def _dead_exit(analysis: Analysis, edge: Edge, guard: Predicate) -> Diagnostic:
    source, target = quote(edge.source.id), quote(edge.target.id)
    loops = [each for each in analysis.graph.edges if each.back and each.name]
    back = next((each for each in loops if analysis.graph.leads(each.target, edge.source)), None)
    return GUARDED_LOOP_EXIT.at(
        (key_at(analysis.root, guard.path) or guard.node).span,
        f"once false for {source}, this stays dead and no later round can release {target}",
        f"write `needs: [{edge.source.id}]`, and move the guard into an `if`",
        _move_to_if(analysis, edge, guard),
        [Related(back.name.span, "this edge starts another round")] if back and back.name else [],
    )


def _move_to_if(analysis: Analysis, edge: Edge, guard: Predicate) -> Fix | None:
    """Offered only where it keeps the meaning: an `if` does not stop the steps that follow."""
    step, source = edge.target, analysis.source
    reads_earlier = all(
        t.read and (not t.read.step or t.read.step.index < step.index) for t in guard.tests
    )
    is_simple = len(step.needs) == 1 and not step.node.get("if") and step.join == "all"
    if not (
        reads_earlier and is_simple and isinstance(step.node, Mapping)
    ) or analysis.graph.downstream(step):
        return None
    span = step.node.keys["needs"].start, step.node.entries["needs"].end
    if span[0] > span[1] or set(source[span]) & set("#&*"):
        return None
    separator = (
        ", " if step.node.flow else source.newline + " " * (source.position(span[0]).column - 1)
    )
    text = (
        f"needs: [{as_scalar(edge.source.id, flow=True)}]{separator}if: {_flow(guard.node.value)}"
    )
    return replace(span, text, "Move the guard into an `if`", safe=False)


def _flow(value: Json) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{_flow(key)}: {_flow(each)}" for key, each in value.items()) + " }"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return as_scalar(value, flow=True) if isinstance(value, str) else json.dumps(value)
