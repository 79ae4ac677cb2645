"""The registry of rules and checks.

Each is declared once, in its own module. `make generate` indexes the declarations in `table`, so
that a module is imported only when one of its rules or checks is needed.
"""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, TypeVar

from tangle_lang.base.source import Span
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.diagnostics.table import CHECKS, RULES

_Check = Callable[[Any], Iterable[Any]]
_Function = TypeVar("_Function", bound=_Check)

DECLARED: dict[_Check, tuple[int, tuple[str, ...]]] = {}
"""The checks of the modules imported so far, each with its rank and its preconditions' names."""


def declare_check(*preconditions: str, rank: int = 0) -> Callable[[_Function], _Function]:
    """Register a check that runs if any of its preconditions is met, or always if it has none.

    Checks run in the order of their ranks, and then of their modules' names.
    """

    def register(function: _Function) -> _Function:
        """Record a check function with its rank and preconditions."""
        DECLARED[function] = rank, preconditions
        return function

    return register


@lru_cache(maxsize=256)
def checks_in(package: str, met: frozenset[str] = frozenset()) -> list[_Check]:
    """Import the checks of a package that the preconditions in `met` call for."""
    return [
        getattr(import_module(f"tangle_lang.{module}"), name)
        for module, name, preconditions in CHECKS
        if module.startswith(f"{package}.")
        and (not preconditions or not met.isdisjoint(preconditions))
    ]


@cache
def codes_in(package: str) -> frozenset[str]:
    """Return the codes of the rules that a package or module declares, such as `explore`."""
    return frozenset(code for code, home in RULES.items() if f"{home}.".startswith(f"{package}."))


@cache
def rule_named(code: str) -> Rule:
    """Return the rule with a code, importing the module that declares it."""
    declared = vars(import_module(f"tangle_lang.{RULES[code]}")).values()
    return next(each for each in declared if isinstance(each, Rule) and each.code == code)


def same_fault(
    finding: Diagnostic, place: Span, reported: Iterable[Diagnostic]
) -> Diagnostic | None:
    """Return the first of `reported` that explains the same kind of fault as `finding`.

    It must start within `place`, unless the fault is one of the whole workflow.
    """
    faults = rule_named(finding.code).explains
    for each in reported if faults else ():
        shared = faults & rule_named(each.code).explains
        if "no second round" in shared or (shared and place[0] <= each.span[0] <= place[1]):
            return each
    return None
