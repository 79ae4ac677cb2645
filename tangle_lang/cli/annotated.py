"""Shows a diagnostic together with the source lines that it is about."""

from collections.abc import Iterator
from functools import lru_cache

import click

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source, Span, dotted
from tangle_lang.cli.printing import printable
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.workspace.secrets import hide_in_diagnostic, hide_in_source

COLOURS = {"error": "red", "warning": "yellow", "hint": "cyan"}
_WIDEST = 110
_CONTEXT = 40


def annotate(source: Source, diagnostic: Diagnostic, secrets: Secrets | None = None) -> str:
    """Lay a finding out with colour codes, which `click.echo` strips where they are not wanted.

    Without `secrets`, the credentials that the file itself holds are hidden.
    """
    source, secrets = _without_secrets(source, secrets)
    diagnostic = hide_in_diagnostic(diagnostic, secrets)
    colour = COLOURS[diagnostic.severity]
    marks = [(source, diagnostic.span, "^", "", colour)]
    marks += [(file or source, span, "-", text, "blue") for span, text, file in diagnostic.related]
    width = max(len(str(file.position(span[0]).line)) for file, span, *_ in marks)
    line, column = source.position(diagnostic.span[0])
    path = f"  ({dotted(diagnostic.path)})" if diagnostic.path else ""
    title = click.style(f"{diagnostic.severity}[{diagnostic.code}]", fg=colour, bold=True)
    lines = [
        f"{title}: {click.style(printable(diagnostic.message), bold=True)}",
        f"{' ' * width}{_frame('-->')} {printable(f'{source.name}:{line}:{column}{path}')}",
        _frame(f"{' ' * width} |"),
    ]
    shown = source.name
    for file, span, *mark in marks:
        if file.name != shown:
            shown, (line, column) = file.name, file.position(span[0])
            lines.append(f"{' ' * width}{_frame(':::')} {printable(f'{shown}:{line}:{column}')}")
        lines += _excerpt(file, width, span, *mark)
    if diagnostic.help:
        lines.append(f"{' ' * width} {_frame('=')} help: {printable(diagnostic.help)}")
    return "\n".join(lines) + "\n"


def _excerpt(
    source: Source, width: int, span: Span, mark: str, label: str, colour: str
) -> Iterator[str]:
    """Yield a source line, clipped if long, and a labelled underline for a span of it."""
    first, last = source.line_at(span[0])
    start, end = min(span[0], last), min(span[1], last)
    left = first if end - first <= _WIDEST else max(first, start - _CONTEXT)
    right = min(last, left + _WIDEST)
    end = min(end, right)
    before = ("..." if left > first else "") + _shown(source, (left, start))
    marked = _shown(source, (start, end))
    after = _shown(source, (end, right)) + ("..." if right < last else "")
    number = source.position(span[0]).line
    yield f"{_frame(f'{number:>{width}} |')} {before}{marked}{after}"
    underline = f"{mark * max(1, _columns(marked))} {printable(label)}".rstrip()
    indent = " " * _columns(before)
    yield f"{_frame(' ' * width + ' |')} {indent}{click.style(underline, fg=colour)}"


def _shown(source: Source, span: Span) -> str:
    """Return a span's text made printable, with tabs as spaces."""
    return printable(source[span]).replace("\t", "    ")


@lru_cache(maxsize=1)
def _without_secrets(source: Source, secrets: Secrets | None) -> tuple[Source, Secrets]:
    """Return a source with its credentials hidden, and the secrets that were found.

    Build logs are often public, and the line of a finding may hold a credential.
    """
    secrets = secrets or Secrets()
    return hide_in_source(source, secrets), secrets


def _columns(text: str) -> int:
    """Return the text's width in terminal columns."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # Its tables take a sixth of start-up, and few lines need them.

    return max(0, wcswidth(text))


def _frame(text: str) -> str:
    """Style text in bold blue, for the frame of a source excerpt."""
    return click.style(text, fg="blue", bold=True)
