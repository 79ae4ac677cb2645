"""Rules between the keys of one mapping, as data that gives both the check and the schema."""

from collections.abc import Callable, Collection

from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.model.markers import Marker


class Fact:
    """Something that can be true of a mapping, stated both for Python and for JSON Schema."""

    def __init__(
        self,
        call: tuple[object, ...],
        holds: Callable[[dict[str, Json]], bool],
        schema: dict[str, Json],
        keys: tuple[str, ...],
    ) -> None:
        self.call = call
        """The function of this module that made it, and then the arguments."""
        self.holds = holds
        self.schema = schema
        self.keys = keys
        """The keys that it reads."""


class Never(Marker):
    """Forbids `key` while all the facts hold. With no key, the mapping itself is at fault.

    `blames` leads to a value to point at instead of the key.
    """

    def __init__(
        self, key: str | None, *facts: Fact, message: str, help: str, blames: tuple[str, ...] = ()
    ) -> None:
        self.key = key
        self.facts = facts
        self.message = message
        self.help = help
        self.blames = blames

    def may_apply_to(self, keys: Collection[str]) -> bool:
        """Whether a mapping with these keys can break it, whatever their values are."""
        present = dict.fromkeys(keys)
        on_keys = (fact for fact in self.facts if fact.call[0] in (has, lacks))
        return (self.key is None or self.key in keys) and all(f.holds(present) for f in on_keys)

    def applies_to(self, data: dict[str, Json]) -> bool:
        for fact in self.facts:  # noqa: SIM110  (a generator doubles the cost of this hot loop)
            if not fact.holds(data):
                return False
        return True

    @property
    def keys(self) -> set[str]:
        return {key for fact in self.facts for key in fact.keys} | set(filter(None, [self.key]))


def has(*keys: str) -> Fact:
    """The mapping has at least one of the keys."""
    options = [{"required": [key]} for key in keys]
    schema: Json = options[0] if len(keys) == 1 else {"anyOf": options}
    return Fact((has, *keys), lambda data: not data.keys().isdisjoint(keys), schema, keys)


def lacks(*keys: str) -> Fact:
    schema = {"not": has(*keys).schema}
    return Fact((lacks, *keys), lambda data: data.keys().isdisjoint(keys), schema, keys)


def unless(fact: Fact) -> Fact:
    return Fact((unless, fact), lambda data: not fact.holds(data), {"not": fact.schema}, fact.keys)


def equals(key: str, *values: Json) -> Fact:
    return _value(equals, key, values, values.__contains__, {"enum": list(values)})


def is_fixed(key: str) -> Fact:
    """The value of `key` is text with no expression in it."""

    def test(value: Json) -> bool:
        return isinstance(value, str) and "${" not in value

    return _value(is_fixed, key, (), test, {"type": "string", "not": {"pattern": r"\$\{"}})


def at_least(key: str, least: int) -> Fact:
    def test(value: Json) -> bool:
        return KIND_OF[type(value)] == "number" and bool(value >= least)

    return _value(at_least, key, (least,), test, {"minimum": least})


def is_list(key: str, least: int = 0) -> Fact:
    def test(value: Json) -> bool:
        return isinstance(value, list) and len(value) >= least

    return _value(is_list, key, (least,), test, {"type": "array", "minItems": least})


def holds_scalars(key: str) -> Fact:
    """The value of `key` is a list with no list or mapping in it."""

    def test(value: Json) -> bool:
        return isinstance(value, list) and not any(isinstance(each, list | dict) for each in value)

    schema = {"items": {"type": ["string", "number", "boolean", "null"]}}
    return _value(holds_scalars, key, (), test, schema)


def inside(key: str, fact: Fact) -> Fact:
    """The value of `key` is a mapping of which the fact holds."""

    def test(value: Json) -> bool:
        return isinstance(value, dict) and fact.holds(value)

    return _value(inside, key, (fact,), test, {"type": "object", **fact.schema})


def some_entry(key: str, fact: Fact) -> Fact:
    """The value of `key` is a list with a mapping of which the fact holds."""

    def test(value: Json) -> bool:
        entries = value if isinstance(value, list) else []
        return any(isinstance(entry, dict) and fact.holds(entry) for entry in entries)

    return _value(some_entry, key, (fact,), test, {"contains": {"type": "object", **fact.schema}})


def _value(
    maker: object, key: str, more: tuple[object, ...], test: Callable[[Json], bool], schema: Json
) -> Fact:
    clause = {"required": [key], "properties": {key: schema}}
    return Fact((maker, key, *more), lambda data: key in data and test(data[key]), clause, (key,))
