"""Finds the script at a cursor, and joins a step's `input` to the keys that its script wants."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tangle_lang.base.source import KeyPath, Span, spans_touch
from tangle_lang.base.wording import quote
from tangle_lang.checks.scripts.parsed import ParsedScript, parsed_scripts
from tangle_lang.diagnostics.findings import Edit, Fix
from tangle_lang.ide.file import File
from tangle_lang.semantic.scope import action_at
from tangle_lang.semantic.script_outputs import script_of
from tangle_lang.semantic.tree import ScriptRun
from tangle_lang.syntax.editing import insert_entry
from tangle_lang.syntax.nodes import Mapping, Node, key_at
from tangle_lang.syntax.scalars import as_scalar

if TYPE_CHECKING:
    from tangle_lang.scripts.records import InputUse, Script

_BLANKS = {"string": '""', "number": "0", "boolean": "false", "array": "[]", "object": "{}"}


def script_at(file: File, offset: int) -> ParsedScript | None:
    """Return the script whose code a cursor is in. An expression in it is not code."""
    if file.kind != "workflow" or ScriptRun.kind not in file.source.text:
        return None
    before = file.source[file.source.line_at(offset)[0], offset]
    if before.rfind("${") > before.rfind("}"):
        return None
    scripts = parsed_scripts(file.analysis)
    return next((each for each in scripts if _holds(file, each, offset)), None)


def passed_key(file: File, parsed: ParsedScript, offset: int) -> Span | None:
    """Return where the step passes the key of `input` that the script names at an offset."""
    config = file.analysis.source_map[parsed.action].config
    for use in parsed.script.input_uses:
        if use.how == "read" and spans_touch(parsed.in_file(use.span), (offset, offset)):
            key = key_at(config, ("input", *(0 if each is None else each for each in use.path)))
            return key.span if key else None
    return None


def script_inputs(file: File, path: KeyPath) -> Iterator[tuple[str, str]]:
    """Yield each key that a script wants in the mapping of its `input` at a path, with a detail."""
    if ScriptRun.kind not in path or not (action := action_at(file.program.steps, path)):
        return
    below = path[len(action.path) :]
    if below[:2] != (ScriptRun.kind, "input") or not (script := script_of(action)):
        return
    for name, use in _wanted(script, below[2:]).items():
        declared = f"{use.type}".removesuffix(" | null") + ", optional" * use.is_optional
        yield name, declared if use.how in ("declared", "cast") else "the script reads it"


def input_fixes(file: File, span: Span) -> Iterator[Fix]:
    """Offer to pass the key that a script names at a span, if its step does not."""
    parsed = script_at(file, span[0]) if file.is_as_written(span[0]) else None
    if not parsed:
        return
    uses = (each for each in parsed.script.input_uses if each.path)
    use = next((each for each in uses if parsed.in_file(each.span) == span), None)
    if not use or None in use.path:
        return
    *parents, name = map(str, use.path)
    config = file.analysis.source_map[parsed.action].config
    kind = next((each for each in _BLANKS if each in use.type.kinds), "string")
    if edit := _new_entry(file, config, ("input", *parents), name, _BLANKS[kind]):
        yield Fix(f"Pass {quote(name)} in `input`", (edit,), safe=False)


def _holds(file: File, parsed: ParsedScript, offset: int) -> bool:
    """Tell whether an offset lies inside a script's source."""
    node, source = parsed.node, file.source
    if node.style not in ("|", ">"):
        return node.start + len(node.style) <= offset <= node.end - len(node.style)
    if offset <= source.line_at(node.start)[1]:
        return False
    # A new last line holds only blanks so far, and belongs to the block if it is indented enough.
    key = file.analysis.source_map.key(parsed.action, "source")
    is_indented = source.position(offset).column > source.position(key[0]).column
    return is_indented and (offset <= node.end or not source[node.end, offset].strip())


def _wanted(script: "Script", keys: KeyPath) -> "dict[str, InputUse]":
    """Map each name that a script reads directly below an input path to its first use."""
    from tangle_lang.scripts.builtins import OBJECT_MEMBERS

    parent = tuple(key if isinstance(key, str) else None for key in keys)
    found: dict[str, InputUse] = {}
    for use in script.input_uses:
        name = use.path[-1] if use.path and use.path[:-1] == parent else None
        if name and name not in OBJECT_MEMBERS:
            found.setdefault(name, use)
    return found


def _new_entry(file: File, config: Node, path: KeyPath, name: str, value: str) -> Edit | None:
    """Add a key to the mapping at a path, and make `input` itself if there is none."""
    holder, entry = config.find(*path), f"{as_scalar(name, True)}: {value}"
    if isinstance(holder, Mapping) and name not in holder.keys:
        if holder.keys:
            return insert_entry(file.source, holder, next(iter(holder.keys)), entry)
        return Edit(holder.span, f"{{ {entry} }}")
    if path == ("input",) and not holder and isinstance(config, Mapping):
        return insert_entry(file.source, config, "source", f"input: {{ {entry} }}")
    return None
