"""The rules of a document's shape."""

from tangle_lang.diagnostics.findings import Rule

UNKNOWN_KEY = Rule(
    "unknown_key",
    "error",
    "schema",
    """A key is misspelt, stands at the wrong level, or does not exist. Only open maps, such as
    `input`, `payload` and `env`, take keys of your own. `<<` is such a key too, since the platform
    does not merge mappings.""",
    """
    - agent.run:
        profile: code-reviewer
        prompt: Review the brief.
        [-timout-]{+timeout+}: 20m
    """,
)
MISSING_KEY = Rule(
    "missing_key",
    "error",
    "schema",
    """A required key is missing.""",
    """
    - decision:{+
        title: Ship it?+}
        options: [ship, hold]
    """,
)
WRONG_TYPE = Rule(
    "wrong_type",
    "error",
    "schema",
    """A value is of the wrong type. Nothing is converted: `"60"` is text, `60` is a number, and
    `yes` is text. An expression always gives text, so it cannot stand for a number or boolean.""",
    """
    - wait.timer: { seconds: [-"60"-]{+60+} }
    """,
)
INVALID_VALUE = Rule(
    "invalid_value",
    "error",
    "schema",
    """A value is not one of those allowed, is malformed, or is past a limit. Lengths count UTF-16
    units, as the platform does, so an emoji counts as two.""",
    """
    - wait.timer: { seconds: [-0-]{+1+} }
    """,
    explains=["refused value"],
)
CONFLICTING_KEYS = Rule(
    "conflicting_keys",
    "error",
    "schema",
    """A key cannot be used with, or without, another one.""",
    """
    - sandbox.spawn:
        template: node-22
        size: small[-
        resources: { cpuCores: 4 }-]
    """,
)
MISSPELT_NAME = Rule(
    "misspelt_name",
    "error",
    "schema",
    """The name of a function, operator, join, harness or analyst kind is a near miss of
    a known one.""",
    """
    - wait.timer: { seconds: 60 }
      if: { path: trigger.slow, op: [-equals-]{+eq+}, value: true }
    """,
)
UNKNOWN_NAME = Rule(
    "unknown_name",
    "warning",
    "schema",
    """A harness or an analyst kind is not one that we know. The platform's lists may be longer
    than ours, so it may work there. In a run, such a step needs a mock.""",
    """
    - agent.run:
        profile: code-reviewer
        prompt: Review the brief.
        harness: [-homemade-]{+codex+}
    """,
)
