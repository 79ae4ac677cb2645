"""Types from what users and the Hub supply: sample values and JSON Schemas."""

from collections.abc import Iterable

from tangle_lang.base.types import (
    ANY,
    NOTHING,
    OPEN_OBJECT,
    Coverage,
    LazyFields,
    Type,
    array,
    record,
    union,
)
from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.catalog.schemas import keyword, kinds_of, referenced

_DEEPEST = 24
"""Lists and combinators are read eagerly. Below this many levels of them, anything goes."""

_MOST_EXAMPLES = 20

_SCALARS = {kind: Type([kind]) for kind in KIND_OF.values()}


def type_of_value(value: Json, coverage: Coverage = "complete") -> Type:
    """Return the type of values like this sample.

    Null and empty containers say nothing of their type. `coverage` says how fully the sample shows
    the fields of each object.
    """
    return _type_of_samples([value], coverage)


def type_of_sample(sample: Json) -> Type:
    """Return the type of a user's sample, with its strings as examples."""
    return _type_of_samples([sample], "complete", with_examples=True)


def _type_of_samples(
    samples: list[Json], coverage: Coverage, depth: int = 0, with_examples: bool = False
) -> Type:
    """Return one type for all the samples.

    They are pooled before they are typed, so a long list of objects makes one record.
    """
    kinds = {KIND_OF[type(sample)] for sample in samples}
    if kinds <= {"null"} or depth > _DEEPEST:
        return ANY
    members = [_SCALARS[kind] for kind in kinds - {"array", "object"}]
    if with_examples and kinds == {"string"}:
        return Type(kinds, examples=tuple(dict.fromkeys(samples))[:_MOST_EXAMPLES])
    if "array" in kinds:
        items = [item for sample in samples if isinstance(sample, list) for item in sample]
        members.append(array(_type_of_samples(items, coverage, depth + 1, with_examples)))
    if "object" in kinds:
        objects = [each for each in samples if isinstance(each, dict)]
        members.append(_type_of_objects(objects, coverage, with_examples))
    return union(members)


def _type_of_objects(
    samples: list[dict[str, Json]], coverage: Coverage, with_examples: bool
) -> Type:
    """Infer an object type from sample objects."""
    fields: dict[str, list[Json]] = {}
    for sample in samples:
        for name, value in sample.items():
            fields.setdefault(name, []).append(value)
    if not fields:
        return OPEN_OBJECT
    types = LazyFields(
        fields, lambda name: _type_of_samples(fields[name], coverage, 0, with_examples)
    )
    return record(types, coverage if all(samples) else "open")


def type_of_schema(schema: Json, *, closed: bool) -> Type:
    """Make the type of the values that the schema's author meant to allow.

    `closed` says whether an object that is silent on `additionalProperties` lists all its fields.
    """
    return _SchemaReader(schema, "complete" if closed else "partial").read(schema)


def sure_type_of_schema(schema: Json) -> Type:
    """Make a type that holds every value which the schema allows, to the letter."""
    return _SchemaReader(schema, "open").read(schema)


