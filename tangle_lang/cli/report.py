"""Gathers the findings of many files, and ends a command with them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.wording import listing, plural, series
from tangle_lang.cli import common
from tangle_lang.diagnostics.findings import Diagnostic, FaultyFileError
from tangle_lang.workspace.rules import UNREADABLE_FILE
from tangle_lang.workspace.secrets import hide_in_diagnostic, hide_in_source, learn_from


class Report:
    """The findings of a command.

    `style` is one of `common.FORMATS`. Credentials are hidden as findings are added.
    """

    def __init__(self, files: int, style: str, show_secrets: bool = False) -> None:
        self.files = files
        self.style = style
        self.findings: list[tuple[Source, Diagnostic]] = []
        self._show_secrets = show_secrets
        self._causes: set[str] = set()

    @property
    def is_for_people(self) -> bool:
        """Tell whether the output format is a human-readable one."""
        return self.style in ("annotated", "concise")

    def add(
        self, source: Source, diagnostics: Sequence[Diagnostic], related: Iterable[Source] = ()
    ) -> None:
        """Add a file's findings.

        `related` are other files whose credentials this one may repeat.
        """
        if diagnostics:
            secrets = Secrets(show=self._show_secrets)
            for each in related:
                learn_from(each, secrets)
            shown = hide_in_source(source, secrets)
            self.findings += [(shown, hide_in_diagnostic(each, secrets)) for each in diagnostics]

    def add_failure(self, name: str, failure: FileError | FaultyFileError) -> None:
        """Note that a file could not be checked or fixed. Each cause is told once."""
        if (cause := str(failure)) in self._causes:
            return
        self._causes.add(cause)
        if isinstance(failure, FaultyFileError):
            self.add(failure.source, failure.diagnostics)
            return
        common.complain(cause)
        if not self.is_for_people:  # a program must not take the report for a clean one
            self.add(Source("", name), [UNREADABLE_FILE.at((0, 0), cause, path=())])

    def print(self) -> None:
        """Print the findings in the chosen format."""
        if self.findings or not self.is_for_people:
            from tangle_lang.cli.formats import PRINTERS

            PRINTERS[self.style](self.files, self.findings)

    def summarise(self, verb: str = "Checked", before: str = "", after: str = "") -> None:
        """Tell a person how it went, unless a failure has said all that there is to say."""
        if self.files and self.is_for_people and (self.findings or not self._causes):
            counts = Counter(each.severity for _, each in self.findings)
            found = [plural(counts[s], s) for s in ("error", "warning", "hint") if counts[s]]
            sentence = f"{verb} {plural(self.files, 'file')}: {series(found) or 'no problems'}."
            click.echo(" ".join(filter(None, [before, sentence, after])), err=True)

    def exit_status(self, strict: bool) -> int:
        """Return the exit status for the failures and findings; warnings fail if strict."""
        if self._causes:
            return common.UNUSABLE
        failing = ("error", "warning") if strict else ("error",)
        return common.FAILED if any(each.severity in failing for _, each in self.findings) else 0


def nothing_found(paths: Iterable[str], only_ours: bool) -> int:
    """Say that a search found nothing, and return the exit status.

    Under `--only-ours` that is ordinary, since a hook is given whatever files have changed.
    """
    if only_ours:
        return 0
    common.complain(f"no workflow was found in {listing(paths or ['.'], 'or')}")
    return common.UNUSABLE
