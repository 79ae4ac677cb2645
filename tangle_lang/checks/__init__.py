"""The checks: a folder for each category, and a module for each topic.

A module declares its rules, and a function under `@when(…)` that yields their findings. It is
imported only for a file that meets one of those preconditions.
"""

from collections.abc import Iterator

from tangle_lang.checks import preconditions
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.registry import checks_in
from tangle_lang.semantic.analysis import Analysis


def findings(analysis: Analysis, errors_only: bool = False) -> Iterator[Diagnostic]:
    """Run each check that the workflow calls for, or only those that can report an error."""
    checks = checks_in("checks", preconditions.met_by(analysis))
    if errors_only and "error" not in analysis.environment.severities.values():
        from tangle_lang.diagnostics.warning_checks import MODULES

        checks = [e for e in checks if e.__module__.removeprefix("tangle_lang.") not in MODULES]
    for check in checks:
        yield from check(analysis)
