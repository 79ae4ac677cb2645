"""The formats in which `validate` and `explore` print findings."""

import os
from collections import Counter
from collections.abc import Callable
from functools import cache
from urllib.parse import quote

import click

from tangle_lang import __version__
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.cli.common import print_json, print_utf8, printable, wants_colour
from tangle_lang.diagnostics.findings import Diagnostic, Severity
from tangle_lang.diagnostics.records import Finding, Range, finding
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.workspace.file_systems import Disk
from tangle_lang.workspace.project import repository_of, upward

Findings = list[tuple[Source, Diagnostic]]
"""Their credentials have been hidden already."""

_SECURITY_SEVERITY: dict[Severity, str] = {"error": "8.0", "warning": "6.0", "hint": "3.0"}
"""GitHub's code scanning shows these scores as high, medium and low."""


def _annotated(_files: int, findings: Findings) -> None:
    """Print findings with annotated source excerpts."""
    from tangle_lang.cli.annotated import annotate

    as_they_are = Secrets(show=True)
    text = "\n".join(annotate(source, each, as_they_are) for source, each in findings)
    click.echo(text, color=wants_colour())


def _concise(_files: int, findings: Findings) -> None:
    """Print findings one to a line, each with its file, line and column."""

    def line(each: Finding) -> str:
        """Format a finding as one line: its place, severity, code and message."""
        place = f"{each.file}:{each.range.line}:{each.range.column}"
        return printable(f"{place}: {each.severity}[{each.code}]: {_in_full(each, '; ')}") + "\n"

    print_utf8("".join(line(finding(*each)) for each in findings))


def _json(files: int, findings: Findings) -> None:
    """Print the file count and the findings as JSON."""
    print_json({"files": files, "diagnostics": [finding(*each).to_json() for each in findings]})


def _github(_files: int, findings: Findings) -> None:
    """Print findings as GitHub Actions annotations."""
    print_utf8("".join(_workflow_command(finding(*each)) for each in findings))


def _workflow_command(each: Finding) -> str:
    """Write the line that GitHub Actions turns into an annotation."""
    where = each.range
    properties: dict[str, object] = {"title": each.code, "file": _from_repository(each.file)}
    properties |= {"line": where.line, "endLine": where.end_line}
    if where.line == where.end_line:  # GitHub refuses columns on a longer range
        properties |= {"col": where.column, "endColumn": where.end_column}
    listed = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in properties.items())
    level = "notice" if each.severity == "hint" else each.severity
    message = _escaped(_in_full(each, "\n"))
    return f"::{level} {listed}::{message}\n"


def _escaped(text: str, also: str = "") -> str:
    """Percent-encode `%`, line breaks and the given characters for a GitHub annotation."""
    for character in "%\r\n" + also:
        text = text.replace(character, f"%{ord(character):02X}")
    return printable(text)


def _sarif(_files: int, findings: Findings) -> None:
    """Print findings as a SARIF 2.1.0 log."""
    rules = [_sarif_rule(code) for code in sorted({each.code for _, each in findings})]
    results = [
        _sarif_result(finding(*each)) | {"partialFingerprints": {"tangleLangLine/v1": fingerprint}}
        for each, fingerprint in zip(findings, _fingerprints(findings), strict=True)
    ]
    run = {
        "tool": {"driver": {"name": "tangle-lang", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _sarif_rule(code: str) -> Json:
    """Build the SARIF description of a rule."""
    from tangle_lang.cli.manual import explanation_of, summary_of

    rule = rule_named(code)
    explanation = explanation_of(rule)
    properties: dict[str, Json] = {"tags": [rule.category]}
    if rule.category == "security":  # a score would make GitHub file any other rule under security
        properties["security-severity"] = _SECURITY_SEVERITY[rule.severity]
    return {
        "id": code,
        "shortDescription": {"text": summary_of(rule)},
        "fullDescription": {"text": " ".join(rule.explanation.split())},
        "help": {"text": explanation, "markdown": explanation},
        "defaultConfiguration": {"level": _sarif_level(rule.severity)},
        "properties": properties,
    }


def _sarif_result(each: Finding) -> dict[str, Json]:
    """Convert a finding to a SARIF result, with its related locations and fix."""

    def location(where: Range, other: str | None = None) -> dict[str, Json]:
        """Build a SARIF location for a range in the finding's file or another."""
        file = _artifact(other or each.file)
        return {"physicalLocation": {"artifactLocation": file, "region": _region(where)}}

    result = {
        "ruleId": each.code,
        "level": _sarif_level(each.severity),
        "message": _sarif_text(_in_full(each, "\n")),
        "locations": [location(each.range)],
        "relatedLocations": [
            {"id": number, "message": _sarif_text(note.message), **location(note.range, note.file)}
            for number, note in enumerate(each.related)
        ],
    }
    if each.fix:
        replacements = [
            {"deletedRegion": _region(edit.range), "insertedContent": {"text": edit.text}}
            for edit in each.fix.edits
        ]
        change = {"artifactLocation": _artifact(each.file), "replacements": replacements}
        result["fixes"] = [
            {"description": _sarif_text(each.fix.title), "artifactChanges": [change]}
        ]
    return result


def _artifact(name: str) -> dict[str, str]:
    """Build the SARIF artifact location of a file."""
    path = _from_repository(name)
    scheme = "file:///" if os.path.isabs(path) else ""
    return {"uri": scheme + quote(os.fsencode(path.lstrip("/")), "/:" if scheme else "/")}


def _fingerprints(findings: Findings) -> list[str]:
    """Name each finding by its file, code and line of text, which stay as other lines move."""
    from hashlib import sha256

    seen, fingerprints = Counter[str](), []
    for source, each in findings:
        start, end = source.line_at(each.span[0])
        line = source[max(start, each.span[0] - 200), min(end, each.span[0] + 200)].strip()
        identity = ascii((_from_repository(source.name), each.code, line))
        seen[identity] += 1
        fingerprints.append(f"{sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}")
    return fingerprints


def _sarif_level(severity: Severity) -> str:
    """Convert a severity to a SARIF level."""
    return "note" if severity == "hint" else severity


def _sarif_text(text: str) -> dict[str, str]:
    """Write a message, where SARIF would read `{0}` as a placeholder and `[a](b)` as a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "\\](")}


def _region(where: Range) -> dict[str, int]:
    """Convert a range to a SARIF region."""
    return dict(zip(("startLine", "startColumn", "endLine", "endColumn"), where, strict=True))


@cache
def _from_repository(name: str) -> str:
    """Return a file's path from its repository's root, by which code hosts match findings."""
    path = os.path.abspath(name)
    repositories = [repository_of(folder, Disk()) for folder in (".", os.path.dirname(path))]
    for root in filter(None, [*repositories, os.environ.get("GITHUB_WORKSPACE"), "."]):
        if os.path.abspath(root) in upward(path):
            return os.path.relpath(path, root).replace(os.sep, "/")
    return path.replace(os.sep, "/")


def _in_full(each: Finding, separator: str) -> str:
    """Join the message, the notes that point into other files, and the help."""
    notes = (f"{n.file}:{n.range.line}: {n.message}" for n in each.related if n.file)
    return separator.join(filter(None, [each.message, *notes, each.help]))


PRINTERS: dict[str, Callable[[int, Findings], None]] = {
    "annotated": _annotated,
    "concise": _concise,
    "json": _json,
    "sarif": _sarif,
    "github": _github,
}
