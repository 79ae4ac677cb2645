"""Times the commands on projects of 100 and 1,000 workflows that all listen to one event.

In a sparse project, each answers its own command in one of ten repositories, and each tenth pair
forms a loop. In a dense one, each answers every comment but its own.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("tangle-lang"))
CONFIGURATION = """\
[[require]]
name = "approved"
kind = "critical"
after = "decision"
"""
OWN_COMMAND = '{{ path: trigger.payload.comment.body, op: contains, value: "/bot-{at};" }}'
WORKFLOW = """\
name: bot-{at}
on:
  provider_event:
    connection: github
    event: issue_comment
    actions: [created]
    repo: acme/repo-{repo}
    when: {when}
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


def write_project(folder: Path, size: int, is_dense: bool) -> None:
    (folder / "tangle-lang.toml").write_text(CONFIGURATION)
    for at in range(size):
        when = OWN_COMMAND.format(at=at)
        if is_dense:
            text = WORKFLOW.format(at=at, repo=0, when=f"{{ not: {when} }}", following=at)
        else:
            following = at - 1 if at % 20 == 1 else at + 1
            text = WORKFLOW.format(at=at, repo=at * 10 // size, when=when, following=following)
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
    for size, is_dense in [(1, False), (100, False), (1000, False), (100, True), (1000, True)]:
        with tempfile.TemporaryDirectory() as name:
            write_project(Path(name), size, is_dense)
            for command in COMMANDS:
                seconds, memory = min(measure(command, Path(name)) for _ in range(3))
                project = f"{size} {'dense' if is_dense else 'sparse'}"
                print(f"{project:>11} {command:<28} {seconds:6.2f} s {memory:4} MiB", flush=True)
