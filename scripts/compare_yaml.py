"""Compares our loader with npm `yaml` on generated documents.

Usage: compare_yaml.py PATH_OF_THE_NPM_YAML_PACKAGE [COUNT]
"""

import json
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tangle_lang.base.source import Source
from tangle_lang.base.values import Json, compact_json
from tangle_lang.syntax.loader import load

WRITER = Path(__file__).parent.parent / "tests" / "syntax" / "yaml_writer.py"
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
    command = ["node", "-e", READ_ALL, str(Path(package).resolve())]
    answers: Json = json.loads(subprocess.check_output(command, input=json.dumps(texts).encode()))
    tally: Counter[str] = Counter()
    for text, theirs in zip(texts, answers, strict=True):
        outcome = verdict(mine := ours(text), theirs)
        tally[outcome] += 1
        if outcome.isupper() and tally[outcome] <= 12:
            print(f"{outcome}: {text!r}\n  ours {mine}\n  npm  {theirs}")
    print(dict(tally))


if __name__ == "__main__":
    main(*sys.argv[1:])
