"""The things that happen in a run, as both the search and a real run tell them."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tangle_lang.semantic.tree import Action, Step

Kind = Literal["start", "if", "call", "fallback", "option", "end", "guard", "round", "wait", "stop"]


class ModelEvent(NamedTuple):
    """One thing that happens in a run. `part` names a branch, or an item.

    | `kind`   | `subject`   | `value`                                              |
    |----------|-------------|------------------------------------------------------|
    | start    | none        | none: the trigger arrives                            |
    | if       | a step      | whether its `if` holds                               |
    | call     | a step      | none: its first attempt starts                       |
    | fallback | a step      | none: its fallback is called                         |
    | option   | a decision  | the option that someone picks, as it is written      |
    | end      | a step      | a `Way`, or `skipped`, or `empty` beside an `output` |
    | guard    | an edge     | whether it is satisfied                              |
    | round    | a back-edge | none: it starts a new round                          |
    | wait     | a step      | none: the run waits there for ever                   |
    | stop     | none        | `succeeded` or `failed`                              |

    The items of a `foreach` are all part 0, except in an `end`.
    """

    kind: Kind
    subject: int = 0
    value: bool | str | None = None
    part: int | None = None


START = ModelEvent("start")
SUCCEEDS = ModelEvent("stop", value="succeeded")
FAILS = ModelEvent("stop", value="failed")


def call_of(action: Action) -> ModelEvent:
    """Make the event that a step's own action, a branch, an item or a fallback is called."""
    is_fallback = action.placement == "fallback"
    owner = action.parent if is_fallback else action
    assert owner
    part = owner.parent.children.index(owner) if owner.parent else None
    return ModelEvent("fallback" if is_fallback else "call", action.step.index, part=part)


def first_calls_of(step: Step) -> list[ModelEvent]:
    """List the events with which a step starts real work. A fan-out may have none to do."""
    return [call_of(each) for each in step.action.children or [step.action]]


def ends_of(step: Step, ways: Iterable[str], part: int | None = None) -> list[ModelEvent]:
    """List the events that a step, or one of its parts, ends in each of some ways."""
    return [ModelEvent("end", step.index, way, part) for way in ways]
