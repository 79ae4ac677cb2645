"""Says which expectation or case would kill a mutant that has survived."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.times import written_duration
from tangle_lang.base.values import Json, same
from tangle_lang.base.wording import quote, series
from tangle_lang.expressions.conditions import MISSING, comparisons_in
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.mutating.listing import name_of
from tangle_lang.mutating.mutants import Mutant
from tangle_lang.mutating.reach import UnmutatedCase, telling_data
from tangle_lang.runtime.outcome import ABSENT, differences, field_differences, outcome_of
from tangle_lang.runtime.results import Run, StepResult, brief
from tangle_lang.scenarios.running import RunOf
from tangle_lang.solver.solving import sample_for
from tangle_lang.syntax.dumping import to_one_line


class Advice(NamedTuple):
    text: str
    expect: Json = None
    """What to add to the `expect` of the case that `text` names."""
    case: Json = None
    """A new case to paste, which has been played on both sides."""


def for_existing_case(before: UnmutatedCase, after: list[RunOf]) -> Advice | None:
    """Say what a case should check, if the mutant does something else in it."""
    name, old, new = quote(before.case.name), before.runs[0].run, after[0].run
    if expect := next(_expectations(old, new), None):
        text = f"in the case {name}, expect `{to_one_line(expect)}`"
        return Advice(text, expect)
    outcomes = ([outcome_of(runs[at:]) for at in range(len(runs))] for runs in (before.runs, after))
    found = (each for pair in zip(*outcomes, strict=False) for each in differences(*pair))
    if difference := next(found, None):
        return Advice(f"add `pinned: true` to the case {name}, in which {difference}")
    return None


def for_new_case(mutant: Mutant, is_reached: bool, example: Run | None) -> Advice:
    """Describe the case that is missing. `example` is a run that shows the change."""
    site = mutant.site
    if values := _telling_values(mutant, example):
        return Advice(f"add a case that comes to this condition when {values}")
    if is_reached or site.stage not in ("call", "code") or not site.action:
        return Advice(f"add a case {mutant.wanted}")
    if site.stage == "code":
        return Advice(f"add a case that runs this line, with no mock of {name_of(site.action)}")
    return Advice(f"add a case that calls {name_of(site.action)}")


def _telling_values(mutant: Mutant, example: Run | None) -> str | None:
    """Describe some values on which the old and the new condition disagree."""
    if not (mutant.conditions and mutant.hint):
        return None
    roots = (example and telling_data(mutant, example)) or sample_for(mutant.hint, {}, {})
    if roots is None:
        return None
    paths = {str(each.path): each.path for each in comparisons_in(mutant.hint)}
    values = {name: Evaluator(roots).read(path) for name, path in paths.items()}
    return series(
        [
            f"`{name}` is {'missing' if value is MISSING else f'`{brief(value)}`'}"
            for name, value in values.items()
        ]
    )


def _expectations(old: Run, new: Run) -> Iterator[Json]:
    """Yield expectations that the old run meets and the new one does not, the plainest first."""
    if old.status != new.status:
        yield {"status": old.status}
    for aspect in (_counts, _inputs):
        for step, result in old.steps.items():
            yield from ({"steps": {step: each}} for each in aspect(result, new.steps[step]))
    for key in old.state | new.state:
        if not same(old.state.get(key), new.state.get(key)):
            yield {"state": {key: old.state.get(key)}}
    for step, result in old.steps.items():
        if (output := _excerpt(result.output, new.steps[step].output)) is not ABSENT:
            yield {"steps": {step: {"output": output}}}
    if old.elapsed != new.elapsed:
        yield {"elapsed": written_duration(old.elapsed)}


def _counts(old: StepResult, new: StepResult) -> Iterator[Json]:
    """Yield an expectation of the old visit count, call count or status, if one differs."""
    if old.visits != new.visits:
        yield {"visits": old.visits}
    elif len(old.calls) != len(new.calls):
        yield {"calls": len(old.calls)}
    elif old.status != new.status:
        yield {"status": old.status}


def _inputs(old: StepResult, new: StepResult) -> Iterator[Json]:
    """Yield expectations on a step's inputs that only the old run meets.

    A script's input is left out, since what matters is what the script makes of it.
    """
    if any(call.origin == "script" for call in old.calls) or len(old.calls) != len(new.calls):
        return
    parts = [_excerpt(a.input, b.input) for a, b in zip(old.calls, new.calls, strict=True)]
    if parts and parts[-1] is not ABSENT:
        yield {"input": parts[-1]}
    elif any(each is not ABSENT for each in parts):
        yield {"inputs": [{} if each is ABSENT else each for each in parts]}


def _excerpt(old: Json, new: Json) -> Json:
    """Cut a value down to the first field in which another differs, or return `ABSENT`."""
    for difference in field_differences("state", "", old, new):
        if difference.old is not ABSENT:
            return _along(old, difference.field)
    return ABSENT


def _along(value: Json, keys: tuple[str | int, ...]) -> Json:
    """Prune a nested mapping to the one branch that the keys lead down."""
    is_field = keys and isinstance(value, dict)
    return {keys[0]: _along(value[keys[0]], keys[1:])} if is_field else value
