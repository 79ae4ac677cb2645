"""Decisions whose answer changes nothing."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.expressions.tree import accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Action, Decision, ScriptRun, Step, Unknown, is_known

UNUSED_CHOICE = Rule(
    "choice_gates_nothing",
    "warning",
    "logic",
    """Steps that write follow a decision, and none of them depends on its `choice`. A decision only
    records the answer, so rejecting ships too. An `if` covers its own step, not those after it.""",
    """
    - id: gate
      decision: { title: Ship it?, options: [ship, hold] }
    - {+if: { path: steps.gate.choice, op: eq, value: ship }
      +}notify: { url: "https://example.com/ship", secret: wns_ship }
    """,
)

_MOST_SHOWN = 3


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    if not analysis.graph.is_known:
        return
    for decision in analysis.written_as(Decision):
        later = set(analysis.graph.downstream(decision.step))
        writers = [
            action
            for action in analysis.program.actions
            if action.step in later and _is_planned_write(action)
        ]
        if decision.parent or not writers or not all(_is_legible(analysis, step) for step in later):
            continue
        if _steered_by(analysis, decision.step).isdisjoint(action.step for action in writers):
            shown = writers[:_MOST_SHOWN]
            yield UNUSED_CHOICE.at(
                analysis.source_map.key(decision),
                f"whatever is chosen in {quote(decision.step.id)}, the writes after it go ahead",
                f"give each an `if` that tests `steps{accessor(decision.step.id)}.choice`",
                related=[
                    Related(analysis.source_map.key(each), "this writes anyway") for each in shown
                ],
            )


def _is_planned_write(action: Action) -> bool:
    handles_failure = action.placement == "fallback" or action.step.join == "any_failed"
    return not handles_failure and writes(action)


def _is_legible(analysis: Analysis, step: Step) -> bool:
    """Whether a step and its conditions have no fault. One that has is reported as that fault."""
    found = (analysis.if_of(step.action), *map(analysis.guard_of, step.needs))
    predicates = [each for each in found if each]
    if isinstance(step.action, Unknown) or not all(is_known(each.condition) for each in predicates):
        return False
    reads = [test.read for each in predicates for test in each.tests]
    return all(
        read.resolution.missing is None and (read.step or read.path.root == "trigger")
        for read in reads
    )


def _steered_by(analysis: Analysis, decision: Step) -> set[Step]:
    """Return the steps whose running, or whose input, depends on the choice."""
    reads: dict[Step, list[Read]] = {}
    for read in analysis.reads:
        edge, action = read.site.scope.edge, read.site.scope.action
        if action and read.step and not (edge and edge.back):
            reads.setdefault(action.step, []).append(read)
    routed: set[Step] = set()  # The run gets past these only on some choices.
    informed: set[Step] = set()  # The output of these can tell the choice.
    steered: set[Step] = set()
    for step in analysis.graph.in_order:
        places = {
            read.site.scope.place
            for read in reads.get(step, [])
            if _is_choice(read, decision)
            or read.step in (informed if read.site.scope.place == "config" else steered)
        }
        follows_route = any(edge.source in routed and not edge.back for edge in step.needs)
        if "guard" in places or follows_route or (places and _may_abort(step.action)):
            routed.add(step)
        if "config" in places:
            informed.add(step)
        if places or step in routed:
            steered.add(step)
    return steered


def _may_abort(action: Action) -> bool:
    """A script that throws on some choices stops the steps after it, as a guard does."""
    is_script = isinstance(action, ScriptRun)
    return is_script and "throw" in action.config["source"] and action.on_error == "fail"


def _is_choice(read: Read, decision: Step) -> bool:
    return read.step is decision and read.fields[:1] in ((), ("choice",), ("timedOut",))
