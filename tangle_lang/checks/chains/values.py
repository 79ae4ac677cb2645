"""What is known of an event's fields before any run, and what a condition makes of them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, assert_never

from tangle_lang.base.values import Json
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.expressions.conditions import (
    Combination,
    Comparison,
    Condition,
    UnknownCondition,
    conjunction,
    disjunction,
    negation,
)
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.tree import Path, Segment

Keys = tuple[Segment, ...]
"""A path below `trigger`."""

ALWAYS, NEVER = conjunction(), disjunction()
OWNER: Keys = ("payload", "repository", "owner", "login")
NAME: Keys = ("payload", "repository", "name")
"""GitHub takes these two in any case."""


class OneOf(NamedTuple):
    """One of some values. Most often there is just one."""

    values: tuple[Json, ...]


class Copy(NamedTuple):
    """Whatever the trigger of the run that writes had at a path."""

    keys: Keys
    prefix: str = ""
    """What stands before that text."""


class PartialText(NamedTuple):
    """Fixed pieces of text, with something computed between each two."""

    pieces: tuple[str, ...] = ("", "")
    vocabulary: str | None = None
    """The gaps are taken to hold no words but these. With None, they may hold any."""
    lacks: str | None = None
    """Something that it never holds."""
    copies: tuple[Keys, ...] = ()
    """The fields of the writing run's trigger that stand whole in its gaps."""


class Items(NamedTuple):
    """A list of which only some elements are known."""

    known: tuple[Json, ...]


Value = OneOf | Copy | PartialText | Items | None
"""None stands for a value of which nothing is known."""


def exactly(value: Json) -> OneOf:
    """Return the abstract value that can be only this one."""
    return OneOf((value,))


def only_value(value: Value) -> Json:
    """Return the value if just one is possible, or else None."""
    return value.values[0] if isinstance(value, OneOf) and len(value.values) == 1 else None


class Fields:
    """What is known of one run's `trigger`, in terms of the trigger of the run that caused it."""

    def __init__(self, known: Mapping[Keys, Value], follows_copies: bool = False) -> None:
        self.known = known
        self._follows_copies = follows_copies
        """Whether text holds the words of the fields that it copies, which no index can look up."""

    def read(self, path: Path) -> Value:
        """Return what is known of the value at a path, or None if nothing is."""
        keys = path.segments
        for count in range(len(keys), -1, -1) if path.root == "trigger" else ():
            if keys[:count] in self.known:
                return _below(self.known[keys[:count]], keys[count:])
        return None

    def reduce(self, condition: Condition, in_doubt: bool) -> Condition:
        """Return what the earlier trigger must meet, for a condition to hold of this one.

        `in_doubt` is the answer wherever that turns on something unknown.
        """
        if isinstance(condition, Comparison):
            value = self.read(condition.path)
            if isinstance(value, Copy):
                if earlier := _of_original(condition, value):
                    return earlier
                value = PartialText((value.prefix, ""))
            verdict = _verdict(condition, value)
            if in_doubt if verdict is None else verdict:
                return ALWAYS
            is_search = self._follows_copies and condition.op == "contains"
            copies = value.copies if is_search and isinstance(value, PartialText) else ()
            return any_of(condition._replace(path=Path("trigger", each)) for each in copies)
        if isinstance(condition, UnknownCondition):
            return ALWAYS if in_doubt else NEVER
        if condition.combinator == "not":
            inner = self.reduce(condition.conditions[0], not in_doubt)
            return ALWAYS if inner == NEVER else NEVER if inner == ALWAYS else negation(inner)
        parts = (self.reduce(each, in_doubt) for each in condition.conditions)
        return all_of(parts) if condition.combinator == "all" else any_of(parts)


UNCHANGED = Fields({(): Copy(())})


def conjuncts(condition: Condition) -> Iterator[Condition]:
    """Yield the parts of a condition that must each hold."""
    if type(condition) is Combination and condition.combinator == "all":
        for part in condition.conditions:
            yield from conjuncts(part)
    else:
        yield condition


