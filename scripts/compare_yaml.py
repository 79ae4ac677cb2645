"""Compares our loader with npm `yaml` on generated documents.

Usage: compare_yaml.py PATH_OF_THE_NPM_YAML_PACKAGE [COUNT]

It fails if they differ on more than the odd documents that docs/fidelity.md describes.
"""

import json
import os
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json, compact_json
from tangle_lang.syntax.loader import load

WRITER = Path(__file__).parent.parent / "tests" / "syntax" / "yaml_writer.py"
MOST_DIFFERING = 0.002
READ_ALL = """
const YAML = require(process.argv[1]);
const read = (text) => {
  text = text.replace(/^\\uFEFF/, ''); // it miscounts the indentation of a line with a BOM
  try { return JSON.stringify(YAML.parse(text, { logLevel: "error" })); } catch { return null; }
};
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(read)));
"""


def ours(text: str) -> str | None:
    document = load(Source(text))
    refused = any(each.severity == "error" for each in document.diagnostics)
    return None if refused else compact_json(document.root.value)


def verdict(mine: str | None, theirs: str | None) -> str:
    if mine == theirs:
        return "both refuse" if mine is None else "same value"
    return (
        "ONLY WE REFUSE" if mine is None else "ONLY NPM REFUSES" if theirs is None else "DIFFERENT"
    )


def main(package: str, count: str = "20000") -> None:
    writer = runpy.run_path(str(WRITER))["Writer"]
    texts = sorted((writer(seed).document() for seed in range(int(count))), key=len)
    command = [os.environ.get("NODE_PROGRAM", "node"), "-e", READ_ALL, str(Path(package).resolve())]
    answers: Json = json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))
    tally: Counter[str] = Counter()
    for text, theirs in zip(texts, answers, strict=True):
        outcome = verdict(mine := ours(text), theirs)
        tally[outcome] += 1
        if outcome.isupper() and tally[outcome] <= 12:
            print(f"{outcome}: {text!r}\n  ours {mine}\n  npm  {theirs}")
    print(dict(tally))
    differing = sum(number for outcome, number in tally.items() if outcome.isupper())
    sys.exit(differing > len(texts) * MOST_DIFFERING)


if __name__ == "__main__":
    main(*sys.argv[1:])
