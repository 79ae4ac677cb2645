"""Rules between the keys of one mapping, as data that gives both the check and the schema."""

from collections.abc import Callable, Collection

from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.model.markers import Marker


class Predicate:
    """A test of a mapping, stated both for Python and for JSON Schema."""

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
    """A rule that forbids `key` while all its predicates hold.

    With no key, the mapping itself is at fault. `blames` leads to a value to point at instead of
    the key.
    """

    def __init__(
        self,
        key: str | None,
        *predicates: Predicate,
        message: str,
        help: str,
        blames: tuple[str, ...] = (),
    ) -> None:
        self.key = key
        self.predicates = predicates
        self.message = message
        self.help = help
        self.blames = blames

    def may_apply_to(self, keys: Collection[str]) -> bool:
        """Tell whether a mapping with these keys can break the rule, whatever their values are."""
        present = dict.fromkeys(keys)
        on_keys = (each for each in self.predicates if each.call[0] in (has, lacks))
        return (self.key is None or self.key in keys) and all(p.holds(present) for p in on_keys)

    def applies_to(self, data: dict[str, Json]) -> bool:
        """Tell whether all of the rule's predicates hold of a mapping."""
        for each in self.predicates:  # noqa: SIM110  (a generator doubles the cost of this loop)
            if not each.holds(data):
                return False
        return True

    @property
    def keys(self) -> set[str]:
        """Return every key that this rule looks at."""
        return {key for p in self.predicates for key in p.keys} | set(filter(None, [self.key]))


def has(*keys: str) -> Predicate:
    """Make the predicate that a mapping has at least one of the keys."""
    options = [{"required": [key]} for key in keys]
    schema: Json = options[0] if len(keys) == 1 else {"anyOf": options}
    return Predicate((has, *keys), lambda data: not data.keys().isdisjoint(keys), schema, keys)


def lacks(*keys: str) -> Predicate:
    """Make the predicate that a mapping has none of the keys."""
    schema = {"not": has(*keys).schema}
    return Predicate((lacks, *keys), lambda data: data.keys().isdisjoint(keys), schema, keys)


def unless(predicate: Predicate) -> Predicate:
    """Negate a predicate."""
    return Predicate(
        (unless, predicate),
        lambda data: not predicate.holds(data),
        {"not": predicate.schema},
        predicate.keys,
    )


def equals(key: str, *values: Json) -> Predicate:
    """Make the predicate that `key` has one of the values."""
    return _value(equals, key, values, values.__contains__, {"enum": list(values)})


def is_fixed(key: str) -> Predicate:
    """Make the predicate that `key` holds text with no expression in it."""

    def test(value: Json) -> bool:
        """Tell whether a value is a string with no `${` expression."""
        return isinstance(value, str) and "${" not in value

    return _value(is_fixed, key, (), test, {"type": "string", "not": {"pattern": r"\$\{"}})


def at_least(key: str, least: int) -> Predicate:
    """Make the predicate that `key` holds a number of `least` or more."""

    def test(value: Json) -> bool:
        """Tell whether a value is a number that reaches the minimum."""
        return KIND_OF[type(value)] == "number" and bool(value >= least)

    return _value(at_least, key, (least,), test, {"minimum": least})


def is_list(key: str, least: int = 0) -> Predicate:
    """Make the predicate that `key` holds a list of at least `least` entries."""

    def test(value: Json) -> bool:
        """Tell whether a value is a list of at least the minimum length."""
        return isinstance(value, list) and len(value) >= least

    return _value(is_list, key, (least,), test, {"type": "array", "minItems": least})


def holds_scalars(key: str) -> Predicate:
    """Make the predicate that `key` holds a list with no list or mapping in it."""

    def test(value: Json) -> bool:
        """Tell whether a value is a list with no nested list or mapping."""
        return isinstance(value, list) and not any(isinstance(each, list | dict) for each in value)

    schema = {"items": {"type": ["string", "number", "boolean", "null"]}}
    return _value(holds_scalars, key, (), test, schema)


def inside(key: str, predicate: Predicate) -> Predicate:
    """Make the predicate that `key` holds a mapping which meets another predicate."""

    def test(value: Json) -> bool:
        """Tell whether a value is a mapping that satisfies the predicate."""
        return isinstance(value, dict) and predicate.holds(value)

    return _value(inside, key, (predicate,), test, {"type": "object", **predicate.schema})


def some_entry(key: str, predicate: Predicate) -> Predicate:
    """Make the predicate that `key` holds a list with a mapping which meets another predicate."""

    def test(value: Json) -> bool:
        """Tell whether a value is a list in which some mapping satisfies the predicate."""
        entries = value if isinstance(value, list) else []
        return any(isinstance(entry, dict) and predicate.holds(entry) for entry in entries)

    return _value(
        some_entry, key, (predicate,), test, {"contains": {"type": "object", **predicate.schema}}
    )


def _value(
    maker: object, key: str, more: tuple[object, ...], test: Callable[[Json], bool], schema: Json
) -> Predicate:
    """Make the predicate that `key` is present and its value passes a test."""
    clause = {"required": [key], "properties": {key: schema}}
    return Predicate(
        (maker, key, *more), lambda data: key in data and test(data[key]), clause, (key,)
    )
