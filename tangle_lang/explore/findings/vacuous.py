"""Comparisons that hold for the very value that they are meant to stop."""

import re
from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import ModelEvent
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding
from tangle_lang.explore.findings.reachability import GUARD_ALWAYS_HOLDS
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.conditions import negation
from tangle_lang.semantic.sites import Test
from tangle_lang.semantic.tree import ScriptRun, Step

_COUNTS = (["count"], ["length"], ["total", "count"])


@declare_check(rank=1)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report `gte 0` on a count, and `exists` on a boolean."""
    told = inspection.blamed
    tests = [test for each in inspection.analysis.predicates.values() for test in each.tests]
    for test in tests:
        scope, path = test.read.site.scope, quote(test.read.path)
        if scope.place not in ("if", "guard") or not scope.action or scope.action.step in told:
            continue
        if not test.decisive or test.negated:
            continue
        if (test.op, test.value) in (("gte", 0), ("gt", -1)) and _is_a_count(
            inspection, test, scope.action.step
        ):
            message = f"{path} is a count, so this holds even when there is nothing"
            advice = "write `op: gt` and `value: 0`"
        elif test.op == "exists" and (
            _is_an_unread_flag(inspection, test) or _is_a_sure_flag(inspection, test)
        ):
            message = f"{path} is a boolean, and `false` exists too"
            advice = "write `op: eq` and `value: true`"
        else:
            continue
        span = (test.node.find("op") or test.node).span
        yield SearchFinding(scope.action.step, GUARD_ALWAYS_HOLDS.at(span, message, advice))


def _is_a_count(inspection: Inspection, test: Test, step: Step) -> bool:
    """Tell whether a test reads a number of things, from a step that has surely given one."""
    source, name = test.read.step, str(test.read.path.segments[-1:] and test.read.path.segments[-1])
    required = inspection.exploration.requirements(step)
    if not source or not required or source.id not in required.passed:
        return False
    if not isinstance(source.action, ScriptRun):
        return words(name) in _COUNTS
    code = source.action.config["source"]
    if any(name not in each for each in re.findall(r"\breturn \{([^{}]*)\}", code)):
        return False  # The test may ask whether there is a count at all.
    values = re.findall(rf"\b{re.escape(name)} *[:=] *([^,;}}\n]+)", code)
    sizes = [re.fullmatch(r"0|number|[^-?]*\.(length|size)", each.strip()) for each in values]
    return all(sizes) and any(each and each[1] for each in sizes)


def _is_an_unread_flag(inspection: Inspection, test: Test) -> bool:
    """Tell whether a test is all that reads a boolean of the trigger, whose value is so lost."""
    read = test.read
    if len(inspection.program.on) > 1:
        return False  # It may tell the triggers apart.
    is_flag = read.path.root == "trigger" and read.resolution.result.kinds - {"null"} == {"boolean"}
    others = (each for each in inspection.analysis.reads if each.path == read.path)
    return is_flag and all(each.comparison and each.comparison.op == "exists" for each in others)


def _is_a_sure_flag(inspection: Inspection, test: Test) -> bool:
    """Tell whether an `if` reads a step's boolean that is there in every run which gets to it."""
    read, scope = test.read, test.read.site.scope
    action = scope.action if scope.place == "if" else None
    if not action or action.parent or not read.step or read.resolution.result.kinds != {"boolean"}:
        return False
    refused = ModelEvent("if", action.step.index, False)
    return inspection.rules_out(Goal(On([refused], negation(test.comparison))))
