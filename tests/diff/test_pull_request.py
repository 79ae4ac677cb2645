"""`diff --base`, children and deployed workflows, as a user runs them."""

import json
import os
import subprocess
import sys

import pytest

from support import run, workflow

CONSEQUENCES = ("finding", "outcome")
NAP = "- { id: nap, wait.timer: { seconds: 60 } }\n"
JUDGE = "- { id: judge, agent.run: { profile: critic, prompt: Judge the essay. } }\n"
POST = "- { id: post, notify: { url: 'https://a.example.com/', secret: wns_1 } }\n"
PARENT = """\
- { id: kid, workflow.run: { workflow: wf_kid } }
- { id: use, agent.run: { profile: p, prompt: "${steps.kid.steps[0].text}" } }
"""
SHIFT = "`use` `prompt`: `steps.kid.steps[0]` now names `kid: nap`, not `kid: judge`"


def write(folder, name, steps):
    (folder / name).parent.mkdir(exist_ok=True)
    text = workflow(steps).replace("name: example", f"name: {(folder / name).stem}")
    (folder / name).write_text(text)


def replace(path, before, after):
    path.write_text(path.read_text().replace(before, after))


@pytest.fixture
def repository(tmp_path):
    files = {
        "a.yml": NAP,
        "gone.yml": NAP,
        "z.yml": POST,
        "kids/kid.yml": JUDGE,
        "parent.yml": PARENT,
    }
    for name, steps in files.items():
        write(tmp_path, name, steps)
    (tmp_path / "tangle-lang.toml").write_text('[workflows]\nwf_kid = "kids/kid.yml"\n')
    (tmp_path / "compose.yml").write_text("services: {}\n")
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "first"]):
        subprocess.run(["git", *arguments], cwd=tmp_path, check=True)
    return tmp_path


def review(folder, *paths):
    done = run("diff", "--base", "HEAD", "--format", "json", *paths, cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    return {each["file"]: each for each in json.loads(done.stdout)["files"]}


def messages(entry):
    return [change["message"] for change in entry["changes"] if change["topic"] not in CONSEQUENCES]


def test_changed_added_removed_and_moved_files_with_attention_first(repository):
    (repository / "a.yml").rename(repository / "kids/b c.yml")
    (repository / "gone.yml").unlink()
    replace(repository / "z.yml", ", secret: wns_1", "")
    write(repository, "new.yml", "- integration.invoke: { path: gmail.send }")
    files = review(repository)
    assert [(name, each["status"], each["attention"]) for name, each in files.items()] == [
        ("new.yml", "added", True),
        ("z.yml", "changed", True),
        ("gone.yml", "removed", False),
        ("kids/b c.yml", "moved", False),
    ]
    assert "`step-1` can now call the write tool `gmail.send`" in messages(files["new.yml"])
    assert messages(files["kids/b c.yml"]) == ["the file moved from `a.yml`"]
    assert list(review(repository, "gone.yml", "z.yml")) == ["z.yml", "gone.yml"]

    markdown = run("diff", "--base", "HEAD", "--format", "markdown", "--exit-code", cwd=repository)
    assert markdown.returncode == 1
    assert (
        "4 workflows: 1 added, 1 changed, 1 removed and 1 moved. 2 need attention."
        in markdown.stdout
    )
    assert [line for line in markdown.stdout.splitlines() if line.startswith("###")] == [
        "### Needs attention",
        "### `new.yml` (added)",
        "### `gone.yml` (removed)",
        "### `kids/b c.yml` (moved)",
    ]


def test_another_layout_is_no_change(repository):
    path = repository / "z.yml"
    path.write_bytes(b"\xef\xbb\xbf# note\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    done = run("diff", "--base", "HEAD", "--exit-code", cwd=repository)
    assert (done.returncode, done.stdout) == (0, "No change in meaning.\n")


def test_a_broken_or_newly_excluded_workflow_is_not_passed_over(repository):
    replace(repository / "a.yml", "do:", "steps:")
    replace(repository / "z.yml", ", secret: wns_1", "")
    replace(repository / "tangle-lang.toml", "[workflows]", 'exclude = ["z.yml"]\n[workflows]')
    done = run("diff", "--base", "HEAD", cwd=repository)
    assert done.returncode == 1
    assert "=== a.yml (broken)\nNeeds attention\n  ! it has errors" in done.stdout
    assert "`post` `secret` is removed" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--base", "nowhere"], "cannot read the revision nowhere"),
        (["--base=--output=x"], "a revision cannot start with `-`"),
        (["--base", "HEAD", "typo.yml"], "there is no typo.yml, neither here nor in HEAD"),
        (["--base", "HEAD", "empty"], "no workflow was found"),
        (["a.yml"], "give OLD and NEW"),
    ],
)
def test_nothing_to_compare_is_no_success(repository, arguments, complaint):
    (repository / "empty").mkdir()
    done = run("diff", *arguments, cwd=repository)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_an_edit_of_a_child_shows_in_its_parent_from_every_side(repository):
    write(repository, "kids/kid.yml", NAP + JUDGE)
    assert messages(review(repository)["parent.yml"]) == [SHIFT]
    assert messages(review(repository / "kids")[os.path.join("..", "parent.yml")]) == [SHIFT]
    assert SHIFT in run("diff", "HEAD:parent.yml", "parent.yml", cwd=repository).stdout
    child = ["diff", "HEAD:kids/kid.yml", "kids/kid.yml"]
    assert f"! in the parent `parent.yml`, {SHIFT}" in run(*child, cwd=repository).stdout

    replace(repository / "parent.yml", "steps[0]", "steps[1]")
    assert messages(review(repository)["parent.yml"]) == []
    assert "Needs attention" not in run(*child, cwd=repository).stdout


STAND_IN = """\
import json, sys
text = open("deployed.txt").read()
match sys.argv[1:]:
    case ["workflows", "get", "wf_1", "--yaml"]:
        print(text)
    case ["workflows", "revision", "wf_1", "3", "--json"]:
        print(json.dumps({"yaml": text.replace("60", "30")}))
    case _:
        sys.exit("Error: Workflow not found")
"""


def test_a_deployed_workflow_and_its_revisions(tmp_path):
    write(tmp_path, "a.yml", NAP)
    (tmp_path / "deployed.txt").write_text((tmp_path / "a.yml").read_text())
    (tmp_path / "tangle").write_text(f"#!{sys.executable}\n{STAND_IN}")
    (tmp_path / "tangle").chmod(0o755)

    def diff(*sides):
        return run("diff", *sides, cwd=tmp_path, env={"PATH": str(tmp_path)})

    assert diff("wf_1", "a.yml").stdout == "No change in meaning.\n"
    assert "~ `nap` `seconds`: `60` -> `30`" in diff("wf_1", "wf_1@3").stdout
    unknown = diff("wf_2", "a.yml")
    assert (unknown.returncode, unknown.stdout) == (2, "")
    assert "cannot read wf_2: " in unknown.stderr
