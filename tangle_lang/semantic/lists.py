"""Conditions on the lengths of lists, which decide if an action starts and with what."""

from collections.abc import Callable, Iterator
from itertools import groupby

from tangle_lang.expressions.conditions import (
    UNDECIDABLE,
    Comparison,
    Condition,
    conjunction,
    disjunction,
    negation,
)
from tangle_lang.expressions.functions import FUNCTIONS, MAX_ELEMENTS
from tangle_lang.expressions.tree import Call, Literal, Path, paths_in
from tangle_lang.model.limits import MAX_ITEMS
from tangle_lang.semantic.tree import Action, Foreach


def refusal_of(action: Action) -> Condition | None:
    """Make the condition under which an action fails before its first call, if it ever does.

    An expression fails on a list that is too long. A `foreach` also needs a list of few items.
    """
    reasons = list(_failing_expressions(action))
    if isinstance(action, Foreach) and items_expression(action):
        reasons.append(negation(has_items(action, range(MAX_ITEMS + 1))))
    return disjunction(*reasons) if reasons else None


def has_items(loop: Foreach, counts: range) -> Condition:
    """Make the condition that `items` is a list whose length is one of some counts."""
    if not (expression := items_expression(loop)):
        return conjunction() if len(loop.config["items"]) in counts else disjunction()
    return _has_length(expression, counts)


def items_expression(loop: Foreach) -> Path | Call | None:
    """Return what a `foreach` takes its items from, unless it spells them out."""
    first = next((each.parts[0] for each in loop.templates if each.at == ("items",)), None)
    return None if isinstance(first, str) else first


def _has_length(expression: Path | Literal | Call, counts: range) -> Condition:
    """Make the condition that an expression gives a list whose length is one of some counts."""
    if isinstance(expression, Literal):
        return disjunction()
    if isinstance(expression, Call) and expression.name == "default":
        path = paths_in(expression)[0]
        is_absent = disjunction(negation(Comparison(path, "neq", None)), Comparison(path, "eq", ""))
        otherwise = conjunction(is_absent, _has_length(expression.arguments[1], counts))
        return disjunction(_has_length(path, counts), otherwise)
    if isinstance(expression, Call) and (expression.name, len(expression.arguments)) == (
        "first",
        1,
    ):
        whole = paths_in(expression)[0]
        at = whole.segments.index(None) if None in whole.segments else len(whole.segments)
        first = (*whole.segments[:at], 0, *whole.segments[at + 1 :])
        return _has_length(Path(whole.root, first), counts)
    if not (count_for := _counter(expression)):
        return UNDECIDABLE
    path, ranges = paths_in(expression)[0], []
    for is_wanted, group in groupby(range(MAX_ELEMENTS + 1), lambda n: count_for(n) in counts):
        if is_wanted:
            lengths = list(group)
            is_too_long = _longer(path, lengths[-1])
            ranges.append(conjunction(_longer(path, lengths[0] - 1), negation(is_too_long)))
    return disjunction(*ranges)


def _failing_expressions(action: Action) -> Iterator[Condition]:
    """Yield each condition under which an expression in an action's config fails."""
    for template in action.templates:
        if template.at[0] == "notify" and template.at[2:3] == ("handle",):
            continue  # A post that fails leaves its decision open.
        for call in (each for each in template.parts if isinstance(each, Call)):
            if call.name not in FUNCTIONS:  # Only a stored IR can call one.
                yield conjunction()
            elif FUNCTIONS[call.name].walks_a_list:
                yield _longer(paths_in(call)[0], MAX_ELEMENTS)


def _counter(expression: Path | Call) -> Callable[[int], int] | None:
    """Make the function from a list's length to the length of what an expression makes of it."""
    if isinstance(expression, Path):
        return lambda length: length
    function = FUNCTIONS.get(expression.name)
    literals = [each.value for each in expression.arguments if isinstance(each, Literal)]
    if not function or not function.walks_a_list or not literals:
        return None
    if not isinstance(function.apply([], *literals), list):
        return None
    if any(isinstance(each, str) for each in literals):  # It works on a key of each element.
        return lambda length: length
    return lambda length: len(function.apply([None] * length, *literals))


def _longer(path: Path, length: int) -> Condition:
    """Make the condition that a path gives a list of more than some number of elements."""
    whole = path.segments[: path.segments.index(None)] if None in path.segments else path.segments
    if length < 0:
        return Comparison(Path(path.root, (*whole, None)), "neq", None)
    element = Path(path.root, (*whole, length))
    return disjunction(Comparison(element, "exists"), Comparison(element, "eq", None))
