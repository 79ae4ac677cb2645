"""Judges a condition, and keeps what it read so that the verdict can be explained."""

from collections.abc import Iterator
from contextlib import contextmanager

from tangle_lang.expressions.conditions import Condition, comparisons_in
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.functions import EvaluationError
from tangle_lang.runtime.results import Failure, Verdict


def judge(condition: Condition, evaluator: Evaluator) -> Verdict:
    """Evaluate a condition, and return the verdict with the values read.

    Raises `Failure` if the condition cannot be evaluated.
    """
    with evaluating():
        holds = evaluator.holds(condition)
    paths = (comparison.path for comparison in comparisons_in(condition))
    return Verdict(holds, condition, [(path, evaluator.read(path)) for path in paths])


@contextmanager
def evaluating() -> Iterator[None]:
    """Turn an error in an expression into the failure of its step."""
    try:
        yield
    except EvaluationError as error:
        raise Failure("EXPRESSION_FAILED", str(error)) from None
