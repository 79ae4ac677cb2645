"""Finds the decisions that stand before a call."""

from tangle_lang.explore.events import ModelEvent, call_of
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.goals import Goal, On
from tangle_lang.semantic.tree import Action, Decision, Step


def gates_of(
    action: Action, exploration: Exploration, thorough: bool = False
) -> dict[Step, list[ModelEvent]]:
    """Map each decision at which some answer surely prevents a call, to the answers that do not."""
    gates, call = {}, [call_of(action)]
    for step in exploration.program.steps:
        if isinstance(step.action, Decision) and step is not action.step:
            answers = [
                ModelEvent("option", step.index, each)
                for each in dict.fromkeys(step.action.options)
            ]
            passing = [
                e for e in answers if not is_ruled_out(On(call, after=[[e]]), exploration, thorough)
            ]
            if 0 < len(passing) < len(answers):
                gates[step] = passing
    return gates


def ungated_call(action: Action, exploration: Exploration) -> On:
    """Return the moment at which a call starts without passing a gate.

    If a quick search cannot rule that out, it looks harder for gates.
    """
    moment = ungated(action, gates_of(action, exploration))
    if is_ruled_out(moment, exploration):
        return moment
    return ungated(action, gates_of(action, exploration, thorough=True))


def ungated(action: Action, gates: dict[Step, list[ModelEvent]]) -> On:
    """Return the moment at which a call starts though no answer has let it through a gate."""
    return On([call_of(action)], unless=[each for answers in gates.values() for each in answers])


def is_ruled_out(moment: On, exploration: Exploration, thorough: bool = False) -> bool:
    """Tell whether no run has a moment. Without `thorough`, only the first model can prove that."""
    goal, finder = Goal(moment), exploration.finder
    if thorough:
        return exploration.example(goal).is_never
    return exploration.attempt(lambda: not finder or finder.has_path(goal, likely=False)) is False
