"""The rules of scenarios and test files, beyond their shape."""

from tangle_lang.diagnostics.findings import Rule

UNUSABLE_WORKFLOW = Rule(
    "unusable_workflow",
    "error",
    "tooling",
    """A test file or scenario names a workflow's file that cannot be read. The path counts from
    the folder of the file that holds it.""",
)
UNKNOWN_TEST_STEP = Rule(
    "unknown_test_step",
    "error",
    "tooling",
    """A mock, answer or expectation names a step that the workflow does not have, or one that
    cannot use it. It would have no effect, and the test would pass for the wrong reason.""",
)
INVALID_ANSWER = Rule(
    "invalid_answer",
    "error",
    "tooling",
    """An answer's `choice` is not one of the decision's options.""",
)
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
    """Two cases of one test file have the same name, so reports could not tell them apart.""",
)
INVALID_EXPECTATION = Rule(
    "invalid_expectation",
    "error",
    "tooling",
    """A condition under `that` has a malformed path, or one with a root that a test cannot
    read.""",
)
