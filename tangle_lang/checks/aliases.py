"""Says which use of an anchored value a finding is about.

An alias is the very node of its anchor, so a span alone cannot tell them apart. Given a path, the
compiler moves a finding to the alias, unless the value is as wrong at its anchor.
"""

from collections.abc import Iterable

from tangle_lang.base.source import KeyPath
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.syntax.nodes import descendants


def used_in(
    analysis: Analysis, path: KeyPath, findings: Iterable[Diagnostic]
) -> Iterable[Diagnostic]:
    """Mark findings as being about the part of the workflow at a path."""
    if not analysis.document.aliases:
        return findings
    return (used_at(analysis, path, each) for each in findings)


def used_at(analysis: Analysis, path: KeyPath, finding: Diagnostic) -> Diagnostic:
    """Give a finding its key path, if the part of the workflow at `path` has it by an alias."""
    document = analysis.document
    if not document.aliases or not (node := analysis.root.find(*path)):
        return finding
    start, end = finding.span
    # Text outside the part can only have come into it through an alias.
    holders = (at for at, each in descendants(node, path) if each.start <= start <= end <= each.end)
    where = next(holders, ())
    return finding._replace(path=where) if document.alias_on(where) else finding
