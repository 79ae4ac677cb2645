"""A catalog, a provider or a tool as lines of text."""

from collections.abc import Iterable, Iterator

from tangle_lang.base.types import Type
from tangle_lang.base.values import Json
from tangle_lang.base.wording import plural
from tangle_lang.catalog.hub import Catalog, Tool
from tangle_lang.catalog.inference import type_of_schema, type_of_value
from tangle_lang.catalog.schemas import keyword


def overview(catalog: Catalog) -> Iterator[str]:
    """Yield the tables of a catalog's connections and providers."""
    if catalog.connections is None:
        yield "Connections: not recorded"
    else:
        rows = [[each.provider, each.id, each.status] for each in catalog.connections]
        yield from _table("Connections", sorted(rows))
    yield from _table("Providers", [_provider(catalog, name) for name in catalog.providers()])


def tools_of(catalog: Catalog, provider: str) -> Iterator[str]:
    """Yield the table of a provider's tools."""
    return tool_table(filter(None, map(catalog.tool, catalog.tool_paths(provider))))


def tool_table(tools: Iterable[Tool]) -> Iterator[str]:
    """Format tools as a table of their paths, access and descriptions."""
    return _table("Tools", [[t.path, _access(t), _first_line(t.description)] for t in tools])


def details(tool: Tool, recorded_output: Json | None) -> Iterator[str]:
    """Yield the lines that describe a tool, with its inputs and outputs."""
    yield f"{tool.path} ({_access(tool)})"
    yield from tool.description.splitlines()
    yield from _fields("Input", tool.input_schema)
    if tool.output_schema is None and recorded_output is not None:
        yield from _field_table("Output, as recorded", type_of_value(recorded_output), [])
    else:
        yield from _fields("Output", tool.output_schema)


def _provider(catalog: Catalog, name: str) -> list[str]:
    """Return a provider's row in the overview."""
    extent = "all that it has" if catalog.lists_all_tools_of(name) else "it may have more"
    return [name, plural(len(catalog.tool_paths(name)), "tool"), extent]


def _access(tool: Tool) -> str:
    """Return "reads" or "writes" for a built-in tool, and the Hub's policy for any other."""
    if tool.builtin:
        return "writes" if tool.writes else "reads"
    return f"policy {tool.policy}"


def _fields(title: str, schema: Json | None) -> Iterator[str]:
    """Yield the table of a schema's fields, or a line that says that it was not recorded."""
    if schema is None:
        yield f"{title}: not recorded"
    else:
        whole = type_of_schema(schema, closed=False)
        yield from _field_table(title, whole, keyword(schema, "required", list))


def _field_table(title: str, whole: Type, required: list[str]) -> Iterator[str]:
    """Yield a table of a type's fields, or one line if it has none."""
    rows = [
        [name, "required" if name in required else "", str(field), _first_line(field.doc)]
        for name, field in whole.fields.items()
    ]
    yield from _table(title, rows) if rows else [f"{title}: {whole}"]


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def _table(title: str, rows: list[list[str]]) -> Iterator[str]:
    """Yield a title, and below it the rows in aligned columns."""
    yield f"{title}:" if rows else f"{title}: none"
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width)
        yield f"  {'  '.join(cells)}".rstrip()
