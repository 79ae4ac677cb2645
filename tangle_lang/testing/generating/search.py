"""Searches for a few cases that between them show all that a workflow does."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from tangle_lang.base.values import Json
from tangle_lang.base.wording import plural
from tangle_lang.explore.cases import CoveringCase, covering_cases
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.realistic.ordinary import Ordinary
from tangle_lang.scenarios.realistic.places import value_at
from tangle_lang.testing.coverage import TOPICS, Coverage, CoverageGoal
from tangle_lang.testing.generating import variations
from tangle_lang.testing.generating.observing import Feature
from tangle_lang.testing.generating.routes import along_route
from tangle_lang.testing.generating.scripts_in_runs import ScriptId
from tangle_lang.testing.generating.thresholds import at_thresholds, in_more_items
from tangle_lang.testing.generating.trials import Candidate, Player
from tangle_lang.testing.generating.variations import Variation
from tangle_lang.testing.searcher import Searcher

MOST_UNHANDLED_FAILURES = 20
_MOST_TRIES = 6
"""How many runs one variation is tried on."""
_MOST_REPAIRS = 60
_MOST_MEMORIES = 3
_MOST_SECOND_RUNS = 8
_FOR_DATA, _FOR_FAILURES, _FOR_ROUTES = 0.7, 0.85, 1.0
"""The share of the budget at which each kind of trial stops, so that the later kinds get some."""


class CaseSearch:
    """Varies each run that shows something new, so that it gets ever deeper into the workflow."""

    def __init__(self, data: Ordinary, player: Player, searcher: Searcher) -> None:
        self._data = data
        self._player = player
        self._searcher = searcher
        self.kept: list[Candidate] = []
        self.crashed: dict[ScriptId, Candidate] = {}
        """The first run in which each script crashed."""
        self.notes: list[str] = []
        self._features: set[Feature] = set()
        self._progress: set[Feature] = set()
        self._to_vary: deque[Candidate] = deque()
        self._to_fail: deque[Candidate] = deque()
        self._reached: set[Feature] = set()
        self._tries = Counter[str]()
        self._memories: set[object] = set()
        self._thresholds: list[list[Variation]] = []
        self._masked: dict[str, tuple[Variation, int]] = {}
        """Each has the greatest contrast that it has made."""
        self._unhandled = 0

    def run(self, usual: Json, recordings: Iterable[tuple[str, Json]]) -> None:
        """Search for test cases, starting from the usual scenario and the recordings."""
        if first := self._player.play(usual):
            self._consider(first)
            self._try_all(first, variations.of_triggers(first, self._data))
            self._try_all(first, variations.of_everything(first, self._data), is_final=True)
        for name, scenario in recordings:
            if trial := self._player.play(scenario):
                trial.causes = (f"it is as in {name}",)
                trial.features.add(trial.causes)
                self._consider(trial)
        self._exhaust()
        for child, workflow in self._data.demands.family.items():
            if self.missing(workflow):
                self._follow_routes(child, workflow, usual)
        if shortfall := self._player.budget.shortfall:
            self.notes.append(shortfall)
        if (untried := self._unhandled - MOST_UNHANDLED_FAILURES) > 0:
            self.notes.append(f"no case tries {plural(untried, 'further call')} failing unhandled")

    def repaired(self, usual: Json) -> Json:
        """Change a scenario's data until no script throws on it, as far as single changes get."""
        best = self._player.play(usual)
        while best and any(each.crash for each in best.script_calls):
            changes = islice(variations.of_data(best, self._data), _MOST_REPAIRS)
            trials = filter(None, (self._played(best, each) for each in changes))
            passed = _scripts_passed(best)
            if not (
                best := next((each for each in trials if _scripts_passed(each) > passed), None)
            ):
                break
            usual = best.scenario
        return usual

    def missing(self, workflow: LoadedWorkflow) -> list[CoverageGoal]:
        """List the steps, guards and options that no kept run has reached."""
        coverage = Coverage(workflow.source.name, workflow.runnable())
        goals = (goal for topic in TOPICS for goal in coverage.missing(topic))
        return [goal for goal in goals if (workflow, goal) not in self._features]

    def _exhaust(self) -> None:
        """Vary the queued runs until none is left.

        Data comes before failures, so that what the data shows is not cut short by one.
        """
        while self._to_vary or self._to_fail:
            if self._to_vary:
                self._vary(self._to_vary.popleft())
            else:
                self._fail(self._to_fail.popleft())

    def _vary(self, base: Candidate) -> None:
        """Try variations of a trial that may reach new outcomes of its conditions."""
        data = self._data
        if not self._player.budget.allows(_FOR_DATA):
            return
        # A variation that was tried before is worth another try where a test still lacks a side.
        one_sided = {e.site for e in base.probes if (e.site, not e.holds) not in self._features}
        conditions = {site[:-1] for site in one_sided}
        reached = one_sided | {each for each in base.progress if each[0] in conditions}
        new, self._reached = reached - self._reached, self._reached | reached
        if "then" not in base.scenario:
            found = chain(variations.of_pauses(base, data), variations.of_data(base, data))
            self._try_all(base, found, again=bool(new))
            self._try_all(base, variations.of_order(base, data), is_final=True)
            self._try_all(base, variations.of_rounds(base, data), is_final=True)
            self._try_all(base, variations.of_state(base, data, data.maker(seed=4)))
            self._remember(base)
            for around in self._thresholds if new else ():
                self._try_again(base, around)
            if base.base and base.acting_steps - base.base.acting_steps:
                self._unmask(base)
                self._try_all(base, in_more_items(base), is_final=True)
        if sites := self._open_thresholds(base, new):
            for around in at_thresholds(base, data, sites, self._play):
                if around and around[0].is_kept and self._tries[around[0].cause]:
                    continue
                self._tries.update(each.cause for each in around if each.is_kept)
                useful = [each for each in around if self._try(base, each) in self.kept[-1:]]
                self._thresholds += [useful] if useful and "then" not in base.scenario else []

    def _try_again(self, base: Candidate, around: list[Variation]) -> None:
        """Try a threshold on another run, since a different test may have hidden it before."""
        paths = (path for each in around for path, _ in each.edits)
        if any(value_at(base.scenario, path) is MISSING for path in paths):
            return
        trials = [trial for each in around if (trial := self._played(base, each))]
        if any(not each.crashes and each.features - self._features for each in trials):
            for trial in trials:
                trial.features.add(trial.causes)
                self._consider(trial)

    def _unmask(self, base: Candidate) -> None:
        """Retry, on a run that does more, each variation that took a new side but
        changed little.
        """
        for cause, (variation, contrast) in list(self._masked.items()):
            key, (path, _) = f"unmask {cause}", variation.edits[0]
            is_placed = value_at(base.scenario, path[:-1]) is not MISSING
            if not is_placed or self._tries[key] >= _MOST_TRIES:
                continue
            self._tries[key] += 1
            trial = self._played(base, variation)
            if not trial or trial.crashes:
                continue
            if (more := self._contrast(base, variation, trial)) > contrast:
                self._masked[cause] = variation, more
                self._tries[key] += _MOST_TRIES * (more == 2)
                trial.features.add((cause, more))
                self._consider(trial, is_final=True)

    def _open_thresholds(self, base: Candidate, new: set[Feature]) -> set[object]:
        """Choose the comparisons that lack a side, unless several runs have failed to give it."""
        sites: set[object] = set()
        for site in {each.site for each in base.probes if each.distance is not None}:
            key = f"threshold {site} {sorted(base.scenario.keys() & {'then', 'state'})}"
            is_open = not {(site, "at"), (site, "past")} <= self._features
            if is_open and (not self._tries[key] or (new and self._tries[key] < _MOST_TRIES)):
                self._tries[key] += 1
                sites.add(site)
        return sites

    def _remember(self, base: Candidate) -> None:
        """Follow a run with a second one, if it leaves a kind of state that no other has."""
        stored = (each for _, run in base.rounds[0] for each in (run.state | run.snapshots).items())
        keys = [key for key, value in stored if value not in ([], {})]
        memory = frozenset(re.split(r"[^A-Za-z]", key)[0] for key in keys)
        is_new = memory and memory not in self._memories and "state" not in base.scenario
        if is_new and len(self._memories) < _MOST_MEMORIES and not base.crashes:
            self._memories.add(memory)
            self._try_all(base, variations.of_overlap(self._data), is_final=True)
            others = [each for each in self.kept if each.base is base][:_MOST_SECOND_RUNS]
            for variation in variations.of_memory(base, self._data, others):
                trial = self._try(base, variation, f"after {sorted(memory)}")
                is_plain = trial and (variation.is_kept or "state" in trial.scenario)
                if trial and is_plain and trial not in self._to_vary:
                    self._to_vary.append(trial)  # Its times and counts can be turned.

    def _fail(self, base: Candidate) -> None:
        """Try making each of a trial's calls fail, with a limit on unhandled failures."""
        for variation, is_handled in variations.of_failures(base, self._data):
            if not self._tries[variation.cause] and (is_handled or not variation.child):
                self._tries[variation.cause] += 1
                self._unhandled += not is_handled
                if is_handled or self._unhandled <= MOST_UNHANDLED_FAILURES:
                    self._try(base, variation, share=_FOR_FAILURES)

    def _try_all(
        self,
        base: Candidate,
        found: Iterable[Variation],
        again: bool = False,
        is_final: bool = False,
    ) -> None:
        """Try the variations that are new. With `is_final`, their runs are varied no further."""
        most = _MOST_TRIES if again else 1
        fresh = {each.cause: each for each in found if self._tries[each.cause] < most}
        self._tries.update(fresh.keys())
        for variation in _sharing_runs(list(fresh.values())):
            self._try(base, variation, is_final=is_final)

    def _try(
        self,
        base: Candidate,
        variation: Variation,
        context: str = "",
        is_final: bool = False,
        share: float = _FOR_DATA,
    ) -> Candidate | None:
        """Play a variation of a trial, consider keeping it, and return the new trial."""
        if not (trial := self._played(base, variation, share)):
            return None
        contrast = self._contrast(base, variation, trial)
        if contrast < (2 if trial.features - self._features else variation.is_kept):
            self._masked.setdefault(variation.cause, (variation, contrast))
        if variation.is_kept and contrast and base.run.status != "not_triggered":
            trial.features.add((variation.cause, context))
        self._consider(trial, is_final)
        return trial

    def _contrast(self, base: Candidate, variation: Variation, trial: Candidate) -> int:
        """Return how much a variation's data matters to a run, on `contrast_with`'s scale."""
        contrast = trial.contrast_with(base) if variation.is_of_data else 2
        control = not contrast and variation.control and self._played(base, variation.control)
        return control.contrast_with(base) if control else contrast

    def _play(self, scenario: Json, share: float = _FOR_DATA) -> Candidate | None:
        """Play a scenario, or return None if it cannot run or that share of the budget is spent."""
        return self._player.play(scenario) if self._player.budget.allows(share) else None

    def _played(
        self, base: Candidate, variation: Variation, share: float = _FOR_DATA
    ) -> Candidate | None:
        """Play a variation of a trial, or return None if it changes nothing or cannot run."""
        scenario = variation.applied_to(base.scenario)
        if not (trial := scenario != base.scenario and self._play(scenario, share)):
            return None
        trial.base, trial.causes = base, (*base.causes, variation.cause)
        trial.edits = base.edits + variation.edits
        return trial

    def _consider(self, trial: Candidate, is_final: bool = False) -> None:
        """Keep a run that shows something new, and queue it to be varied.

        One that only comes nearer to something new is queued too.
        """
        nearer = (trial.features | trial.progress) - self._progress
        self._progress |= nearer
        first_crashes = [each.script for each in trial.crashes if each.script not in self.crashed]
        self.crashed |= dict.fromkeys(first_crashes, trial)
        if not trial.crashes and trial.features - self._features:
            self._features |= trial.features
            self.kept.append(trial)
            self._to_fail += [] if trial.scenario.get("meanwhile") else [trial]
            if trial.base and trial.run.status == "not_triggered":
                return
        elif not nearer or (trial.crashes and all(self.has_run(e.script) for e in trial.crashes)):
            return
        if not is_final:
            self._to_vary.append(trial)

    def has_run(self, script: ScriptId) -> bool:
        """Tell whether a kept run has the script's own code in it."""
        calls = (call for trial in self.kept for call in trial.script_calls)
        return any(call.script == script and call.is_real for call in calls)

    def _follow_routes(self, child: str | None, workflow: LoadedWorkflow, usual: Json) -> None:
        """Explore a workflow, and try the routes found to reach what is still uncovered."""
        starting = (e for e in self.kept if any(of is workflow for of, _ in e.rounds[0]))
        if child and not (usual := next((each.scenario for each in starting), None)):
            return
        with self._searcher.exploring(workflow) as exploration:
            routes = covering_cases(exploration)
            if why := exploration.why_incomplete:
                self.notes.append(f"the search is incomplete, so paths may be missing: {why}")
        for name, route in routes or [CoveringCase("a first run", {})]:
            for scenario in along_route(route, usual, self._data, child):
                goals = {(workflow, goal) for goal in self.missing(workflow)}
                trial = self._play(scenario, _FOR_ROUTES) if goals else None
                if trial and trial.features & goals:
                    trial.name = f"in {child}, {name}" if child else name
                    self._consider(trial)
        self._exhaust()


def _scripts_passed(trial: Candidate) -> int:
    """Count the distinct scripts that really ran in a trial without crashing."""
    return len({each.script for each in trial.script_calls if each.is_real and not each.crash})


def _sharing_runs(found: Sequence[Variation]) -> Iterator[Variation]:
    """Merge variations of different children, so that more children need no more runs."""
    by_child = defaultdict(list)
    for variation in found:
        by_child[variation.child].append(variation)
    yield from by_child.pop(None, ())
    for row in zip_longest(*by_child.values()):
        first, *others = filter(None, row)
        edits = [edit for each in (first, *others) for edit in each.edits]
        cause = f"{first.cause}, with changes in {len(others)} more" if others else first.cause
        yield first._replace(cause=cause, edits=edits)
