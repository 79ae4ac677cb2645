"""What the checks of decisions share: who reads a choice, and runs that pass a gate anyway."""

from collections.abc import Collection, Hashable
from typing import Literal, NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.explore.findings.inspection import (
    Inspection,
    makes_call,
    runs_in,
)
from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.paths import FOUND, REFUSED
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.search import Goal
from tangle_lang.explore.wording import is_message, refusals
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.tree import Action, AgentRun, Reference, Step, WaitEvent

Stance = Literal["agreed", "refused", "skipped", "unanswered"]

_TEXT_KEYS = ("text", "message", "msg", "body", "content", "title", "subject", "note", "summary")


def conditions_between(inspection: Inspection, gate: Step, step: Step) -> list[Reference]:
    steps = [*inspection.between(gate, step), step]
    return [each for s in steps for each in s.references() if each.place in ("if", "guard")]


def reads_of_choice(inspection: Inspection, gate: Step) -> list[Reference]:
    return [each for each in inspection.program.references() if _is_choice(each, gate)]


def _is_choice(reference: Reference, gate: Step) -> bool:
    return reference.step is gate and reference.fields[:1] in ((), ("choice",), ("timedOut",))


def choice_in_config(action: Action, gate: Step) -> list[Reference]:
    return [each for each in action.references if each.place == "config" and _is_choice(each, gate)]


def is_passed_choice(action: Action, gate: Step) -> bool:
    """Whether an action gets the choice as data that it may act on, and not as words to print."""
    texts = {each.at: each.parts for each in action.templates}
    reads = choice_in_config(action, gate)
    if not writes(action) or isinstance(action, AgentRun):
        return bool(reads)
    is_printed = is_message(action)
    return not is_printed and any(
        len(texts[each.at]) == 1 and not _is_text_key(each.at[-1]) for each in reads
    )


def _is_text_key(key: str | int) -> bool:
    return str(key).lower().endswith(_TEXT_KEYS)


class PassedAnyway(Goal):
    """A run that calls a write while the latest visit of a gate has ended in a certain way.

    The run does not count if one of the `other_gates` has agreed instead.
    """

    def __init__(
        self,
        gate: Step,
        write: Action,
        stance: Stance,
        is_after: bool = True,
        other_gates: Collection[Step] = (),
    ) -> None:
        self.gate = gate
        self.write = write
        self.stance = stance
        self.is_after = is_after
        self._others = {step.index: step for step in other_gates}

    def advance(self, memory: Hashable, event: Event, machine: Machine) -> Hashable:
        known = memory if isinstance(memory, _Memory) else _Memory()
        is_visit = event.kind in ("skip", "begin", "finish")
        if runs_in(self.write, event):
            return FOUND if known.is_met else known._replace(is_written=not self.is_after)
        if event.kind == "round":
            return known._replace(is_written=False)
        if event.kind == "finish" and (other := self._others.get(event.subject)):
            return REFUSED if _stance_in(event, other, self.write) == "agreed" else memory
        if not is_visit or event.subject != self.gate.index:
            return memory
        is_met = _stance_in(event, self.gate, self.write) == self.stance
        return FOUND if is_met and known.is_written else known._replace(is_met=is_met)

    def is_shown_by(self, witness: Witness) -> bool:
        return self.output_in(witness) is not False

    def output_in(self, witness: Witness) -> Json:
        """The gate's output when the write went ahead. It is False if the run shows none."""
        for call, roots, _ in witness.moments:
            if call.id.step == self.write.step.id and makes_call(self.write, *call.id[1:]):
                outputs, last = roots["steps"], witness.run.steps[self.gate.id].output
                output = outputs.get(self.gate.id) if self.is_after else last
                others = [
                    self._stance_of(s, outputs.get(s.id), witness) for s in self._others.values()
                ]
                if (
                    self._stance_of(self.gate, output, witness) == self.stance
                    and "agreed" not in others
                ):
                    return output
        return False

    def _stance_of(self, gate: Step, output: Json, witness: Witness) -> Stance | None:
        visits = witness.run.steps[gate.id].timeline
        if output is None:
            return "skipped" if any(each.status == "skipped" for each in visits) else None
        has_failed = any(each.status == "failed" and each.output is output for each in visits)
        if isinstance(gate.action, WaitEvent):
            return "unanswered" if has_failed else "agreed"
        return _stance(gate, self.write, output.get("choice"), has_failed or output["timedOut"])


class _Memory(NamedTuple):
    is_met: bool = False
    """Whether the gate's latest visit has the stance that is looked for."""
    is_written: bool = False
    """Whether a write that does not wait for the gate has come first."""


def _stance_in(event: Event, gate: Step, write: Action) -> Stance | None:
    if event.kind == "finish":
        return _stance(gate, write, event.value.choice, event.value.way not in ("answer", "output"))
    return None if event.value else "skipped"


def _stance(gate: Step, write: Action, choice: str | None, timed_out: bool) -> Stance:
    if choice and choice in refusals(gate.action.config["options"], write):
        return "refused"
    return "unanswered" if timed_out else "agreed"
