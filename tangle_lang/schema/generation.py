"""Writes what derives from the models as Python, so that checking a file imports no pydantic."""

import re
from collections import defaultdict
from collections.abc import Iterator
from inspect import signature
from typing import Any

from tangle_lang.model.cross_field import Predicate
from tangle_lang.model.markers import Marker, Role
from tangle_lang.schema.shape import Field, ModelInfo, Shape, models_in

_HEADER = '''"""{summary} `make generate` writes this module from the models."""

# ruff: noqa
# fmt: off
'''
_SCALARS = {"string": "str", "number": "float", "boolean": "bool", "null": "None"}


def shapes_module(root: Shape, summary: str) -> str:
    """Write a module with a `ModelInfo` for each model, and the root's shape as `SHAPE`."""
    writer = _Writer()
    models = models_in(root)
    infos = [f"{_constant(model)} = {writer.construction(model)}" for model in models]
    fields = [
        "\n    ".join([f"{_constant(model)}.add(", *map(writer.field, model.fields.values())])
        + "\n)"
        for model in models
        if model.fields
    ]
    last = f"SHAPE = {writer.write(root)}"
    sections = [writer.imports(), writer.shared(), infos, fields, [last]]
    body = "\n\n".join("\n".join(section) for section in sections)
    return f"{_HEADER.format(summary=summary)}\n{body}\n"


def configs_module(root: Shape, summary: str) -> str:
    """Write a module with a `TypedDict` for each model, with its defaults filled in."""
    parts = ["from typing import Any, Literal, NotRequired, TypedDict\n"]
    for model in models_in(root):
        name = f"{model.name}Config"
        entries = "".join(
            f"    {key!r}: {_key_type(each)},\n" for key, each in model.fields.items()
        )
        parts.append(f"{name} = TypedDict({name!r}, {{\n{entries}}})")
    return "\n".join([_HEADER.format(summary=summary), *parts, ""])


class _Writer:
    """Writes values as the Python that makes them, and notes what that needs."""

    def __init__(self) -> None:
        self._imported: dict[str, set[str]] = defaultdict(set)
        self._shared: dict[str, str] = {}

    def imports(self) -> list[str]:
        """Return the `import` lines that the written values need."""
        modules = sorted(self._imported.items())
        return [f"from {module} import {', '.join(sorted(names))}" for module, names in modules]

    def shared(self) -> list[str]:
        """Return the lines that define the markers which are shared."""
        return [f"{name} = {written}" for written, name in self._shared.items()]

    def field(self, field: Field) -> str:
        """Write a field as one argument of `ModelInfo.add`."""
        return self.construction(field) + ","

    def construction(self, value: object) -> str:
        """Write a call of a value's class, with the attributes that differ from the defaults."""
        parameters = signature(type(value)).parameters.values()
        given = ((each, getattr(value, each.name)) for each in parameters)
        arguments, keywords = [], {}
        for parameter, attribute in given:
            if parameter.default is parameter.empty:
                arguments.append(attribute)
            elif not _is_default(attribute, parameter.default):
                keywords[parameter.name] = attribute
        return self._call(type(value), tuple(arguments), keywords)

    def write(self, value: object) -> str:
        """Write a value as a Python expression."""
        match value:
            case ModelInfo():
                return _constant(value)
            case Shape():
                return self.construction(value)
            case Marker():
                return self._share(self._call(type(value), value.arguments, value.keywords))
            case Predicate():
                return self._call(value.call[0], value.call[1:], {})
            case Role():
                return f"{self._name(Role)}.{value.name}"
            case tuple():
                return f"({''.join(f'{self.write(each)}, ' for each in value).rstrip()})"
            case dict():
                entries = (f"{key!r}: {self.write(each)}" for key, each in value.items())
                return f"{{{', '.join(entries)}}}"
        return repr(value)

    def _share(self, written: str) -> str:
        """Return the name of a constant for an expression, the same for equal ones."""
        noun = written.partition("(")[0].strip("_").upper()
        count = sum(name.startswith(f"_{noun}_") for name in self._shared.values())
        return self._shared.setdefault(written, f"_{noun}_{count + 1}")

    def _call(self, maker: Any, arguments: tuple[object, ...], keywords: dict[str, object]) -> str:
        """Write a call with these arguments."""
        named = [f"{name}={self.write(value)}" for name, value in keywords.items()]
        return f"{self._name(maker)}({', '.join([*map(self.write, arguments), *named])})"

    def _name(self, maker: Any) -> str:
        """Return the name of a class or function, and note that it must be imported."""
        self._imported[maker.__module__].add(maker.__name__)
        return str(maker.__name__)


def _is_default(attribute: object, default: object) -> bool:
    """Tell whether a shape's attribute is empty or has its default value."""
    if isinstance(attribute, Shape):
        return attribute.is_anything and not attribute.is_marked
    return attribute is default or attribute in ({}, (), "")


def _constant(model: ModelInfo) -> str:
    """Return a model's name in `UPPER_SNAKE_CASE`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", model.name).upper()


def _key_type(field: Field) -> str:
    """Write the annotation of a field in a `TypedDict`."""
    written = repr(" | ".join(_types(field.shape)))
    return written if field.required or field.default is not None else f"NotRequired[{written}]"


def _types(shape: Shape) -> Iterator[str]:
    """Yield the Python type of each alternative of a shape."""
    if shape.options:
        yield from (name for option in shape.options.values() for name in _types(option))
    elif shape.model:
        yield f"{shape.model.name}Config"
    elif shape.values:
        yield f"Literal{list(shape.values)}"
    elif shape.kind in ("array", "object"):
        item = " | ".join(_types(shape.item))
        yield f"list[{item}]" if shape.kind == "array" else f"dict[str, {item}]"
    else:
        yield "int" if shape.is_integer else _SCALARS.get(shape.kind or "", "Any")
