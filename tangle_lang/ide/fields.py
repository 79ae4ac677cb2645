"""Lists all that a step can read, for an author who has no editor to complete it."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.expressions.tree import Path
from tangle_lang.ide.file import File
from tangle_lang.ide.readable import Readable, readable_at
from tangle_lang.semantic.tree import Decision, Step


class ReadableField(NamedTuple):
    path: str
    type: str
    doc: str
    has_more: bool = False
    """Whether it has fields that lie too deep to be listed."""


def fields_of(file: File, step: Step, depth: int) -> Iterator[ReadableField]:
    """Yield each root and each step that can have run, with `depth` levels of fields."""
    for root, (readable, only) in _roots(file, step).items():
        path, doc = Path(root, ()), readable.roots[root] + only
        if root == "history":  # it only repeats the fields of `steps`
            yield ReadableField(root, "object", doc, bool(readable.steps()))
        else:
            head, *rest = _below(readable, path, depth)
            yield from [head._replace(doc=doc), *rest]


def fields_below(file: File, step: Step, path: Path, depth: int) -> list[ReadableField]:
    """List a path and its fields. The list is empty if the step cannot read the path."""
    if path.root not in (roots := _roots(file, step)):
        return []
    readable, _ = roots[path.root]
    source = file.program.step_read_by(path)
    reads_step = path.root in readable.by_step and path.segments
    if (reads_step and source not in readable.steps()) or not readable.type_after(path):
        return []
    return list(_below(readable, path, depth))


def _roots(file: File, step: Step) -> dict[str, tuple[Readable, str]]:
    """Map each root to a place that has it, and a note if the rest of the step does not."""
    roots: dict[str, tuple[Readable, str]] = {}
    for path, note in _places(step):
        readable = readable_at(file, path)
        roots |= {root: (readable, note) for root in readable.roots if root not in roots}
    return roots


def _places(step: Step) -> Iterator[tuple[KeyPath, str]]:
    """Yield each config path in a step that has its own scope, with a note on where it is."""
    for action in step.action.walk():
        config = (*action.path, action.kind or Decision.kind)  # any kind has the common roots
        yield config, "" if action is step.action else " Only inside `do`."
        if (decision := action.config_of(Decision)) and decision.get("notify"):
            for key in ("input", "handle"):
                yield (*config, "notify", 0, key), f" Only in the `{key}` of a `notify` entry."


def _below(readable: Readable, path: Path, depth: int) -> Iterator[ReadableField]:
    """Yield the readable field at a path, and those nested in it down to a depth."""
    if readable.lists_steps(path):
        yield ReadableField(path.root, "object", readable.roots[path.root])
        for step in sorted(readable.steps(), key=lambda each: each.index):
            head, *rest = _below(readable, Path(path.root, (step.id,)), depth)
            yield from [head._replace(doc=f"Step {step.index}: `{step.action.kind}`."), *rest]
        return
    found, members = readable.resolve(path).result, list(readable.members(path))
    yield ReadableField(str(path), str(found), found.doc, bool(members) and not depth)
    for segment, _ in members if depth else ():
        inner = Path(path.root, (*path.segments, segment))
        yield from _below(readable, inner, depth - 1)
