"""Finds the conditions that an event may meet, without trying each one.

Conditions lie in a tree, by topic and then by their parts, the most shared first. So a filter that
many workflows share is judged once, and a repository, a label or a command is looked up.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from tangle_lang.base.values import Json
from tangle_lang.checks.chains.echoes import Echo, payload_keys
from tangle_lang.checks.chains.hops import Topic
from tangle_lang.checks.chains.values import (
    ALWAYS,
    NEVER,
    Copy,
    Fields,
    Items,
    OneOf,
    PartialText,
    Value,
    conjuncts,
    folded,
)
from tangle_lang.expressions.conditions import Comparison, Condition, comparisons_in, terms_in
from tangle_lang.expressions.tree import Path

_T = TypeVar("_T")
_INBOX = Path("trigger", payload_keys("to"))
_NAMING = ("eq", "in", "contains")


class Group(Generic[_T]):
    """The entries that have one topic and one condition, and the groups that ask for more."""

    def __init__(self, last: Condition = ALWAYS) -> None:
        self.last = last
        """The part of the condition that the group above lacks."""
        self.condition = last
        self.entries: list[_T] = []
        self._below: dict[str, Group[_T]] = {}
        self._tables: dict[tuple[Path, bool], _Table[_T]] = {}
        self._others: list[Group[_T]] = []

    def below(self, part: Condition) -> "Group[_T]":
        """Return the subgroup that also asks for `part`, creating it if need be."""
        if (key := str(part)) not in self._below:
            self._below[key] = group = Group[_T](part)
            if isinstance(part, Comparison) and (texts := _sought(part)):
                place = part.path, part.op == "contains"
                self._tables.setdefault(place, _Table(*place)).add(texts, group)
            else:
                self._others.append(group)
        return self._below[key]

    def matching(self, fields: Fields, in_doubt: bool) -> "Iterator[Group[_T]]":
        """Yield the groups from this one down that have entries and that the event may match."""
        waiting = [self]
        for group in waiting:  # The list grows on the way.
            if group.entries:
                yield group
            found = [g for table in group._tables.values() for g in table.find(fields, in_doubt)]
            for each in dict.fromkeys([*found, *group._others]):
                if fields.reduce(each.last, in_doubt) != NEVER:
                    waiting.append(each)


class _Table(Generic[_T]):
    """The groups that look for some text at one path, by that text."""

    def __init__(self, path: Path, is_search: bool) -> None:
        self._path = path
        self._is_search = is_search
        self._groups: dict[str, list[Group[_T]]] = {}
        self._lengths: set[int] = set()

    def add(self, texts: list[str], group: Group[_T]) -> None:
        """File a group under each of the texts that it looks for."""
        for text in texts:
            self._groups.setdefault(folded(self._path.segments, text), []).append(group)
            self._lengths.add(len(text))

    def find(self, fields: Fields, in_doubt: bool) -> Iterator[Group[_T]]:
        """Yield the groups whose text the event may have at this table's path."""
        known = self._known(fields.read(self._path), in_doubt)
        keys = self._groups if known is None else (k for each in known for k in self._keys(each))
        return (group for key in keys for group in self._groups.get(key, ()))

    def _known(self, value: Value, in_doubt: bool) -> list[Json] | None:
        """List the values to look up, or give None if any group may match."""
        if isinstance(value, OneOf):
            return list(value.values)
        if isinstance(value, PartialText) and self._is_search:
            if not in_doubt:
                return list(value.pieces)
            return None if value.vocabulary is None else [*value.pieces, value.vocabulary]
        if in_doubt or isinstance(value, Copy):
            return None
        return [list(value.known)] if isinstance(value, Items) else []

    def _keys(self, value: Json) -> Iterator[str]:
        """Yield the keys under which to look a value up: itself, its elements or its substrings."""
        value = folded(self._path.segments, value)
        if isinstance(value, list):
            yield from (each for each in value if isinstance(each, str))
        elif isinstance(value, str) and self._is_search:
            for length in sorted(self._lengths):
                yield from (value[at : at + length] for at in range(len(value) - length + 1))
        elif isinstance(value, str):
            yield value


class TriggerIndex(Generic[_T]):
    """Holds entries, each of which listens to a topic under a condition."""

    def __init__(self, entries: Iterable[tuple[Topic, Condition, _T]]) -> None:
        listed = list(entries)
        uses = Counter(str(part) for _, condition, _ in listed for part in conjuncts(condition))

        def rank(part: Condition) -> tuple[int, bool, str]:
            """Order the parts of a condition: the most shared first, then equalities."""
            is_equality = isinstance(part, Comparison) and part.op in ("eq", "in")
            return -uses[str(part)], not is_equality, str(part)

        self._roots: dict[Topic, Group[_T]] = {}
        self._tested: dict[Topic, set[Path]] = {}
        self._answers: dict[object, list[Group[_T]]] = {}
        """Events that agree on all the tested paths get the same list."""
        for topic, condition, entry in listed:
            paths = (each.path for each in comparisons_in(condition))
            self._tested.setdefault(topic, set()).update(paths)
            group = self._roots.setdefault(topic, Group())
            for part in sorted(conjuncts(condition), key=rank):
                group = group.below(part)
            group.condition = condition
            group.entries.append(entry)

    def matching(self, echo: Echo, in_doubt: bool) -> list[Group[_T]]:
        """List the groups whose condition the event meets, for some trigger of its own run."""
        topic = echo.event.provider, echo.event.event
        tested = [echo.fields.read(path) for path in (_INBOX, *self._tested.get(topic, ()))]
        key = topic, in_doubt, echo.event.uncertain, repr(tested)
        if key not in self._answers:
            root = self._roots.get(topic)
            groups = root.matching(echo.fields, in_doubt) if root else ()
            self._answers[key] = [g for g in groups if in_doubt or arrives(echo, g.condition)]
        return self._answers[key]


def arrives(echo: Echo, condition: Condition) -> bool:
    """Tell whether an event surely reaches a trigger. Mail does if it is sent to that inbox."""
    if not echo.event.uncertain:
        return True
    tests = (
        t.comparison for t in terms_in(condition) if t.comparison.op in _NAMING and not t.negated
    )
    is_named = any(t.path == _INBOX and echo.fields.reduce(t, False) != NEVER for t in tests)
    return is_named or echo.fields.read(_INBOX) == Copy(_INBOX.segments)


def _sought(test: Comparison) -> list[str]:
    """List the texts of which a value must be or hold one, if the comparison says so."""
    texts = test.value if test.op == "in" else [test.value] if test.op in _NAMING else []
    return texts if all(isinstance(each, str) for each in texts) else []
