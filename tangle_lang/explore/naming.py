"""Names each run by what sets it apart, as in "merge runs when gate is answered ship"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.values import as_text
from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.outline import Outline
from tangle_lang.explore.replay import Witness
from tangle_lang.expressions.conditions import Combination, Comparison, Condition
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.results import Run
from tangle_lang.semantic.effects import outside_writes

_LONGEST_CAUSE = 70
_VERBS = {
    "eq": ("is", "is not"),
    "neq": ("is not", "is"),
    "gt": ("is above", "is not above"),
    "gte": ("is at least", "is below"),
    "lt": ("is below", "is not below"),
    "lte": ("is at most", "is above"),
    "in": ("is one of", "is none of"),
    "contains": ("contains", "lacks"),
    "exists": ("is there", "is missing"),
    "truthy": ("is set", "is not set"),
}
_FAILURE, _ANSWER, _TRUE, _FALSE = range(4)
"""The ranks of causes, the most telling first."""
_ENDED = ("succeeded", "failed")
_ENDINGS = {"succeeded": "the run ends", "failed": "the run fails", "waiting": "the run waits"}


class _Cause(NamedTuple):
    text: str
    step: str
    """The step whose result it is about."""
    rank: int


def names_of(witnesses: Sequence[Witness], outline: Outline) -> list[str]:
    """Return a name for each run, by what sets it apart from the others."""
    runs = [each.run for each in witnesses]
    if len(runs) == 1:
        is_whole = all(step.visits for step in runs[0].steps.values())
        return ["every step runs" if is_whole else "the ordinary run"]
    causes = [list(dict.fromkeys(_causes(each, outline))) for each in witnesses]
    shared = Counter(cause for each in causes for cause in each)
    calls = Counter(step for run in runs for step in set(_called(run)))
    names: list[str] = []
    for run, own in zip(runs, causes, strict=True):
        own.sort(key=lambda cause: (shared[cause], cause.rank))
        name = _sentence(run, own[:1], calls, outline)
        failures = [cause for cause in own[1:] if cause.rank == _FAILURE]
        if failures or name in names:
            name = _sentence(run, [*own[:1], *(failures or own[1:])[:1]], calls, outline)
        names.append(name)
    return names


def _called(run: Run) -> list[str]:
    """List the steps that made a call or ended in a run, in order."""
    return [visit.step for visit in run.timeline if visit.calls or visit.status in _ENDED]


def _sentence(run: Run, causes: list[_Cause], calls: Counter[str], outline: Outline) -> str:
    """Word a run's name: what happens, and when."""
    effect = _effect(run, causes[-1] if causes else None, calls, outline)
    reasons = " and ".join(cause.text for cause in causes)
    if reasons.endswith(f"leads to {effect.removesuffix(' runs')}"):
        return reasons
    return f"{effect} when {reasons}" if reasons else effect


def _effect(run: Run, cause: _Cause | None, calls: Counter[str], outline: Outline) -> str:
    """Name the rarest step that follows the cause, or else the way in which the run ends."""
    later = _called(run)
    visits = [at for at, step in enumerate(later) if cause and step == cause.step]
    if cause and visits:  # A guard in a loop is false in the end, so its first round tells more.
        later = later[visits[0 if cause.rank == _TRUE else -1] + 1 :]
    rarest = min(
        (step for step in reversed(later) if not cause or step != cause.step),
        key=lambda step: (calls[step], not _writes(step, outline)),
        default=None,
    )
    return f"{rarest} runs" if rarest else _ENDINGS.get(run.status, "nothing runs")


def _writes(step: str, outline: Outline) -> bool:
    """Tell whether a step writes outside the run."""
    action = outline.program.step_at[step].action
    return bool(outside_writes(action, outline.workflow.environment))


def _causes(witness: Witness, outline: Outline) -> Iterator[_Cause]:
    """Yield what made a run go its way, starting with the later steps."""
    events, steps = witness.events, outline.program.steps
    timeouts = {
        each for each in events if each.kind == "end" and each.value in ("default", "timeout")
    }
    timed_out = {steps[each.subject].id for each in timeouts}
    for visit in reversed(witness.run.timeline):
        failed = (call.id for call in visit.calls if call.status == "failed")
        if visit.step not in timed_out:
            yield from (_Cause(f"{each} fails", visit.step, _FAILURE) for each in failed)
    for event in sorted(events, key=lambda event: (-event.subject, str(event))):
        if event.kind == "option" or event in timeouts:
            step = steps[event.subject].id
            what = "times out" if event in timeouts else f"is answered {event.value}"
            yield _Cause(f"{step} {what}", step, _ANSWER)
        elif event.kind in ("guard", "if"):
            yield _verdict(event, outline)


def _verdict(event: ModelEvent, outline: Outline) -> _Cause:
    """Describe the outcome of a guard or an `if`, as a cause."""
    steps, holds = outline.program.steps, bool(event.value)
    if event.kind == "guard":
        edge = outline.rules.edges[event.subject]
        condition, step = edge.guard, steps[edge.source].id
        plain = f"{step} {'leads' if holds else 'does not lead'} to {steps[edge.target].id}"
    else:
        owner = steps[event.subject]
        action = owner.action if event.part is None else owner.action.children[event.part]
        read = [each.step for each in action.references if each.comparison and each.step]
        condition, step = action.condition, read[-1].id if read else ""
        plain = f"the condition of {CallId(owner.id, event.part)} is {str(holds).lower()}"
    text = condition and _in_words(condition, holds, outline)
    if not text or len(text) > _LONGEST_CAUSE:
        text = plain
    return _Cause(text, step, _TRUE if holds else _FALSE)


def _in_words(condition: Condition, holds: bool, outline: Outline) -> str | None:
    """Describe in words that a single comparison holds or does not, or return None."""
    if isinstance(condition, Combination):
        if len(condition.conditions) > 1:
            return None
        return _in_words(condition.conditions[0], holds != (condition.combinator == "not"), outline)
    return " ".join(filter(None, _comparison_words(condition, holds, outline)))


def _comparison_words(comparison: Comparison, holds: bool, outline: Outline) -> list[str]:
    """Put a comparison's outcome into words, as a subject, verb and value."""
    path, op, value = comparison
    step = outline.program.step_read_by(path)
    keys = [each for each in path.segments[bool(step) :] if isinstance(each, str)]
    subject = ".".join([step.id, *keys] if step else keys[keys[:1] == ["payload"] :])
    return [subject, _VERBS[op][not holds], " ".join(as_text(value).split())]
