"""Explores one workflow for its findings and its summary."""

from tangle_lang.base.values import Json
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.diagnostics.records import findings_to_json
from tangle_lang.diagnostics.registry import checks_in, codes_in, same_fault
from tangle_lang.diagnostics.reporting import distinct, report
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding
from tangle_lang.explore.limits import MOST_STATES, Progress
from tangle_lang.explore.replay import Witness
from tangle_lang.explore.summary import SearchSummary, summary_of
from tangle_lang.ir.compiler import Compilation
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.syntax.nodes import key_at

INCOMPLETE_SEARCH = Rule(
    "incomplete_search",
    "error",
    "tooling",
    """The search could not cover every run, so it claims nothing about all of them. What it does
    report was still replayed. Raise `--max-states`, or move a part of the workflow into a child.
    It is only a warning where the search saw every state, but found a path that depends on exact
    timing, which it could neither replay nor rule out.""",
)


class Explored:
    """The result of exploring one workflow.

    A workflow with errors is not searched, and its errors are its diagnostics.
    """

    def __init__(self, workflow: LoadedWorkflow, exploration: Exploration | None) -> None:
        self.workflow = workflow
        self.exploration = exploration
        self._witnesses: dict[object, Witness] = {}
        self.diagnostics: list[Diagnostic] = workflow.errors
        """The findings, after ignore comments and severities. An IR has no places for any."""
        if exploration and workflow.compilation:
            self.diagnostics = self._diagnose(exploration, workflow.compilation)
        self.summary: SearchSummary | None = summary_of(exploration) if exploration else None

    def witness_of(self, diagnostic: Diagnostic) -> Witness | None:
        """Return the replayed run that demonstrates a diagnostic, or None."""
        return self._witnesses.get((diagnostic.code, diagnostic.span))

    def scenario_of(self, diagnostic: Diagnostic) -> Json:
        """Return the scenario that shows a finding, or None if the finding is about all runs."""
        witness = self.witness_of(diagnostic)
        return witness and witness.scenario

    def to_json(self) -> dict[str, Json]:
        unsearched = {"complete": False, "states": 0, "endings": [], "steps": {}}
        known = self.summary.to_json() if self.summary else unsearched
        return {"file": self.workflow.source.name, **known}

    def diagnostics_json(self) -> list[dict[str, Json]]:
        """Convert the diagnostics to JSON, each with its scenario."""
        return findings_to_json(self.workflow.source, self.diagnostics, self.scenario_of)

    def _diagnose(self, exploration: Exploration, compilation: Compilation) -> list[Diagnostic]:
        """Return a search's diagnostics, with `validate`'s own where it finds the same fault."""
        analysis, own, static = compilation.analysis, list[Diagnostic](), list[Diagnostic]()
        for found in _findings(exploration, compilation):
            place = analysis.source_map.node(found.step).span
            same = same_fault(found.diagnostic, place, compilation.problems)
            if not (same or found.is_proved):
                continue
            shown = same or found.diagnostic
            (static if same else own).append(shown)
            if found.witness:
                self._witnesses[shown.code, shown.span] = found.witness
        static += compilation.errors  # A call that the Hub will refuse does not stop a search.
        if reason := exploration.why_incomplete:
            span = (key_at(analysis.document.root, ("do",)) or analysis.document.root).span
            advice = "raise `--max-states`, or split the workflow" if exploration.limit else None
            cut = INCOMPLETE_SEARCH.at(span, f"the search is incomplete: {reason}", advice)
            own.append(cut if exploration.limit else cut._replace(severity="warning"))
        # An ignore comment is unused only if a complete search had nothing for it.
        searched = frozenset() if reason else codes_in("explore")
        severities = analysis.environment.severities
        own = report(analysis.document, distinct(own), severities, searched.__contains__)
        return sorted([*own, *distinct(static)], key=lambda each: each.span)


def explore(
    workflow: LoadedWorkflow,
    loader: WorkflowLoader,
    most_states: int = MOST_STATES,
    progress: Progress | None = None,
) -> Explored:
    """Search a workflow. `progress` hears of new states, and may raise to cancel."""
    if workflow.errors or not workflow.program:
        return Explored(workflow, None)
    return Explored(workflow, Exploration(workflow, loader, most_states, progress))


def _findings(exploration: Exploration, compilation: Compilation) -> list[SearchFinding]:
    """Run each of the search's checks, and list what they find."""
    if not exploration.finder:
        return []
    inspection = Inspection(exploration, compilation.analysis.source_map)
    for check in checks_in("explore"):
        inspection.reported += list(check(inspection))
    return inspection.reported
