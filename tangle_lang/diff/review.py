"""Reviews a revision of a workflow: its edits, and what follows from them."""

from tangle_lang.diff.changes import Change, by_topic
from tangle_lang.diff.comparison import RevisionComparison
from tangle_lang.diff.findings import new_findings, new_ignores
from tangle_lang.diff.outcomes import with_outcomes
from tangle_lang.diff.sides import Version


def review(old: Version, new: Version, with_ignores: bool = False) -> list[Change]:
    """List the edits, other outcomes and new findings, and if asked the new ignore comments."""
    comparison = RevisionComparison(old, new)
    changes = comparison.changes()
    if changes or not comparison.has_same_children:
        changes = with_outcomes(comparison, changes)
        changes += new_findings(comparison.sides, *comparison.gates.runs)
    if with_ignores:
        changes += new_ignores(comparison.sides)
    return by_topic(changes)
