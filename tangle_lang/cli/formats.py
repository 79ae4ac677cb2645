"""The output formats of `validate`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import click

from tangle_lang import __version__
from tangle_lang.base.source import Source
from tangle_lang.base.values import Json
from tangle_lang.cli.common import print_json, printable, wants_colour
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.records import Finding, Range, finding


class Report(NamedTuple):
    files: int
    findings: list[tuple[Source, Diagnostic]]

    def records(self) -> list[Finding]:
        return [finding(source, diagnostic) for source, diagnostic in self.findings]


def _annotated(report: Report) -> None:
    if report.findings:
        from tangle_lang.cli.annotated import annotate

        text = "\n".join(annotate(*each) for each in report.findings)
        click.echo(text, color=wants_colour())


def _concise(report: Report) -> None:
    for each in report.records():
        place = f"{each.file}:{each.range.line}:{each.range.column}"
        click.echo(printable(f"{place}: {each.severity}[{each.code}]: {_in_full(each, '; ')}"))


def _json(report: Report) -> None:
    print_json(
        {"files": report.files, "diagnostics": [each.to_json() for each in report.records()]}
    )


def _github(report: Report) -> None:
    """Workflow commands, which GitHub Actions turns into annotations."""
    for each in report.records():
        where = each.range
        properties: dict[str, object] = {"title": each.code, "file": _relative(each.file)}
        properties |= {"line": where.line, "endLine": where.end_line}
        if where.line == where.end_line:  # GitHub refuses columns on a longer range
            properties |= {"col": where.column, "endColumn": where.end_column}
        listed = ",".join(
            f"{key}={_escaped(str(value), ':,')}" for key, value in properties.items()
        )
        level = "notice" if each.severity == "hint" else each.severity
        message = _escaped(_in_full(each, "\n"))
        click.echo(f"::{level} {listed}::{message}")


def _escaped(text: str, also: str = "") -> str:
    for character in "%\r\n" + also:
        text = text.replace(character, f"%{ord(character):02X}")
    return printable(text)


def _sarif(report: Report) -> None:
    from tangle_lang.cli.manual import explanation_of, rule_named, summary_of

    records = report.records()
    rules = [
        {
            "id": code,
            "shortDescription": {"text": summary_of(rule_named(code))},
            "help": {
                "text": explanation_of(rule_named(code)),
                "markdown": explanation_of(rule_named(code)),
            },
            "properties": {"tags": [rule_named(code).category]},
        }
        for code in sorted({each.code for each in records})
    ]
    run = {
        "tool": {"driver": {"name": "tangle-lang", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(each) for each in records],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _sarif_result(each: Finding) -> Json:
    file = {"uri": quote(os.fsencode(_relative(each.file)))}

    def location(where: Range) -> dict[str, Json]:
        return {"physicalLocation": {"artifactLocation": file, "region": _region(where)}}

    result = {
        "ruleId": each.code,
        "level": "note" if each.severity == "hint" else each.severity,
        "message": _sarif_text(_in_full(each, "\n")),
        "locations": [location(each.range)],
        "relatedLocations": [
            {"id": number, "message": _sarif_text(note.message), **location(note.range)}
            for number, note in enumerate(each.related)
        ],
    }
    if each.fix:
        replacements = [
            {"deletedRegion": _region(edit.range), "insertedContent": {"text": edit.text}}
            for edit in each.fix.edits
        ]
        change = {"artifactLocation": file, "replacements": replacements}
        result["fixes"] = [
            {"description": _sarif_text(each.fix.title), "artifactChanges": [change]}
        ]
    return result


def _sarif_text(text: str) -> dict[str, str]:
    """SARIF reads `[text](target)` in a message as a link."""
    return {"text": text.replace("](", "\\](")}


def _region(where: Range) -> dict[str, int]:
    return dict(zip(("startLine", "startColumn", "endLine", "endColumn"), where, strict=True))


def _relative(name: str) -> str:
    """Code hosts match a finding to a file by its path from the repository's root."""
    path = Path(os.path.abspath(name))
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def _in_full(each: Finding, separator: str) -> str:
    return f"{each.message}{separator}{each.help}" if each.help else each.message


FORMATS: dict[str, Callable[[Report], None]] = {
    "annotated": _annotated,
    "concise": _concise,
    "json": _json,
    "sarif": _sarif,
    "github": _github,
}
