"""Keeps what the trials reached, what could not run, and the fields that were never filled."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tangle_lang.base.source import KeyPath, dotted
from tangle_lang.base.wording import quote
from tangle_lang.runtime.sandbox.lines import marked_lines
from tangle_lang.runtime.sandbox.protocol import OUTWAITED
from tangle_lang.semantic.tree import Action, IntegrationInvoke, Program, ScriptRun
from tangle_lang.simulate import rules
from tangle_lang.simulate.oracles import texts_in
from tangle_lang.simulate.sandbox import ENDLESS, MOST_SECONDS
from tangle_lang.simulate.symptoms import Symptom
from tangle_lang.simulate.trials import Trial

_OBSTACLES = {
    OUTWAITED: f"in some trial, {OUTWAITED}",
    ENDLESS: f"in some trial, {ENDLESS}",
    "NEEDS_PLATFORM": "it starts real sandboxes",
    "NETWORK_CLOSED": "it fetches a URL that has no made-up response",
    "which the sandbox does not give": "it needs more than the sandbox gives",
}
_OBSTACLE = re.compile("|".join(_OBSTACLES))


class TrialCoverage:
    """The steps and script lines that the trials covered, and what kept others from running."""

    def __init__(self, program: Program) -> None:
        self.steps: set[str] = set()
        self.obstacles: dict[str, str] = {}
        """Why a step's script could not run, by the step's id."""
        self.refusal: str | None = None
        """Why the ordinary delivery started no run."""
        self._program = program
        self._lines: dict[Action, set[int]] = defaultdict(set)
        self._errors: dict[Action, str | None] = {}
        """For each script, its first error, if it has never returned."""
        self._empty: dict[tuple[Action, KeyPath], Trial | None] = {}
        """For each field of a write, the first trial that sent it, if all have sent it empty."""

    def add(self, trial: Trial) -> None:
        """Add the steps, script lines and fields that a trial reached."""
        for run in trial.runs:
            self.steps.update(name for name, step in run.steps.items() if step.visits)
        if not trial.changes and trial.first.status == "not_triggered":
            self.refusal = "; ".join(trial.first.notes)
        for action, _, ending, *_ in trial.scripts:
            self._lines[action] |= ending.lines
            if not ending.error or action not in self._errors:
                self._errors[action] = ending.error
            if ending.timed_out:
                self.obstacles[action.step.id] = f"it ran for more than {MOST_SECONDS} seconds"
            elif obstacle := _OBSTACLE.search(ending.error or ""):
                self.obstacles[action.step.id] = _OBSTACLES[obstacle[0]]
        for write in trial.writes:
            action, run = write.action, write.context.run.result
            for path, text in (
                texts_in(write.input) if isinstance(action, IntegrationInvoke) else ()
            ):
                field = action, ("input", *path)
                if text or trial.guesses.read_by(run, *field):
                    self._empty[field] = None
                self._empty.setdefault(field, trial)

    def lines(self) -> dict[Action, tuple[set[int], set[int]]]:
        """Return for each script the lines of its statements, and those of them that never ran."""
        scripts = (each for each in self._program.actions if isinstance(each, ScriptRun))
        marked = {each: marked_lines(each.config["source"]) for each in scripts}
        return {each: (own, own - self._lines[each]) for each, own in marked.items()}

    def hopeless_scripts(self) -> dict[Action, str]:
        """Return the first error of each script that could run, and failed in every trial."""
        return {
            action: error.partition("\n")[0]
            for action, error in self._errors.items()
            if error and action.step.id not in self.obstacles
        }

    def empty_fields(self) -> Iterator[tuple[Symptom, Trial]]:
        """Yield the fields that scripts fill, if all their lines ran and they never did."""
        covered = {each for each, (_, missed) in self.lines().items() if not missed}
        for (action, at), trial in self._empty.items():
            reads = [each for each in action.references if each.at == at]
            is_meant = any(each.expects_a_miss or each.fields == ("error",) for each in reads)
            sources = {each.step and each.step.action for each in reads}
            if (
                trial
                and reads
                and not is_meant
                and sources <= covered
                and len(self.steps) == len(self._program.steps)
            ):
                message = f"{quote(dotted(at[1:]))} was empty in every trial that sent it"
                advice = f"have the script give {quote(reads[0].path)} a value, or remove the field"
                yield Symptom(rules.BAD_WRITE, action, at, message, advice), trial
