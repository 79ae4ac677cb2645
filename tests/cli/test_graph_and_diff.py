"""`graph` and `diff`, as a user runs them."""

import itertools
import json
import subprocess
from xml.etree import ElementTree

import pytest

from support import COMMAND, ROOT, run

FLOW = """\
name: flow
on:
  - webhook: {}
  - schedule: { cron: "0 9 * * *", timezone: UTC, until: "2020-01-01T00:00:00Z" }
do:
  - id: ask
    agent.run: { profile: p, prompt: Well? }
    onError: { do: { agent.run: { profile: spare, prompt: Well? } } }
  - id: agreed
    needs: [{ id: ask, when: { path: steps.ask.text, op: eq, value: yes } }]
    integration.invoke: { path: slack.post_message, input: { channel: a } }
  - id: refused
    needs: [{ id: ask, when: { path: steps.ask.text, op: eq, value: no } }]
    wait.timer: { seconds: 1 }
  - id: alarm
    needs: [ask, agreed]
    join: any_failed
    wait.timer: { seconds: 2 }
"""
PUSHING = FLOW.replace("profile: p,", "profile: p, source: { repo: a/b, push: true },")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "flow.yml").write_text(FLOW)
    return tmp_path


@pytest.fixture
def repository(folder):
    (folder / "sub").mkdir()
    (folder / "sub" / "a b.yml").write_text(FLOW)
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "first"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    (folder / "flow.yml").write_text(PUSHING)
    return folder


def test_graph_draws_a_workflow_and_its_ir_alike(folder):
    (folder / "ir.json").write_text(
        run("compile", "flow.yml", "--now", "2019-01-01T00:00:00Z", cwd=folder).stdout
    )
    drawn = run("graph", "flow.yml", cwd=folder, env={"PYTHONIOENCODING": "ascii"})
    assert (drawn.returncode, drawn.stderr) == (0, "")
    assert '  s0 -->|"text = yes"| s1\n' in drawn.stdout
    assert "agent.run · p" in drawn.stdout
    assert run("graph", "ir.json", cwd=folder).stdout == drawn.stdout
    assert run("diff", "ir.json", "flow.yml", cwd=folder).stdout == "No change in meaning.\n"


def test_graph_colours_the_path_of_a_run(folder):
    (folder / "s.yml").write_text(
        "trigger: { webhook: {} }\n"
        "mocks: { ask: { output: { text: yes } }, agreed: { error: down } }\n"
    )
    done = run("graph", "flow.yml", "--scenario", "s.yml", "-o", "run.svg", cwd=folder)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    groups = ElementTree.parse(folder / "run.svg").findall(".//{*}g[@class]")
    nodes = [[t.text for t in g.findall(".//{*}text")] for g in groups if g.get("class") == "node"]
    assert {texts[0]: texts[-1] for texts in nodes} == {
        "webhook": "fired",
        "schedule": "did not fire",
        "ask": "succeeded",
        "fallback": "agent.run · spare",
        "agreed": "failed",
        "refused": "skipped",
        "alarm": "succeeded",
    }
    edges = (group for group in groups if group.get("class") == "edge")
    green = [e.find("{*}title").text for e in edges if e.find("{*}path").get("stroke") == "#1f8039"]
    assert set(green) == {None, 'ask → agreed when steps.ask.text = "yes"', "agreed → alarm"}


def test_graph_refuses_errors_and_never_writes_over_its_input(folder):
    broken = run("graph", ROOT / "examples/broken/release.yml")
    assert (broken.returncode, broken.stdout) == (1, "")
    assert "error[" in broken.stderr
    assert run("graph", "flow.yml", "--format=dot", "-o", "./flow.yml", cwd=folder).returncode == 2
    assert (folder / "flow.yml").read_text() == FLOW


def test_graph_plays_a_case_and_shows_the_option_chosen(tmp_path):
    run("init", "approval", "--dir", ".", cwd=tmp_path)
    for file, case, choice in [
        ("approval.yml", "an approved draft is posted", "post"),
        ("approval.test.yml", "with no answer in a day, nothing is posted", "drop at the timeout"),
    ]:
        drawn = run("graph", file, "--case", case, cwd=tmp_path).stdout
        assert f'<br/>after 1d: drop<br/>chose {choice}"' in drawn
    assert run("graph", "approval.yml", "--case", "none such", cwd=tmp_path).returncode == 2


def test_graph_keeps_other_files_and_appends_to_a_stream(folder):
    (folder / "flow.test.yml").write_text("workflow: flow.yml\ncases: []\n")
    assert (
        run("graph", "flow.yml", "--format=dot", "-o", "flow.test.yml", cwd=folder).returncode == 2
    )
    assert (folder / "flow.test.yml").read_text().startswith("workflow:")
    (folder / "summary.md").write_text("# Summary\n")
    with open(folder / "summary.md", "a") as summary:
        command = [COMMAND, "graph", "flow.yml", "-o", "/dev/stdout"]
        subprocess.run(command, cwd=folder, stdout=summary, check=True)
    assert (folder / "summary.md").read_text().startswith("# Summary\nflowchart TD\n")


@pytest.mark.parametrize(("edges", "warns"), [(500, False), (501, True)])
def test_graph_warns_past_mermaids_limit(tmp_path, edges, warns):
    pairs = sorted(itertools.combinations(range(33), 2), key=lambda pair: pair[1] - pair[0])
    kept = pairs[: edges - 1]  # One more arrow comes from the trigger.
    steps = [
        {
            "id": f"n{b}",
            "needs": [f"n{a}" for a, to in kept if to == b],
            "wait.timer": {"seconds": 1},
        }
        for b in range(33)
    ]
    done = run("graph", "-", stdin=json.dumps({"name": "n", "on": {"webhook": {}}, "do": steps}))
    assert (done.returncode, done.stdout.count("-->")) == (0, edges)
    assert ("501 edges, and Mermaid draws at most 500" in done.stderr) == warns


def test_diff_against_a_revision_whose_schedule_has_lapsed(repository):
    done = run("diff", "HEAD:flow.yml", "flow.yml", "--format", "json", cwd=repository)
    assert done.returncode == 0
    assert json.loads(done.stdout)["changes"][0] == {
        "topic": "power",
        "kind": "added",
        "attention": True,
        "step": "ask",
        "message": "`ask` can now push to `a/b`",
        "old": None,
        "new": {"kind": "push", "target": "a/b"},
    }


def test_diff_as_markdown_with_an_exit_code(repository):
    options = ["--format", "markdown", "--exit-code"]
    done = run("diff", "HEAD:./a b.yml", "-", *options, cwd=repository / "sub", stdin=PUSHING)
    assert done.returncode == 1
    assert done.stdout.startswith(
        "### Changes to `flow`\n\n**Needs attention**\n\n- `ask` can now push to `a/b`\n"
    )


@pytest.mark.parametrize(
    ("old", "complaint"),
    [
        ("--textconv=x:flow.yml", "a revision cannot start with `-`"),
        ("HEAD:a b.yml", "write HEAD:./a b.yml"),
        ("HEAD:sub", "it is not a file"),
        ("nowhere:flow.yml", "cannot read nowhere:flow.yml: git says"),
    ],
)
def test_diff_refuses_a_bad_revision(repository, old, complaint):
    done = run("diff", "--", old, "a b.yml", cwd=repository / "sub")
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_a_file_with_a_colon_in_its_name_is_a_file(folder):
    (folder / "v1:flow.yml").write_text(FLOW)
    assert run("diff", "v1:flow.yml", "flow.yml", "--exit-code", cwd=folder).returncode == 0
