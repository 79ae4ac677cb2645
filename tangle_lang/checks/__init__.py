"""The checks: a folder for each category, and a module for each topic.

A module declares its rules, and a function under `@when(…)` that yields their findings. It is
imported only for a file that meets one of those preconditions.
"""

from collections.abc import Iterator

from tangle_lang.checks import preconditions
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.registry import checks_in
from tangle_lang.semantic.analysis import Analysis


def findings(analysis: Analysis) -> Iterator[Diagnostic]:
    """Run each check that the workflow calls for."""
    for check in checks_in("checks", preconditions.met_by(analysis)):
        yield from check(analysis)
