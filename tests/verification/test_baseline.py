"""A baseline accepts today's findings, and no others."""

import json

import pytest

from cli.folders import CLEAN, TYPO, write
from support import ROOT, run, workflow
from tangle_lang import api

SHIP = (ROOT / "examples/broken/ship.yml").read_text()
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def agent(prompt, name=None):
    named = f"id: {name}\n  " if name else ""
    return f"- {named}agent.run: {{ profile: p, prompt: '{prompt}' }}\n"


OLD = agent("${steps.nothing}", "a")


def accept(folder, files, *paths):
    write(folder, files)
    return run("check", *paths, "--write-baseline", "b.json", "--strict", cwd=folder)


def left(folder, files=None, path="."):
    """The codes that the baseline does not accept."""
    write(folder, files or {})
    result = api.check(folder / path, baseline=folder / "b.json")
    shown = (
        e for e in result["diagnostics"] if e["severity"] != "hint" or e["stage"] == "baseline"
    )
    return [each["code"] for each in shown]


def entries(folder):
    return json.loads((folder / "b.json").read_text())["accepted"]


def test_an_entry_survives_moved_lines_and_another_working_folder(tmp_path):
    steps = [OLD, agent("${steps.none}")]
    assert accept(tmp_path, {"w/a.yml": workflow("".join(steps)), "w/s.yml": SHIP}).returncode == 0
    assert len(entries(tmp_path)) == 3
    moved = "# A comment\n" + workflow("".join([agent("hi"), *reversed(steps)]).replace("'", '"'))
    write(tmp_path, {"w/a.yml": moved.replace("\n", "\r\n"), "w/s.yml": "\n\n" + SHIP})
    done = run("check", "--baseline", "../b.json", "--strict", cwd=tmp_path / "w")
    assert (done.returncode, "unused" in done.stdout) == (0, False)
    assert "The baseline accepts 3 findings." in done.stderr


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (OLD + agent("${steps.nothing}", "b"), ["unknown_step"]),
        (agent("${steps.nothing} ${steps.nothing}", "a"), ["unknown_step"]),
        (agent("${steps.other}", "a"), ["unknown_step", "unused_baseline_entry"]),
        (agent("${steps.nothing}", "b"), ["unknown_step", "unused_baseline_entry"]),
        (agent("fixed", "a"), ["unused_baseline_entry"]),
    ],
)
def test_an_entry_covers_one_finding_and_no_later_one(tmp_path, steps, expected):
    accept(tmp_path, {"a.yml": workflow(OLD)})
    assert left(tmp_path, {"a.yml": workflow(steps)}) == expected


def test_an_entry_is_unused_only_if_its_file_was_wholly_checked_or_is_gone(tmp_path):
    accept(tmp_path, {"ship.yml": SHIP, "a.yml": CLEAN})
    assert left(tmp_path, path="a.yml") == []
    assert left(tmp_path, {"ship.yml": SHIP + "unknown: 1\n"}) == ["unknown_key"]
    (tmp_path / "ship.yml").unlink()
    done = run("check", "--baseline", "b.json", "--strict", "--format", "concise", cwd=tmp_path)
    assert done.returncode == 0
    assert done.stdout.startswith("b.json:9:22: hint[unused_baseline_entry]")


def test_writing_for_some_files_keeps_the_entries_of_the_others(tmp_path):
    accept(tmp_path, {"ship.yml": SHIP, "a.yml": workflow(OLD)})
    accept(tmp_path, {"a.yml": CLEAN}, "a.yml")
    assert [each["file"] for each in entries(tmp_path)] == ["ship.yml"]


def test_an_accepted_error_does_not_hide_what_later_stages_find(tmp_path):
    settings = {"tangle-lang.toml": '[severity]\nunknown_step = "error"'}
    assert accept(tmp_path, {"a.yml": workflow(OLD), **settings}).returncode == 0
    grown = SHIP + "".join(f"  {line}\n" for line in OLD.splitlines())
    assert left(tmp_path, {"a.yml": grown}) == ["unapproved_write"]


def test_one_broken_rule_does_not_cover_another(tmp_path):
    rule = '[[require]]\nname = "{}"\ntool = "github.pulls.merge"\nnever = true\n'
    assert accept(tmp_path, {"a.yml": SHIP, "tangle-lang.toml": rule.format("a")}).returncode == 0
    assert "broken_requirement" in left(tmp_path, {"tangle-lang.toml": rule.format("b")})


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"a.yml": TYPO}, "unknown_key"),
        ({"a.yml": workflow(agent(f"use {TOKEN}"))}, "credential_in_file"),
        ({"a.test.yml": "workflow: a.yml\ncases: [{ name: a }]"}, "empty_case"),
        (
            {"a.test.yml": "workflow: a.yml\ncases: [{ name: a, expect: { status: failed } }]"},
            "failed_test",
        ),
    ],
)
def test_what_a_baseline_may_not_accept(tmp_path, files, code):
    done = accept(tmp_path, {"a.yml": CLEAN, **files})
    assert (done.returncode, entries(tmp_path), left(tmp_path)) == (1, [], [code])
    assert code in done.stdout


def test_a_baseline_neither_holds_a_credential_nor_depends_on_one(tmp_path):
    texts = []
    for token in (TOKEN, TOKEN.replace("a1", "z9")):
        accept(tmp_path, {"a.yml": workflow(agent(f"{token} ${{steps.{token}}}"))})
        texts.append((tmp_path / "b.json").read_text())
    assert texts[0] == texts[1]
    assert len(entries(tmp_path)) == 1
    assert "ghp_" not in texts[0]
    assert set(left(tmp_path)) == {"credential_in_file"}


@pytest.mark.parametrize("text", ['{"name": "mine"}', CLEAN, '{"tangleLangBaseline": 2}'])
def test_only_a_baseline_that_is_understood_is_replaced(tmp_path, text):
    done = accept(tmp_path, {"a.yml": CLEAN, "b.json": text})
    assert (done.returncode, (tmp_path / "b.json").read_text()) == (2, text)
    assert run("check", "--baseline", "b.json", cwd=tmp_path).returncode == 2


def test_a_baseline_with_a_merge_conflict_is_refused_and_can_be_written_anew(tmp_path):
    accept(tmp_path, {"ship.yml": SHIP})
    text = (tmp_path / "b.json").read_text()
    write(tmp_path, {"b.json": text.replace("    {\n", "<<<<<<< HEAD\n    {\n")})
    done = run("check", "--baseline", "b.json", cwd=tmp_path)
    assert (done.returncode, "b.json:4: " in done.stderr) == (2, True)
    assert accept(tmp_path, {}).returncode == 0
    assert (tmp_path / "b.json").read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_as_windows_saves_it(tmp_path, encoding):
    accept(tmp_path, {"ship.yml": SHIP})
    text = (tmp_path / "b.json").read_text().replace("\n", "\r\n")
    assert left(tmp_path, {"b.json": text.encode(encoding)}) == []


def test_checking_one_project_says_nothing_of_another(tmp_path):
    idle = '[[require]]\nname = "a"\ntool = "no.such.tool"\nnever = true\n'
    other = {"b/tangle-lang.toml": idle + '[severity]\nstep_id_in_if = "off"', "b/b.yml": CLEAN}
    accept(tmp_path, {"tangle-lang.toml": "", "a.yml": CLEAN, **other})
    done = accept(tmp_path, {}, "a.yml")
    assert [each["code"] for each in entries(tmp_path)] == ["idle_requirement"]
    assert "retired" not in done.stderr
