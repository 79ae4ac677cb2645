import json

import pytest

from cli.folders import HINTED, TYPO, WARNED, as_json, write
from support import run, workflow
from tangle_lang.catalog.store import empty_document, render_document
from tangle_lang.workspace.workspace import Workspace

BRIEF = workflow("- agent.run: { profile: p, prompt: '${trigger.brief} ${trigger.topic}' }\n")


def findings(folder, *arguments):
    return [
        (each["file"], each["severity"], each["code"])
        for each in as_json(*arguments, cwd=folder)["diagnostics"]
    ]


def test_severities_and_exclusions(tmp_path):
    settings = 'exclude = ["old/"]\n[severity]\nunknown_step = "off"\nunsigned_notify = "error"\n'
    write(
        tmp_path,
        {"tangle-lang.toml": settings, "a/w.yml": WARNED, "a/h.yml": HINTED, "old/t.yml": TYPO},
    )
    assert findings(tmp_path) == [("a/h.yml", "error", "unsigned_notify")]
    assert findings(tmp_path / "a") == [("h.yml", "error", "unsigned_notify")]
    assert findings(tmp_path, "old/t.yml") == [("old/t.yml", "error", "unknown_key")]


@pytest.mark.parametrize(
    ("key", "content"),
    [("sample", {"brief": "text"}), ("schema", {"type": "object", "properties": {"brief": {}}})],
)
def test_a_webhook_body_can_be_typed_for_some_files(tmp_path, key, content):
    settings = (
        f'\ufeff[[payloads]]\r\ntrigger = "webhook"\r\nfiles = ["a.yml"]\r\n{key} = "body.json"\r\n'
    )
    write(
        tmp_path,
        {
            "tangle-lang.toml": settings,
            "body.json": json.dumps(content),
            "a.yml": BRIEF,
            "b.yml": BRIEF,
        },
    )
    assert findings(tmp_path) == [("a.yml", "warning", "unknown_field")]


@pytest.mark.parametrize(
    ("settings", "line", "column", "words"),
    [
        ("# exlude = 1\nexlude = []", 2, 1, "did you mean `exclude`?"),
        ('exclude = ["a", 5]', 1, 17, "must be text"),
        ('rejudge-guards = "yes"', 1, 18, "must be `true` or `false`"),
        ('[severity]\nunknown_step = "off"\nunknown_feild = "off"', 3, 1, "`unknown_field`"),
        ('severity = { unknown_step = "warn" }', 1, 29, "`warning`"),
        ("exclude = [\n=", 2, 1, "not valid TOML"),
        ('[[payloads]]\ntrigger = "webhook"\nsample = "gone.json"', 3, 10, "cannot read"),
        ('exclude = ["a", "!"]', 1, 17, "not a valid pattern"),
        ("exclude = " + "[" * 5000 + "]" * 5000, 1, 1, "too deeply nested"),
        ("a." * 30_000 + "a = 1", 1, 1, "too deeply nested"),
        (f'exclude = ["{"*a" * 25}"]', 1, 12, "more than 6 wildcards"),
        ('[[payloads]]\ntrigger = "webhook"\nsample = "list.json"', 3, 10, "one JSON object"),
        ('[[payloads]]\ntrigger = "webhook"\nschema = "a.yml"', 3, 10, "not valid JSON"),
        ('catalog = "hub/catalogue.json"', 1, 11, "there is no catalog at hub/catalogue.json"),
        ('[workflows]\nwf_1 = "gone.yml"', 2, 8, "there is no file gone.yml"),
        ('[[payloads]]\ntrigger = "webhook"', 2, 11, "needs `sample`, `schema` or `trusted`"),
        ('[[outputs]]\ntool = "a.b"\nsample = "gone.json"', 3, 10, "cannot read"),
    ],
    ids=range(17),
)
def test_a_mistake_is_one_positioned_error(tmp_path, settings, line, column, words):
    write(tmp_path, {"tangle-lang.toml": settings, "a.yml": TYPO, "b.yml": TYPO, "list.json": "[]"})
    for paths in (["a.yml", "b.yml"], ["."]):
        done = run("validate", *paths, "--format", "json", cwd=tmp_path)
        (fault,) = json.loads(done.stdout)["diagnostics"]
        assert (done.returncode, fault["line"], fault["column"]) == (2, line, column)
        assert fault["file"].endswith("tangle-lang.toml")
        assert words in f"{fault['message']} {fault['help']}"


