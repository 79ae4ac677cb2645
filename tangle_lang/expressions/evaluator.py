"""What expressions, templates and conditions mean, given the values of their roots."""

from collections.abc import Callable, Mapping, Sequence

from tangle_lang.base.values import Json, as_text
from tangle_lang.expressions.conditions import MISSING as MISSING
from tangle_lang.expressions.conditions import OPERATORS, Comparison, Condition
from tangle_lang.expressions.functions import FUNCTIONS, EvaluationError
from tangle_lang.expressions.tree import Call, Literal, Path, Segment


class Evaluator:
    """The values of expressions and conditions, given those of their roots.

    `roots` holds `steps` and `history` by step id, and `step_ids` turns an index into an id.
    """

    def __init__(self, roots: Mapping[str, Json], step_ids: Sequence[str] = ()) -> None:
        self._roots = roots
        self._step_ids = step_ids
        self.missed: list[Path] = []
        """The paths that read nothing and had no `default` to fall back on."""

    def read(self, path: Path) -> Json:
        """Return the value at a path, or `MISSING`."""
        value, segments = self._roots.get(path.root, MISSING), path.segments
        by_position = segments and not isinstance(segments[0], str)
        if by_position and path.root in ("steps", "history") and isinstance(value, dict):
            slots = [value.get(step, MISSING) for step in self._step_ids]
            return _follow(slots, segments)
        return _follow(value, segments)

    def evaluate(self, expression: Path | Literal | Call) -> Json:
        """Return an expression's value, or None if it misses."""
        if isinstance(expression, Literal):
            return expression.value
        if isinstance(expression, Path):
            value = self._read_noting_miss(expression)
            return None if value is MISSING else value
        if expression.name not in FUNCTIONS:  # Only a stored IR can call one.
            raise EvaluationError(f"there is no function `{expression.name}`")
        if expression.name == "default":
            return self._default(expression)
        return FUNCTIONS[expression.name].apply(*map(self.evaluate, expression.arguments))

    def expand(
        self, parts: Sequence[str | Path | Call], weigh: Callable[[Json], None] = lambda _: None
    ) -> str:
        """Return a template's text, with each expression replaced by its value.

        What the expressions give is never expanded again. `weigh` sees the values before they are
        written out, and may raise.
        """
        values = [part if isinstance(part, str) else self.evaluate(part) for part in parts]
        weigh(values)
        return "".join(map(as_text, values))

    def holds(self, condition: Condition) -> bool:
        """Tell whether a condition holds."""
        if isinstance(condition, Comparison):
            return self._compare(condition)
        verdicts = map(self.holds, condition.conditions)
        if condition.combinator == "not":
            return not next(verdicts)
        return all(verdicts) if condition.combinator == "all" else any(verdicts)

    def _default(self, call: Call) -> Json:
        """Evaluate `default(…)`. Only a miss of the fallback is noted, and only if it is used."""
        noted = len(self.missed)
        value = self.evaluate(call.arguments[0])
        del self.missed[noted:]
        fallback = self.evaluate(call.arguments[1])
        result = FUNCTIONS["default"].apply(value, fallback)
        if result is not fallback:
            del self.missed[noted:]
        return result

    def _compare(self, comparison: Comparison) -> bool:
        """Tell whether one comparison holds."""
        # To ask whether a value is there is no mistake, so `exists` and `truthy` note no miss.
        read = self._read_noting_miss if OPERATORS[comparison.op].takes_value else self.read
        return comparison.holds_for(read(comparison.path))

    def _read_noting_miss(self, path: Path) -> Json:
        """Read a path's value, and record the path if it is missing."""
        value = self.read(path)
        if value is MISSING:
            self.missed.append(path)
        return value


def _follow(value: Json, segments: tuple[Segment, ...]) -> Json:
    """Return the part of a value that some segments lead to, or `MISSING`."""
    for position, segment in enumerate(segments):
        if isinstance(segment, str):
            value = value.get(segment, MISSING) if isinstance(value, dict) else MISSING
        elif not isinstance(value, list):
            return MISSING
        elif segment is None:
            found = (_follow(element, segments[position + 1 :]) for element in value)
            return [None if element is MISSING else element for element in found]
        else:
            value = value[segment] if segment < len(value) else MISSING
    return value
