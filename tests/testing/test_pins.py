"""Pins notice a change in what a workflow does, and nothing else."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import run, workflow
from tangle_lang import api
from tangle_lang.base.source import Source
from tangle_lang.runtime.acts import Act
from tangle_lang.runtime.outcome import Outcome
from tangle_lang.testing.pins.changes import pin_differences
from tangle_lang.testing.pins.records import PinnedRun, Pins
from tangle_lang.testing.pins.storing import read_pins, write_pins

STEPS = """
- { id: look, integration.invoke: { path: github.pulls.get, input: { owner: acme, repo: lib } } }
- id: gate
  decision: { title: Go?, options: [go, stop], timeout: 7d, onTimeout: default, default: go }
- id: merge
  integration.invoke: { path: github.pulls.merge, input: { owner: acme, repo: api } }
"""
TESTS = """\
workflow: w.yml
cases:
  # my comment
  - { name: silence, pinned: true }
  - { name: answered, pinned: true, answers: { gate: { choice: go } } }
  - { name: mine, expect: { status: succeeded } }
"""


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.pins = folder / "w.test.pins"
        (folder / "w.yml").write_text(workflow(STEPS))
        (folder / "w.test.yml").write_text(TESTS)
        assert self.test("--update").returncode == 0

    def test(self, *options):
        return run("test", *options, cwd=self.folder)

    def edit(self, old, new, name="w.yml"):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def changes(self):
        return [each["message"] for each in api.test(self.folder)["changes"]]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_change_is_told_once_and_only_update_writes(project):
    before = project.pins.read_text()
    project.edit("repo: api", "repo: web")
    done = project.test()
    assert done.returncode == 1
    assert done.stdout.count("`merge.input.repo`: `api` → `web`, in 2 cases") == 1
    assert project.pins.read_text() == before

    done = project.test("--update")
    assert (done.returncode, "`api` → `web`, in 2 cases" in done.stdout) == (0, True)
    assert project.pins.read_text() == before.replace("repo: api", "repo: web")
    assert (project.folder / "w.test.yml").read_text() == TESTS
    assert project.test().returncode == 0


def test_a_new_read_and_a_rename_change_no_pin(project):
    before = project.pins.read_text()
    read = "{ id: me, needs: [], integration.invoke: { path: github.users.getAuthenticated } }"
    project.edit("  - id: gate", f"  - {read}\n  - id: gate")
    project.edit("id: merge", "id: land")
    assert project.test().returncode == project.test("--update").returncode == 0
    assert project.pins.read_text() == before


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("7d", "7m", "`gate.timeout`: `7d` → `7m`, in 2 cases"),
        ("repo: lib", "repo: web", "`look.input.repo`: `lib` → `web`, in 2 cases"),
        ("do:", "maxRunCostUsd: 9\ndo:", "`workflow.maxRunCostUsd`: nothing → `9`, in 1 case"),
    ],
)
def test_timeouts_changed_reads_and_settings_are_noticed(project, old, new, told):
    project.edit(old, new)
    assert project.changes()[0] == told


def test_a_missing_pin_and_one_without_a_case_fail(project):
    project.edit("name: silence", "name: quiet", "w.test.yml")
    failed = {
        c["name"]: c["pin"]["status"] for c in api.test(project.folder)["cases"] if "pin" in c
    }
    assert failed == {"quiet": "missing", "silence": "orphaned"}
    assert project.test("--update").returncode == project.test().returncode == 0
    project.pins.unlink()
    assert api.test(project.folder)["failed"] == 2


def test_the_last_pin_takes_its_file_with_it(project):
    project.edit("pinned: true", "expect: { status: succeeded }", "w.test.yml")
    assert project.test().returncode == 1
    assert project.test("--update").returncode == 0
    assert not project.pins.exists()


def test_update_accepts_one_case_and_no_broken_expectation(project):
    project.edit("repo: api", "repo: web")
    [_, case, _] = json.loads(project.test("--format=json").stdout)["cases"]
    assert case["pin"]["new"] == case["pin"]["old"].replace("api", "web") != case["pin"]["old"]
    project.test("--update", "--case", "answered")
    assert project.changes() == ["`merge.input.repo`: `api` → `web`, in 1 case"]
    project.edit("onTimeout: default, default: go", "onTimeout: fail")
    assert project.test("--update").returncode == 1


def test_damaged_pins_are_refused_and_later_ones_are_kept(project):
    good = project.pins.read_text()
    project.pins.write_text(good.replace("cases:", "<<<<<<< HEAD\ncases:"))
    assert "is damaged" in project.test().stdout
    assert project.test("--update").returncode == 0
    assert project.pins.read_text() == good
    project.pins.write_text(later := good.replace("version: 1", "version: 2"))
    assert "upgrade tangle-lang" in project.test("--update").stdout
    assert project.pins.read_text() == later


def test_pins_survive_a_windows_checkout(project):
    project.pins.write_bytes(b"\xef\xbb\xbf" + project.pins.read_bytes().replace(b"\n", b"\r\n"))
    assert project.test().returncode == 0


def test_credentials_are_never_written(project):
    project.edit("repo: api", "repo: api, password: hunter2hunter2, note: 'use hunter2hunter2'")
    assert project.test("--update", "--show-secrets").returncode == 0
    assert "hunter2" not in project.pins.read_text()
    assert project.test().returncode == 0


TEXTS = st.text(st.characters(max_codepoint=0x2FFFF, exclude_categories=["Cs"]), max_size=8)
KEYS = st.sampled_from(["a", "b", "a.b", "like", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(VALUES, st.integers(0, 10**9)), max_size=4), TEXTS.filter(bool))
def test_any_pin_reads_back(calls, name):
    acts = tuple(Act("write", "s", "notify", {"payload": value}, at) for value, at in calls)
    pin = (PinnedRun(Outcome("failed", "STEP_FAILED", 61_001, acts, {"k": calls and calls[0][0]})),)
    stored = read_pins(Source(write_pins(Pins(None, {name: pin})), "w.test.pins"))
    assert pin_differences(stored.by_case[name], pin) == []


def test_the_order_of_a_set_or_of_the_keys_in_a_json_body_changes_no_pin():
    def pin(approvers, parts, body):
        resolve = {"approvers": approvers, "match": {"all": [{"path": e} for e in parts]}}
        acts = (
            Act("question", "gate", "decision", {"resolve": resolve}),
            Act("write", "post", "fetch", {"method": "POST", "body": body}),
        )
        return (PinnedRun(Outcome("succeeded", acts=acts)),)

    old = pin(["U1", "U2"], "ab", '{"a":1,"b":[1,2]}')
    assert pin_differences(old, pin(["U2", "U1"], "ba", '{"b": [1, 2], "a": 1}')) == []
    found = pin_differences(old, pin(["U1", "U3"], "ab", '{"a":"1","b":[2,1]}'))
    assert [each.path for each in found] == [
        "gate.resolve.approvers[1]",
        "post.body.a",
        "post.body.b[0]",
        "post.body.b[1]",
    ]


def test_update_keeps_the_line_breaks_of_the_pins(project):
    before = project.pins.read_bytes().replace(b"\n", b"\r\n")
    project.pins.write_bytes(before)
    project.edit("repo: api", "repo: web")
    assert project.test("--update").returncode == 0
    assert project.pins.read_bytes() == before.replace(b"repo: api", b"repo: web")
