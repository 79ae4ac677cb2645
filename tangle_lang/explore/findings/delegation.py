"""Critical writes that ignore the answer which a mapped child was started to get."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import call_of
from tangle_lang.explore.findings.approvals import UNAPPROVED_WRITE
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.conditions import Comparison
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import Effect, outside_writes
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.options import options_refusing
from tangle_lang.semantic.tree import Decision, Program, Reference, Step


@declare_check()
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report each critical write that ignores the answer to a child's decision."""
    for start in inspection.called:
        child = inspection.exploration.child_of(start.action)
        gate = child and _only_question(child, inspection.environment)
        if gate and not _is_heeded(inspection, start):
            later = inspection.after(start)
            writes = (
                each for s in later if not handles_failure(s) for each in inspection.writes_in(s)
            )
            found = (_ignored(inspection, start, gate, w) for w in writes if w.kind == "critical")
            if finding := next(filter(None, found), None):
                yield finding


def _only_question(child: Program, environment: Environment) -> Step | None:
    """Return the decision of a child that only asks and sends messages, or else None."""
    gates = [step for step in child.steps if isinstance(step.action, Decision)]
    writes = (each for action in child.actions for each in outside_writes(action, environment))
    if len(gates) != 1 or any("message" not in each.traits for each in writes):
        return None
    return None if _acting_reads(child, gates[0], environment) else gates[0]


def _is_heeded(inspection: Inspection, start: Step) -> bool:
    """Tell whether a step that does more than send a message reads a child's result."""
    reads = _acting_reads(inspection.program, start, inspection.environment)
    return any(each.fields[:1] in ((), ("steps",)) for each in reads)


def _acting_reads(program: Program, read: Step, environment: Environment) -> list[Reference]:
    """List the reads of a step by the steps that do more than send a message."""

    def only_tells(step: Step) -> bool:
        """Tell whether a step writes outside the run, and only to send messages."""
        writes = outside_writes(step.action, environment)
        return bool(writes) and all("message" in each.traits for each in writes)

    others = (step for step in program.steps if not only_tells(step))
    return [each for step in others for each in step.references() if each.step is read]


def _ignored(
    inspection: Inspection, start: Step, gate: Step, write: Effect
) -> SearchFinding | None:
    """Return a finding if a write can run after a refusal in a child, or else None."""
    refusals = options_refusing(gate.action.options, write)
    if not (refusal := next((each for each in gate.action.options if each in refusals), None)):
        return None
    path, step = Path("steps", (start.id, "steps", gate.index, "choice")), write.action.step
    goal = Goal(On([call_of(write.action)], when=Comparison(path, "eq", refusal)))
    if not (witness := inspection.example(goal)):
        return None
    found = UNAPPROVED_WRITE.at(
        inspection.kind_of(write.action),
        f"{quote(step.id)} can run though {quote(gate.id)} was answered {quote(refusal)} "
        f"in the child of {quote(start.id)}",
        f"a refused child still succeeds: test `{path}`",
        related=[Related(inspection.kind_of(start.action), "it should depend on this")],
    )
    return SearchFinding(step, found, witness)
