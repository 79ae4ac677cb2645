"""Turns raw findings into what the user is shown."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Literal, get_args

from tangle_lang.base.redaction import redact
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Severity
from tangle_lang.diagnostics.ignores import suppress
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import locate
from tangle_lang.syntax.rules import INPUT_LIMIT

MOST_DIAGNOSTICS = 1000
_MOST_OF_A_CODE = 2000


def distinct(findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """In the order of the text, each once. An alias makes checks meet the same text again."""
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
    document: Document,
    findings: list[Diagnostic],
    severities: Mapping[str, Severity | Literal["off"]],
) -> list[Diagnostic]:
    """Applies ignore comments and the configured severities, and gives each finding its path."""
    shown = []
    for finding in suppress(document, findings):
        severity = severities.get(finding.code, finding.severity)
        if severity != "off":
            shown.append(finding._replace(severity=severity) if severities else finding)
    if len(shown) > MOST_DIAGNOSTICS:
        worst_first = sorted(shown, key=lambda each: get_args(Severity).index(each.severity))
        *shown, cut = islice(worst_first, MOST_DIAGNOSTICS + 1)
        message = f"only the first {MOST_DIAGNOSTICS} findings are shown"
        shown.append(INPUT_LIMIT.at(cut.span, message)._replace(severity=cut.severity))
    return [finished(document, each) for each in sorted(shown, key=lambda each: each.span)]


def finished(document: Document, finding: Diagnostic) -> Diagnostic:
    """With its path, with a fix only as safe as it is here, and with no credential."""
    path = locate(document.root, finding.span[0])[0] if finding.path is None else finding.path
    finding = finding._replace(path=path, fix=finding.fix and _vetted(document, finding.fix))
    shown = f"{finding.message} {finding.help} {path}"
    if redact(shown) == shown:
        return finding
    return finding._replace(
        message=redact(finding.message),
        help=finding.help and redact(finding.help),
        path=tuple(redact(key) if isinstance(key, str) else key for key in path),
    )


def _vetted(document: Document, fix: Fix) -> Fix | None:
    if any(redact(edit.text) != edit.text for edit in fix.edits):
        return None  # JSON and SARIF would print it
    # What is wrong at one use of an anchor may be right at another.
    is_shared = document.aliased and any(document.is_aliased(edit.span) for edit in fix.edits)
    return fix._replace(safe=False) if is_shared else fix
