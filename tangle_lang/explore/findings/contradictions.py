"""Messages that say the opposite of the decision or wait before them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import ModelEvent, call_of, ends_of
from tangle_lang.explore.findings.announcements import FALSE_REPORT
from tangle_lang.explore.findings.gates import conditions_between
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.findings.news import claims_in, message_of
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.conditions import terms_in
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.options import EVENTS_OF_SUCCESS, is_approval, is_refusal
from tangle_lang.semantic.tree import Decision, Listener, Step, WaitEvent

_OF_AN_OUTCOME = ((), ("choice",), ("timedOut",), ("status",), ("error",))
_YES = ("approved", "granted", "accepted")
_NO = ("rejected", "declined", "denied", "refused")
_THE_MATTER = ("it", "this", "request", "application")


class _Contradiction(NamedTuple):
    """Something that makes a message false, if it can come before it."""

    after: list[list[ModelEvent]]
    message: str
    advice: str


@declare_check(rank=3)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report each message that a run can contradict, unless a fault on the way is reported."""
    told = inspection.blamed
    for step in inspection.called:
        is_told = inspection.follows(step, told)
        if is_told or handles_failure(step) or not (text := message_of(inspection, step)):
            continue
        for after, message, advice in _of_gate(inspection, step, text):
            if witness := inspection.example(Goal(On([call_of(step.action)], after=after))):
                found = FALSE_REPORT.at(inspection.kind_of(step.action), message, advice)
                yield SearchFinding(step, found, witness)
                told.add(step)
                break


def _of_gate(inspection: Inspection, step: Step, text: str) -> Iterator[_Contradiction]:
    """Find the outcomes of the one decision or wait above a step that its message denies."""
    gates = [each for each in inspection.before(step) if isinstance(each.action, Listener)]
    if len(gates) != 1:
        return
    (gate,) = gates
    quoted = (e.fields[:1] for e in step.action.references if e.step is gate and not e.comparison)
    tested = (each.step for each in conditions_between(inspection, gate, step))
    has_later_news = any(each and inspection.leads(gate, each) for each in tested)
    if has_later_news or any(each in _OF_AN_OUTCOME for each in quoted):
        return
    if isinstance(gate.action, WaitEvent):
        yield from _of_wait(gate.action, text)
    elif isinstance(gate.action, Decision):
        yield from _of_decision(gate.action, text)


def _says(text: str, facts: Collection[str], topics: list[str]) -> bool | None:
    """Tell whether a text states or denies a fact of the matter at hand, or return None."""
    subjects = {each.removesuffix("s") for each in (*topics, *_THE_MATTER)}
    found = {each.is_affirmed for each in claims_in(text, facts) if each.subject in subjects}
    return found.pop() if len(found) == 1 else None


def _of_decision(decision: Decision, text: str) -> Iterator[_Contradiction]:
    """Find the answers that a message's yes or no contradicts."""
    question = words(f"{decision.config['title']} {decision.config.get('prompt')}")
    yes, no, gate = _says(text, _YES, question), _says(text, _NO, question), decision.step
    if (yes is None) == (no is None) or any(each in question for each in _YES + _NO):
        return  # The word may be about the matter, as in "the card was declined".
    if any(map(is_refusal, words(decision.config["title"])[:1])):
        return  # A yes to "Block this user?" is a no to the user.
    # The first option is by custom the yes, even if it is `cancel`.
    refusals = [each for each in decision.options[1:] if is_refusal(each) and not is_approval(each)]
    approvals = [each for each in decision.options if is_approval(each) and not is_refusal(each)]
    for option in refusals if yes or no is False else approvals:
        yield _Contradiction(
            [[ModelEvent("option", gate.index, option)]],
            f"this says the opposite when {quote(gate.id)} was answered {quote(option)}",
            f"test `{Path('steps', (gate.id, 'choice'))}` for the answer that it tells of",
        )


def _of_wait(wait: WaitEvent, text: str) -> Iterator[_Contradiction]:
    """Find the ending of a wait that a message contradicts, by the last word of its event."""
    source, gate = wait.event_source, wait.step
    terms = (each.comparison for each in terms_in(wait.match) if each.decisive and not each.negated)
    pinned = (str(e.value) for e in terms if e.op == "eq" and "${" not in str(e.value))
    names = [source["event"] if source else "", *pinned]
    outcomes = EVENTS_OF_SUCCESS & {word for each in names for word in words(each)[-1:]}
    claim = _says(text, outcomes, words(" ".join(names)))
    name, status = quote(gate.id), Path("steps", (gate.id, "status"))
    if claim:
        message = f"this says that the event came, even when {name} timed out"
        advice = f"run this only if `{status}` is not `failed`"
        yield _Contradiction([ends_of(gate, ["timeout"])], message, advice)
    elif claim is False:
        message = f"this says that the event did not come, even when {name} got it"
        advice = f"run this only if `{status}` is `failed`"
        advice = advice if wait.on_error == "continue" else "write `join: any_failed`"
        yield _Contradiction([ends_of(gate, ["output"])], message, advice)
