"""`validate --platform`: asks the platform about each workflow, and compares the verdicts."""

import os

import click

from tangle_lang.base.errors import FileError
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.base.wording import plural
from tangle_lang.cli import common
from tangle_lang.cli.batch import CheckedFile
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.platform.errors import PlatformError
from tangle_lang.platform.workflows import validate
from tangle_lang.syntax.loader import load
from tangle_lang.workspace.kinds import kind_of
from tangle_lang.workspace.rules import PLATFORM_ERROR
from tangle_lang.workspace.secrets import learn_from


def add_platform_errors(outcomes: list[CheckedFile], show_secrets: bool) -> None:
    """Add the platform's errors to ours. If it cannot be asked, that is a failure, and we stop."""
    for index, outcome in enumerate(outcomes):
        source = outcome.source
        if not source or outcome.failure or kind_of(source) != "workflow":
            continue
        _say(f"Uploading {source.name} to the platform, for its verdict.")
        try:
            theirs = _platform_errors(source)
        except PlatformError as error:
            learn_from(source, secrets := Secrets(show=show_secrets))
            said = secrets.hide_text(f"{error.problem}; {error.remedy}")
            failure = FileError(f"the platform gave no verdict on {source.name}: {said}")
            outcomes[index] = outcome._replace(failure=failure)
            return
        ours = sum(each.severity == "error" for each in outcome.diagnostics)
        _say(_comparison(source.name, ours, len(theirs)))
        merged = sorted([*outcome.diagnostics, *theirs], key=lambda each: each.span)
        outcomes[index] = outcome._replace(diagnostics=tuple(merged))


def _platform_errors(source: Source) -> list[Diagnostic]:
    """Validate a source on the platform, and return its objections as diagnostics."""
    root = load(source).root
    errors = []
    for objection in validate(source, source.name if os.path.isfile(source.name) else None):
        path, span = objection.place_in(root)
        where = f" at `{objection.path}`" if objection.path else ""
        message = f"the platform says{where}: {objection.message}"
        errors.append(PLATFORM_ERROR.at(span, message, path=path))
    return errors


def _comparison(name: str, ours: int, theirs: int) -> str:
    """Return a sentence on whether the platform and tangle-lang agree on a file's validity."""
    if bool(ours) == bool(theirs):
        return f"The platform agrees: {name} is {'not valid' if ours else 'valid'}."
    platform = f"reports {plural(theirs, 'error')}" if theirs else "accepts it"
    we = f"reports {plural(ours, 'error')}" if ours else "accepts it"
    return f"The verdicts differ on {name}: the platform {platform}, but tangle-lang {we}."


def _say(sentence: str) -> None:
    """Print a sentence to standard error."""
    click.echo(common.printable(sentence), err=True)
