"""What the commands that run a workflow share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from tangle_lang.cli import common

if TYPE_CHECKING:
    from tangle_lang.testing.subjects import Subjects

egress_option = click.option(
    "--allow-egress",
    is_flag=True,
    help="Let a script reach the hosts in its egress.allowDomains. Otherwise it has no network.",
)


@contextmanager
def workflows(rejudge_guards: bool) -> "Iterator[Subjects]":
    """Loads each workflow with its project's settings. Shows why one cannot run, and exits."""
    from tangle_lang.runtime.results import ScriptsUnavailableError
    from tangle_lang.testing.subjects import RefusedError
    from tangle_lang.workspace.project import Projects

    try:
        with common.configuration_errors():
            yield Projects().subjects(rejudge_guards)
    except RefusedError as error:
        common.refuse(error.source, error.diagnostics)
    except ScriptsUnavailableError as error:
        common.complain(str(error))
        sys.exit(common.UNUSABLE)
