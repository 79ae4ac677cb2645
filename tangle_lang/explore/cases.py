"""A small set of named scenarios that together reach every step, guard outcome and option."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.values import Json, as_text
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.facts import Fact, facts_of_run, was_called
from tangle_lang.explore.model import Model
from tangle_lang.explore.replay import Witness
from tangle_lang.expressions.conditions import Combination, Comparison, Condition
from tangle_lang.runtime.call_ids import CallId, served_actions
from tangle_lang.runtime.results import Run, ScriptsUnavailableError
from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.tree import ScriptRun

_COVERED = ("call", "if", "guard", "option", "timeout")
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


class Case(NamedTuple):
    name: str
    scenario: Json
    """As users write it."""
    run: Run
    mocked_scripts: tuple[str, ...]
    """The scripts that the path needs a mock for. All others really run."""


def covering_cases(exploration: Exploration, run_scripts: bool = True) -> list[Case]:
    """They cover all that is reachable if the exploration is complete.

    With `run_scripts`, each script is really run, to see whether its path can do without a mock.
    """
    if not exploration.search:
        return []
    model = exploration.search.model
    covered = [
        (witness, {fact for fact in facts_of_run(witness.run, model) if fact.kind in _COVERED})
        for witness in exploration.witnesses
    ]
    counts = Counter(fact for _, facts in covered for fact in facts)
    for entry in reversed(covered[1:]):
        if all(counts[fact] > 1 for fact in entry[1]):
            covered = [each for each in covered if each is not entry]
            counts.subtract(entry[1])
    cases, names = [], Counter[str]()
    for witness, facts in covered:
        name = _name(witness.run, facts, counts, len(covered), model)
        names[name] += 1
        name += f" ({names[name]})" if names[name] > 1 else ""
        played = _with_real_scripts(exploration, witness) if run_scripts else witness
        mocked = tuple(key for _, key in _script_mocks(exploration, played.scenario))
        cases.append(Case(name, played.scenario, played.run, mocked))
    return cases


def _with_real_scripts(exploration: Exploration, witness: Witness) -> Witness:
    assert exploration.search
    model, replayer = exploration.search.model, exploration.search.replayer
    facts, scripts = facts_of_run(witness.run, model), _script_mocks(exploration, witness.scenario)
    attempts = [scripts, *([each] for each in scripts if len(scripts) > 1)] if scripts else []
    for dropped in attempts:
        try:
            other = replayer.play(_without(witness.scenario, dropped), run_scripts=True)
        except ScriptsUnavailableError:
            break
        if facts_of_run(other.run, model) == facts and _failed(other.run) == _failed(witness.run):
            witness = other
            if dropped is scripts:
                break
    return witness


def _script_mocks(exploration: Exploration, scenario: Json) -> list[tuple[str | None, str]]:
    """Each key that mocks a script, with the id of the child that it belongs to."""
    assert exploration.search
    found = []
    for child, tables in [(None, scenario), *scenario.get("workflows", {}).items()]:
        program = exploration.search.replayer.programs[child]
        for key in tables.get("mocks", ()):
            call_id = CallId.parse(key)
            actions = served_actions(program.step_at[call_id.step], call_id) if call_id else []
            found += [(child, key)] if any(isinstance(a, ScriptRun) for a in actions) else []
    return found


def _without(scenario: Json, dropped: list[tuple[str | None, str]]) -> Json:
    def kept(tables: Json, child: str | None) -> Json:
        mocks = tables.get("mocks", {}).items()
        return {**tables, "mocks": {k: v for k, v in mocks if (child, k) not in dropped}}

    children = {name: kept(each, name) for name, each in scenario.get("workflows", {}).items()}
    return {**kept(scenario, None), "workflows": children}


def _failed(run: Run) -> list[str]:
    calls = (call for each in run.walk() for visit in each.timeline for call in visit.calls)
    return [str(call.id) for call in calls if call.status == "failed"]


def _name(run: Run, facts: set[Fact], counts: Counter[Fact], total: int, model: Model) -> str:
    """Says what sets the case apart, as in "merge runs when gate is answered ship"."""
    called = [model.program.step_at[each.step] for each in run.timeline if was_called(each)]
    if total == 1:
        return "every step runs" if len(called) >= len(model.actions) else "the ordinary run"
    special = [step for step in called if counts[Fact("call", step.index)] < total]
    rarest = min(
        reversed(special),
        key=lambda step: (counts[Fact("call", step.index)], not writes(step.action)),
        default=None,
    )
    if rarest:
        effect = f"{rarest.id} runs"
    else:
        effect = f"the run ends after {called[-1].id}" if called else "nothing runs"
    causes = sorted(_causes(run, facts, model), key=lambda cause: counts[cause[0]])
    return f"{effect} when {causes[0][1]}" if causes else effect


def _causes(run: Run, facts: set[Fact], model: Model) -> Iterator[tuple[Fact, str]]:
    """The most telling come first."""
    for key in _failed(run)[:1]:
        if (
            Fact("timeout", model.program.step_at.get(key, model.program.steps[0]).index)
            not in facts
        ):
            yield Fact("end"), f"{key} fails"
    ranks = {"option": 0, "timeout": 0, "guard": 1, "if": 1, "call": 2}
    for fact in sorted(facts, key=lambda f: (ranks[f.kind], not f.value, -f.subject, str(f))):
        if fact.kind in ("option", "timeout"):
            step = model.program.steps[fact.subject].id
            yield fact, f"{step} is answered {fact.value}" if fact.value else f"{step} times out"
        elif fact.kind != "call":
            yield fact, _verdict_text(fact, model)


def _verdict_text(fact: Fact, model: Model) -> str:
    steps = model.program.steps
    if fact.kind == "guard":
        edge = model.rules.edges[fact.subject]
        condition, place = (
            edge.guard,
            f"guard from {steps[edge.source].id} to {steps[edge.target].id}",
        )
    else:
        action = steps[fact.subject].action
        condition = (action if fact.part is None else action.children[fact.part]).condition
        place = f"if of {CallId(steps[fact.subject].id, fact.part)}"
    text = condition and _in_words(condition, bool(fact.value), model)
    if text and len(text) <= _LONGEST_CAUSE:
        return text
    return f"the {place} {'holds' if fact.value else 'is false'}"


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
