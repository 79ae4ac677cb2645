"""The findings that only `check` has."""

from tangle_lang.diagnostics.findings import Rule

FAILED_TEST = Rule(
    "failed_test",
    "error",
    "tooling",
    """A test case or a property fails, or a case differs from its pin. `tangle-lang test` shows
    the run. No comment or baseline silences this.""",
)
UNUSED_BASELINE_ENTRY = Rule(
    "unused_baseline_entry",
    "hint",
    "tooling",
    """A baseline accepts a finding that is gone. Remove the entry, or the finding could come back
    unnoticed. `check --baseline` always prints this hint.""",
)
