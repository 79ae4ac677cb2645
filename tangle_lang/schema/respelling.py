"""Finds the faults in the value of a misspelt key, by checking as if it were spelt right."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy

from tangle_lang.base.source import KeyPath
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Mapping, Node, Sequence

Misspelt = dict[KeyPath, str]
Check = Callable[[Document], tuple[Iterable[Diagnostic], Misspelt]]

_DEEPEST = 3
_MOST_KEYS = 100


def hidden_findings(document: Document, misspelt: Misspelt, check: Check) -> Iterator[Diagnostic]:
    """Yield what `check` finds in the values of misspelt keys, once they are spelt right.

    `check` also returns the misspelt keys that it met there. The key is only a guess, so nothing
    outside its value is reported on its strength.
    """
    for _ in range(_DEEPEST):
        if not misspelt or len(misspelt) > _MOST_KEYS:
            return
        spans = [value.span for path in misspelt if (value := document.root.find(*path))]
        for path, meant in misspelt.items():
            document = document._replace(root=_respelt(document.root, path, meant))
        findings, misspelt = check(document)
        for finding in findings:
            if any(start <= finding.span[0] <= finding.span[1] <= end for start, end in spans):
                yield finding._replace(path=None)


def _respelt(node: Node, path: KeyPath, meant: str) -> Node:
    """Copy the nodes on a path, with the last key renamed. Positions stay as they are."""
    step, changed = path[0], copy(node)
    if isinstance(changed, Sequence) and isinstance(step, int):
        changed.items = [*changed.items]
        changed.items[step] = _respelt(changed.items[step], path[1:], meant)
        changed.value, changed.index = [item.value for item in changed.items], None
    elif isinstance(changed, Mapping):
        if len(path) > 1:
            inner = _respelt(changed.entries[step], path[1:], meant)
            changed.entries = {**changed.entries, step: inner}
        else:
            changed.keys = {meant if k == step else k: key for k, key in changed.keys.items()}
            changed.entries = dict(zip(changed.keys, changed.entries.values(), strict=True))
        changed.value = {name: child.value for name, child in changed.entries.items()}
        changed.index = None
    return changed
