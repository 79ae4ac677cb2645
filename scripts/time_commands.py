"""Times each feature on the given workflows, and on the largest legal one at two sizes.

Usage: time_commands.py [WORKFLOW…]. Prints a Markdown table of the best of three, in milliseconds.
"""

import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tangle_lang import api
from tangle_lang.base.source import Source
from tangle_lang.ide.file import File
from tangle_lang.ide.rename import rename
from tangle_lang.ide.tokens import tokens
from tangle_lang.semantic.environment import Environment

COMMAND = str(Path(sys.executable).with_name("tangle-lang"))


def largest(steps: int) -> str:
    """Write the largest legal workflow with so many steps.

    Each has 16 full prompts, needs all above it, and loops back from all below it.
    """
    chance = random.Random(0)
    lines = ["name: largest", "on: { webhook: {} }", "do:"]
    for step in range(steps):
        guard = "when: { path: trigger.again, op: truthy }"
        needs = [f"s{n}" if n < step else f"{{ id: s{n}, {guard} }}" for n in range(steps)]
        lines += [f"  - id: s{step}", f"    needs: [{', '.join(needs)}]"]
        lines += ["    parallel:", "      branches:"]
        for _ in range(16):
            lines += ["        - agent.run:", "            profile: p", "            prompt: |"]
            for _ in range(20):
                read = f"steps.s{chance.randrange(steps)}.branches[{chance.randrange(16)}].status"
                lines.append(f"              {'lorem ' * 62}${{{read}}}")
    return "\n".join(lines) + "\n"


def best_of_three(work: Callable[[], object]) -> int:
    """Return the best of three timings, in milliseconds. Work that takes seconds is timed once."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return round(min(times) * 1000)


def timings(text: str, folder: Path) -> dict[str, int]:
    def command(*arguments: str, worst: int = 0) -> Callable[[], object]:
        def work() -> None:
            done = subprocess.run([COMMAND, *arguments], cwd=folder, capture_output=True)
            if done.returncode > worst:
                sys.exit(f"{arguments} failed: {done.stderr.decode()}")

        return work

    def fix() -> None:
        (folder / "typo.yml").write_text(text.replace(" profile:", " profle:"), encoding="utf-8")
        command("validate", "--fix", "typo.yml")()

    def opened() -> File:
        return File(Source(text), Environment(), "workflow")

    (folder / "a.yml").write_text(text, encoding="utf-8")
    (folder / "b.yml").write_text(text.replace("prompt: |", "prompt: |-"), encoding="utf-8")
    replaced = re.sub(r"(prompt: \|[^$]*\$\{)[^}]*", r"\1trigger.payload.action", text, count=1)
    (folder / "c.yml").write_text(replaced, encoding="utf-8")
    (folder / "s.yml").write_text("trigger: { webhook: {} }" if "webhook: {}" in text else "{}")
    (folder / "a.test.yml").write_text(
        "workflow: a.yml\ncases: [{ name: a, expect: { status: succeeded } }]"
    )
    last_step = api.compile(text).steps[-1].id
    features = {
        "`validate`": command("validate", "a.yml"),
        "`validate --fix`, a typo in each agent": fix,
        "`explore`": command("explore", "a.yml", worst=1),
        "`fields`, the last step": command("fields", "a.yml", last_step),
        "`run`": command("run", "a.yml", "--scenario", "s.yml", worst=1),
        "`test`, one case": command("test", "a.test.yml", worst=1),
        "`graph`, Mermaid": command("graph", "a.yml"),
        "`graph`, SVG": command("graph", "a.yml", "--format", "svg"),
        "`diff`, each block prompt changed": command("diff", "a.yml", "b.yml"),
        "`diff`, an expression of a prompt replaced": command("diff", "a.yml", "c.yml"),
        "`api.validate`, warm": lambda: api.validate(text),
        "`api.run`, warm": lambda: api.run(text, folder / "s.yml"),
        "Rename after an edit": lambda: rename(opened(), text.index("- id: ") + 6, "renamed"),
        "Semantic tokens after an edit": lambda: tokens(opened()),
    }
    return {name: best_of_three(work) for name, work in features.items()}


def main(*paths: str) -> None:
    texts = {Path(path).stem: Path(path).read_text(encoding="utf-8") for path in paths}
    columns = {}
    for name, text in (texts | {"5 steps": largest(5), "50 steps": largest(50)}).items():
        with tempfile.TemporaryDirectory() as folder:
            columns[f"{name}, {len(text) // 1000:,} kB"] = timings(text, Path(folder))
    print(f"| ms | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for feature in next(iter(columns.values())):
        print(f"| {feature} | {' | '.join(f'{each[feature]:,}' for each in columns.values())} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
