import json

import pytest

from cli.folders import write
from support import compiled, found, run, workflow

HTTP = "http: { hosts: [a.example.com] }"


def agent(settings):
    role = "" if "profile" in settings else "profile: p, "
    return f"- agent.run: {{ prompt: go, {role}{settings} }}"


@pytest.mark.parametrize(
    ("settings", "key", "advice"),
    [
        (f"placement: auto, {HTTP}, source: {{ repo: a/b }}", "http", "split the step"),
        ("placement: auto, objects: { prefixes: [a] }, harness: opencode", "objects", "split"),
        (f"placement: sandbox, {HTTP}", "http", "placement: worker"),
        ("placement: inference, source: { repo: a/b }", "source", "placement: sandbox"),
        ("placement: inference, connections: [github]", "connections", "placement: worker"),
        ("placement: worker, ask: true", "ask", "placement: sandbox"),
        ("placement: worker, topology: { loop: {} }, maxRounds: 2", "maxRounds", "sandbox"),
        ("placement: worker, profile: { tools: { web: false, bash: true } }", "bash", "sandbox"),
        ("placement: worker, model: a/b, profile: { model: { default: c/d } }", "model", "sandbox"),
    ],
)
def test_a_placement_that_cannot_do_the_work_is_refused(settings, key, advice):
    result = compiled(agent(settings))
    (finding,) = [each for each in result.diagnostics if each.code == "refused_placement"]
    assert (finding.severity, result.source[finding.span]) == ("error", key)
    assert advice in finding.help


@pytest.mark.parametrize(
    "settings",
    [
        f"placement: auto, {HTTP}, connections: [github], ask: false",
        "placement: worker, objects: { prefixes: [a], mode: readwrite }",
        "placement: inference, profile: { tools: { bash: false }, prompt: { instructions: [i] } }",
        'placement: inference, model: "${trigger.m}", profile: { model: { default: c/d } }',
        "placement: auto, harness: grok",
        HTTP,
    ],
)
def test_any_other_is_accepted(settings):
    assert found(agent(settings)) == []


def test_the_ir_keeps_a_step_out_of_a_sandbox(tmp_path):
    write(tmp_path, {"w.yml": workflow(agent("placement: auto"))})
    ir = run("compile", "w.yml", cwd=tmp_path).stdout
    write(tmp_path, {"ir.json": ir})
    assert ("harness" in ir, run("run", "ir.json", cwd=tmp_path).returncode) == (False, 0)


def test_a_stored_ir_opens_though_its_placement_is_now_refused(tmp_path):
    write(tmp_path, {"w.yml": workflow(agent("placement: sandbox"))})
    ir = run("compile", "w.yml", cwd=tmp_path).stdout
    assert '"sandbox"' in ir
    write(tmp_path, {"ir.json": ir.replace('"sandbox"', '"inference"')})
    assert run("run", "ir.json", cwd=tmp_path).returncode == 0


MAIL = "- integration.invoke: { path: gmail.send, input: { to: '${@}', subject: s, body: b } }"
PICK = "- { id: a, agent.run: { profile: p, prompt: '${trigger.text}' } }\n"


@pytest.mark.parametrize(
    ("steps", "trust", "severity"),
    [
        (MAIL.replace("@", "trigger.to"), "", "hint"),
        (MAIL.replace("@", "trigger.to"), "trusted = false", "warning"),
        (PICK + MAIL.replace("@", "steps.a.text"), "", "warning"),
        ("- workflow.run: { workflow: '${trigger.to}' }", "", "warning"),
    ],
)
def test_a_hook_s_caller_may_choose_a_recipient(tmp_path, steps, trust, severity):
    settings = trust and f'[[payloads]]\ntrigger = "webhook"\n{trust}'
    write(tmp_path, {"w.yml": workflow(steps), "tangle-lang.toml": settings})
    report = json.loads(run("validate", "w.yml", "--format", "json", cwd=tmp_path).stdout)
    findings = report["diagnostics"]
    assert [e["severity"] for e in findings if e["code"] == "outside_data_picks_target"] == [
        severity
    ]
