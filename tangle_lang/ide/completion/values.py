"""Completes the values that a key or a list may take."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import time_zones
from tangle_lang.base.types import Type
from tangle_lang.catalog import github
from tangle_lang.catalog.hub import BUILTIN, provider_of
from tangle_lang.catalog.providers import PROVIDERS
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path
from tangle_lang.ide.completion.items import Completion, CompletionKind, Completions
from tangle_lang.ide.completion.scenarios import name_of, values_at
from tangle_lang.ide.cursor import Cursor
from tangle_lang.ide.file import File
from tangle_lang.ide.markdown import prose
from tangle_lang.ide.readable import readable_at
from tangle_lang.ide.tools import input_at, sibling
from tangle_lang.model.markers import Role
from tangle_lang.schema.shape import Shape, shape_at
from tangle_lang.semantic.scope import action_at
from tangle_lang.semantic.tree import Step, WorkflowRun
from tangle_lang.syntax.scalars import as_scalar, escaped

_MOST_TOOLS = 200
_REST_OF_VALUE = r"[\w./+-]*"


class _Value(NamedTuple):
    value: str | bool
    detail: str = ""
    doc: str = ""


def value_completions(cursor: Cursor) -> Completions:
    """Return completions for the YAML value at the cursor."""
    file, path, typed = cursor.file, cursor.value_at, cursor.typed
    shape = shape_at(file.shape, path) if path else None
    if not path or not shape or "\n" in typed or cursor.scalar.style in ("|", ">"):
        return Completions([])
    form = cursor.lead + "{}"
    if shape.kind == "array" and not cursor.scalar.style:  # the list itself is still to write
        path, shape = (*path, 0), shape.item
        form = "- {}" if cursor.key_in is not None else cursor.lead + "[{}]"
    is_tool = shape.role is Role.TOOL
    values = _tools(file, typed) if is_tool else _values(file, path, shape.choose(""))
    span = cursor.start, cursor.reach(_REST_OF_VALUE)
    kind: CompletionKind = "step" if shape.choose("").role is Role.STEP_REFERENCE else "value"
    items = []
    for value, detail, doc in values:
        if _may_take(file, path, value):
            label = value if isinstance(value, str) else json.dumps(value)
            text = form.format(_written(cursor, value, in_list="[" in form))
            items.append(Completion(label, kind, span, text, detail, doc))
    return Completions(items, is_partial=is_tool)


def _written(cursor: Cursor, value: str | bool, in_list: bool) -> str:
    """Format a value as YAML that suits the quoting at the cursor."""
    if not isinstance(value, str):
        return json.dumps(value)
    style = cursor.scalar.style
    return escaped(value, style) if style else as_scalar(value, in_list or cursor.scalar.flow)


def _may_take(file: File, path: KeyPath, value: str | bool) -> bool:
    """Tell whether a value is new to its list, and breaks no rule with the keys around it."""
    owner, shape = file.document.root.find(*path[:-1]), shape_at(file.shape, path[:-1])
    if owner and isinstance(owner.value, list):
        return value not in owner.value
    model = shape and shape.choose({}).model
    if not owner or not model or not isinstance(owner.value, dict):
        return True
    data = {**owner.value, path[-1]: value}
    return not any(
        rule.key == path[-1] and rule.keys <= data.keys() and rule.applies_to(data)
        for rule in model.rules
    )


def _values(file: File, path: KeyPath, shape: Shape) -> Iterable[_Value]:
    """Return the values to suggest at a path, from its shape or its known type."""
    if shape.vocabulary:
        return [_Value(name, doc=doc) for name, doc in shape.vocabulary.names.items()]
    if shape.values or shape.kind == "boolean":
        return map(_Value, shape.values or (True, False))
    if file.kind != "workflow" and (names := values_at(file, path)):
        return (_Value(*name[:3]) for name in names)
    if shape.role is Role.STEP_REFERENCE:
        return (_Value(*name_of(step)[:3]) for step in _may_be_needed(file, path))
    if path[-2:] == (WorkflowRun.kind, "workflow"):
        return (_Value(key, os.path.basename(name)) for key, name in file.workflow_ids.items())
    if shape.role:
        return map(_Value, _names(file, path, shape.role))
    known = _compared_type(file, path) or ((taken := input_at(file, path)) and taken.type)
    if not known:
        return []
    is_switch = known.kinds - {"null"} == {"boolean"}
    return map(_Value, (True, False) if is_switch else known.values or ())


def _names(file: File, path: KeyPath, role: Role) -> Iterable[str]:
    """Return the names to suggest for a role, such as time zones, providers or events."""
    match role:
        case Role.TIME_ZONE:
            return sorted(time_zones().values())
        case Role.PROVIDER:
            catalog = file.environment.catalog
            connected = [each.provider for each in catalog.connections or ()]
            is_grant = isinstance(path[-1], int)
            known = catalog.providers() if is_grant else ["github", *PROVIDERS]
            return dict.fromkeys([*connected, *known])
        case Role.EVENT:
            provider = sibling(file, path[:-1], Role.PROVIDER)
            if provider in PROVIDERS:
                return PROVIDERS[provider].events
            return github.events() if provider == "github" else ()
        case Role.SUB_ACTION:
            return github.events().get(sibling(file, path[:-2], Role.EVENT) or "", ())
        case Role.OPTION if action := action_at(file.program.steps, path):
            return action.options
    return ()


def _may_be_needed(file: File, path: KeyPath) -> Iterator[Step]:
    """Yield the steps that a `needs` entry may name, the nearest above first.

    One below can be needed too, to make a loop.
    """
    steps, index = file.program.steps, path[1]
    if isinstance(index, int) and index < len(steps):
        is_guarded = path[-1] == "id"
        needed = (
            set()
            if is_guarded
            else {edge.source for edge in steps[index].needs if not edge.implicit}
        )
        for step in [*reversed(steps[:index]), *steps[index + (not is_guarded) :]]:
            if step not in needed:
                yield step


def _compared_type(file: File, path: KeyPath) -> Type | None:
    """Return the type of the `path` beside a condition's `value`."""
    path = path[:-1] if isinstance(path[-1], int) else path
    written = sibling(file, path[:-1], Role.PATH) if path[-1] == "value" else None
    if not written or not isinstance(compared := parse_path(written), Path):
        return None
    found = readable_at(file, (*path[:-1], "path")).resolve(compared).result
    return found.element() if found.kinds == {"array"} else found


def _tools(file: File, typed: str) -> list[_Value]:
    """List the tools that fit what is typed. A large catalog is offered a provider at a time."""
    catalogs = dict.fromkeys([file.environment.catalog, BUILTIN])
    providers = list(dict.fromkeys(name for each in catalogs for name in each.providers()))
    chosen = [provider_of(typed)] if "." in typed else [p for p in providers if typed in p]
    listed = (path for each in catalogs for name in chosen for path in each.tool_paths(name))
    paths = list(islice(listed, _MOST_TOOLS + 1 if len(chosen) > 1 else None))
    if len(paths) > _MOST_TOOLS and len(chosen) > 1:
        return [_Value(f"{name}.", "provider") for name in chosen]
    tools = filter(None, map(file.environment.tool, dict.fromkeys(paths)))
    return [_Value(tool.path, doc=prose(tool.description)) for tool in tools]
