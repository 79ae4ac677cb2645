"""A parent and its children, checked through the configuration that maps their ids."""

import pytest

from support import workflow
from tangle_lang import api

AGENT = "agent.run: { profile: p, prompt: p }"


def calls(name, passed="{}"):
    return f"- {{ id: call-{name}, workflow.run: {{ workflow: wf_{name}, input: {passed} }} }}\n"


def says(text):
    return f"- agent.run: {{ profile: p, prompt: '{text}' }}\n"


@pytest.fixture
def check(tmp_path):
    """Write a project, and give the errors and warnings of each file that has any."""

    def check(settings="", **files):
        ids = "".join(f'wf_{name} = "{name}.yml"\n' for name in files)
        (tmp_path / "tangle-lang.toml").write_text(f"[workflows]\n{ids}{settings}")
        (tmp_path / "body.json").write_text('{"extra": 1, "users": ["a"]}')
        for name, text in files.items():
            (tmp_path / f"{name}.yml").write_text(workflow(text))
        found = {name: api.validate(tmp_path / f"{name}.yml") for name in files}
        check.findings = {n: [d for d in ds if d.severity != "hint"] for n, ds in found.items()}
        return {name: [d.code for d in ds] for name, ds in check.findings.items() if ds}

    return check


def test_an_input_that_no_parent_passes(check):
    child = says("${trigger.plan} ${trigger.seats}")
    assert check(kid=child, top=calls("kid", "{ plan: a, seats: 1 }")) == {}
    assert check(kid=child, top=calls("kid", "{ plan: a }")) == {
        "kid": ["unknown_field"],
        "top": ["input_not_passed"],
    }
    assert check.findings["kid"][0].message == (
        "no workflow that runs this one passes `seats`, according to the parent's `input`"
    )
    assert check(kid=child, top="- workflow.run: { workflow: wf_kid }")["top"] == [
        "input_not_passed"
    ]


def test_a_misnamed_input_is_marked_at_its_key(check):
    check(kid=says("${trigger.accountId}"), top=calls("kid", "{ account_id: a }"))
    assert check.findings["top"][0].help == "write `accountId`"


def test_an_input_may_be_optional_or_come_from_elsewhere(check):
    optional = says('${default(trigger.extra, "")}') + "  if: { path: trigger.go, op: exists }\n"
    assert check(kid=optional, top=calls("kid")) == {}
    child = says("${trigger.extra}")
    assert check(kid=child, top=calls("kid"), other=calls("kid", "{ extra: 1 }")) == {}
    sample = '[[payloads]]\ntrigger = "webhook"\nfiles = ["kid.yml"]\nsample = "body.json"\n'
    assert check(sample, kid=child, top=calls("kid"), other=says("p")) == {}
    assert check(kid=child, top=says("wf_kid")) == {}


LOOPS = (
    "- foreach: { items: '${trigger.it}', do: { agent.run: { profile: p, prompt: '${item}' } } }"
)


@pytest.mark.parametrize(
    ("child", "literal", "code"),
    [
        (LOOPS, "[a, b]", "items_not_a_list"),
        (says("p") + "  if: { path: trigger.it, op: gt, value: 5 }", "7", "impossible_comparison"),
        (
            says("p") + "  if: { path: trigger.it, op: eq, value: true }",
            "true",
            "impossible_comparison",
        ),
        (says("${trigger.it.name}"), "{ name: n }", "unknown_field"),
        (says('${join(trigger.it, ",")}'), "[a]", "wrong_argument_type"),
    ],
)
def test_an_expression_arrives_as_text(check, child, literal, code):
    assert check(kid=child, top=calls("kid", f"{{ it: {literal} }}")) == {}
    assert check(kid=child, top=calls("kid", "{ it: '${trigger.x}' }")) == {
        "kid": [code],
        "top": ["wrong_input_type"],
    }


