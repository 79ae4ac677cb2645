"""The rules of test files, beyond their shape."""

from tangle_lang.diagnostics.findings import Rule

EMPTY_CASE = Rule(
    "empty_case",
    "error",
    "tooling",
    """A test case expects nothing, so it could never fail.""",
)
DUPLICATE_CASE = Rule(
    "duplicate_case",
    "error",
    "tooling",
    """Two cases or properties of one test file have the same name, so reports could not tell them
    apart.""",
)
INVALID_EXPECTATION = Rule(
    "invalid_expectation",
    "error",
    "tooling",
    """An expectation can never look at anything: its path is malformed or cannot exist, or it
    compares values of different types. Under `not`, or as a `null`, it would pass whatever the
    workflow does. Paths are typed as in a workflow, and a call's `input` has exactly the keys of
    its step's config. A property may read only `trigger` and single steps, as the search follows
    nothing else.""",
)
UNUSABLE_PINS = Rule(
    "unusable_pins",
    "error",
    "tooling",
    """The file that holds a test file's pins cannot be read, is damaged, as by a merge conflict, or
    was written by a later version. `test --update` writes a damaged one anew.""",
)
