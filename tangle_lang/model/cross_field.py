"""Rules between the keys of one mapping, as data that gives both the check and the schema."""

from collections.abc import Callable
from typing import NamedTuple

from tangle_lang.base.values import KIND_OF, Json


class Fact(NamedTuple):
    """Something that can be true of a mapping, stated for Python and for JSON Schema."""

    holds: Callable[[dict[str, Json]], bool]
    schema: dict[str, Json]
    keys: tuple[str, ...]
    """The keys that it reads."""


class Never:
    """Forbids `key` while all the facts hold. With no key, the mapping itself is at fault.

    `blames` leads to a value to point at instead of the key.
    """

    def __init__(
        self, key: str | None, *facts: Fact, message: str, help: str, blames: tuple[str, ...] = ()
    ) -> None:
        self.key = key
        self.blames = blames
        self.facts = (has(key), *facts) if key else facts
        self.message = message
        self.help = help

    def is_broken_by(self, data: dict[str, Json]) -> bool:
        for fact in self.facts:  # noqa: SIM110  (a generator doubles the cost of this hot loop)
            if not fact.holds(data):
                return False
        return True

    @property
    def keys(self) -> set[str]:
        return {key for fact in self.facts for key in fact.keys}

    @property
    def clause(self) -> dict[str, Json]:
        return {"description": self.message, "not": {"allOf": [f.schema for f in self.facts]}}


def has(*keys: str) -> Fact:
    """It has at least one of the keys."""
    options = [{"required": [key]} for key in keys]
    schema: Json = options[0] if len(keys) == 1 else {"anyOf": options}
    return Fact(lambda data: not data.keys().isdisjoint(keys), schema, keys)


def lacks(*keys: str) -> Fact:
    return unless(has(*keys))


def unless(fact: Fact) -> Fact:
    return Fact(lambda data: not fact.holds(data), {"not": fact.schema}, fact.keys)


def equals(key: str, *values: Json) -> Fact:
    return _value(key, lambda value: value in values, {"enum": list(values)})


def is_fixed(key: str) -> Fact:
    """The value of `key` is text with no expression in it."""
    schema = {"type": "string", "not": {"pattern": r"\$\{"}}
    return _value(key, lambda value: isinstance(value, str) and "${" not in value, schema)


def at_least(key: str, least: int) -> Fact:
    def test(value: Json) -> bool:
        return KIND_OF[type(value)] == "number" and bool(value >= least)

    return _value(key, test, {"minimum": least})


def is_list(key: str, least: int = 0) -> Fact:
    def test(value: Json) -> bool:
        return isinstance(value, list) and len(value) >= least

    return _value(key, test, {"type": "array", "minItems": least})


def inside(key: str, fact: Fact) -> Fact:
    """The value of `key` is a mapping of which the fact holds."""

    def test(value: Json) -> bool:
        return isinstance(value, dict) and fact.holds(value)

    return _value(key, test, {"type": "object", **fact.schema})


def some_entry(key: str, fact: Fact) -> Fact:
    """The value of `key` is a list with a mapping of which the fact holds."""

    def test(value: Json) -> bool:
        entries = value if isinstance(value, list) else []
        return any(isinstance(entry, dict) and fact.holds(entry) for entry in entries)

    return _value(key, test, {"contains": {"type": "object", **fact.schema}})


def _value(key: str, test: Callable[[Json], bool], schema: Json) -> Fact:
    clause = {"required": [key], "properties": {key: schema}}
    return Fact(lambda data: key in data and test(data[key]), clause, (key,))
