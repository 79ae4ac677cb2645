"""The solver must agree with the evaluator on every value."""

import os
import random
import subprocess
import sys

import pytest

from tangle_lang.base.types import ANY, NUMBER, OPEN_OBJECT, STRING, array, one_of, record
from tangle_lang.expressions.conditions import (
    OPERATORS,
    Comparison,
    condition_from,
    conjunction,
    negation,
)
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path
from tangle_lang.solver import logic
from tangle_lang.solver.guesses import guess
from tangle_lang.solver.proofs import never_holds
from tangle_lang.solver.solving import can_hold, find_conflict, sample_for, solve
from tangle_lang.solver.values import holds_on, rooted, standalone

SEEDS = range(int(os.environ.get("TANGLE_LANG_SEEDS", "60")))
SCALARS = ["", "a", "b", "ab", "ba", "c", 0, 1, 2, -1, 0.5, True, False, None]
PATHS = [(), ("k",), ("k", "j"), (0,), (2,), (None,), (None, "k"), (0, "k"), ("k", None)]
NAMES = "trigger.x[].n"
PATHS += [(None, "k", None), (None, 0)]


def random_value(rng, depth=3):
    roll = rng.random() if depth else 1
    if roll < 0.3:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(5))]
    if roll < 0.5:
        return {key: random_value(rng, depth - 1) for key in rng.sample("kjx", rng.randrange(3))}
    return rng.choice([*SCALARS, "aa", "bc", "cab", "a\0", 1.5, 3, -0.5])


def random_comparisons(rng):
    paths, found = rng.sample(PATHS, 2), []
    for _ in range(rng.randint(1, 5)):
        op = rng.choice(list(OPERATORS))
        is_list = op == "in" or (op in ("eq", "neq") and rng.random() < 0.15)
        value = rng.sample(SCALARS, rng.randrange(1, 3)) if is_list else rng.choice(SCALARS)
        found.append(Comparison(rooted(rng.choice(paths)), op, value))
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_every_value_has_an_assignment_with_its_verdicts(seed):
    rng = random.Random(seed)
    comparisons = random_comparisons(rng)
    symbolic = standalone(comparisons)
    for value in [MISSING, *(random_value(rng) for _ in range(100))]:
        possible = symbolic.equal_to(value) & symbolic.within(ANY, optional=True)
        assert possible.satisfiable(), (comparisons, value)
        for each in comparisons:
            wrong = symbolic.holds(each) ^ logic.constant(holds_on(each, value))
            assert not logic.can_both_hold(possible, wrong), (each, comparisons, value)


def test_nearly_every_solution_satisfies_its_condition():
    wrong = 0
    for seed in range(300):
        rng = random.Random(seed)
        comparisons, value = random_comparisons(rng), random_value(rng)
        condition = conjunction(*(c if holds_on(c, value) else negation(c) for c in comparisons))
        wrong += not Evaluator(solve(condition)).holds(condition)
    assert wrong <= 3


def on_x(op, value=None, path="trigger.x"):
    return condition_from({"path": path, "op": op, "value": value})


@pytest.mark.parametrize(
    ("first", "second", "can_both_hold"),
    [
        (on_x("gt", 1), on_x("lt", 2), True),
        (on_x("gt", 2), on_x("lte", 2), False),
        (on_x("gt", 1e300), negation(on_x("eq", 1e300)), True),
        (on_x("in", ["a", "b"]), on_x("eq", "c"), False),
        (on_x("contains", "ab"), on_x("lt", "a"), True),
        (on_x("contains", 1), on_x("contains", "a"), True),
        (on_x("truthy"), on_x("eq", 0), False),
        (on_x("eq", 1), on_x("exists", path="trigger.x.y"), False),
        (on_x("eq", "a", "trigger.x[0].n"), negation(on_x("contains", "a", NAMES)), False),
        (on_x("contains", "a", NAMES), negation(on_x("truthy", None, NAMES)), False),
    ],
)
def test_conditions_on_one_value_are_judged_together(first, second, can_both_hold):
    condition = conjunction(first, second)
    found = solve(condition)
    assert (found is not None) == can_both_hold
    assert found is None or Evaluator(found).holds(condition)


