import json

import pytest

from cli.test_validate import HINTED, TYPO, WARNED, as_json, write
from support import run, workflow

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
    ],
    ids=range(13),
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
