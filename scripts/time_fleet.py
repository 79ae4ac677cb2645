"""Times the commands on projects of 100 and 1,000 workflows that all listen to one event.

Each answers its own command in one of ten repositories, and each tenth pair forms a loop.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("tangle-lang"))
CONFIGURATION = '[[require]]\nname = "approved"\nkind = "critical"\nafter = "decision"\n'
WORKFLOW = """\
name: bot-{at}
on:
  provider_event:
    connection: github
    event: issue_comment
    actions: [created]
    repo: acme/repo-{repo}
    when: {{ path: trigger.payload.comment.body, op: contains, value: "/bot-{at};" }}
do:
  - id: think
    agent.run: {{ profile: helper, prompt: "Answer: ${{trigger.payload.comment.body}}" }}
  - integration.invoke:
      path: github.issues.createComment
      input:
        owner: acme
        repo: repo-{repo}
        issue_number: ${{trigger.payload.issue.number}}
        body: "${{steps.think.text}} /bot-{following};"
"""
COMMANDS = ["validate 0.yml", "validate --dependents 0.yml", "explore 0.yml", "graph .", "fleet"]


def write_project(folder: Path, size: int) -> None:
    (folder / "tangle-lang.toml").write_text(CONFIGURATION)
    for at in range(size):
        following = at - 1 if at % 20 == 1 else at + 1
        text = WORKFLOW.format(at=at, repo=at * 10 // size, following=following)
        (folder / f"{at}.yml").write_text(text)


def measure(command: str, folder: Path) -> tuple[float, int]:
    """Return the seconds of CPU time and the peak memory in MiB."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([COMMAND, *command.split()], cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"`{command}` failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


if __name__ == "__main__":
    for size in (1, 100, 1000):
        with tempfile.TemporaryDirectory() as name:
            write_project(Path(name), size)
            for command in COMMANDS:
                seconds, memory = min(measure(command, Path(name)) for _ in range(3))
                print(f"{size:>5} {command:<28} {seconds:6.2f} s {memory:4} MiB", flush=True)
