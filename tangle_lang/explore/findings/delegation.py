"""Grave writes that ignore the answer which a mapped child was started to get."""

from collections.abc import Hashable, Iterator

from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related
from tangle_lang.explore.findings.approvals import UNAPPROVED_WRITE
from tangle_lang.explore.findings.inspection import Finding, Inspection, handles_failure, runs_in
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.paths import FOUND
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Goal
from tangle_lang.explore.wording import is_grave, is_message, refusals
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.tree import Action, Decision, Program, Step


def check(inspection: Inspection) -> Iterator[Finding]:
    for start in inspection.called:
        child = inspection.exploration.child_of(start.action)
        if child and (gate := _only_question(child)) and not _is_heeded(inspection, start):
            later = (s for s in inspection.called if inspection.leads(start, s))
            actions = (each for s in later if not handles_failure(s) for each in s.action.walk())
            found = (_ignored(inspection, start, gate, each) for each in actions if is_grave(each))
            if finding := next(filter(None, found), None):
                yield finding


def _only_question(child: Program) -> Step | None:
    """The decision of a child that does no more than ask and tell."""
    gates = [step for step in child.steps if isinstance(step.action, Decision)]
    acts = any(writes(each) and not is_message(each) for each in child.actions)
    if len(gates) != 1 or acts:
        return None
    others = (step for step in child.steps if not is_message(step.action))
    is_read = any(each.step is gates[0] for step in others for each in step.references())
    return None if is_read else gates[0]


def _is_heeded(inspection: Inspection, start: Step) -> bool:
    others = (step for step in inspection.program.steps if not is_message(step.action))
    reads = (each for step in others for each in step.references() if each.step is start)
    return any(each.fields[:1] in ((), ("steps",)) for each in reads)


def _ignored(inspection: Inspection, start: Step, gate: Step, write: Action) -> Finding | None:
    options = gate.action.config["options"]
    refusal = next((each for each in options if each in refusals(options, write)), None)
    if not refusal:
        return None
    if not (witness := inspection.example(_DespiteChild(start, gate, refusal, write))):
        return None
    path = Path("steps", (start.id, "steps", gate.index, "choice"))
    found = UNAPPROVED_WRITE.at(
        inspection.kind_of(write),
        f"{quote(write.step.id)} can run though {quote(gate.id)} was answered {quote(refusal)} "
        f"in the child of {quote(start.id)}",
        f"a refused child still succeeds: test `{path}`",
        related=[Related(inspection.kind_of(start.action), "it should depend on this")],
    )
    return Finding(write.step, found, witness)


class _DespiteChild(Goal):
    """A run that calls a write after a child in which a decision was refused."""

    def __init__(self, start: Step, gate: Step, refusal: str, write: Action) -> None:
        self._start = start
        self._gate = gate
        self._refusal = refusal
        self._write = write

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        if event.kind == "finish" and event.subject == self._start.index:
            return event.value.way == "output" or None
        return FOUND if memory and runs_in(self._write, event) else memory

    def is_shown_by(self, witness: Witness) -> bool:
        for call, roots, _ in witness.moments:
            if call.id.step == self._write.step.id:
                outputs = (roots["steps"].get(self._start.id) or {}).get("steps", [])
                answer = outputs[self._gate.index] if outputs else None
                if answer and answer.get("choice") == self._refusal:
                    return True
        return False

    def variants(self, witness: Witness) -> Iterator[Json]:
        children, name = (
            witness.scenario.get("workflows", {}),
            self._start.action.config["workflow"],
        )
        own = {**children.get(name, {}), "answers": {self._gate.id: [{"choice": self._refusal}]}}
        yield {**witness.scenario, "workflows": {**children, name: own}}
