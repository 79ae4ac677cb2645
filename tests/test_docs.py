"""Runs the manual's examples, so that they cannot go stale."""

import re
import shlex
import shutil
import subprocess
import sys

import click
import pytest

from support import ROOT, run
from tangle_lang.cli.main import cli

PAGES = [ROOT / "README.md", ROOT / "vscode-extension/README.md", *sorted(ROOT.glob("docs/*.md"))]
WITH_COMMANDS = [
    "README.md",
    "docs/check.md",
    "docs/commands.md",
    "docs/testing.md",
    "docs/review.md",
    "docs/fleet.md",
    "docs/mutants.md",
]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prepare(folder, blocks):
    """Writes the files that a page shows, and those that it only names."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name in ("flow.yml", "old.yml", "new.yml"):
        shutil.copy(ROOT / "examples/release-notes.yml", folder / name)
    (folder / "s.yml").write_text("{}")
    for language, text in blocks:
        named = re.match(r"# (\S+\.(?:yml|toml))\n", text)
        if named or language == "json":
            (folder / (named[1] if named else "brief.json")).write_text(text, encoding="utf-8")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize("page", WITH_COMMANDS)
def test_examples_work(page, tmp_path):
    blocks = BLOCK.findall(read(page))
    prepare(tmp_path, blocks)
    for language, text in blocks:
        if language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=tmp_path, check=True)
        elif language == "console":
            command, _, shown = text.partition("\n")
            output = run(*shlex.split(command)[2:], cwd=tmp_path).stdout
            assert re.search(".*".join(map(re.escape, shown.split("...\n"))), output, re.DOTALL)
        elif language == "sh":
            for line in re.findall(r"^tangle-lang (.*)", text, re.MULTILINE):
                done = run(*shlex.split(line, comments=True), cwd=tmp_path)
                assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
    assert run("validate", "--strict", cwd=tmp_path).returncode == 0


def anchors(path):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(path)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", read(page))
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_every_option_is_documented():
    manual = "".join(map(read, PAGES))
    context = click.Context(cli)
    for name in cli.list_commands(context):
        for option in cli.get_command(context, name).params:
            if isinstance(option, click.Option) and not option.hidden:
                assert any(flag in manual for flag in option.opts), f"{name} {option.opts}"