def test_a_type_rules_values_out():
    def typed(shape):
        return {"trigger": record({"x": shape}, required=["x"])}

    assert not can_hold(on_x("eq", "c"), typed(one_of("a", "b")))
    assert not can_hold(negation(on_x("exists")), typed(NUMBER))
    assert not can_hold(on_x("contains", 1), typed(array(STRING)))
    phrase_without_word = conjunction(on_x("contains", "not ok"), negation(on_x("contains", "ok")))
    assert not can_hold(phrase_without_word, typed(STRING))
    assert can_hold(phrase_without_word, typed(array(STRING)))


def test_a_solution_keeps_what_it_need_not_change():
    start = {"trigger": {"x": 5, "y": "kept", "z": 1}}
    condition = conjunction(on_x("gt", 2), on_x("eq", "b", "trigger.z"))
    assert solve(condition, start=start) == {"trigger": {"x": 5, "y": "kept", "z": "b"}}


def test_many_words_and_labels_do_not_multiply():
    words = [on_x("contains", f"word-{at}.") for at in range(200)]
    labels = [on_x("contains", f"l{at}", "trigger.labels[].name") for at in range(60)]
    condition = conjunction(*words[::2], *map(negation, words[1::2]), *labels)
    assert Evaluator(solve(condition)).holds(condition)


def test_a_missing_root_is_left_out():
    assert solve(negation(Comparison(Path("steps", ("a",)), "exists"))) == {}


def test_a_step_can_be_read_by_id_and_by_position():
    assert can_hold(conjunction(on_x("eq", 1, "steps.a.n"), on_x("eq", 2, "steps[1].n")))


def test_a_huge_index_builds_no_list():
    far = on_x("eq", 1, "trigger.x[999999999]")
    assert can_hold(far)
    assert sample_for(far, {}, {}) is None


@pytest.mark.parametrize(
    ("conditions", "pair"),
    [
        ([on_x("gt", 1), on_x("lt", 9)], None),
        ([on_x("exists"), on_x("gt", 5), on_x("lt", 9), on_x("lt", 2), on_x("gt", 0)], (1, 3)),
        ([on_x("in", ["a", "b"]), on_x("neq", "a"), on_x("neq", "b")], (0, 2)),
        ([on_x("gt", True), on_x("eq", 1)], None),
        ([on_x("gt", True), on_x("eq", 1), on_x("exists", path="trigger.x.y")], (1, 2)),
    ],
)
def test_a_conflict_names_the_conditions_that_cause_it(conditions, pair):
    assert find_conflict(conditions) == pair


@pytest.mark.parametrize("seed", SEEDS)
def test_a_guess_never_contradicts_a_proof(seed):
    rng = random.Random(seed)
    parts = [c if rng.random() < 0.6 else negation(c) for c in random_comparisons(rng)]
    condition = conjunction(parts[0], negation(conjunction(*parts[2:])), *parts[1:2])
    found = guess(condition, OPEN_OBJECT, {"value": random_value(rng)})
    if found is not None:
        assert Evaluator(found).holds(condition)
        assert not never_holds(condition, OPEN_OBJECT)


@pytest.mark.parametrize("command", ["validate", "run"])
def test_ordinary_conditions_load_no_diagrams(command, tmp_path):
    path = tmp_path / "plain.yml"
    path.write_text("""
name: plain
on:
  provider_event:
    connection: github
    event: issues
    when:
      all:
        - { path: "trigger.payload.issue.labels[].name", op: contains, value: bug }
        - { path: trigger.payload.issue.number, op: gt, value: 3 }
        - { path: trigger.payload.issue.number, op: lt, value: 9 }
        - { path: trigger.payload.issue.state, op: in, value: [open] }
        - not: { path: trigger.payload.issue.title, op: contains, value: wip }
do:
  - wait.timer: { seconds: 1 }
""")
    arguments = [sys.executable, "-X", "importtime", "-m", "tangle_lang", command, str(path)]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "solver.guesses" in done.stderr
    assert "oxidd" not in done.stderr
