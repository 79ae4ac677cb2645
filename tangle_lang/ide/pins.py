"""Renames a step in the labels of a test's pins, such as `deploy/merge v2 at 1h`."""

import re
from collections.abc import Iterator

from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.ide.file import File
from tangle_lang.ide.steps import Target
from tangle_lang.syntax.editing import edit_value
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Mapping, Node, Scalar

_CALL = re.compile(r"(?:^|/)([\w-]+)")


def relabel(pins: Source, test: File, target: Target, name: str) -> list[Edit]:
    """Return the edits of a pins file. Labels are never compared, so a clash leaves it alone."""
    labels = list(dict.fromkeys(_labels(load(pins).root)))
    changes = {
        label: [Edit(call.span(1), name) for call in _calls_of(target, label.value, test)]
        for label in labels
    }
    taken = {label.value for label in labels if not changes[label]}
    if any(apply_edits(label.value, own) in taken for label, own in changes.items() if own):
        return []
    return sorted(e for label, own in changes.items() if own for e in edit_value(pins, label, own))


def _labels(root: Node) -> Iterator[Scalar]:
    """Return the scalars in a pins file that may name steps or calls."""
    found = [each.text("id") for each in root.elements("settings", "steps")]
    if isinstance(calls := root.get("calls"), Mapping):
        found += [key.text() for key in calls.keys.values()]
        found += [call.text("like") for _, call in calls.children()]
    for case in root.elements("cases"):
        for run in [case, *case.elements("others")]:
            found += [each.text() for key in ("does", "reads") for each in run.elements(key)]
    return filter(None, found)


def _calls_of(target: Target, label: str, test: File) -> Iterator[re.Match[str]]:
    """Yield the parts of a label that name a step. Each `/` leads into a child."""
    workflows = [test.subject] if test.subject else []
    for call in _CALL.finditer(label):
        steps = [Target(w, step) for w in workflows if (step := w.program.step_at.get(call[1]))]
        if any(each.is_same(target) for each in steps):
            yield call
        ids = {action.child_id for each in steps for action in each.step.action.walk()}
        workflows = [child for each in ids if each and (child := test.child_at((), each))]
