"""The things that a run can do, as both a search and a real run show them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from tangle_lang.explore.machine import Event, Machine
from tangle_lang.explore.model import Model
from tangle_lang.runtime.results import Run, Visit
from tangle_lang.semantic.tree import Decision, Foreach, Listener


class Fact(NamedTuple):
    """One thing that a run can do.

    | `kind`  | `subject` | `value`                                   |
    |---------|-----------|-------------------------------------------|
    | call    | a step    | none                                      |
    | if      | a step    | whether it holds; `part` names a branch   |
    | guard   | an edge   | whether it is satisfied                   |
    | option  | a step    | the option that someone picks             |
    | timeout | a step    | none: a decision or a wait runs out       |
    | wait    | a step    | none: the run waits there for ever        |
    | end     | none      | `succeeded` or `failed`                   |
    """

    kind: Literal["call", "if", "guard", "option", "timeout", "wait", "end"]
    subject: int = 0
    value: bool | str | None = None
    part: int | None = None


def facts_of_event(event: Event, machine: Machine) -> Iterator[Fact]:
    kind, subject, value, _ = event
    if ending := machine.ending(event):
        yield Fact("wait", subject) if ending == "waiting" else Fact("end", 0, ending)
    if kind == "call":
        yield Fact("call", subject)
    elif kind == "judge":
        yield Fact("guard", subject, value)
    elif kind == "begin" and machine.model.actions[subject].condition:
        yield Fact("if", subject, value)
    elif kind == "finish":
        if value.way == "answer":
            yield Fact("option", subject, value.choice)
        elif value.way in ("default", "timeout"):
            yield Fact("timeout", subject)
        action = machine.model.actions[subject]
        for at, part in enumerate(value.parts[:1] if isinstance(action, Foreach) else value.parts):
            if action.children[at].condition:
                yield Fact("if", subject, part.way != "skipped", at)


def facts_of_run(run: Run, model: Model) -> set[Fact]:
    step_at = model.program.step_at
    facts = {Fact("end", 0, run.status)} if run.status in ("succeeded", "failed") else set()
    for visit in run.timeline:
        facts.update(_facts_of_visit(visit, model, is_stuck=run.status == "waiting"))
    for name, part, holds in run.verdicts:
        is_item = part is not None and isinstance(step_at[name].action, Foreach)
        facts.add(Fact("if", step_at[name].index, holds, 0 if is_item else part))
    edges = {(edge.target, edge.position): edge.number for edge in model.rules.edges}
    for each in run.transitions:
        if each.guard is not None:
            facts.add(Fact("guard", edges[step_at[each.target].index, each.position], each.guard))
    return facts


def was_called(visit: Visit) -> bool:
    """A pause that never got its turn was not called. A fan-out with nothing to do was."""
    return bool(visit.calls) or visit.status in ("succeeded", "failed")


def _facts_of_visit(visit: Visit, model: Model, is_stuck: bool) -> Iterator[Fact]:
    if not was_called(visit):
        return
    step = model.program.step_at[visit.step]
    yield Fact("call", step.index)
    if visit.status == "waiting" and is_stuck:
        yield Fact("wait", step.index)
    elif isinstance(step.action, Listener) and visit.status == "failed":
        yield Fact("timeout", step.index)
    elif isinstance(step.action, Decision) and visit.status == "succeeded":
        if visit.output["timedOut"]:
            yield Fact("timeout", step.index)
        else:  # An option with an expression is named as it is written.
            position = visit.calls[0].input["options"].index(visit.output["choice"])
            yield Fact("option", step.index, step.action.config["options"][position])
