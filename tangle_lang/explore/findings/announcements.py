"""Messages that tell of a critical write which did not happen."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.diagnostics.findings import Related
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import call_of, ends_of
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.findings.open_gates import GATE_FAILS_OPEN
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.endings import FAILURES, SUCCESSES
from tangle_lang.semantic.tree import Step

_HEDGES = frozenset({"not", "if", "unless", "whether", "once", "will", "be", "no", "nothing"})


@declare_check(rank=2)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report each message that tells of a critical write which may not have happened."""
    verbs_of = {
        step: verbs
        for step in inspection.called
        if (verbs := {v for each in inspection.writes(step.action) for v in _past_tenses(each)})
    }
    told = {each.step for each in inspection.reported}
    for step in inspection.called if verbs_of else ():
        said = set().union(*map(_words_in, inspection.writes(step.action)))
        writers = [s for s, verbs in verbs_of.items() if verbs & said and inspection.leads(s, step)]
        if writers and not said & _HEDGES and not handles_failure(step) and step not in told:
            yield from _undone(inspection, step, writers)


def _past_tenses(write: Effect) -> set[str]:
    """Return the words by which a message says that a critical write was made."""
    if write.kind != "critical" or write.is_conditional:
        return set()
    named = {each.removesuffix("s") for each in words(write.tool or write.target or "")}
    verbs = write.conduct.verbs | (named & tool_facts().words.commitment)
    return {form for each in verbs for form in (f"{each}d", f"{each}ed", f"{each}{each[-1]}ed")}


def _words_in(write: Effect) -> set[str]:
    """Return the words of a message that a write sends."""
    is_message = "message" in write.traits and not write.span
    texts = (each for each in write.inputs.values() if is_message and isinstance(each, str))
    return {word for text in texts for word in words(text)}


def _undone(inspection: Inspection, step: Step, writers: list[Step]) -> Iterator[SearchFinding]:
    """Yield a finding if a step can tell of a write that was skipped or failed."""
    writer = writers[-1]
    telling = {each.step for each in writer.references() if each.place == "if"} | {writer}
    if any(each.step in telling - {None} for each in step.action.references):
        return  # It says how things went, or the check of empty inputs covers it.
    done = [event for each in writers for event in ends_of(each, SUCCESSES)]
    for fate, ways in (("was skipped", ["skipped"]), ("failed", FAILURES)):
        goal = Goal(On([call_of(step.action)], after=[ends_of(writer, ways)], unless=done))
        if witness := inspection.example(goal):
            name, output = quote(writer.id), Path("steps", (writer.id,))
            test = (
                f"`{output}` exists" if fate != "failed" else f"`{output}.status` is not `failed`"
            )
            found = GATE_FAILS_OPEN.at(
                inspection.kind_of(step.action),
                f"this message tells of the work of {name} even when that {fate}",
                f"run this only if {test}",
                related=[Related(inspection.source_map.step(writer), f"this {fate}")],
            )
            yield SearchFinding(step, found, witness)
            return
