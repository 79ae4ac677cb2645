"""Finds the finding of `validate` that already reports what a trial shows."""

from tangle_lang.base.source import Span
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.ir.compiler import Compilation

_TWINS = {
    "floating_promise": ("script_missing_await",),
    "script_throws": ("script_missing_await", "mismatched_input", "expression_in_script"),
    "bad_write": ("script_missing_await", "wrong_input_type", "invalid_tool_input"),
    "sent_twice": ("repeated_write",),
    "state_fills_up": ("state_only_grows",),
}
"""By the code of a trial's finding, the codes that say the same from anywhere in its step."""


def twin_of(found: Diagnostic, step: Span, compilation: Compilation) -> Diagnostic | None:
    """Return the finding of `validate` that reports the same fault as a trial's, or None.

    It counts even if a comment ignores it, and so does any problem on the same line.
    """
    start, end = found.span
    for each in compilation.findings if found.code in _TWINS else ():
        is_inside = each.severity != "hint" and start <= each.span[0] <= end
        if is_inside or (each.code in _TWINS[found.code] and step[0] <= each.span[0] <= step[1]):
            return each
    return None
