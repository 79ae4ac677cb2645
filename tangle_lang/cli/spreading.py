"""Spreads a command's work on many workflows over all cores, and shows how far it has come."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from tangle_lang.base.errors import FileError
from tangle_lang.base.redaction import Secrets
from tangle_lang.cli import searching
from tangle_lang.cli.parallel import forked_map
from tangle_lang.diagnostics.findings import FaultyFileError
from tangle_lang.runtime.results import ScriptsUnavailableError
from tangle_lang.workspace.workspace import Workspace

_Result = TypeVar("_Result")


@contextmanager
def spread(
    work: Callable[[str], _Result], names: list[str], workspace: Workspace, verb: str
) -> Iterator[Iterator[_Result]]:
    """Provide the result for each file in order, as if this process had done all the work.

    So the workspace learns the credentials and warnings that a worker met, and a worker's failure
    to use a file is raised in its turn. The results must pickle.
    """

    def attempt(name: str) -> tuple[list[_Result] | Exception, Secrets, list[str]]:
        outcome: list[_Result] | Exception
        try:
            outcome = [work(name)]
        except (FileError, FaultyFileError, ScriptsUnavailableError, OSError) as error:
            outcome = error
        return outcome, workspace.secrets, list(workspace.warnings())

    def results() -> Generator[_Result, None, None]:
        for outcome, secrets, warnings in forked_map(attempt, names):
            workspace.catch_up(secrets, warnings)
            if isinstance(outcome, Exception):
                raise outcome
            advance(1)
            yield from outcome

    with searching.counting(verb, len(names), "file") as advance, closing(results()) as each:
        yield each
