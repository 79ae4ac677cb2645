"""No command that describes a workflow repeats a credential that is written in it."""

import pytest

from support import run, workflow
from tangle_lang.base.redaction import Secrets, redact

SECRET = "q7Zx" * 9
PLAIN = workflow("""
- id: a
  agent.run: { profile: p, prompt: Go }
- id: b
  notify: { url: "https://a.example.com/" }
""")
LEAKY = workflow(f"""
- id: a
  agent.run:
    profile: p
    prompt: "Use\\nghp_{SECRET} or Bearer {SECRET} at https://me:{SECRET}@a.example.com"
    env: {{ DB_PASSWORD: {SECRET} }}
- id: b
  if: {{ path: trigger.key, op: neq, value: "a\\nghp_{SECRET}" }}
  notify:
    url: "https://hooks.slack.com/services/T1/B1/{SECRET}?access_token={SECRET}"
    payload: {{ x-api-key: {SECRET} }}
""")


@pytest.fixture
def folder(tmp_path):
    for name, text in {"a": PLAIN, "b": LEAKY, "c": LEAKY.replace("Zxq7Zx", "Zxq7Zy")}.items():
        (tmp_path / f"{name}.yml").write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    "command",
    ["diff a.yml b.yml", "diff b.yml a.yml --format json", "graph b.yml", "run b.yml --verbose"],
)
def test_no_command_echoes_one(folder, command):
    done = run(*command.split(), cwd=folder)
    assert done.returncode == 0
    assert SECRET[:4] not in done.stdout + done.stderr


@pytest.mark.parametrize("command", ["diff a.yml b.yml", "graph b.yml --format svg"])
def test_show_secrets_prints_them(folder, command):
    assert f"ghp_{SECRET}" in run(*command.split(), "--show-secrets", cwd=folder).stdout


def test_diff_says_that_one_has_changed(folder):
    said = run("diff", "b.yml", "c.yml", cwd=folder).stdout
    assert "~ `a` `env.DB_PASSWORD`: a credential in it has changed" in said


def test_what_only_names_a_credential_is_shown():
    config = {
        "secret": "wns_1",
        "token": "${trigger.token}",
        "pageToken": "second-page",
        "url": "https://a.example.com:8443/?token=${trigger.token}&tenant=northwind",
        "source": "const token = input.token;",
    }
    assert Secrets().hide(config) == config


def test_overlapping_credentials_keep_their_length():
    assert redact(f"Bearer ghp_{SECRET}!") == f"Bearer {'*' * 40}!"
