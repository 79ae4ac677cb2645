"""Reports where the two revisions do different things with the same case."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.wording import plural, series
from tangle_lang.diff.cases import SharedCase, cases_of
from tangle_lang.diff.changes import Change, code
from tangle_lang.diff.comparison import RevisionComparison
from tangle_lang.diff.playing import CasePlayer, Played, step_of
from tangle_lang.diff.powers import may_write
from tangle_lang.diff.scripts import has_same_logic
from tangle_lang.diff.sides import Sides
from tangle_lang.diff.significance import WORD, Significance, is_whole_act
from tangle_lang.runtime.outcome import ABSENT, Difference
from tangle_lang.runtime.sandbox.deno import find_deno
from tangle_lang.scenarios.recording import without_requests
from tangle_lang.semantic.tree import ScriptRun, Step

_POSITION = re.compile(r"\.\d+(?=[./]|$)|\[\d+\]")
_MOST_CLAUSES = 3


class _Example(NamedTuple):
    """One difference, as its most telling and shortest case shows it."""

    difference: Difference
    needs_attention: bool
    case: SharedCase
    size: int
    cases: int = 1


def with_outcomes(comparison: RevisionComparison, edits: list[Change]) -> list[Change]:
    """Return the edits, with the differences that playing cases on both sides shows.

    A difference that only repeats an edit is not listed again, but can mark it for attention.
    """
    sides, runs = comparison.sides, comparison.gates.runs
    if comparison.has_same_children and all(e.is_wording and not e.changes_reads for e in edits):
        return edits
    if not all(each.exploration for each in runs):
        gap = next(filter(None, (each.searched.gap for each in runs)), None)
        if not gap or any(each.topic == "gate" for each in edits):
            return edits  # The workflow is new, or the change about gates gives the reason.
        return [*edits, Change("outcome", "changed", f"no case was played, since {gap}")]
    player, (cases, shortfall) = CasePlayer(sides), cases_of(comparison, edits)
    results = ((case, player.play(case.scenario, case.is_of_old)) for case in cases)
    played = [(case, result) for case, result in results if result]
    marked, causes = list(edits), []
    for cause in _causes(Significance(sides, edits), played):
        places = _places_of_edit(cause.difference, edits)
        for at in places if cause.needs_attention else ():
            marked[at] = edits[at]._replace(needs_attention=True)
        causes += [] if places else [cause]
    gaps = [*_gaps(sides, edits, [each for _, each in played])]
    gaps += [Change("outcome", "changed", shortfall)] if shortfall else []
    return [*marked, *_changes(causes), *gaps]


def _causes(significance: Significance, played: list[tuple[SharedCase, Played]]) -> list[_Example]:
    """Group the differences of all cases, and return the best example of each."""
    groups: dict[object, list[_Example]] = defaultdict(list)
    for case, result in played:
        for each, needs_attention in significance.judged(result.differences):
            key = _POSITION.sub("", each.path), is_whole_act(each) and each.old is ABSENT
            groups[key].append(_Example(each, needs_attention, case, result.size))
    return [
        min(group, key=lambda each: (not each.needs_attention, each.size))._replace(
            cases=len({id(each.case) for each in group})
        )
        for group in groups.values()
    ]


def _changes(causes: list[_Example]) -> Iterator[Change]:
    """Yield a change for each value that differs, and one a case for what only one side does."""
    routes: dict[int, list[_Example]] = defaultdict(list)
    for cause in causes:
        if is_whole_act(cause.difference):
            routes[id(cause.case)].append(cause)
        else:
            field = reversed(cause.difference.field)
            key = next((each for each in field if isinstance(each, str)), "")
            change = _change([cause], code(cause.difference.path))
            yield change._replace(shows_values=True, key=key)
    for group in routes.values():
        group.sort(key=lambda each: each.difference.effect != "critical")
        clauses = [_clause(each.difference) for each in group[:_MOST_CLAUSES]]
        rest = [plural(len(group) - len(clauses), "more difference")] * (len(group) > len(clauses))
        yield _change(group, series(clauses + rest))


def _change(causes: list[_Example], text: str) -> Change:
    """Make the change for some differences that one case shows."""
    difference, _, case, _, count = causes[0]
    others = f" and {plural(count - 1, 'more case')}" if count > 1 else ""
    scenario = without_requests(case.scenario)
    old, new = (None if each is ABSENT else each for each in (difference.old, difference.new))
    return Change(
        "outcome",
        "changed",
        f"in {code(case.name)}{others}, {text}",
        step_of(difference.act.step) if difference.act else None,
        old,
        new,
        needs_attention=any(each.needs_attention for each in causes),
        example={k: v for k, v in scenario.items() if k not in ("name", "expect", "pinned")},
    )


def _clause(difference: Difference) -> str:
    """Word that a step now does, or no longer does, something."""
    act, tense = difference.act, "now" if difference.old is ABSENT else "no longer"
    assert act
    does = act.text if act.kind in ("question", "wait") else f"calls {code(act.target)}"
    return f"{code(difference.path)} {tense} {does}"


def _places_of_edit(difference: Difference, edits: list[Change]) -> list[int]:
    """List the positions of the edits that a difference only repeats."""
    if not difference.act or difference.kind == "time":
        return []
    own = [(at, e) for at, e in enumerate(edits) if e.step == step_of(difference.act.step)]
    if not difference.field:
        whole = (at for at, e in own if e.topic == "step" and not e.key)
        return [at for at in whole if edits[at].kind in ("added", "removed")][:1]
    field = WORD.findall(" ".join(map(str, difference.field)))
    return [at for at, e in own if e.key and _overlap(WORD.findall(e.key), field)]


def _overlap(key: list[str], field: list[str]) -> bool:
    """Tell whether a setting's path leads to a field of a request, or into it."""
    key = key[2:] if key[:2] == ["onError", "do"] else key
    return all(a == b for a, b in zip(key, field, strict=False))


def _gaps(sides: Sides, edits: list[Change], played: list[Played]) -> Iterator[Change]:
    """Yield a change for each thing that could not be played, so that its effect is unknown."""
    for name in sides.new.version.tests().unreadable:
        yield Change(
            "outcome", "changed", f"the cases of {code(name)} were not played: it has errors"
        )
    ran = {name for each in played for name in each.scripts}
    unplayed = [each for each in _edited_scripts(sides, edits) if each.id not in ran]
    if any(isinstance(each, ScriptRun) for each in sides.new.program.actions) and not find_deno():
        message = (
            f"no script was played, since Deno is missing: install the {code('scripts')} extra"
        )
        yield Change("outcome", "changed", message, needs_attention=bool(unplayed))
        return
    for step in unplayed:
        message = f"no case runs the edited script of {code(step.id)}, so its effect is unknown"
        yield Change("outcome", "changed", message, step.id, needs_attention=True)


def _edited_scripts(sides: Sides, edits: list[Change]) -> Iterator[Step]:
    """Yield the steps whose scripts have other logic, and which write or come before a write."""
    for edit in (e for e in edits if e.key.endswith("source") and not e.needs_attention):
        is_text = isinstance(edit.old, str) and isinstance(edit.new, str)
        if is_text and edit.step and not has_same_logic(edit.old, edit.new):
            step = sides.new.program.step_at[edit.step]
            if any(
                may_write(sides.new, each) for each in (step, *sides.new.graph.downstream(step))
            ):
                yield step
