"""Plants each bug of bugs.toml in its own copy of project/, and reports which command finds it.

A bug is found when the command gives an error or a warning that the clean project does not get.
Hints do not count. Run `python tests/corpus/measure.py --help` for the options.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

import click

HERE = Path(__file__).parent
PROJECT = HERE / "project"
RESULTS = HERE / "found.json"
BUGS = tomllib.loads((HERE / "bugs.toml").read_text(encoding="utf-8"))
PROGRAM = str(Path(sys.executable).with_name("tangle-lang"))
COMMANDS = ("validate", "explore")


def plant(name, project, folder):
    """Returns the folder of the changed workflow, which holds its parent or child too."""
    bug, copy = BUGS[name], folder / name
    shutil.copytree(project, copy)
    text = (copy / bug["file"]).read_text(encoding="utf-8")
    for edit in bug["edits"]:
        assert text.count(edit["old"]) == 1, f"{name}: {edit['old']!r} must occur once"
        text = text.replace(edit["old"], edit["new"])
    (copy / bug["file"]).write_text(text, encoding="utf-8")
    return str(Path(name, bug["file"]).parent)


def findings(command, paths, folder, program=PROGRAM):
    """The errors and warnings of one run, each with its file relative to `folder`."""
    arguments = [program, command, "--format", "json", *paths]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode in (0, 1), done.stderr
    assert done.stdout, done.stderr
    return [each for each in json.loads(done.stdout)["diagnostics"] if each["severity"] != "hint"]


def measure(commands=COMMANDS, project=PROJECT, program=PROGRAM):
    """The codes that each bug causes, by command. A code counts for the first that gives it."""
    results = {name: {} for name in BUGS}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        paths = [plant(name, project, folder) for name in BUGS]
        for command in commands:
            clean = Counter(_key(each, 0) for each in findings(command, ["."], project, program))
            caused = {name: Counter() for name in BUGS}
            for each in findings(command, paths, folder, program):
                caused[Path(each["file"]).parts[0]][_key(each, 1)] += 1
            for name, found in results.items():
                known = {code for codes in found.values() for code in codes}
                if codes := {code for _, code in caused[name] - clean} - known:
                    found[command] = sorted(codes)
    return results


def _key(finding, depth):
    return Path(finding["file"]).parts[depth:], finding["code"]


def summary(results):
    yield f"{'area':10} {'bugs':>5} {'validate':>9} {'either':>7}"
    areas = sorted({bug["area"] for bug in BUGS.values()})
    for area in (*areas, "all"):
        rows = [found for name, found in results.items() if area in (BUGS[name]["area"], "all")]
        validated = sum("validate" in found for found in rows)
        yield f"{area:10} {len(rows):5} {validated:9} {sum(map(bool, rows)):7}"


@click.command()
@click.option("--command", "commands", multiple=True, default=COMMANDS, help="What to run.")
@click.option("--program", default=PROGRAM, help="Another tangle-lang, such as an older one.")
@click.option("--project", default=PROJECT, type=Path, help="A copy with that one's settings.")
@click.option("--update", is_flag=True, help="Write the results to found.json.")
def main(commands, program, project, update):
    results = measure(commands, project, program)
    for name, found in results.items():
        if not found:
            click.echo(f"missed {name}: {BUGS[name]['mistake']}")
    click.echo("\n".join(summary(results)))
    if update:
        lines = (f"  {json.dumps(name)}: {json.dumps(found)}" for name, found in results.items())
        RESULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
