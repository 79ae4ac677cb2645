"""Runs the checks that follow a script's values, each only on code that shows a sign of its fault.

Most scripts call for few of them, and `validate` then neither imports nor runs the others.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from tangle_lang.checks.preconditions import when
from tangle_lang.checks.scripts.parsed import parsed_scripts
from tangle_lang.checks.scripts.signs import signs_in
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Foreach, ScriptRun

_OF_A_SCRIPT = {
    "impossible_comparison": {
        "verdicts.wrong_cases": {"other case"},
        "verdicts.comparisons": {"twins", "open equality", ">=", "<"},
        "verdicts.alternatives": {"joined equality"},
        "verdicts.always_truthy": {"tested value"},
        "verdicts.needless_fallbacks": {"fallback of a name"},
        "verdicts.numbers_as_text": {"isInteger", "isSafeInteger", "isFinite", "isNaN"},
        "ranges.settled_ranges": {"two bounds"},
    },
    "script_mistake": {
        "misuses.callbacks": {"inner block"},
        "misuses.lost_returns": {"forEach"},
        "misuses.discarded": {"call as a statement"},
        "misuses.sums": {"reduce", "reduceRight"},
        "misuses.sorts": {"bare sort", "ordered pair"},
        "misuses.positions": {"for in"},
        "misuses.past_the_end": {"<=", "index at an end"},
        "operands.uncalled": {"uncalled"},
        "operands.unread_bodies": {"fetch"},
        "operands.lists_as_values": {"in", "open ordering", "max", "min", "push", "forEach"},
        "operands.text_sums": {"toFixed"},
        "operands.unstarted": {"accumulation", "push"},
        "operands.collections": {"Set", "Map"},
    },
    "tool_limit": {"paging.faulty_loops": {"invoke"}},
    "script_missing_await": {"misuses.unawaited_lists": {"inner block"}},
}
"""By rule, each function that judges one script, with the signs that call for it."""

_OF_A_WORKFLOW = {
    "matches.findings": (".match", ".exec"),
    "stored.findings": ("state.mjs",),
    "times.findings": ("Date",),
}
"""Each function that judges a whole workflow, with the pieces of code that call for it."""


@when(ScriptRun)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report code that runs, and cannot do what its author means."""
    scripts = [each for each in parsed_scripts(analysis, faultless=True) if each.script.is_parsed]
    for parsed in scripts:
        signs, code = signs_in(parsed), None
        for rule, finders in _OF_A_SCRIPT.items():
            for finder in (name for name, own in finders.items() if own & signs):
                code = code or _load("code.ScriptCode")(analysis, parsed)
                yield from (code.report(rule_named(rule), *each) for each in _load(finder)(code))
    source = "".join(each.config["source"] for each in scripts)
    for finder, pieces in _OF_A_WORKFLOW.items():
        if any(each in source for each in pieces):
            yield from _load(finder)(analysis)
    if analysis.actions(Foreach) and (".slice" in source or "invoke" in source):
        yield from _load("fan_outs.findings")(analysis)


def _load(name: str) -> Callable[..., Any]:
    """Import something of this package, by its module and its name."""
    module, _, member = name.partition(".")
    found: Callable[..., Any] = getattr(import_module(f"{__package__}.{module}"), member)
    return found
