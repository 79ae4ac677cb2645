"""Checks by an agent or a script whose verdict no later step heeds."""

import re
from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.checks.agents import spelling
from tangle_lang.checks.agents.prompts import told_to
from tangle_lang.diagnostics.findings import Related
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import call_of, ends_of
from tangle_lang.explore.findings.choices import UNUSED_CHOICE
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.options import is_good_news
from tangle_lang.semantic.tree import AgentRun, Decision, ScriptRun, Step

_OF_A_GATE = frozenset(
    "skip duplicate seen already allowed eligible should proceed authorized consent needs".split()  # noqa: SIM905
)
"""Words in the name of a boolean that is meant to stop a run."""
_OF_A_CHECK = frozenset(
    "valid invalid passed changed approved safe blocked ok ready failed matched verified "  # noqa: SIM905
    "qualified risky spam healthy".split()
)
"""Words in the name of one that should stop an act, and that a message may just report."""


@declare_check(rank=2)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report each verdict of an agent or a script that no later write depends on."""
    for step in inspection.called:
        later = inspection.after(step)
        is_told = any(each.step in later for each in inspection.reported)
        if is_told or any(isinstance(each.action, Decision) for each in later):
            continue
        writes = [w for s in later if not handles_failure(s) for w in inspection.writes(s.action)]
        if isinstance(step.action, AgentRun):
            field = _verdict_of_agent(inspection, step.action)
            writes = [each for each in writes if each.kind == "critical"]
        elif not (field := _verdict_of_script(inspection, step, _OF_A_GATE)):
            field = _verdict_of_script(inspection, step, _OF_A_CHECK)
            writes = [each for each in writes if "message" not in each.traits]
        if field and writes and not inspection.problems:  # A misspelt read would explain it.
            yield from _ignored(inspection, step, field, writes[0])


def _verdict_of_agent(inspection: Inspection, agent: AgentRun) -> str | None:
    """Return "text" if an agent is asked for a verdict that is only sent on, or else None."""
    told = told_to(agent)
    labels = set(re.findall(r"\b([A-Z]{3,}):", told))
    offered = (spelling.offered_under(each, told) for each in labels)
    if not any(len(each) > 1 and any(map(is_good_news, each)) for each in offered):
        return None
    for read in (each for each in inspection.analysis.reads if each.step is agent.step):
        reader = read.site.scope.action
        is_only_sent = reader and any(
            w.via == "tool" and not w.span for w in inspection.writes(reader)
        )
        if read.site.is_bare or not is_only_sent:
            return None
    return "text"


def _verdict_of_script(inspection: Inspection, step: Step, names: frozenset[str]) -> str | None:
    """Return the name of a script's flag that looks like a gate and that nothing reads, or None."""
    if not isinstance(step.action, ScriptRun) or inspection.writes(step.action):
        return None
    reads = [each for each in inspection.analysis.reads if each.step is step]
    if any(each.site.is_bare or not each.fields for each in reads):
        return None
    output = inspection.analysis.typer.success(step.action)
    flags = [
        name
        for name in output.fields
        if output.fields[name].kinds == {"boolean"} and not names.isdisjoint(words(name))
    ]
    source = step.action.config["source"]
    varying = [n for n in flags if len(set(re.findall(rf"\b{n}: *(true|false)\b", source))) != 1]
    is_read = any(each.fields[0] in flags for each in reads)
    return varying[0] if varying and not is_read and "throw" not in source else None


def _ignored(
    inspection: Inspection, step: Step, field: str, write: Effect
) -> Iterator[SearchFinding]:
    """Yield a finding if a write can run after a verdict that nothing tests."""
    goal = Goal(On([call_of(write.action)], after=[ends_of(step, ["output"])]))
    if witness := inspection.example(goal):
        writer, path = quote(write.action.step.id), Path("steps", (step.id, field))
        found = UNUSED_CHOICE.at(
            inspection.kind_of(step.action),
            f"nothing tests the verdict of {quote(step.id)}, so {writer} runs whatever it is",
            f"give {writer} an `if` that tests `{path}`",
            related=[Related(inspection.kind_of(write.action), "this writes anyway")],
        )
        yield SearchFinding(step, found, witness)
