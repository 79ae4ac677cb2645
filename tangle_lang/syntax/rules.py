"""The rules of reading YAML."""

from tangle_lang.diagnostics.findings import Diagnostic, Rule

MOST_ALIAS_USES = 99

YAML_SYNTAX = Rule(
    "yaml_syntax",
    "error",
    "syntax",
    """The text is not valid YAML. The usual causes are a key with no colon, uneven indentation,
    a quote that is never closed, and a value that needs quotes: one that holds `: `, or that
    holds `[]` or `${…}` inside `{ }`.""",
    """
    - notify:
        url: https://example.com/hook
        payload: { text: [-${trigger.brief}-]{+"${trigger.brief}"+} }
    """,
)
TAB_INDENTATION = Rule(
    "tab_indentation",
    "error",
    "syntax",
    """A line is indented with a tab. YAML indents with spaces only, though tabs may separate
    the parts of a line.""",
    """
    - notify:
        url: https://example.com/hook
    [-\t-]{+    +}payload: { text: hello }
    """,
)
DUPLICATE_KEY = Rule(
    "duplicate_key",
    "error",
    "syntax",
    """A mapping has the same key twice. In a list of steps, a missing `-` does this.""",
    """
    - wait.timer: { seconds: 60 }
    [-  -]{+- +}wait.timer: { seconds: 90 }
    """,
)
MULTIPLE_DOCUMENTS = Rule(
    "multiple_documents",
    "error",
    "syntax",
    """A `---` starts a second YAML document. A file holds one workflow.""",
    """
    name: pause
    on: { webhook: {} }[-
    ----]
    do:
      - wait.timer: { seconds: 60 }
    """,
)
INVALID_ALIAS = Rule(
    "invalid_alias",
    "error",
    "syntax",
    """An alias names no anchor above it, or stands inside the value that it names. Text that starts
    with `*` is an alias unless it is quoted. An anchor with more than 99 aliases is a warning,
    since the platform's web app refuses that.""",
    """
    - decision:
        title: [-*urgent-]{+"*urgent"+}
        options: [ship, hold]
    """,
)
OVERUSED_ALIAS = INVALID_ALIAS.with_severity("warning").formerly("overused_alias")
YAML_TAG = Rule(
    "yaml_tag",
    "warning",
    "syntax",
    """A value starts with `!`, which YAML reads as a tag and drops from the text.""",
    """
    - decision:
        title: [-!urgent Ship it-]{+"!urgent Ship it"+}
        options: [ship, hold]
    """,
)


class UnreadableError(Exception):
    """Reading cannot go on past this fault."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic
