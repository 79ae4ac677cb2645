"""Credentials are hidden as values, wherever and however they are printed."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cli.folders import write
from support import run, workflow
from tangle_lang import api
from tangle_lang.base.redaction import HIDDEN, Secrets


@pytest.mark.parametrize(
    "holder",
    [
        {"env": {"DB_PASSWORD": "FAKE-value"}},
        {"env": {"STRIPE_KEY": "FAKE-value"}},
        {"url": "https://example.com/?a=1&token=FAKE-value"},
        *(
            {name: "FAKE-value"}
            for name in ("db_pass", "PASS", "AUTH", "API_KEY_2", "GITHUB_TOKEN_RO", "PASSWORD2")
        ),
        {"password": {"value": "FAKE-value"}},
        {"credentials": {"user": "me", "key": "FAKE-value"}},
        {"url": "redis://:FAKE-value@example.com"},
        {"url": "https://example.com/?a=1&X-Amz-Signature=FAKE-value"},
        {"url": "https://example.com/?auth=FAKE-value"},
        {"url": "https://example.com/#access_token=FAKE-value"},
        {"prompt": "Run curl -u me:FAKE-value https://example.com"},
        {"source": 'const apiKey = "FAKE-value";'},
        {"prompt": "Run DB_PASSWORD=FAKE-value make"},
        {"if": {"path": "trigger.token", "op": "in", "value": ["FAKE-value"]}},
        {"signingKeys": {"wns_1": {"value": "FAKE-value"}}},
    ],
)
def test_a_value_is_hidden_wherever_it_turns_up(holder):
    secrets = Secrets()
    assert "FAKE" not in json.dumps(secrets.hide(holder))
    assert secrets.hide(["it is FAKE-value!"]) == ["it is **********!"]
    assert Secrets(show=True).hide(holder) == holder


@pytest.mark.parametrize(
    "text",
    [
        "postgres://me:a@FAKE@example.com/db",
        "https://FAKE0123456789@example.com/1",
        "https://example.com/?a=1&password=a!b$FAKE&b=2",
        "https://example.com/?a=1&token=FAKE1",
        "Authorization: Basic FAKEFAKE==",
        "mysql --password FAKE123",
    ],
)
def test_a_credential_is_known_by_where_it_stands(text):
    assert "FAKE" not in Secrets().hide_text(text)


def test_what_is_no_credential_is_shown():
    data = {
        "env": {"TOKEN_LIMIT": "4096", "BYPASS": "all of it", "GIT_AUTHOR": "Some Body"},
        "verdict": {"pass": "second", "key": "ENG-1234", "auth": "oauth"},
        "urls": ["ssh://git@example.com:22/a@b", "https://example.com/?code=404&monkey=capuchins"],
        "prompt": "Add a --token option. Basic authorization is enough.",
    }
    assert Secrets().hide(data) == data


def test_an_ordinary_word_is_hidden_only_where_it_is_the_whole_value():
    data = {"password": "test", "copy": "test", "file": "a.test.yml", "maxTokens": 4096}
    assert Secrets().hide(data) == data | {"password": HIDDEN, "copy": HIDDEN}


def test_a_password_that_is_also_the_name_of_a_step_leaves_the_report_whole():
    secrets = Secrets()
    secrets.learn({"do": [{"env": {"DB_PASSWORD": "postgres"}}, {"id": "postgres"}]})
    data = {"step": "postgres", "password": "postgres", "token": "failed", "status": "failed"}
    assert secrets.hide(data) == data | {"password": HIDDEN, "token": HIDDEN}


def test_a_placeholder_is_no_credential():
    data = {"token": "<placeholder token>", "text": "<placeholder ask.text>"}
    assert Secrets().hide(data) == data


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(max_size=80).filter(lambda tail: "${" not in tail), st.integers(16, 100))
def test_escaping_and_cutting_do_not_disguise_a_value(tail, cut):
    secrets, secret = Secrets(), f"FAKE1{tail}"
    secrets.learn({"token": secret})
    for text in (json.dumps({"a": secret}, ensure_ascii=False), f"got {secret[:cut]}..."):
        hidden = secrets.hide_text(text)
        assert len(hidden) == len(text)
        assert "FAKE1" not in hidden or not tail


LINES = [
    "env: { DB_PASSWORD: FAKEvalue1, CI: true }",
    'env: { DB_PASSWORD: "FAKE\\u0076alue\\" FAKE", CI: true }',
    "env: { DB_PASSWORD: 'FAKE''FAKE', CI: true }",
    "env: { A: &a FAKEvalue1, CI: true, DB_PASSWORD: *a }",
    "env: { DB_PASSWORD: FAKEvalue1 CI: [ }",
    "env: { DB_PASSWORD: FAKE }\n      timeout: FAKE",
    f"env: {{ DB_PASSWORD: {'FAKE1' * 20} }}\n      timeout: {'FAKE1' * 20}",
    "env:\n        DB_PASSWORD:\n          - FAKEvalue1",
    "env: { DB_PASSWORD: 0123456789 }",
]


@pytest.mark.parametrize("style", ["annotated", "json", "sarif", "github", "concise"])
def test_validate_shows_none_in_any_format(tmp_path, style):
    step = "- agent.run:\n      profile: p\n      prompt: p\n      "
    write(tmp_path, {f"{n}.yml": workflow(f"{step}{line}\n") for n, line in enumerate(LINES)})
    printed = run("validate", "--format", style, cwd=tmp_path).stdout
    assert all(f"{n}.yml" in printed for n in range(len(LINES)))
    assert "FAKE" not in printed
    assert "123456789" not in printed
    assert "`0*" not in printed


def test_a_test_file_does_not_show_the_credential_of_its_workflow(tmp_path):
    text = workflow("- agent.run: { profile: p, prompt: p, env: { DB_PASSWORD: FAKEvalue1 } }\n")
    test = "workflow: w.yml\ncases: [{ name: a, expect: { output: FAKEvalue1, rn: [] } }]\n"
    write(tmp_path, {"w.yml": text, "w.test.yml": test})
    printed = run("validate", cwd=tmp_path).stdout
    assert "`rn`" in printed
    assert "FAKE" not in printed


def test_a_message_is_as_it_is_when_that_is_asked_for():
    token = "ghp_" + "FAKE" * 9
    text = workflow(f"- agent.run: {{ profile: p, prompt: p, timeout: {token} }}\n")
    assert any(token in each.message for each in api.validate(text))
    assert token in run("validate", "-", "--format", "json", "--show-secrets", stdin=text).stdout
    assert "FAKE" * 2 not in run("validate", "-", "--format", "json", stdin=text).stdout


def test_what_is_asked_for_as_it_is():
    text = workflow("- agent.run: { profile: p, prompt: p, env: { DB_PASSWORD: FAKEvalue1 } }\n")
    faulty = text.replace("prompt", "promt")
    assert "FAKEvalue1" in run("validate", "-", "--show-secrets", stdin=faulty).stdout
    assert "FAKEvalue1" in run("compile", "-", stdin=text).stdout
    assert "FAKEvalue1" in json.dumps(api.run(text))
    assert "FAKEvalue1" not in run("compile", "-", stdin=faulty).stderr


def test_generated_tests_hold_no_credential_and_pass(tmp_path):
    steps = """
    - if: { path: trigger.token, op: eq, value: FAKEvalue1 }
      agent.run: { profile: p, prompt: p, env: { DB_PASSWORD: FAKEvalue2 } }
    - agent.run: { profile: p, prompt: "${trigger.password}", env: { DB_PASSWORD: FAKEvalue3 } }
    """
    write(tmp_path, {"w.yml": workflow(steps)})
    done = run("test", "--init", "w.yml", cwd=tmp_path)
    written = "".join(each.read_text() for each in tmp_path.glob("w.test.*"))
    assert "FAKE" not in written + done.stdout + done.stderr
    assert run("test", cwd=tmp_path).returncode == 0