def test_an_oversized_sample_is_refused(tmp_path):
    settings = '[[payloads]]\ntrigger = "webhook"\nsample = "s.json"'
    write(tmp_path, {"tangle-lang.toml": settings, "s.json": "{}" + " " * 2**21, "a.yml": BRIEF})
    assert "larger than the limit of 2 MiB" in run("validate", "a.yml", cwd=tmp_path).stdout


FIRST_RELEASE = """\
exclude = ["drafts/"]
rejudge-guards = false
catalog = ".tangle/catalog.json"

[severity]                  # error, warning, hint or off
step_id_in_if = "error"
unsigned_notify = "error"

[[payloads]]
trigger = "webhook"         # or a provider, with an optional `event`
files = ["briefs/*.yml"]    # left out, every workflow
sample = "brief.json"       # or: schema = "brief.schema.json"
"""
"""This uses every key that the first release had."""


def test_a_configuration_of_the_first_release_opens_whole(tmp_path):
    files = {"briefs/a.yml": BRIEF, "b.yml": BRIEF, "c.yml": HINTED, "drafts/d.yml": TYPO}
    settings = {
        "brief.json": '{"brief": ""}',
        ".tangle/catalog.json": render_document(empty_document()),
    }
    write(tmp_path, {"tangle-lang.toml": FIRST_RELEASE, **settings, **files})
    assert findings(tmp_path) == [
        ("c.yml", "error", "unsigned_notify"),
        ("briefs/a.yml", "warning", "unknown_field"),
    ]
    assert not Workspace().environment(str(tmp_path / "b.yml")).rejudge_guards
    done = run("validate", "--strict", "b.yml", cwd=tmp_path)
    assert done.returncode == 0
    assert "tangle-lang.toml:6: the code `step_id_in_if` is retired" in done.stderr


def test_a_merged_code_sets_only_the_findings_that_it_named(tmp_path):
    step = "- agent.run: { profile: p, prompt: '${trigger.payload.brief} ${steps[0].txt}' }"
    files = {"a.yml": workflow(f"- agent.run: {{ profile: p, prompt: Go. }}\n{step}")}
    for lines, severities in (
        ('payload_of_webhook = "off"', ["warning"]),
        ('payload_of_webhook = "error"', ["error", "warning"]),
        ('payload_of_webhook = "warning"\nunknown_field = "error"', ["warning", "error"]),
    ):
        write(tmp_path, {"tangle-lang.toml": f"[severity]\n{lines}\n", **files})
        assert findings(tmp_path) == [("a.yml", each, "unknown_field") for each in severities]
    assert "retired" not in run("validate", cwd=tmp_path).stderr
    assert "part of `unknown_field`" in run("explain", "payload_of_webhook").stdout


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8-sig"])
def test_json_may_be_saved_as_windows_saves_it(tmp_path, encoding):
    settings = '[[payloads]]\ntrigger = "webhook"\nsample = "s.json"'
    catalog = render_document(empty_document())
    saved = {"s.json": '{"brief": "é"}', ".tangle/catalog.json": catalog}
    write(tmp_path, {name: text.encode(encoding) for name, text in saved.items()})
    write(tmp_path, {"tangle-lang.toml": settings, "a.yml": BRIEF})
    assert findings(tmp_path) == [("a.yml", "warning", "unknown_field")]
    write(tmp_path, {"a.json": run("compile", "a.yml", cwd=tmp_path).stdout.encode(encoding)})
    assert Workspace().workflow(str(tmp_path / "a.json")).program.name == "example"


def test_trust_and_outputs_reach_the_workflows_that_they_are_for(tmp_path):
    settings = """
        [[payloads]]
        trigger = "webhook"
        files = ["ours.yml"]
        trusted = true

        [[outputs]]
        tool = "github.pulls.list"
        sample = "pulls.json"
    """
    write(tmp_path, {"tangle-lang.toml": settings, "pulls.json": '[{"number": 1}]'})
    ours, other = (Workspace().environment(str(tmp_path / n)) for n in ("ours.yml", "other.yml"))
    assert (set(ours.trusted), set(other.trusted)) == ({("webhook", None)}, set())
    assert list(other.outputs["github.pulls.list"].item.fields) == ["number"]


@pytest.mark.parametrize(
    ("setting", "flag", "expected"),
    [("", None, True), ("false", None, False), ("false", True, True), ("true", False, False)],
)
def test_a_flag_beats_the_setting_for_guards(tmp_path, setting, flag, expected):
    write(tmp_path, {"tangle-lang.toml": setting and f"rejudge-guards = {setting}"})
    environment = Workspace(rejudge_guards=flag).environment(str(tmp_path / "a.yml"))
    assert environment.rejudge_guards is expected
