"""Simulates one workflow for its findings and its summary."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from itertools import chain

from tangle_lang.base.source import Span
from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.records import findings_to_json
from tangle_lang.diagnostics.reporting import distinct, report
from tangle_lang.ir.compiler import Compilation
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.script_errors import span_of_line
from tangle_lang.simulate.blame import blame, shortened
from tangle_lang.simulate.growth import overflows
from tangle_lang.simulate.limits import TRIALS
from tangle_lang.simulate.loops import cut_loops
from tangle_lang.simulate.oracles import symptoms_in
from tangle_lang.simulate.overlaps import lost_updates, races
from tangle_lang.simulate.reach import TrialCoverage
from tangle_lang.simulate.search import TrialSearch
from tangle_lang.simulate.summary import TrialSummary, summary_of
from tangle_lang.simulate.symptoms import Fault, Symptom
from tangle_lang.simulate.trials import Loader, Trial, TrialPlayer
from tangle_lang.simulate.twins import twin_of
from tangle_lang.syntax.nodes import key_at

_MOST_SHRINKS = 4
"""How often one symptom is shrunk, in search of a trial that the workflow is to blame for."""


class Simulated:
    """The result of simulating one workflow.

    A workflow with errors is not simulated, and its errors are its diagnostics.
    """

    def __init__(
        self, workflow: LoadedWorkflow, faults: list[Fault], summary: TrialSummary | None
    ) -> None:
        self.workflow = workflow
        self.summary = summary
        self._scenarios: dict[object, Json] = {}
        self.diagnostics: list[Diagnostic] = workflow.errors
        """The findings, after ignore comments and severities."""
        if summary and workflow.compilation:
            self.diagnostics = self._diagnose(faults, workflow.compilation)

    def scenario_of(self, diagnostic: Diagnostic) -> Json:
        """Return the scenario that shows a finding, or None if no trial found it."""
        return self._scenarios.get((diagnostic.code, diagnostic.span))

    def to_json(self) -> dict[str, Json]:
        known = self.summary.to_json() if self.summary else {"trials": 0}
        return {"file": self.workflow.source.name, **known}

    def diagnostics_json(self) -> list[dict[str, Json]]:
        """Convert the diagnostics to JSON, each with its scenario."""
        return findings_to_json(self.workflow.source, self.diagnostics, self.scenario_of)

    def _diagnose(self, faults: list[Fault], compilation: Compilation) -> list[Diagnostic]:
        """Turn faults into diagnostics.

        One that `validate` finds too is shown as `validate` shows it.
        """
        analysis, own, static = compilation.analysis, list[Diagnostic](), list(compilation.errors)
        for symptom, scenario in faults:
            found = symptom.rule.at(self._span(symptom, compilation), symptom.message, symptom.help)
            place = analysis.source_map.node(symptom.action.step).span if symptom.action else (0, 0)
            shown = twin_of(found, place, compilation) or found
            if shown is found:
                own.append(found)
            else:
                static += (each for each in compilation.diagnostics if each.span == shown.span)
            self._scenarios.setdefault((shown.code, shown.span), scenario)
        # Other trials may need an ignore comment, so none counts as unused.
        own = report(analysis.document, distinct(own), analysis.environment.severities, _never)
        kept = (each for each in own if self.scenario_of(each))
        return sorted([*kept, *distinct(static)], key=lambda each: each.span)

    def _span(self, symptom: Symptom, compilation: Compilation) -> Span:
        """Return where in the file to report a symptom."""
        analysis, action, at = compilation.analysis, symptom.action, symptom.at
        if not action:
            root = analysis.document.root
            return (root.get("maxNodeVisits") or key_at(root, ("do",)) or root).span
        if isinstance(at, int):
            return span_of_line(self.workflow, action, at) or analysis.source_map.key(action)
        is_whole = at in (("source",), ("input",))
        return (analysis.source_map.key if is_whole else analysis.source_map.span)(action, *at)


def simulate(
    workflow: LoadedWorkflow,
    loader: Loader,
    seed: int = 0,
    trials: int = TRIALS,
    progress: Callable[[int], None] | None = None,
) -> Simulated:
    """Play trials of a workflow. `progress` hears of each, and may raise to cancel.

    Raises `ScriptsUnavailableError` if there is a script and no Deno, and `RefusedError` or
    `FileError` for a mapped child that cannot run.
    """
    if workflow.errors or not workflow.compilation:
        return Simulated(workflow, [], None)
    player = TrialPlayer(workflow, loader, progress)
    search, reach, collector = (
        TrialSearch(player, seed),
        TrialCoverage(player.program),
        _FaultCollector(player),
    )
    count = 0
    for count, trial in enumerate(search.trials(trials), 1):  # noqa: B007
        reach.add(trial)
        collector.examine(trial)
    further = (find(search.novel, player) for find in (races, lost_updates, overflows, cut_loops))
    for fault in chain(_always_empty(reach, player), *further):
        collector.keep(fault)
    doubts = [each for place, each in collector.doubts.items() if place not in collector.faults]
    blamed = {each.symptom.action for each in collector.faults.values()}
    summary = summary_of(workflow, seed, count, reach, doubts, blamed)
    return Simulated(workflow, list(collector.faults.values()), summary)


class _FaultCollector:
    """A collector of one fault for each place, and of the symptoms that our own data may cause."""

    def __init__(self, player: TrialPlayer) -> None:
        self.faults: dict[Hashable, Fault] = {}
        self.doubts: dict[Hashable, Symptom] = {}
        self._player = player
        self._shrinks: Counter[Hashable] = Counter()

    def examine(self, trial: Trial) -> None:
        """Look for symptoms in a trial, and keep those that the workflow is to blame for."""
        causes = frozenset(each.kind for each in trial.changes) - {"route"}
        for symptom in symptoms_in(trial, self._player):
            attempt = symptom.place, symptom.is_guessed, causes
            if symptom.place in self.faults or self._shrinks[attempt] >= _MOST_SHRINKS:
                continue
            self._shrinks[attempt] += 1
            if fault := blame(symptom, trial, self._player):
                self.keep(fault)
            elif symptom.is_guessed and causes <= {"later run"}:
                self.doubts.setdefault(symptom.place, symptom)

    def keep(self, fault: Fault) -> None:
        """Store a fault, unless its place has one already. A warning replaces a hint."""
        known = self.faults.get(fault.symptom.place)
        if not known or (known.symptom.rule.severity, fault.symptom.rule.severity) == (
            "hint",
            "warning",
        ):
            self.faults[fault.symptom.place] = fault


def _always_empty(reach: TrialCoverage, player: TrialPlayer) -> Iterator[Fault]:
    """Yield a fault for each field of a write that was empty in every trial."""
    for symptom, trial in reach.empty_fields():

        def sends_it(other: Trial, symptom: Symptom = symptom) -> bool:
            """Tell whether another trial has a write by the symptom's action."""
            return any(each.action is symptom.action for each in other.writes)

        yield Fault(symptom, shortened(trial, player, sends_it))


def _never(_code: str) -> bool:
    """Return False for any code."""
    return False
