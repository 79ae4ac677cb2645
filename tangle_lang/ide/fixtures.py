"""The places where a test file or a scenario names a step of its workflow."""

from collections.abc import Iterator

from tangle_lang.base.source import KeyPath, Span, spans_touch
from tangle_lang.model.markers import Role
from tangle_lang.schema.shape import Field, Shape, field_at
from tangle_lang.syntax.nodes import Mapping, Node, Scalar, children_within

KEYED_BY_STEP = ("mocks", "answers", "snapshots", "steps", "total")
_NAMING_STEPS = ("ran", "before", "step", "after", "eventually")


def fields_in(
    node: Node, shape: Shape, near: Span | None, path: KeyPath = ()
) -> Iterator[tuple[KeyPath, Field, Node]]:
    """Yield the value of each key that the format defines, or only of those that touch a span."""
    shape = shape.choose(node.value)
    for key, child in children_within(node, near) if near else node.children():
        if near and not spans_touch(child.span, near):
            continue
        if key in shape.fields:
            yield (*path, key), shape.fields[str(key)], child
        inner = None if isinstance(child, Scalar) else shape.child(key)
        if inner and not inner.is_anything:
            yield from fields_in(child, inner, near, (*path, key))


def field_holding(shape: Shape, path: KeyPath) -> Field | None:
    """Return the field of a value, or of the list that the value is an entry of."""
    return field_at(shape, path[:-1] if path and isinstance(path[-1], int) else path)


def step_names(field: Field, value: Node) -> list[Scalar]:
    """List the keys or values of a field that start with a step's id."""
    if field.key in KEYED_BY_STEP and isinstance(value, Mapping):
        return [key for key in value.keys.values() if key.text()]
    return strings_in(value) if names_steps(field) else []


def names_steps(field: Field) -> bool:
    """Tell whether a field's value is a step's id. An answer's `after` is not."""
    return field.key in _NAMING_STEPS and field.shape.role is not Role.DURATION


def names_a_workflow(shape: Shape, path: KeyPath) -> bool:
    """Tell whether a place holds the file of the tested workflow, or of a child."""
    entry = path[:-1] if path[-1:] == ("file",) else path
    table = field_at(shape, entry[:-1])
    return path == ("workflow",) or bool(table and table.key == "workflows")


def holds_paths(field: Field) -> bool:
    """Tell whether a field's values are expression paths."""
    return field.shape.role is Role.PATH or field.key == "missed"


def strings_in(value: Node) -> list[Scalar]:
    """List a string itself, or the strings of a list."""
    return [text] if (text := value.text()) else value.texts()
