"""Times the commands that take a whole project, and the API, on a project and on ten copies of it.

Usage: time_project.py [PROJECT] [--copies N]. Prints a Markdown table. Each figure is from one run
in a new process, with its start-up. It needs git, and Linux or macOS.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from tangle_lang.workspace.workspace import Workspace

COMMAND = str(Path(sys.executable).with_name("tangle-lang"))
CORPUS = Path(__file__).parent.parent / "tests/corpus/project"
BYTES_IN_MAXRSS = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    wall: float
    processor: float
    """It counts the workers and Deno too."""
    megabytes: float
    """The peak of the largest process."""

    def __str__(self) -> str:
        return f"{self.wall:.1f} s ({self.processor:.1f} s, {self.megabytes:.0f} MB)"


def cost_of(folder: Path, *command: str) -> Cost:
    """Run a program in a folder. Findings are no failure, but a crash or status 2 is."""
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read()
    has_failed = re.search("^(?:Traceback|error: no mutant was tried)", said, re.MULTILINE)
    if process.returncode not in (0, 1) or has_failed:
        raise click.ClickException(f"{' '.join(command)} failed:\n{said}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * BYTES_IN_MAXRSS / 1e6)


def workflows_in(folder: Path) -> list[Path]:
    found = Workspace().find([str(folder)]).found
    return [Path(path) for path, kind in found if kind == "workflow"]


def copy(project: Path, folder: Path, number: int) -> None:
    """Copy a project without its tests. Each copy's scripts differ, so no cache serves two."""
    left_out = shutil.ignore_patterns(".git", "*.test.yml", "*.test.yaml", "*.test.pins")
    shutil.copytree(project, folder, ignore=left_out)
    replace_in_workflows(folder, "export default", f"/* {number} */ export default")


def replace_in_workflows(folder: Path, old: str, new: str) -> None:
    for path in workflows_in(folder):
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def commit(folder: Path) -> None:
    git = ["git", "-c", "user.name=timer", "-c", "user.email=timer@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"]):
        subprocess.run([*git, *arguments], cwd=folder, check=True, capture_output=True)


def costs(folder: Path) -> Iterator[tuple[str, Cost]]:
    """Time each feature. The API has neither `test --init` nor `diff`."""

    def command(line: str) -> tuple[str, Cost]:
        return f"`{line}`", cost_of(folder, COMMAND, *line.split())

    def api(call: str) -> tuple[str, Cost]:
        program = f"import pathlib; from tangle_lang import api; path = pathlib.Path(); {call}"
        return f"`{call}`", cost_of(folder, sys.executable, "-c", program)

    yield command("test --init .")
    yield command("check")
    yield api("api.check(path)")
    yield command("simulate")
    yield api("api.simulate(path)")
    yield command("test --mutate")
    yield api("api.test(path, mutate=True)")
    yield command("fleet")
    yield api("api.fleet(path)")
    commit(folder)
    replace_in_workflows(folder, "op: eq", "op: neq")
    yield "`diff --base`, each `eq` made `neq`", command("diff --base HEAD")[1]


@click.command(help=__doc__)
@click.argument("project", type=click.Path(True, file_okay=False, path_type=Path), default=CORPUS)
@click.option("--copies", type=click.IntRange(min=2), default=10, show_default=True)
def main(project: Path, copies: int) -> None:
    columns: dict[str, dict[str, Cost]] = {}
    for count in (1, copies):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for number in range(count):
                copy(project, folder / f"copy{number}", number)
            heading = f"{len(workflows_in(folder))} workflows"
            columns[heading] = {}
            for feature, cost in costs(folder):
                click.echo(f"{heading}, {feature}: {cost}", err=True)
                columns[heading][feature] = cost
    few, many = columns.values()
    print(f"| Wall (processor, memory) | {' | '.join(columns)} | Growth of processor time |")
    print("|---|---|---|---|")
    for feature, cost in few.items():
        growth = many[feature].processor / cost.processor
        print(f"| {feature} | {cost} | {many[feature]} | {growth:.1f} times |")


if __name__ == "__main__":
    main()
