"""The findings about files and settings."""

from tangle_lang.diagnostics.findings import Rule

UNREADABLE_FILE = Rule(
    "unreadable_file",
    "error",
    "tooling",
    """A file, or its project's catalog, is missing, too large or not UTF-8. The formats for people
    say so on standard error instead.""",
)
INVALID_CONFIGURATION = Rule(
    "invalid_configuration",
    "error",
    "tooling",
    """`tangle-lang.toml` is not valid TOML, names a code that does not exist, or names a file that
    cannot be used. Nothing under it is checked until it is fixed. The code of a rule that has been
    removed is only a warning.""",
)
PLATFORM_ERROR = Rule(
    "platform_error",
    "error",
    "tooling",
    """The platform's own validator refuses the workflow. Only `validate --platform` asks it, and
    the message is the platform's.""",
)
