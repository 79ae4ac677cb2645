"""Finds a loop that `maxNodeVisits` stops, though it would have ended by itself."""

import re
from collections.abc import Iterator, Sequence

from tangle_lang.base.wording import quote
from tangle_lang.simulate import rules
from tangle_lang.simulate.blame import shortened
from tangle_lang.simulate.changes import changed
from tangle_lang.simulate.symptoms import Fault, Symptom
from tangle_lang.simulate.trials import Trial, TrialPlayer

_MOST_TRIALS = 3
_MOST_VISITS = 100
_LIMIT = re.compile(
    r"\b(?:rounds?|tries|attempts?|revisions?|iterations?) *[<>]=? *\d{1,2}\b(?! *\?|; *\w+\+\+)"
)
"""A test of a count of rounds, unless it only chooses a value or ends the script's own `for`."""


def cut_loops(trials: Sequence[Trial], player: TrialPlayer) -> Iterator[Fault]:
    """Yield a fault for a loop that `maxNodeVisits` fails, though it would or should end."""
    cut = (each for each in trials if each.scripts and _is_cut(each))
    for trial in sorted(cut, key=lambda each: not each.is_ordinary)[:_MOST_TRIALS]:
        longer = player.play_scenario(trial.scenario, (), _MOST_VISITS)
        if _is_cut(longer) and (idle := _idle_limit(longer)):
            yield Fault(idle, shortened(trial, player, _is_cut))
            return
        if not (needed := _visits_needed(longer)):
            continue
        # With other data, a loop that counts up to one of our numbers takes other rounds.
        other = changed(player.ordinary(1), trial.changes)
        if needed == _visits_needed(player.play_scenario(other, (), _MOST_VISITS)):
            visits, step = needed
            budget = player.program.max_node_visits
            message = (
                f"the loop at {quote(step)} ends by itself after {visits} visits, "
                f"and `maxNodeVisits` fails the run after {budget}"
            )
            advice = f"set `maxNodeVisits` to {visits} or more, or end the loop sooner"
            symptom = Symptom(rules.LOOP_CUT_SHORT, None, (), message, advice)
            yield Fault(symptom, shortened(trial, player, _is_cut))
            return


def _idle_limit(trial: Trial) -> Symptom | None:
    """Find a script that tests its own count of rounds against a limit, in a loop that went on."""
    for action in dict.fromkeys(each.action for each in trial.scripts):
        remembers = any(
            e.step is action.step or e.path.root == "history" for e in action.references
        )
        source = action.config["source"]
        limit = _LIMIT.search(source) if remembers else None
        if limit and trial.first.steps[action.step.id].visits >= _MOST_VISITS:
            message = f"{quote(limit[0])} has not ended the loop after {_MOST_VISITS} rounds"
            advice = "add to the count in each round, and repeat only while it is below the limit"
            line = source.count("\n", 0, limit.start()) + 1
            return Symptom(rules.LOOP_CUT_SHORT, action, line, message, advice)
    return None


def _is_cut(trial: Trial) -> bool:
    """Tell whether a budget of visits failed the run. It may be that of a child."""
    error = trial.first.error
    return bool(error and error.code == "CYCLE_BUDGET_EXCEEDED")


def _visits_needed(trial: Trial) -> tuple[int, str] | None:
    """Return the most visits of a step, with that step, if the run succeeded."""
    if trial.first.status != "succeeded":
        return None
    steps = trial.first.steps
    step = max(steps, key=lambda name: steps[name].visits)
    return steps[step].visits, step
