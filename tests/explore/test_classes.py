"""Every value must fall in one of the classes that the search tries."""

import os
import random

import pytest

from tangle_lang.base.types import ANY
from tangle_lang.explore.classes import classes_below, rooted, signature
from tangle_lang.expressions.conditions import OPERATORS, Comparison
from tangle_lang.expressions.evaluator import MISSING

SEEDS = range(int(os.environ.get("TANGLE_LANG_SEEDS", "40")))
SCALARS = ["", "a", "b", "ab", "ba", "c", 0, 1, 2, -1, 0.5, True, False, None]
PATHS = [(), ("k",), ("k", "j"), (0,), (1,), (None,), (None, "k"), (0, "k"), ("k", None)]


def random_value(rng, depth=2):
    roll = rng.random() if depth else 1
    if roll < 0.3:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if roll < 0.5:
        return {key: random_value(rng, depth - 1) for key in rng.sample("kjx", rng.randrange(3))}
    return rng.choice([*SCALARS, "aa", "bc", "cab", 1.5, 3, -0.5])


def random_comparison(rng, path):
    op = rng.choice(list(OPERATORS))
    is_list = op == "in" or (op in ("eq", "neq") and rng.random() < 0.15)
    value = rng.sample(SCALARS, rng.randrange(1, 3)) if is_list else rng.choice(SCALARS)
    return Comparison(rooted(path), op, value if OPERATORS[op].takes_value else None)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_value_is_in_some_class(seed):
    rng = random.Random(seed)
    paths = rng.sample(PATHS, 2)
    comparisons = [random_comparison(rng, rng.choice(paths)) for _ in range(rng.randint(1, 4))]
    known = {signature(comparisons, each) for each in classes_below(comparisons, ANY)}
    for value in [MISSING, *(random_value(rng) for _ in range(300))]:
        assert signature(comparisons, value) in known, (list(map(str, comparisons)), value)
