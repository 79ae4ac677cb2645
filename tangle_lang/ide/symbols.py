"""A file's outline, and the parts of it that fold."""

from typing import Literal, NamedTuple

from tangle_lang.base.source import Span
from tangle_lang.ide.file import File
from tangle_lang.ide.steps import Target
from tangle_lang.semantic.source_map import SourceMap
from tangle_lang.semantic.tree import Action, Schedule, Trigger
from tangle_lang.syntax.nodes import Mapping, Node, descendants

SymbolKind = Literal["workflow", "trigger", "step", "action", "case"]


class Symbol(NamedTuple):
    name: str
    kind: SymbolKind
    detail: str
    span: Span
    name_span: Span
    """This always lies within `span`."""
    children: "tuple[Symbol, ...]" = ()


def symbols(file: File) -> list[Symbol]:
    """Return a file's outline: a workflow's name, triggers and steps, or a test's cases."""
    root = file.document.root
    if file.kind != "workflow":
        cases = [*root.elements("cases"), *root.elements("properties")]
        named = ((case, case.text("name")) for case in sorted(cases, key=lambda each: each.start))
        return [_symbol(name.value, "case", "", case, name.span) for case, name in named if name]
    program, source_map, name = file.program, file.analysis.source_map, root.text("name")
    found = [_symbol(name.value, "workflow", "", name, name.span)] if name else []
    found += [_trigger(source_map, trigger) for trigger in program.on if trigger.kind]
    for step in program.steps:
        own = _symbol(
            step.id, "step", step.action.kind, source_map.node(step), Target(file, step).span
        )
        found.append(own._replace(children=_nested(source_map, step.action)))
    return found


def folds(file: File) -> list[Span]:
    """List the span from each key or list entry to the end of its value, if that spans lines."""
    ends: dict[int, Span] = {}
    for _, node in descendants(file.document.root):
        for key, child in node.children():
            start = node.keys[str(key)].start if isinstance(node, Mapping) else child.start
            line_start, line_end = file.source.line_at(start)
            if child.end > line_end:
                ends.setdefault(line_start, (start, child.end))
    return sorted(ends.values())


def _trigger(source_map: SourceMap, trigger: Trigger) -> Symbol:
    """Build the outline symbol for a trigger."""
    schedule = trigger.config_of(Schedule)
    detail = (
        schedule["cron"] if schedule else " ".join(filter(None, [trigger.provider, trigger.event]))
    )
    return _symbol(
        trigger.kind, "trigger", detail, source_map[trigger].node, source_map.key(trigger)
    )


def _nested(source_map: SourceMap, parent: Action) -> tuple[Symbol, ...]:
    """Build the outline symbols for an action's children and fallback, recursively."""
    found = []
    outer = source_map[parent].node
    for action in filter(None, [*parent.children, parent.fallback]):
        node, key, _ = source_map[action]
        names = {"branch": f"branch {action.path[-1]}", "item": "each item"}
        name = names.get(action.placement, action.placement)
        if outer.start <= node.start <= node.end <= outer.end:  # no alias
            own = _symbol(name, "action", action.kind, node, key.span)
            found.append(own._replace(children=_nested(source_map, action)))
    return tuple(found)


def _symbol(name: str, kind: SymbolKind, detail: str, node: Node, named_at: Span) -> Symbol:
    """Build a symbol that editors accept.

    They refuse a blank name, and one that lies outside its symbol, as an alias does.
    """
    is_inside = node.start <= named_at[0] <= named_at[1] <= node.end
    return Symbol(
        name.strip() or kind, kind, detail, node.span, named_at if is_inside else node.span
    )