class _SchemaReader:
    """A converter from one JSON Schema, with its references, to types."""

    def __init__(self, root: Json, coverage: Coverage) -> None:
        self._root = root
        self._coverage = coverage
        self._is_literal = coverage == "open"
        self._known: dict[int, Type] = {}

    def read(self, schema: Json, depth: int = 0) -> Type:
        """Return the type of a part of the schema."""
        if schema is False:
            return NOTHING
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return ANY
        if id(schema) not in self._known:
            self._known[id(schema)] = ANY  # The schema may lead back to itself.
            found = _intersection(self._constraints(schema, depth + 1))
            if found.fields and found.coverage == "complete" and self._may_gain_fields(schema):
                found = Type(found.kinds, fields=found.fields, coverage="partial")
            doc = keyword(schema, "description", str)
            self._known[id(schema)] = found.documented(doc) if doc and found is not ANY else found
        return self._known[id(schema)]

    def _constraints(self, schema: dict[str, Json], depth: int) -> Iterable[Type]:
        """Yield a type for each of the schema's constraints, all of which a value must meet."""
        yield self._own_type(schema, depth)
        if values := [schema["const"]] if "const" in schema else keyword(schema, "enum", list):
            is_nullable = self._is_literal and keyword(schema, "nullable", bool)
            yield _type_of_enum([*values, None] if is_nullable else values)
        if reference := keyword(schema, "$ref", str):
            yield self.read(referenced(self._root, reference), depth)
        for part in keyword(schema, "allOf", list):
            yield self.read(part, depth)
        for name in ("anyOf", "oneOf"):
            if parts := keyword(schema, name, list):
                yield union(self.read(part, depth) for part in parts)

    def _own_type(self, schema: dict[str, Json], depth: int) -> Type:
        """Return the type that `type`, `properties`, `items` and `required` give."""
        kinds, properties = kinds_of(schema), keyword(schema, "properties", dict)
        items = {} if "prefixItems" in schema else keyword(schema, "items", dict)
        required = [name for name in keyword(schema, "required", list) if isinstance(name, str)]
        if kinds == ANY.kinds and not self._is_literal:
            # Strictly, such a schema allows other kinds too, but its author never means that.
            if not properties and not items:
                return ANY
            kinds = frozenset(["object" if properties else "array"])
        elif kinds == ANY.kinds and not (properties or items or required):
            return ANY
        names = dict.fromkeys([*properties, *required] if "object" in kinds else ())
        return Type(
            kinds,
            fields=LazyFields(names, lambda name: self.read(properties.get(name))),
            coverage=self._coverage_of(schema) if "object" in kinds else "complete",
            item=self.read(items, depth) if items else None,
            required=required,
        )

    def _coverage_of(self, schema: dict[str, Json]) -> Coverage:
        """Tell how fully a schema lists an object's fields."""
        if "patternProperties" in schema:
            return "open"
        if "additionalProperties" in schema:
            return "complete" if schema["additionalProperties"] is False else "open"
        return self._coverage if keyword(schema, "properties", dict) else "open"

    def _may_gain_fields(self, schema: dict[str, Json]) -> bool:
        """Tell whether fields may be declared where we do not look, as under a condition."""
        conditional = ("then", "else", "dependentSchemas", "dependencies")
        parts = [schema, *keyword(schema, "allOf", list)]
        references = filter(None, (keyword(part, "$ref", str) for part in parts))
        return any(name in schema for name in conditional) or any(
            referenced(self._root, reference) is True for reference in references
        )


def _type_of_enum(values: list[Json]) -> Type:
    """Build the type that allows exactly these values."""
    strings = tuple(value for value in values if isinstance(value, str))
    kinds = {KIND_OF[type(value)] for value in values}
    return Type(kinds, coverage="open", values=strings or None, constants=tuple(values))


def _intersection(types: Iterable[Type]) -> Type:
    """Return the type of a value that has all these types.

    Fields are pooled, as each part lists only its own.
    """
    members = [member for member in dict.fromkeys(types) if member is not ANY]
    if len(members) < 2:
        return members[0] if members else ANY
    names = dict.fromkeys(name for member in members for name in member.fields)
    items = [member.item for member in members if member.item]
    return Type(
        frozenset.intersection(*(member.kinds for member in members)),
        fields=LazyFields(
            names, lambda name: _intersection(m.fields[name] for m in members if name in m.fields)
        ),
        coverage=union(member for member in members if member.fields).coverage if names else "open",
        item=_intersection(items) if items else None,
        values=min((member.values for member in members if member.values), key=len, default=None),
        doc=next((member.doc for member in members if member.doc), ""),
        required={name for member in members for name in member.required},
        constants=min(filter(None, (each.constants for each in members)), key=len, default=None),
    )
