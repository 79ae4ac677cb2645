"""The Hub tool that a place in a workflow feeds, and its description."""

from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.types import Type
from tangle_lang.catalog.hub import Tool
from tangle_lang.catalog.inference import type_of_schema
from tangle_lang.catalog.schemas import keyword
from tangle_lang.ide.file import File
from tangle_lang.ide.markdown import code, paragraphs, prose
from tangle_lang.model.markers import Role
from tangle_lang.schema.shape import shape_at
from tangle_lang.semantic.resolution import follow


class Input(NamedTuple):
    type: Type
    required: list[str]
    """The fields that it must have. They are known only for the whole input."""


def sibling(file: File, mapping: KeyPath, role: Role) -> str | None:
    """Return the text that has a role in a mapping, such as the provider beside an event."""
    shape = shape_at(file.shape, mapping)
    fields = shape.choose({}).fields.values() if shape else ()
    nodes = (file.document.root.text(*mapping, f.key) for f in fields if f.shape.role is role)
    return next((node.value for node in nodes if node), None)


def input_at(file: File, path: KeyPath) -> Input | None:
    """Return what a tool takes at a path that leads into an `input`."""
    at = path.index("input") if "input" in path else 0
    tool = file.environment.tool(sibling(file, path[:at], Role.TOOL) or "")
    if not tool or tool.input_schema is None:
        return None
    whole, inner = _whole_input(tool), path[at + 1 :]
    return Input(follow(whole.type, inner).result, []) if inner else whole


def describe_tool(tool: Tool) -> str:
    """Describe a tool in Markdown: its purpose, whether it writes, and its inputs."""
    whole = _whole_input(tool)
    names = [code(name) + " (required)" * (name in whole.required) for name in whole.type.fields]
    effect = {True: "It writes.", False: "It only reads.", None: ""}[tool.writes]
    return paragraphs(
        code(tool.path),
        prose(tool.description),
        effect or (tool.policy != "unknown" and f"Policy: {code(tool.policy)}.") or None,
        f"Input: {', '.join(names)}." if names else None,
    )


def _whole_input(tool: Tool) -> Input:
    """Return the type and the required keys of a tool's input."""
    schema = tool.input_schema
    return Input(type_of_schema(schema, closed=False), keyword(schema, "required", list))
