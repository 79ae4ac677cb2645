"""Mutants of what an action sends: its targets, values, expressions and timeouts."""

from collections.abc import Iterator
from itertools import pairwise

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import milliseconds
from tangle_lang.base.values import Json, same
from tangle_lang.base.wording import quote
from tangle_lang.expressions.conditions import Comparison, disjunction
from tangle_lang.expressions.templates import is_one_expression
from tangle_lang.expressions.tree import paths_in
from tangle_lang.mutating.mutants import Kind, Mutant, MutationSite
from tangle_lang.mutating.values import another, replacement
from tangle_lang.semantic.source_map import SourceMap
from tangle_lang.semantic.tree import Action, Listener, ScriptRun
from tangle_lang.syntax.nodes import Mapping, Node, Scalar, descendants
from tangle_lang.syntax.offsets import span_in

_TARGETS: tuple[KeyPath, ...] = (
    *(("url",), ("workflow",), ("source", "repo"), ("source", "ref"), ("source", "pr")),
    *(("line", "id"), ("line", "member")),
)
_DATA = (("input",), ("payload",), ("env",))
_TIMEOUTS = ("timeout", "timeoutMs", "timeoutSeconds", "seconds")


class Requests:
    """Lists the mutants of one action's own config. `name` is what messages call the action."""

    def __init__(self, action: Action, places: SourceMap, name: str) -> None:
        self._action = action
        self._source = places.source
        self._config = places[action].config
        self._name = name

    def mutants(self) -> Iterator[Mutant]:
        """Yield the mutants of an action's targets, data, expressions and timeouts."""
        for keys in _TARGETS:
            if node := self._config.find(*keys):
                yield self._replaced("target", keys, node, self._other_target(keys, node.value))
        posts = range(len(self._config.elements("notify")))
        for root in (*_DATA, *(("notify", at, "input") for at in posts)):
            if data := self._config.find(*root):
                for keys, node in descendants(data, root):
                    yield from self._of_data(keys, node)
        yield from self._without_expressions()
        yield from self._of_timeouts()

    def _other_target(self, keys: KeyPath, value: Json) -> Json:
        """Return another target in the form that the language demands, such as `owner/name`."""
        if not isinstance(value, str) or is_one_expression(value):
            forms = {"url": "https://other.example/", "repo": "other/other", "pr": 1}
            return another(value) if isinstance(value, int) else forms.get(str(keys[-1]), "other")
        return value + ("0" if value[-1:].isdigit() else "x")

    def _of_data(self, keys: KeyPath, node: Node) -> Iterator[Mutant]:
        """Yield mutants that change a scalar, or swap the values of neighbouring fields."""
        if isinstance(node, Scalar):
            yield self._replaced("value", keys, node, another(node.value))
        fields = node.children() if isinstance(node, Mapping) else ()
        for (one, first), (other, second) in pairwise(fields):
            if type(first.value) is type(second.value) and not same(first.value, second.value):
                edits = {(*keys, one): second.value, (*keys, other): first.value}
                change = f"{self._place(keys)}: {quote(one)} and {quote(other)} swapped"
                wanted = f"in which {quote(one)} and {quote(other)} differ"
                yield self._mutant("swap", change, first, edits, wanted)

    def _without_expressions(self) -> Iterator[Mutant]:
        """Drop each `${…}` from the text around it."""
        action = self._action
        match = action.match_at if isinstance(action, Listener) else None
        for keys, text, holes in action.texts:
            node = self._config.text(*keys)
            is_code = isinstance(action, ScriptRun) and keys == ("source",)
            is_match = match and keys[: len(match)] == match
            if not node or is_code or is_match or is_one_expression(text):
                continue
            for start, end, _, expression, _ in holes:
                written = quote(text[start:end])
                change = f"{self._place(keys)}: without {written}"
                edits = {keys: text[:start] + text[end:]}
                wanted = f"that calls {self._name} when {written} is not empty"
                paths = paths_in(expression) if expression else ()
                yield self._mutant("operand", change, node, edits, wanted)._replace(
                    span=span_in(self._source, node, start, end),
                    hint=disjunction(*(Comparison(each, "truthy") for each in paths)),
                )

    def _of_timeouts(self) -> Iterator[Mutant]:
        """Yield mutants that halve a timeout, or change a decision's default option."""
        for key in _TIMEOUTS:
            if (node := self._config.get(key)) and (shorter := _halved(node.value)):
                mutant = self._replaced("timeout", (key,), node, shorter)
                yield mutant._replace(wanted=f"in which {self._name} takes all of its time")
        if node := self._config.get("default"):
            for option in self._action.options:
                if option != node.value:
                    mutant = self._replaced("timeout", ("default",), node, option)
                    yield mutant._replace(wanted=f"in which nobody answers {self._name}")

    def _replaced(self, kind: Kind, keys: KeyPath, node: Node, value: Json) -> Mutant:
        """Build a mutant that replaces one value in the action's config."""
        change = f"{self._place(keys)}: {replacement(node.value, value)}"
        return self._mutant(kind, change, node, {keys: value}, "in which this value matters")

    def _mutant(self, kind: Kind, change: str, node: Node, edits: Json, wanted: str) -> Mutant:
        """Build a mutant from edits whose paths are relative to the action's config."""
        action = self._action
        placed = {(*action.path, action.kind, *keys): value for keys, value in edits.items()}
        return Mutant(kind, change, node.span, placed, MutationSite("call", action), wanted)

    def _place(self, keys: KeyPath) -> str:
        """Name a config key and its action, for a message."""
        return f"{quote('.'.join(map(str, keys)))} of {self._name}"


def _halved(duration: Json) -> int | str | None:
    """Halve a number, or a text such as `7d` in its own unit. One of a unit is doubled."""
    if isinstance(duration, int):
        return duration // 2 or 2
    if not milliseconds(duration):
        return None
    count = duration.rstrip("dhms")
    return f"{_halved(int(count))}{duration.removeprefix(count)}" if count.isdigit() else None
