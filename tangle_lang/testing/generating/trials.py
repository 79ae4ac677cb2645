"""Plays a candidate for a case as `test` will, and keeps what it showed."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cached_property

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.acts import reads_of
from tangle_lang.runtime.engine.clock import Clock
from tangle_lang.runtime.outcome import Outcome, outcome_of
from tangle_lang.runtime.results import MockKey, Run, ScriptsUnavailableError
from tangle_lang.runtime.sandbox.caching import DialogueCache
from tangle_lang.runtime.scenario import Options
from tangle_lang.runtime.storage import Memory
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.realistic.places import Keys
from tangle_lang.scenarios.records import following, layered
from tangle_lang.scenarios.running import Runner, RunOf, start_of
from tangle_lang.testing.generating.budget import Budget
from tangle_lang.testing.generating.observing import Feature, Observer
from tangle_lang.testing.generating.scripts_in_runs import ScriptCall, script_calls
from tangle_lang.testing.generating.tracing import traced
from tangle_lang.testing.pins.records import error_type

_ACCIDENTS = ("TypeError", "ReferenceError", "SyntaxError", "RangeError")
_NEEDS_THE_OUTSIDE = re.compile("mock th(?:e|is) step")
"""The sandbox says so when a script needs the network, a program or a real sandbox."""


class Candidate:
    """A scenario that has been played."""

    def __init__(
        self, scenario: Json, rounds: list[list[RunOf]], seen: Observer, end: datetime
    ) -> None:
        self.scenario = scenario
        self.rounds = rounds
        """The first run with its children, and then each later run with its own."""
        self.features: set[Feature] = seen.features
        self.progress = seen.progress
        self.probes = seen.probes
        self.end = end
        self.causes: tuple[str, ...] = ()
        """What sets it apart from the ordinary run, the latest change last."""
        self.edits: list[tuple[Keys, Json]] = []
        """The changes that the `causes` describe."""
        self.base: Candidate | None = None
        """The run that it is a variation of."""
        self.name = "the ordinary run"
        """What to call it if it has no `causes`."""

    @property
    def run(self) -> Run:
        """Return the candidate's first top-level run."""
        return self.rounds[0][0].run

    @cached_property
    def outcome(self) -> Outcome:
        """Return the outcome of the candidate's first run, with its children."""
        return outcome_of(self.rounds[0])

    @cached_property
    def acting_steps(self) -> Counter[str]:
        """Count the acts of each step in the first run."""
        return Counter(act.step for act in self.outcome.acts)

    def contrast_with(self, other: "Candidate") -> int:
        """Return 2 if their first runs did different things, 1 if only values differ, or 0."""
        one, two = self.outcome, other.outcome
        if (self.acting_steps, one.ending) != (other.acting_steps, two.ending):
            return 2
        return int(one != two or reads_of(self.rounds[0]) != reads_of(other.rounds[0]))

    @cached_property
    def used(self) -> set[MockKey]:
        """Return the keys of the mocks that the runs used."""
        return {key for runs in self.rounds for key in +runs[0].run.used_mocks}

    @cached_property
    def script_calls(self) -> list[ScriptCall]:
        """List the script calls of all the candidate's runs."""
        return [call for runs in self.rounds for call in script_calls(runs[0].run)]

    @property
    def crashes(self) -> list[ScriptCall]:
        """List the scripts that failed, other than by a `throw` of their own."""
        failed = (each for each in self.script_calls if each.crash)
        return [e for e in failed if error_type(e.crash or "") in _ACCIDENTS or needs_outside(e)]


def needs_outside(call: ScriptCall) -> bool:
    """Tell whether a script crashed for want of something that is not there offline."""
    return bool(_NEEDS_THE_OUTSIDE.search(call.crash or ""))


class Player:
    """Plays scenarios over the `defaults` of the test file, the `holder`.

    Each credential in a scenario first gets a stand-in, so that no case holds one.
    """

    def __init__(
        self,
        family: Mapping[str | None, LoadedWorkflow],
        holder: Source,
        defaults: Json,
        loader: WorkflowLoader,
        now: datetime,
        secrets: Secrets,
        budget: Budget,
        on_play: Callable[[int], None],
    ) -> None:
        self._family = family
        options = Options(sandbox=DialogueCache(traced).converse)
        self._runner = Runner(family[None], holder, loader, options)
        self._defaults = defaults
        self._now = now
        self._secrets = secrets
        self._on_play = on_play
        self.budget = budget
        self.why_no_scripts: str | None = None

    def play(self, own: Json) -> Candidate | None:
        """Play a scenario as a trial.

        Return None if it needs a script that cannot run here, or its times are out of order.
        """
        self._on_play(1)
        first = self._secrets.disguise(layered(self._defaults, own))
        seen, memory = Observer(self._family), Memory()
        rounds: list[list[RunOf]] = []
        now = self._now
        for data in [first, *(following(first, each) for each in first.get("then", ()))]:
            if (start := start_of(data, now)) < now and rounds:
                return None
            try:
                rounds.append(self._runner.run_with_children(data, start, memory, None, [seen]))
            except ScriptsUnavailableError as error:
                self.why_no_scripts = str(error)
                return None
            seen.finish(rounds[-1])
            now = Clock(start).moment_at(rounds[-1][0].run.elapsed)
        self.budget.charge(run for runs in rounds for _, run in runs)
        return Candidate(first, rounds, seen, now)
