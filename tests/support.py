"""What the tests share."""

import os
import re
import subprocess
import sys
import textwrap
from datetime import UTC, datetime
from pathlib import Path

from tangle_lang.base.source import Source
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.environment import Environment

ROOT = Path(__file__).parent.parent
EXAMPLES = sorted(p for p in (ROOT / "examples").glob("*.yml") if not p.name.endswith(".test.yml"))
COMMAND = str(Path(sys.executable).with_name("tangle-lang"))
NOW = datetime(2027, 1, 4, 9, tzinfo=UTC)


def workflow(fragment):
    """A whole workflow from a part of one. It gains a name, a webhook trigger or a step."""
    text = textwrap.dedent(fragment).lstrip("\n")
    if text.startswith(("-", "#")):
        text = "do:\n" + textwrap.indent(text, "  ", lambda line: line[0] != "\t")
    defaults = {"name": "example", "on": "{ webhook: {} }", "do": "[wait.timer: { seconds: 60 }]"}
    absent = [key for key in defaults if not re.search(f"^{key}:", text, re.MULTILINE)]
    return "".join(f"{key}: {defaults[key]}\n" for key in absent) + text


def compiled(fragment, **settings):
    return Compilation(Source(workflow(fragment)), Environment(NOW, **settings))


def found(fragment, hints=False, **settings):
    """Each finding as its code and the characters that it marks."""
    result = compiled(fragment, **settings)
    shown = [each for each in result.diagnostics if hints or each.severity != "hint"]
    return [(each.code, result.source[each.span]) for each in shown]


def run(*arguments, cwd=None, stdin=None, env=None):
    """The installed command, as a user runs it."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        cwd=cwd,
        input=stdin,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
