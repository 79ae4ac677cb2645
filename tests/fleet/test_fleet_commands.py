import json
import re
import shlex

import pytest

from cli.folders import git
from fleet.fleets import HOOK, NO_BOTS, call, comment, flow, on, project, says
from lsp.project import Project
from lsp.session import Session
from support import NOW, ROOT, run
from tangle_lang import api

EXAMPLE = ROOT / "examples/fleet"
LOOP = "workflows_start_each_other"
THINK = "agent.run: { profile: p, prompt: p }"
TOKEN = "ghp_" + "a1B2" * 9


def bot(hears, writes):
    return flow(on("issue_comment", f"when: {says(hears)}"), comment(writes))


@pytest.fixture
def loop(tmp_path):
    return project(tmp_path, a=bot("@a", "@b"), b=bot("@b", f"@a {TOKEN}"))


@pytest.mark.parametrize("style", ["annotated", "concise", "json", "sarif", "github"])
def test_each_format_points_into_the_other_file_and_hides_its_credentials(loop, style):
    done = run("explore", "a.yml", "--strict", "--format", style, cwd=loop)
    assert done.returncode == 1
    assert re.search(
        r'b\.yml(:[24]|",\s+"line": 4|"\s+},\s+"region": {\s+"startLine": 4)', done.stdout
    )
    assert TOKEN[8:20] not in done.stdout


