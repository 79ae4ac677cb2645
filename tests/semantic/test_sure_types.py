"""What the typer is sure of, and what it only takes for likely."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.json_strategies import QUICK, values
from support import compiled, workflow
from tangle_lang.base.types import ANY, NUMBER, STRING, array, exactly, record, union
from tangle_lang.catalog.github import payload_type
from tangle_lang.catalog.inference import type_of_value
from tangle_lang.workspace.file_systems import Disk
from tangle_lang.workspace.project import Project

FAILED = {"status": "failed", "error": "no"}
SCRIPT = 'script.run: { source: "export default () => ({ n: Number(Date()), s: `a` })" }'
AGENT = "agent.run: { profile: writer, prompt: Write. }"


def typed(fragment, **settings):
    analysis = compiled(fragment, **settings).analysis
    return analysis.typer, analysis.program.steps[0].action


@pytest.mark.parametrize(
    ("step", "possible", "impossible"),
    [
        (AGENT, [{"text": ""}, {"text": "", "costUsd": 1}], [{}, {"text": None}]),
        (
            "decision: { title: Go, options: [a, b] }",
            [{"choice": "a", "timedOut": False}],
            [{"choice": "a"}, {"choice": "c", "timedOut": False}],
        ),
        ("notify: { url: 'https://a.example' }", [{"status": 204}], [{"status": 500}, {}]),
        (
            "wait.timer: { seconds: 60 }",
            [{"waited": True, "seconds": 60}],
            [{"waited": True, "seconds": 61}],
        ),
        ("workflow.run: { workflow: wf_a }", [{"status": "succeeded", "steps": [1]}], [FAILED]),
        (SCRIPT, [{"n": None, "s": "a"}, {"n": 1, "s": "a", "logs": ""}], [{"n": 1}, None]),
        (
            f"parallel: {{ branches: [{AGENT}, {SCRIPT}] }}",
            [{"branches": [FAILED, {"status": "succeeded", "output": {"n": None, "s": "a"}}]}],
            [{"branches": [FAILED]}, {"branches": [FAILED, {}]}],
        ),
    ],
)
def test_documented_outputs(step, possible, impossible):
    typer, action = typed(f"- {step}")
    assert all(map(typer.success(action).sure.admits, possible))
    assert not any(map(typer.success(action).sure.admits, impossible))
    assert all(map(typer.output(action).sure.admits, [*possible, FAILED]))


def test_a_script_is_sure_of_more_than_is_likely():
    typer, action = typed('- script.run: { source: "export default () => ((x) => x)(1)" }')
    assert typer.success(action).kinds == ANY.kinds
    assert typer.success(action).sure.constants == (1,)


def test_a_sample_of_a_tool_binds_nothing():
    call = "- integration.invoke: { path: acme.get, input: {} }"
    typer, action = typed(call, outputs={"acme.get": type_of_value({"n": 1})})
    output = typer.output(action)
    assert output.field("n").kinds == {"number"}
    assert output.field("n").sure.admits("1")
    assert output.field("status").sure.admits("paid")
    assert output.field("n").origin == "the catalog"


def test_a_miss_in_a_likely_type_lists_only_its_own_fields():
    reader = "agent.run: { profile: writer, prompt: '${steps[0].missing}' }"
    (finding,) = compiled(f"- {SCRIPT}\n- {reader}").diagnostics
    assert "`n`" in finding.help
    assert "`error`" not in finding.help


SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


@pytest.mark.parametrize(
    ("key", "data", "is_trusted", "binds"),
    [
        ("sample", {"n": 1}, False, False),
        ("sample", {"n": 1}, True, False),
        ("schema", SCHEMA, False, False),
        ("schema", SCHEMA, True, True),
    ],
)
def test_only_the_schema_of_a_trusted_sender_binds(tmp_path, key, data, is_trusted, binds):
    (tmp_path / "b.json").write_text(json.dumps(data))
    (tmp_path / "a.yml").write_text(workflow(""))
    (tmp_path / "tangle-lang.toml").write_text(
        f'[[payloads]]\ntrigger = "webhook"\n{key} = "b.json"\ntrusted = {json.dumps(is_trusted)}'
    )
    environment = Project(str(tmp_path), Disk()).environment(str(tmp_path / "a.yml"))
    body = environment.payload_type("webhook", None)
    assert body.origin == f"the {key} b.json"
    assert body.field("extra") is None
    assert body.sure.admits({"n": 2, "extra": 1})
    assert [body.sure.admits(each) for each in ({"n": "2"}, {})] == [not binds] * 2


def test_github_is_sure_of_required_fields_and_of_no_enum():
    sure = payload_type("pull_request", ("closed",)).sure
    pull = sure.field("pull_request")
    assert {"number", "body", "state"} <= set(pull.required)
    assert [str(pull.field(name)) for name in ("number", "body", "state", "new")] == [
        *("number", "string | null", "string", "any")
    ]
    assert sure.field("action").values == ("closed",)
    assert payload_type("pull_request").sure.field("action").admits("added_next_year")


def test_a_sample_of_a_github_event_keeps_what_github_requires():
    on = "on: { provider_event: { connection: github, event: issues } }"
    typer, _ = typed(on, payloads={("github", "issues"): type_of_value({"a": 1})})
    assert "issue" in typer.trigger.sure.field("payload").required


def test_containers_and_unions_carry_what_is_sure():
    guess = NUMBER.with_sure(ANY).documented("A guess.")
    both = union(
        [record({"a": guess, "b": STRING}, required="ab"), record({"a": NUMBER}, required="a")]
    )
    assert array(both).is_sure
    assert not both.field("a").is_sure
    assert array(both).sure.admits([{"a": "text"}])
    assert not array(both).sure.admits([{"b": "text"}])


@QUICK
@given(st.lists(values, min_size=1, max_size=4))
def test_a_union_admits_each_member(samples):
    likely = union(type_of_value(0).with_sure(exactly(each)) for each in samples)
    assert all(map(likely.sure.admits, samples))
