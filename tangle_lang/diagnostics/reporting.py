"""Turns raw findings into what the user is shown."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Literal, get_args

from tangle_lang.base.redaction import redact
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Related, Severity
from tangle_lang.diagnostics.ignores import suppress
from tangle_lang.diagnostics.layout import Layout
from tangle_lang.diagnostics.limits import INPUT_LIMIT

MOST_DIAGNOSTICS = 1000
_MOST_OF_A_CODE = 2000


def at_aliases(document: Layout, findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """Yield the findings, each moved to the alias on its path if it has one.

    A finding that is also reported at the anchor is not repeated at the alias.
    """
    placed = [
        (each, document.alias_on(each.path or ()) if document.is_aliased(each.span) else None)
        for each in findings
    ]
    at_anchors = {(each.span, each.code) for each, alias in placed if not alias}
    for finding, alias in placed:
        if not alias:
            yield finding
        elif (finding.span, finding.code) not in at_anchors:
            related = (Related(finding.span, "the value is written here"),)
            yield finding._replace(span=alias, related=related, fix=None, alternatives=())


def distinct(findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Return the findings in the order of the text, without duplicates.

    An alias repeats its text, and so its findings. An error also hides lesser findings on the same
    span.
    """
    unique: dict[object, Diagnostic] = {}
    counts: Counter[str] = Counter()
    for finding in findings:
        counts[finding.code] += 1
        if counts[finding.code] <= _MOST_OF_A_CODE:
            unique.setdefault((finding.span, finding.code, finding.message), finding)
        elif finding.severity == "error":
            break
    errors = {each.span for each in unique.values() if each.severity == "error"}
    kept = (each for each in unique.values() if each.severity == "error" or each.span not in errors)
    return sorted(kept, key=lambda each: each.span)


def report(
    document: Layout,
    findings: list[Diagnostic],
    severities: Mapping[str, Severity | Literal["off"]],
    ran_fully: Callable[[str], bool] = lambda _: True,
    hints: bool = True,
) -> list[Diagnostic]:
    """Return the findings to show, after ignore comments and configured severities are applied.

    An ignore comment can be unused only if `ran_fully` holds for its code.
    """
    shown = []
    for finding in suppress(document, findings, ran_fully):
        severity = severities.get(finding.code, finding.severity)
        if finding.former_code:
            severity = severities.get(finding.former_code, severity)
        if severity != "off" and (hints or severity != "hint"):
            shown.append(finding._replace(severity=severity) if severities else finding)
    if len(shown) > MOST_DIAGNOSTICS:
        worst_first = sorted(shown, key=lambda each: get_args(Severity).index(each.severity))
        *shown, cut = islice(worst_first, MOST_DIAGNOSTICS + 1)
        message = f"only the first {MOST_DIAGNOSTICS} findings are shown"
        shown.append(INPUT_LIMIT.at(cut.span, message)._replace(severity=cut.severity))
    return [finished(document, each) for each in sorted(shown, key=lambda each: each.span)]


def finished(document: Layout, finding: Diagnostic) -> Diagnostic:
    """Return a finding with its path filled in, its fixes vetted and its credentials hidden."""
    path = document.path_at(finding.span[0]) if finding.path is None else finding.path
    fix, others = finding.fix, (_vetted(document, each) for each in finding.alternatives)
    finding = finding._replace(
        path=path, fix=fix and _vetted(document, fix), alternatives=tuple(filter(None, others))
    )
    shown = f"{finding.message} {finding.help} {path}"
    if redact(shown) == shown:
        return finding
    return finding._replace(
        message=redact(finding.message),
        help=finding.help and redact(finding.help),
        path=tuple(redact(key) if isinstance(key, str) else key for key in path),
    )


def _vetted(document: Layout, fix: Fix) -> Fix | None:
    """Drop a fix that would print a credential, and mark one that edits an anchor as unsafe."""
    if any(redact(edit.text) != edit.text for edit in fix.edits):
        return None  # JSON and SARIF would print it
    # What is wrong at one use of an anchor may be right at another.
    is_shared = any(document.is_aliased(edit.span) for edit in fix.edits)
    return fix._replace(safe=False) if is_shared else fix
