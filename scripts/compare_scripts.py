"""Compares the checker's verdict on the syntax of real files with that of Node 22.

    NODE_PROGRAM=/path/to/node python scripts/compare_scripts.py FOLDER...

Node strips each file's types and compiles it, and runs nothing. The exit status is 1 if the
checker refuses a file that Node accepts.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tangle_lang.scripts.analysis import MAX_LENGTH, analyze_script

_REFUSALS = ("syntax", "enum", "needs_compiler")
_ORACLE = """
const { stripTypeScriptTypes } = require("node:module");
const verdicts = JSON.parse(require("node:fs").readFileSync(0, "utf8")).map((text) => {
  try {
    new (require("node:vm").SourceTextModule)(stripTypeScriptTypes(text));
    return null;
  } catch (error) {
    return String(error.message);
  }
});
console.log(JSON.stringify(verdicts));
"""


def node_errors(node: str, texts: list[str]) -> list[str | None]:
    """Return why Node refuses each text, or None where it does not."""
    command = [node, "--no-warnings", "--experimental-vm-modules", "-e", _ORACLE]
    done = subprocess.run(
        command, input=json.dumps(texts).encode(), capture_output=True, check=True
    )
    return list(json.loads(done.stdout))


def main() -> None:
    found = (path for folder in sys.argv[1:] for path in sorted(Path(folder).rglob("*.*[jt]s")))
    paths = [path for path in found if path.is_file() and path.stat().st_size <= MAX_LENGTH]
    texts = [path.read_bytes().decode(errors="replace") for path in paths]
    counts: Counter[tuple[str, str]] = Counter()
    errors = node_errors(os.environ["NODE_PROGRAM"], texts)
    for path, text, error in zip(paths, texts, errors, strict=True):
        problems = {each.kind: each for each in analyze_script(text).problems}
        refusal = next((problems[kind] for kind in _REFUSALS if kind in problems), None)
        ours = "refused" if refusal else "not checked" if "not_checked" in problems else "accepted"
        counts["refused" if error else "accepted", ours] += 1
        if refusal and not error:
            start, end = refusal.span
            print(f"{path}: {refusal.message}: {text[max(start - 40, 0) : end + 20]!r}")
    for (theirs, ours), count in sorted(counts.items()):
        print(f"{count:6,} {theirs} by Node, {ours} here")
    sys.exit(bool(counts["accepted", "refused"]))


if __name__ == "__main__":
    main()