def test_only_the_parent_that_passes_text_is_blamed(check):
    good, bad = calls("kid", "{ it: [a] }"), calls("kid", "{ it: '${trigger.x}' }")
    assert check(kid=LOOPS, good=good, bad=bad) == {"bad": ["wrong_input_type"]}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("steps[0].text", None),
        ("steps[1].waited", None),
        ("steps[2].text", "unknown_field"),
        ("steps[1].text", "unknown_field"),
        ("steps.write.text", "unknown_field"),
    ],
)
def test_the_child_s_steps_type_the_parent_s_reads(check, path, expected):
    child = f"- {{ id: write, {AGENT} }}\n- wait.timer: {{ seconds: 60 }}"
    parent = calls("kid") + says(f'${{steps["call-kid"].{path}}}')
    assert check(kid=child, top=parent) == ({"top": [expected]} if expected else {})


def test_a_broken_relative_causes_no_finding(check):
    parent = calls("kid") + says('${steps["call-kid"].steps[3].text}')
    assert "top" not in check(kid=f"- {AGENT}\n- notify: [\n", top=parent)
    broken = "- workflow.run: { workflow: wf_kid, inputs: { plan: a } }"
    assert "kid" not in check(kid=says("${trigger.plan}"), top=broken, other=calls("kid"))


@pytest.mark.parametrize("child", ["kid", "unmapped"])
def test_a_call_that_cannot_be_checked_says_so(check, tmp_path, child):
    check(kid="- notify: [\n", top=calls(child))
    assert [each.code for each in api.validate(tmp_path / "top.yml")] == ["unchecked_child"]


def test_a_cycle(check):
    assert check(a=calls("a")) == {"a": ["child_nesting"]}
    deep_read = says('${steps["call-b"].steps[0].steps[0].steps[0].anything}')
    guarded = calls("a").replace("- { ", "- { if: { path: trigger.go, op: truthy }, ")
    assert check(a=calls("b") + deep_read, b=guarded, top=calls("a")) == {
        "a": ["child_nesting"],
        "b": ["child_nesting"],
    }
    assert [check.findings[name][0].severity for name in "ab"] == ["warning", "error"]


def test_depth(check):
    chain = {f"w{level}": calls(f"w{level + 1}") for level in range(9)}
    assert check(**chain, w9=says("p")) == {"w0": ["child_nesting"]}


def on_pulls(step):
    return f"on: {{ provider_event: {{ connection: github, event: pull_request }} }}\ndo:\n{step}"


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("repository.full_name", {}),
        ("repository.name", {"top": ["mismatched_input"]}),
        ("pull_request.title", {"kid": ["outside_data_picks_target"]}),
    ],
)
def test_what_a_parent_passes_is_judged_by_the_child_s_use(check, field, expected):
    child = "- agent.run: { profile: p, prompt: p, source: { repo: '${trigger.repo}' } }"
    passed = f"{{ repo: '${{trigger.payload.{field}}}', note: '${{trigger.payload}}' }}"
    assert check(kid=child, top=on_pulls(calls("kid", passed))) == expected


@pytest.mark.parametrize(("sought", "is_wrong"), [("SEV: 1", False), ("SEV1", True)])
def test_a_parent_s_guard_is_checked_against_the_child_s_prompt(check, sought, is_wrong):
    test = f"{{ path: 'steps[0].steps[0].text', op: contains, value: '{sought}' }}"
    parent = calls("kid") + f"- {{ if: {test}, {AGENT} }}"
    expected = {"top": ["unasked_verdict"]} if is_wrong else {}
    assert check(kid=says("End with SEV: 1 or SEV: 2."), top=parent) == expected


def test_each_call_passes_a_constant_that_the_child_tests_for(check):
    child = (
        "- { if: { path: trigger.env, op: eq, value: production }, wait.timer: { seconds: 60 } }"
    )
    assert check(kid=child, top=calls("kid", "{ env: staging }")) == {}
    assert check(kid=child, top=calls("kid", "{ env: prod }")) == {"top": ["impossible_comparison"]}


def test_each_call_passes_what_the_child_cannot_do_without(check):
    given = '{ channel: C1, text: "${trigger.text}" }'
    child = f"- integration.invoke: {{ path: slack.post_message, input: {given} }}"
    found = check(kid=child, one=calls("kid", "{ text: a }"), two=calls("kid", "{ note: a }"))
    assert found == {"two": ["input_not_passed"]}
