"""Finds the conditions that an event may meet, without trying each one.

Conditions lie in a tree, by topic and then by their parts, the most shared first. So a filter that
many workflows share is judged once, and a repository, a label or a command is looked up.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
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
from tangle_lang.expressions.conditions import (
    Combination,
    Comparison,
    Condition,
    comparisons_in,
    terms_in,
)
from tangle_lang.expressions.tree import Path

_T = TypeVar("_T")
_INBOX = Path("trigger", payload_keys("to"))
_NAMING = ("eq", "in", "contains")


class Group(Generic[_T]):
    """The entries that have one topic and one condition, and the groups that ask for more."""

    def __init__(self, above: "Group[_T] | None" = None, last: Condition = ALWAYS) -> None:
        self._above = above
        self.last = last
        """The part of the condition that the group above lacks."""
        self.condition = last
        self.entries: list[_T] = []
        self._below: dict[str, Group[_T]] = {}
        self._tables: dict[tuple[Path, bool], _Table[_T]] = {}
        self._others: dict[Group[_T], None] = {}

    def below(self, part: Condition) -> "Group[_T]":
        """Return the subgroup that also asks for `part`, creating it if need be."""
        if (key := str(part)) not in self._below:
            self._below[key] = group = Group(self, part)
            for shelf in self._shelves(part):
                shelf[group] = None
        return self._below[key]

    def clear(self) -> None:
        """Drop the group's entries, and take each group that this leaves empty out of the tree."""
        group, self.entries = self, []
        while (above := group._above) and not (group.entries or group._below):
            del above._below[str(group.last)]
            for shelf in above._shelves(group.last):
                shelf.pop(group, None)
            for table in above._tables.values():
                table.tidy(_lookups(group.last))
            group = above

    def _shelves(self, part: Condition) -> "Iterator[dict[Group[_T], None]]":
        """Yield the collections in which the subgroup for `part` is filed."""
        if not (lookups := _lookups(part)):
            yield self._others
        for test, text in lookups:
            place = test.path, test.op == "contains"
            yield self._tables.setdefault(place, _Table(*place)).shelf(text)

    def matching(self, fields: Fields, in_doubt: bool) -> "Iterator[Group[_T]]":
        """Yield the groups from this one down that have entries and that the event may match."""
        levels: list[Iterable[Group[_T]]] = [[self]]
        seen = set()
        for group in chain.from_iterable(levels):  # The list grows on the way.
            if group not in seen and fields.reduce(group.last, in_doubt) != NEVER:
                seen.add(group)
                levels += (table.find(fields, in_doubt) for table in group._tables.values())
                levels.append(group._others)
                if group.entries:
                    yield group


class _Table(Generic[_T]):
    """The groups that look for some text at one path, by that text."""

    def __init__(self, path: Path, is_search: bool) -> None:
        self._path = path
        self._is_search = is_search
        self._groups: dict[str, dict[Group[_T], None]] = {}
        self._lengths: set[int] = set()

    def shelf(self, text: str) -> dict[Group[_T], None]:
        """Return the groups that look for a text, to be added to or taken from."""
        self._lengths.add(len(text))
        return self._groups.setdefault(folded(self._path.segments, text), {})

    def tidy(self, lookups: list[tuple[Comparison, str]]) -> None:
        """Forget those of some texts that no group looks for any more."""
        for key in (folded(self._path.segments, text) for _, text in lookups):
            if not self._groups.get(key):
                self._groups.pop(key, None)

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

    def matching(self, echo: Echo, in_doubt: bool, most: int | None = None) -> list[Group[_T]]:
        """List the groups whose condition the event meets, for some trigger of its own run."""
        topic = echo.event.topic
        tested = [echo.fields.read(path) for path in (_INBOX, *self._tested.get(topic, ()))]
        key = topic, in_doubt, most, echo.event.uncertain, repr(tested)
        if key not in self._answers:
            root = self._roots.get(topic)
            groups = root.matching(echo.fields, in_doubt) if root else ()
            reached = (g for g in groups if in_doubt or arrives(echo, g.condition))
            self._answers[key] = list(islice(reached, most))
        return self._answers[key]

    def take(self, echo: Echo) -> list[_T]:
        """Remove and return the entries that an event reaches, and whose condition it may meet."""
        taken = []
        for group in self.matching(echo, in_doubt=True):
            if arrives(echo, group.condition):
                taken += group.entries
                group.clear()
                self._answers.clear()
        return taken


def arrives(echo: Echo, condition: Condition) -> bool:
    """Tell whether an event surely reaches a trigger. Mail does if it is sent to that inbox."""
    if not echo.event.uncertain:
        return True
    tests = (
        t.comparison for t in terms_in(condition) if t.comparison.op in _NAMING and not t.negated
    )
    is_named = any(t.path == _INBOX and echo.fields.reduce(t, False) != NEVER for t in tests)
    return is_named or echo.fields.read(_INBOX) == Copy(_INBOX.segments)


def _lookups(part: Condition) -> list[tuple[Comparison, str]]:
    """List the texts of which an event must have one to meet a condition, each with its test."""
    if isinstance(part, Comparison):
        texts = part.value if part.op == "in" else [part.value] if part.op in _NAMING else []
        return [(part, each) for each in texts] if all(isinstance(t, str) for t in texts) else []
    if not isinstance(part, Combination) or part.combinator == "not":
        return []
    inner = list(map(_lookups, part.conditions))
    if part.combinator == "all":
        return next(filter(None, reversed(inner)), [])
    return list(chain.from_iterable(inner)) if all(inner) else []
