"""The rules of scenarios, beyond their shape."""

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
UNUSED_MOCK = Rule(
    "unused_mock",
    "error",
    "tooling",
    """A key under `hub`, `fetch`, `workflows` or `signingKeys` names nothing that the workflow
    or its children use. It would have no effect, and the test would pass for the wrong reason. In a
    scenario that is no test, this is a warning.""",
)
INVALID_MOCK = Rule(
    "invalid_mock",
    "error",
    "tooling",
    """A mock's `output` is not what its step can give, such as `status: "500"` for a `notify`,
    whose status is a number. The test would show a run that cannot happen.""",
)