def all_of(conditions: Iterable[Condition | None]) -> Condition:
    """Join conditions, leaving out those that repeat or always hold."""
    parts = {str(part): part for each in conditions if each for part in conjuncts(each)}
    if NEVER in parts.values():
        return NEVER
    return next(iter(parts.values())) if len(parts) == 1 else conjunction(*parts.values())


def any_of(conditions: Iterable[Condition]) -> Condition:
    """Join conditions of which one must hold, leaving out those that never do."""
    parts = [each for each in conditions if each != NEVER]
    if ALWAYS in parts:
        return ALWAYS
    return parts[0] if len(parts) == 1 else disjunction(*parts)


def folded(keys: Keys, value: Json) -> Json:
    """Put the name of a repository or its owner in lower case, and leave other values alone."""
    if keys not in (OWNER, NAME):
        return value
    if isinstance(value, list):
        return [folded(keys, each) for each in value]
    return value.lower() if isinstance(value, str) else value


def _below(value: Value, keys: Keys) -> Value:
    """Return what is known of the part of a value that some keys lead to."""
    if not keys:
        return value
    if isinstance(value, Copy):
        return Copy((*value.keys, *keys))
    if isinstance(value, OneOf):
        return OneOf(tuple(Evaluator({"v": each}).read(Path("v", keys)) for each in value.values))
    return None


def _of_original(test: Comparison, copy: Copy) -> Condition | None:
    """Restate a comparison of a copy as one of the original, if its prefix allows that."""
    if test.op == "exists" and any(e in tool_facts().chains.always_sent for e in copy.keys[-1:]):
        return ALWAYS
    moved = test._replace(path=Path("trigger", copy.keys))
    if not copy.prefix:
        return moved
    texts = test.value if test.op == "in" else [test.value]
    if test.op not in ("eq", "neq", "in") or not all(str(t).startswith(copy.prefix) for t in texts):
        return None
    rests = [each.removeprefix(copy.prefix) for each in texts]
    return moved._replace(value=rests if test.op == "in" else rests[0])


def _verdict(test: Comparison, value: OneOf | PartialText | Items | None) -> bool | None:
    """Tell whether a comparison holds of a partly known value, or return None if that is open."""
    match value:
        case OneOf():
            keys = test.path.segments
            test = test._replace(value=folded(keys, test.value))
            verdicts = {test.holds_for(folded(keys, each)) for each in value.values}
            return verdicts.pop() if len(verdicts) == 1 else None
        case PartialText():
            return _verdict_on_text(test, value)
        case Items():
            is_there = test.op == "exists" or (test.op == "contains" and test.value in value.known)
            return True if is_there else None
        case None:
            return None
        case _:
            assert_never(value)


def _verdict_on_text(test: Comparison, text: PartialText) -> bool | None:
    """Tell whether a comparison holds of partly known text, or return None if that is open."""
    if test.op == "exists" or (test.op == "truthy" and any(text.pieces)):
        return True
    if test.op == "contains":
        return _holds_words(text, test.value)
    if test.op in ("eq", "neq", "in"):
        options = test.value if test.op == "in" else [test.value]
        return None if any(_may_be(text, each) for each in options) else test.op == "neq"
    return None


def _holds_words(text: PartialText, words: Json) -> bool | None:
    """Tell whether partly known text contains some words, or return None if that is open."""
    if not isinstance(words, str) or (text.lacks and text.lacks in words):
        return False
    if any(words in piece for piece in text.pieces):
        return True
    return None if text.vocabulary is None or words in text.vocabulary else False


def _may_be(text: PartialText, value: Json) -> bool:
    """Tell whether partly known text can equal a value."""
    if not isinstance(value, str) or (text.lacks and text.lacks in value):
        return False
    has_ends = value.startswith(text.pieces[0]) and value.endswith(text.pieces[-1])
    return has_ends and all(piece in value for piece in text.pieces)
