"""Finds the decisions that stand before a call."""

from tangle_lang.explore.events import Event, call_of
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.goals import Goal, On
from tangle_lang.semantic.tree import Action, Decision, Step


def gates_of(action: Action, exploration: Exploration) -> dict[Step, list[Event]]:
    """Map each decision at which some answer surely prevents a call, to the answers that do not."""
    gates, call = {}, [call_of(action)]
    for step in exploration.program.steps:
        if isinstance(step.action, Decision) and step is not action.step:
            answers = [
                Event("option", step.index, each) for each in dict.fromkeys(step.action.options)
            ]
            passing = [e for e in answers if not is_never(On(call, after=[[e]]), exploration)]
            if 0 < len(passing) < len(answers):
                gates[step] = passing
    return gates


def ungated(action: Action, gates: dict[Step, list[Event]]) -> On:
    """Make the moment at which a call starts though nobody has let it through a gate."""
    return On([call_of(action)], unless=[each for answers in gates.values() for each in answers])


def is_never(moment: On, exploration: Exploration) -> bool:
    return exploration.example(Goal(moment)).is_never
