"""`validate --typescript`: adds TypeScript's findings to those of the plain checks."""

import sys

import click

from tangle_lang.base.errors import FileError
from tangle_lang.cli.batch import BatchOptions, CheckedFile, shared_workspace
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.semantic.tree import ScriptRun
from tangle_lang.typescript.checking import TypeCheck, type_errors
from tangle_lang.workspace.kinds import kind_of


def add_type_errors(outcomes: list[CheckedFile], indices: list[int], job: BatchOptions) -> None:
    """Extend the outcomes at the indices. A file whose scripts could not be checked fails."""
    workspace = shared_workspace(job.rejudge_guards)
    checks = {
        index: TypeCheck(workspace.compile(source, job.now))
        for index in indices
        if (source := outcomes[index].source)
        and ScriptRun.kind in source.text
        and kind_of(source) == "workflow"
    }
    is_hidden = not sys.stderr.isatty() or not checks
    coming = type_errors(list(checks.values()))
    try:
        with click.progressbar(
            coming, len(checks), "TypeScript", hidden=is_hidden, show_pos=True, file=sys.stderr
        ) as bar:
            results = list(bar)
    except ScriptsUnavailableError as error:
        failure = FileError(f"the scripts were not type-checked. {error}")
        for index in (index for index, check in checks.items() if check.texts):
            outcomes[index] = outcomes[index]._replace(failure=outcomes[index].failure or failure)
        return
    for index, more in zip(checks, results, strict=True):
        shown = (each for each in more if job.hints or each.severity != "hint")
        found = sorted([*outcomes[index].diagnostics, *shown], key=lambda each: each.span)
        outcomes[index] = outcomes[index]._replace(diagnostics=tuple(found))
