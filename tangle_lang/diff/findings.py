"""Reports the warnings, errors and ignore comments that only the new revision has."""

from collections import Counter
from collections.abc import Hashable, Iterator

from tangle_lang.base.source import KeyPath
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.ignores import ignores_in
from tangle_lang.diff.changes import Change, code, weakening
from tangle_lang.diff.searches import Runs
from tangle_lang.diff.sides import Side, Sides
from tangle_lang.semantic.tree import Step


def new_findings(sides: Sides, old: Runs, new: Runs) -> Iterator[Change]:
    """Yield a change for each finding whose step had fewer of that code. An IR has no findings."""
    workflow, was = sides.new.version.workflow, sides.old.version.workflow
    if not workflow or (was and not was.compilation):
        return
    keys = Counter(_key(sides.new, each) for each in new.findings)
    if keys <= Counter(_key(sides.old, each) for each in old.static_findings):
        return  # That spares the search of the old side.
    known = Counter(_key(sides.old, each) for each in old.findings)
    for each in new.findings:
        known[key := _key(sides.new, each)] -= 1
        if known[key] < 0:
            step, line = _step_at(sides.new, each.path), workflow.source.position(each.span[0]).line
            text = code(each.message.replace("`", "'"))
            message = f"line {line} has a new {each.severity}, {code(each.code)}: {text}"
            name = step.id if step else None
            yield Change("finding", "added", message, name, new=each.code, needs_attention=True)


def new_ignores(sides: Sides) -> Iterator[Change]:
    """Yield a change for each code that a comment now silences in one more place."""
    known = Counter(key for key, _ in _ignores(sides.old))
    for key, line in _ignores(sides.new):
        known[key] -= 1
        if known[key] < 0:
            yield weakening(f"line {line} has a new comment that ignores {code(key[0])}")


def _ignores(side: Side) -> Iterator[tuple[tuple[str, int | None], int]]:
    """Yield each ignored code with the identity of its step, and the comment's line."""
    if not (side.version.workflow and (compilation := side.version.workflow.compilation)):
        return
    document = compilation.analysis.document
    for each in ignores_in(document):
        step = _step_at(side, document.path_at(each.covers[1] - 1))
        line = document.source.position(each.span[0]).line
        yield (each.code, side.identity(step) if step else None), line


def _key(side: Side, diagnostic: Diagnostic) -> Hashable:
    """Return a diagnostic's code and step identity, to match it across revisions."""
    step = _step_at(side, diagnostic.path)
    return diagnostic.code, side.identity(step) if step else None


def _step_at(side: Side, path: KeyPath | None) -> Step | None:
    """Return the step that contains a document path, or None."""
    match path:
        case ("do", int(index), *_) if index < len(side.program.steps):
            return side.program.steps[index]
    return None
