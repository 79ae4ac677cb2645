"""Turns what Deno says of a failed script into a message for the workflow's author."""

import re
from pathlib import Path

HIDDEN_DENO = "Deno\u200d"
"""What a script's uses of the global `Deno` are renamed to. It looks the same and is undefined."""

_LINE = re.compile(r"(?:/src/index\.mjs|stripTypeScriptTypes\.ts):(\d{1,9})")
_NO_SUCH_PACKAGE = re.compile(r"--no-npm|--no-remote|not a dependency|not prefixed with|import map")
_REWORDINGS = (
    (r'(Requires write access to "/tmp/.*)', r"\1; write under `os.tmpdir()`"),
    (r", run again with the --allow-\w+ flag", ", which the sandbox does not give"),
    (r"^TypeError: (?=SyntaxError)|\s+at file:.*$", ""),
    (HIDDEN_DENO, "Deno"),
)


def line_in(stack: str) -> int | None:
    """Return the innermost line of the script that a stack trace names."""
    found = _LINE.search(stack)
    return int(found[1]) if found else None


def explained(text: str) -> str:
    """Reword an error of Deno's, whose advice names flags that a workflow's author cannot pass."""
    if text.startswith("TypeError") and _NO_SUCH_PACKAGE.search(text):
        name = re.search(r'"[^"]+"', text)
        wanted = name[0] if name else "a package"
        return f"a script may import only Node's own modules and the bundled ones, not {wanted}"
    for pattern, replacement in _REWORDINGS:
        text = re.sub(pattern, replacement, text)
    return text


def without_folders(text: str, home: Path) -> str:
    """Remove from a text the names of the temporary folders, which differ from run to run."""
    folders = "|".join(map(re.escape, (home.as_uri(), str(home))))
    text = re.sub(rf"(?:{folders})(?:[/\\]box-\d+)?[/\\]?", "", text)
    return text.replace("/src/index.mjs", "/src/index.mts")
