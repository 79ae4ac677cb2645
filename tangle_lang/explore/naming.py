"""Names each run by what sets it apart, as in "merge runs when gate is answered ship"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tangle_lang.base.values import as_text
from tangle_lang.explore.facts import Fact, facts_of_run, was_called
from tangle_lang.explore.model import Model
from tangle_lang.expressions.conditions import Combination, Comparison, Condition
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.results import Run
from tangle_lang.semantic.effects import writes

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
_ENDINGS = {"succeeded": "the run ends", "failed": "the run fails", "waiting": "the run waits"}


class _Cause(NamedTuple):
    text: str
    step: str
    """The step whose result it is about."""
    rank: int


def names_of(runs: Sequence[Run], model: Model) -> list[str]:
    if len(runs) == 1:
        is_whole = all(step.visits for step in runs[0].steps.values())
        return ["every step runs" if is_whole else "the ordinary run"]
    causes = [list(dict.fromkeys(_causes(run, model))) for run in runs]
    shared = Counter(cause for each in causes for cause in each)
    calls = Counter(step for run in runs for step in set(_called(run)))
    names: list[str] = []
    for run, own in zip(runs, causes, strict=True):
        own.sort(key=lambda cause: (shared[cause], cause.rank))
        name = _sentence(run, own[:1], calls, model)
        failures = [cause for cause in own[1:] if cause.rank == _FAILURE]
        if failures or name in names:
            name = _sentence(run, [*own[:1], *(failures or own[1:])[:1]], calls, model)
        names.append(name)
    return names


def _called(run: Run) -> list[str]:
    return [visit.step for visit in run.timeline if was_called(visit)]


def _sentence(run: Run, causes: list[_Cause], calls: Counter[str], model: Model) -> str:
    effect = _effect(run, causes[-1] if causes else None, calls, model)
    reasons = " and ".join(cause.text for cause in causes)
    if reasons.endswith(f"leads to {effect.removesuffix(' runs')}"):
        return reasons
    return f"{effect} when {reasons}" if reasons else effect


def _effect(run: Run, cause: _Cause | None, calls: Counter[str], model: Model) -> str:
    """Names the rarest step that follows the cause, or else the way in which the run ends."""
    later = _called(run)
    visits = [at for at, step in enumerate(later) if cause and step == cause.step]
    if cause and visits:  # A guard in a loop is false in the end, so its first round tells more.
        later = later[visits[0 if cause.rank == _TRUE else -1] + 1 :]
    rarest = min(
        (step for step in reversed(later) if not cause or step != cause.step),
        key=lambda step: (calls[step], not writes(model.program.step_at[step].action)),
        default=None,
    )
    return f"{rarest} runs" if rarest else _ENDINGS.get(run.status, "nothing runs")


def _causes(run: Run, model: Model) -> Iterator[_Cause]:
    """Yields those of later steps first."""
    facts, steps = facts_of_run(run, model), model.program.steps
    timed_out = {steps[fact.subject].id for fact in facts if fact.kind == "timeout"}
    for visit in reversed(run.timeline):
        failed = (call.id for call in visit.calls if call.status == "failed")
        if visit.step not in timed_out:
            yield from (_Cause(f"{each} fails", visit.step, _FAILURE) for each in failed)
    for fact in sorted(facts, key=lambda fact: (-fact.subject, str(fact))):
        if fact.kind in ("option", "timeout"):
            step = steps[fact.subject].id
            what = f"is answered {fact.value}" if fact.value else "times out"
            yield _Cause(f"{step} {what}", step, _ANSWER)
        elif fact.kind in ("guard", "if"):
            yield _verdict(fact, model)


def _verdict(fact: Fact, model: Model) -> _Cause:
    steps, holds = model.program.steps, bool(fact.value)
    if fact.kind == "guard":
        edge = model.rules.edges[fact.subject]
        condition, step = edge.guard, steps[edge.source].id
        plain = f"{step} {'leads' if holds else 'does not lead'} to {steps[edge.target].id}"
    else:
        owner = steps[fact.subject]
        action = owner.action if fact.part is None else owner.action.children[fact.part]
        read = [each.step for each in action.references if each.comparison and each.step]
        condition, step = action.condition, read[-1].id if read else ""
        plain = f"the condition of {CallId(owner.id, fact.part)} is {str(holds).lower()}"
    text = condition and _in_words(condition, holds, model)
    if not text or len(text) > _LONGEST_CAUSE:
        text = plain
    return _Cause(text, step, _TRUE if holds else _FALSE)


def _in_words(condition: Condition, holds: bool, model: Model) -> str | None:
    if isinstance(condition, Combination):
        if len(condition.conditions) > 1:
            return None
        return _in_words(condition.conditions[0], holds != (condition.combinator == "not"), model)
    return " ".join(filter(None, _comparison_words(condition, holds, model)))


def _comparison_words(comparison: Comparison, holds: bool, model: Model) -> list[str]:
    path, op, value = comparison
    step = model.program.step_read_by(path)
    keys = [each for each in path.segments[bool(step) :] if isinstance(each, str)]
    subject = ".".join([step.id, *keys] if step else keys[keys[:1] == ["payload"] :])
    return [subject, _VERBS[op][not holds], " ".join(as_text(value).split())]
