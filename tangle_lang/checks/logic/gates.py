"""Decisions whose answer changes nothing."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.old_sites import Read
from tangle_lang.semantic.outline import Action, Step

UNUSED_CHOICE = Rule(
    "choice_gates_nothing",
    "warning",
    "logic",
    """Steps that write follow a decision, and none of them depends on its `choice`. A decision only
    records the answer, so rejecting ships too. An `if` covers its own step, not those after it.""",
    """
    - decision: { title: Ship it?, options: [ship, hold] }
    - {+if: { path: "steps[0].choice", op: eq, value: ship }
      +}notify: { url: "https://example.com/ship", secret: wns_ship }
    """,
)

_MOST_SHOWN = 3


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    if not analysis.graph.is_sure:
        return
    for decision in analysis.actions("decision"):
        later = set(analysis.graph.downstream(decision.step))
        writers = [
            action
            for action in analysis.outline.actions
            if action.step in later and _is_planned_write(action)
        ]
        if decision.parent or not writers or not all(_is_legible(analysis, step) for step in later):
            continue
        if _steered_by(analysis, decision.step).isdisjoint(action.step for action in writers):
            shown = writers[:_MOST_SHOWN]
            yield UNUSED_CHOICE.at(
                decision.key.span,
                f"whatever is chosen in {quote(decision.step.id)}, the writes after it go ahead",
                f"give each an `if` that tests `steps[{decision.step.index}].choice`",
                related=[Related(each.key.span, "this writes anyway") for each in shown],
            )


def _is_planned_write(action: Action) -> bool:
    handles_failure = action.placement == "fallback" or action.step.join == "any_failed"
    return not handles_failure and writes(action.kind, action.config.value)


def _is_legible(analysis: Analysis, step: Step) -> bool:
    """A gate with a fault in it is reported as that fault."""
    conditions = [analysis.if_of(step.action), *map(analysis.guard_of, step.needs)]
    reads = [test.read for each in conditions if each for test in each.tests]
    return not analysis.has_fault_within(step.action.path) and all(
        read and read.resolution.missing is None and (read.step or read.path.root == "trigger")
        for read in reads
    )


def _steered_by(analysis: Analysis, decision: Step) -> set[Step]:
    """The steps whose running, or whose input, depends on the choice."""
    reads: dict[Step, list[Read]] = {}
    for read in analysis.reads:
        edge, action = read.site.scope.edge, read.site.scope.action
        if action and read.step and not (edge and edge.back):
            reads.setdefault(action.step, []).append(read)
    routed: set[Step] = set()  # the run gets past them only on some choices
    informed: set[Step] = set()  # their output can tell the choice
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
    source = action.config.text("source") if action.kind == "script.run" else None
    on_error = action.node.get("onError")
    return bool(source and "throw" in source.value) and (not on_error or on_error.value == "fail")


def _is_choice(read: Read, decision: Step) -> bool:
    return read.step is decision and read.fields[:1] in ((), ("choice",), ("timedOut",))
