"""What the checks of decisions share: who reads a choice, and runs that pass a gate anyway."""

from collections.abc import Collection
from typing import Literal

from tangle_lang.explore.events import ModelEvent, call_of, ends_of
from tangle_lang.explore.findings.inspection import Inspection
from tangle_lang.explore.goals import Goal, On
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.calls import is_prose_input
from tangle_lang.semantic.options import options_refusing
from tangle_lang.semantic.tree import Action, Decision, Reference, Step

Stance = Literal["agreed", "refused", "skipped", "unanswered"]

_SENT = ("tool", "notify", "line", "child")


def conditions_between(inspection: Inspection, gate: Step, step: Step) -> list[Reference]:
    """List the reads in the `if`s and guards from a gate down to a step."""
    steps = [*inspection.between(gate, step), step]
    return [each for s in steps for each in s.references() if each.place in ("if", "guard")]


def reads_of_choice(inspection: Inspection, gate: Step) -> list[Reference]:
    """List the workflow's references that read a decision's result."""
    return [each for each in inspection.program.references() if _is_choice(each, gate)]


def choice_in_config(action: Action, gate: Step) -> list[Reference]:
    """List the references in an action's config that read a decision's result."""
    return [each for each in action.references if each.place == "config" and _is_choice(each, gate)]


def is_passed_choice(inspection: Inspection, action: Action, gate: Step) -> bool:
    """Tell whether an action gets the choice as data to act on, and not as words to print."""
    reads = choice_in_config(action, gate)
    # Only these send their config as it is. A script or an agent may make anything of it.
    sent = [each for each in inspection.writes(action) if each.span is None and each.via in _SENT]
    if not sent:
        return bool(reads)
    texts = {each.at: each.parts for each in action.templates}
    is_data = any(len(texts[each.at]) == 1 and not is_prose_input(each.at[-1]) for each in reads)
    return is_data and "message" not in sent[0].traits


def stance_events(gate: Step, write: Effect, stance: Stance) -> list[ModelEvent]:
    """List the ways in which a visit of a decision or a wait takes some stance on a write."""
    if stance == "skipped":
        return ends_of(gate, ["skipped"])
    if not isinstance(gate.action, Decision):
        return ends_of(gate, {"agreed": ["output"], "unanswered": ["timeout"]}.get(stance, []))
    refusals = options_refusing(gate.action.options, write)
    silence_refuses = gate.action.config.get("default") in refusals
    if stance == "unanswered":
        return ends_of(gate, ["timeout"] if silence_refuses else ["timeout", "default"])
    options = [each for each in gate.action.options if (each in refusals) == (stance == "refused")]
    by_default = ends_of(gate, ["default"] * (silence_refuses and stance == "refused"))
    return [*(ModelEvent("option", gate.index, each) for each in options), *by_default]


class PassedAnyway(Goal):
    """A run that makes a write while the latest visit of a gate has some stance.

    The run does not count if one of the `other_gates` has agreed instead. With `rounds`, the write
    comes first, and none of those rounds starts before the gate ends.
    """

    def __init__(
        self,
        gate: Step,
        write: Effect,
        stance: Stance,
        other_gates: Collection[Step] = (),
        rounds: Collection[ModelEvent] | None = None,
    ) -> None:
        self.gate = gate
        self.write = write
        self.stance = stance
        self.is_early = rounds is not None
        call, ends = [call_of(write.action)], stance_events(gate, write, stance)
        if rounds is None:
            agreed = [each for s in other_gates for each in stance_events(s, write, "agreed")]
            super().__init__(On(call, after=[ends], unless=agreed))
        else:
            super().__init__(On(call), On(ends, avoiding=rounds))


def _is_choice(reference: Reference, gate: Step) -> bool:
    """Tell whether a reference reads a decision's whole output, `choice` or `timedOut`."""
    return reference.step is gate and reference.fields[:1] in ((), ("choice",), ("timedOut",))