@pytest.mark.parametrize("changed", ["a.yml", "b.yml"])
def test_all_hooks_find_a_loop_from_either_side(loop, changed):
    entries = re.findall(r"entry: tangle-lang (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    for entry in (each for each in entries if each.startswith(("check", "validate", "explore"))):
        done = run(*shlex.split(entry), changed, cwd=loop)
        assert (done.returncode, done.stdout.count(LOOP)) == (1, 1)


def test_the_editor_points_into_the_other_file_and_follows_its_edits(loop):
    with Session(loop) as server:
        files = Project(loop, server)
        uri = files.uri("a.yml")
        files.open("a.yml")
        server.published(uri)
        [found] = [each for each in server.published(uri)["diagnostics"] if each["code"] == LOOP]
        places = [each["location"] for each in found["relatedInformation"]]
        assert [(e["uri"], e["range"]["start"]["line"]) for e in places[:2]] == [
            (files.uri("b.yml"), 1),
            (files.uri("b.yml"), 3),
        ]
        project(loop, a=bot("@a", "@b"), b=bot("@b", "done"))
        files.open("b.yml")
        assert LOOP not in [each["code"] for each in server.published(uri)["diagnostics"]]


def test_the_example_is_sound():
    for command in (["validate", "--strict"], ["explore", "--strict"], ["test"]):
        done = run(*command, cwd=EXAMPLE)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_inventory_of_the_example():
    listed = json.loads(run("fleet", "--format", "json", cwd=EXAMPLE).stdout)
    workflows = {each["name"]: each for each in listed["workflows"]}
    merge = workflows["review"]["effects"][-1]
    assert (merge["kind"], merge["target"], merge["gates"]) == (
        "critical",
        "example/shop",
        ["gate"],
    )
    assert merge["startedBy"] == ["anyone on github"]
    assert workflows["fix"]["effects"][0]["startedBy"] == ["trusted senders on github"]
    assert [(each["from"], each["via"], each["to"]) for each in listed["links"]] == [
        ("fix.yml", "pull_request.opened", "review.yml"),
        ("merged.yml", "workflow.run", "announce.yml"),
        ("review.yml", "pull_request.closed", "merged.yml"),
        ("upkeep.yml", "issues.opened", "fix.yml"),
    ]
    assert listed["loops"] == []


def test_children_come_first_and_their_caps_add_up(tmp_path):
    def daily(*steps):
        return flow(
            "schedule: { cron: '0 9 * * *', timezone: UTC }", *steps, top="maxRunCostUsd: 2\n"
        )

    project(
        tmp_path,
        a=daily(THINK, "workflow.run: { workflow: wf_y }"),
        b=daily(THINK, "workflow.run: { workflow: wf_z }"),
        y=flow(HOOK, THINK, top="maxRunCostUsd: 3\n"),
        z=flow(HOOK, THINK),
    )
    keys = "name", "runsPerMonth", "mostAgentCalls", "mostUsdPerRun", "mostUsdPerMonth"
    assert [tuple(map(each.get, keys)) for each in api.fleet(tmp_path, now=NOW)["workflows"]] == [
        ("y", None, 1, 3, None),
        ("a", 31, 2, 5, 155),
        ("z", None, 1, None, None),
        ("b", 31, 2, None, None),
    ]
    assert "no cap on a child" in run("fleet", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("schedule", "runs"),
    [
        ("cron: '* * * * *'", 44_640),
        ("cron: '0 9 * * 1-5'", 23),
        ("cron: '0 0 1 1 *'", 1),
        ("cron: '0 12 * * *', until: '2027-01-07T00:00:00Z'", 3),
        ("cron: '0 9 * * *', enabled: false", 0),
    ],
)
def test_runs_a_month(schedule, runs, tmp_path):
    project(tmp_path, a=flow(f"schedule: {{ {schedule}, timezone: UTC }}", THINK))
    assert api.fleet(tmp_path, now=NOW)["workflows"][0]["runsPerMonth"] == runs


def test_a_link_that_turns_on_something_unknown_is_only_possible(tmp_path):
    by_ada = "when: { path: trigger.payload.sender.login, op: eq, value: ada }"
    flows = {
        "b": flow(on("issue_comment", by_ada), THINK),
        "c": flow(on("issue_comment", f"when: {NO_BOTS}"), THINK),
    }
    project(tmp_path, a=flow(HOOK, comment(issue_number=1)), **flows)
    links = {(each["to"][-5:], each["certain"]) for each in api.fleet(tmp_path)["links"]}
    assert links == {("b.yml", False), ("c.yml", True)}


def test_markdown_keeps_the_user_s_text_as_text(tmp_path):
    project(
        tmp_path, a=flow(HOOK, call("slack.post_message", channel=f"a|`[b](c) {TOKEN}", text="t"))
    )
    row = next(
        e
        for e in run("fleet", "--format", "markdown", cwd=tmp_path).stdout.splitlines()
        if "slack" in e
    )
    assert "`a\\|\u02cb[b](c) " in row
    assert TOKEN[8:20] not in row


def test_a_workflow_with_errors_is_listed_and_fails_the_command(tmp_path):
    done = run("fleet", cwd=project(tmp_path, a=flow(HOOK, "agent.run: { promt: p }", comment())))
    assert (done.returncode, "createComment" in done.stdout) == (1, True)
    assert "a.yml is only partly listed" in done.stderr


def test_a_folder_is_drawn_with_its_loops(loop):
    assert run("graph", loop).stdout.count('==>|"issue_comment.created"|') == 2
    assert "a loop that never ends" in run("graph", loop, "--format", "dot").stdout


def test_diff_asks_for_attention_on_a_new_link_and_loop(tmp_path):
    project(tmp_path, a=bot("@a", "@b"), b=bot("@b", "done"))
    for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]):
        git(tmp_path, *arguments)

    def flagged(writes):
        project(tmp_path, a=bot("@a", "@b"), b=bot("@b", writes))
        [file] = json.loads(run("diff", "--base", "main", "--format", "json", cwd=tmp_path).stdout)[
            "files"
        ]
        return [e["message"] for e in file["changes"] if e["attention"] and e["topic"] == "trigger"]

    assert flagged("finished") == []
    assert flagged("@a") == [
        "a new loop: `b.yml` and `a.yml` start each other for ever",
        "the step `step-1` of `b.yml` now starts `a.yml`, by `issue_comment.created`",
    ]


def test_links_are_cut_short_only_among_many_files_and_never_in_silence(tmp_path):
    project(tmp_path, **{f"w{at}": flow(on("issue_comment"), comment()) for at in range(101)})
    result = run("fleet", tmp_path, "--format", "json")
    listed = json.loads(result.stdout)
    assert len(listed["links"]) == 101 * 100
    assert all(each["effects"][0]["hasMoreLinks"] for each in listed["workflows"])
    assert "only 100 links are listed for 101 writes" in result.stderr
    assert run("graph", tmp_path).stdout.count("starts more than are drawn") == 101
    one = api.fleet(tmp_path / "w4.yml")
    assert len(one["links"]) == 101 + 100
    assert not one["workflows"][0]["effects"][0]["hasMoreLinks"]
