"""However a stored file is damaged, a command gives a verdict or a message, and never crashes."""

import json
import re
import tomllib
from functools import reduce
from operator import getitem

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from cli.folders import write
from support import workflow
from tangle_lang.base.source import Source
from tangle_lang.cli.main import cli
from tangle_lang.syntax.loader import load

EXAMPLES = 60
WORKFLOW = workflow("""
    - { id: draft, agent.run: { profile: p, prompt: "Sum up ${trigger.topic}" }, onError: continue }
    - { id: gate, decision: { title: Go?, options: [merge, no], timeout: 1d, onTimeout: fail } }
    - id: fan
      foreach:
        items: [1, 2]
        do:
          integration.invoke:
            path: github.pulls.merge
            input: { owner: acme, repo: shop, pull_number: "${item}" }
    - { id: tell, notify: { url: "https://example.com/h", payload: { n: "${steps.draft.text}" } } }
""")
TESTS = """\
workflow: w.yml
cases:
  - { name: a, pinned: true, answers: { gate: { choice: merge, after: 1h } }, then: [{}] }
"""
SETTINGS = """\
severity = { unsigned_notify = "warning", host_not_allowed = "off" }
effects = [
  { tool = "github.pulls.*", kind = "critical" },
  { url = "https://example.com/*", kind = "read" },
  { workflow = "wf_a", kind = "write" },
]
require = [
  { name = "a", tool = "github.pulls.*", after = "decision", files = ["*.yml"], except = ["x"] },
  { name = "b", url = "https://example.com/*", outside-text = false },
  { name = "c", kind = "critical", never = true },
  { name = "d", push = true, never = true },
  { name = "e", max-run-cost-usd = 20 },
]
"""
MERGED = {"status": "succeeded", "output": {"merged": True}}
ROWS = [
    {"nodeId": "draft", "status": "failed", "error": {"message": "No"}, "costUsd": 0.5},
    {"index": 1, "kind": "decision", "status": "succeeded", "output": {"choice": "merge"}},
    {"nodeId": "fan", "status": "succeeded", "output": {"items": [MERGED, MERGED]}},
    {"nodeId": "tell", "status": "succeeded", "output": {"status": 200}},
]
RECORD = json.dumps({"data": {"status": "succeeded", "actionResults": ROWS}})

GONE = object()
JUNK = [
    *[GONE, None, True, False, 0, -1, 1.5, 10**400, 1e308, [], {}, [[]], [{}], [None], {"a": {}}],
    *["", " ", "a", "\0", "[", "!", "\\", "**", "../..", "a\nb", "${a}", "x" * 5000],
    *["failed", "waiting", "skipped", "tell at 9" + "9" * 400 + "d", "tell at 1x"],
]


def invoke(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


def as_toml(value, between=", "):
    if isinstance(value, dict):
        pairs = between.join(f"{json.dumps(k)} = {as_toml(v)}" for k, v in value.items())
        return pairs if between == "\n" else f"{{ {pairs} }}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


def replaced(data, path, junk):
    copy = json.loads(json.dumps(data))
    owner = reduce(getitem, path[:-1], copy)
    if junk is GONE:
        del owner[path[-1]]
    else:
        owner[path[-1]] = junk
    return copy


def damaged(name, text):
    """Texts with one value replaced or removed, or with a stretch cut out."""
    is_toml = name.endswith(".toml")
    data = tomllib.loads(text) if is_toml else load(Source(text)).root.value
    places = st.sampled_from(list(places_in(data))[1:])
    changed = st.builds(replaced, st.just(data), places, st.sampled_from(JUNK))
    written = changed.map(lambda each: as_toml(each, "\n") if is_toml else json.dumps(each))
    cuts = st.sampled_from([each.start() for each in re.finditer(r"\b", text)])
    cut = st.builds(lambda at, size: text[:at] + text[at + size :], cuts, st.integers(1, 80))
    return st.one_of(written, written, written, cut)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"w.yml": WORKFLOW, "w.test.yml": TESTS, "record.json": RECORD}
    write(tmp_path, files | {"tangle-lang.toml": SETTINGS})
    assert invoke("test", "--update").exit_code == 0
    assert invoke("check", "--trials", "1", "--write-baseline", "b.json").exit_code == 0
    return tmp_path


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("w.test.pins", "test"),
        ("w.test.pins", "test --update"),
        ("b.json", "check w.yml --trials 1 --baseline b.json"),
        ("b.json", "check w.yml --trials 1 --write-baseline b.json"),
        ("record.json", "run w.yml --from-run record.json"),
        ("tangle-lang.toml", "check --trials 1"),
        ("tangle-lang.toml", "fleet"),
    ],
)
def test_damage_gives_no_crash(project, name, command):
    assert invoke(*command.split()).exit_code < 2

    @settings(max_examples=EXAMPLES)
    @given(damaged(name, (project / name).read_text(encoding="utf-8")))
    def check(text):
        write(project, {name: text})
        done = invoke(*command.split())
        assert done.exit_code in (0, 1) or (done.exit_code == 2 and name in done.output)

    check()


@pytest.mark.parametrize(
    ("name", "old", "new", "status"),
    [
        ("record.json", "200", "9" * 400, 0),
        ("record.json", "200", "[" * 600 + "]" * 600, 2),
        ("record.json", '"index": 1', '"index": 1.0', 0),
        ("w.test.pins", "name: a", "name: 1.5", 1),
        ("w.test.pins", "id: fan", "id: []", 1),
    ],
    ids=["huge number", "deep list", "whole float", "number as name", "list as id"],
)
def test_damage_that_is_rarely_drawn(project, name, old, new, status):
    text = (project / name).read_text(encoding="utf-8")
    assert old in text
    write(project, {name: text.replace(old, new)})
    command = ["test"] if name.endswith(".pins") else ["run", "w.yml", "--from-run", name]
    assert invoke(*command).exit_code == status
