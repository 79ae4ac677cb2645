"""What the trials of a workflow reached, for people and as JSON."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, plural, quote
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.script_errors import span_of_line
from tangle_lang.semantic.tree import Action
from tangle_lang.simulate.reach import TrialCoverage
from tangle_lang.simulate.symptoms import Symptom

_MOST_LINES = 12


class TrialSummary(NamedTuple):
    seed: int
    trials: int
    steps: dict[str, bool]
    """Whether each step ran in some trial."""
    script_lines: int
    missed_lines: list[int]
    """The lines of the file at which a statement begins that never ran."""
    not_run: list[str]
    not_judged: list[str]

    def headline(self) -> str:
        """Say how many trials ran, and with which seed."""
        return f"{plural(self.trials, 'trial')} with seed {self.seed}"

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each heading of the summary with its lines."""
        missed = [name for name, ran in self.steps.items() if not ran]
        steps = f"{len(self.steps) - len(missed)} of {len(self.steps)} ran"
        yield "Steps", [steps + (f"; not {listing(missed, 'or')}" if missed else "")]
        if self.script_lines:
            lines = f"{self.script_lines - len(self.missed_lines)} of {self.script_lines} ran"
            shown = [
                *map(str, self.missed_lines[:_MOST_LINES]),
                *["…"] * bool(self.missed_lines[_MOST_LINES:]),
            ]
            yield "Script lines", [lines + (f"; not {', '.join(shown)}" if shown else "")]
        yield "Could not run", self.not_run
        yield "Not judged", self.not_judged

    def to_json(self) -> dict[str, Json]:
        return {
            "seed": self.seed,
            "trials": self.trials,
            "steps": {name: {"reached": ran} for name, ran in self.steps.items()},
            "scriptLines": {"total": self.script_lines, "missed": self.missed_lines},
            "notRun": self.not_run,
            "notJudged": self.not_judged,
        }


def summary_of(
    workflow: LoadedWorkflow,
    seed: int,
    trials: int,
    reach: TrialCoverage,
    doubts: Sequence[Symptom],
    blamed: Collection[Action | None],
) -> TrialSummary:
    """Summarise a simulation: steps and lines reached, and what was not run or judged."""
    lines = reach.lines()
    spans = (span_of_line(workflow, each, n) for each, (_, missed) in lines.items() for n in missed)
    not_run = [f"{quote(step)}: {why}" for step, why in reach.obstacles.items()]
    not_run += [f"the made-up delivery: {reach.refusal}"] if reach.refusal else []
    return TrialSummary(
        seed,
        trials,
        {step.id: step.id in reach.steps for step in workflow.runnable().steps},
        sum(len(own) for own, _ in lines.values()),
        sorted(workflow.source.position(span[0]).line for span in spans if span),
        not_run,
        list(_not_judged(reach, doubts, blamed)),
    )


def _not_judged(
    reach: TrialCoverage, doubts: Sequence[Symptom], blamed: Collection[Action | None]
) -> Iterator[str]:
    """Describe each failure on guessed data, and each other script that never returned."""
    for each in doubts:
        if each.action:
            yield f"{quote(each.action.step.id)}, on data that is only a guess: {each.message}"
    told = {*blamed, *(each.action for each in doubts)}
    for action, error in reach.hopeless_scripts().items():
        if action not in told:
            yield f"{quote(action.step.id)} failed in every trial, first with: {error}"
