"""The rules of the platform's current reference, each at its boundary."""

import pytest

from support import compiled, found
from tangle_lang.catalog.inference import type_of_value

AGENT = "agent.run: { profile: p, prompt: p }"


def step(name, rest=""):
    return f"- {{ id: {name}, {AGENT}{rest and ', ' + rest} }}\n"


def reads(name):
    return f"{{ path: 'steps{name}.text', op: truthy }}"


DIAMOND = step("top") + step("left", "needs: [top]") + step("right", "needs: [top]")


@pytest.mark.parametrize(
    ("join", "read", "expected"),
    [
        ("all", ".left", []),
        ("all", "[2]", []),
        ("all_done", ".right", []),
        ("any", ".top", []),
        ("any_failed", "[0]", []),
        ("any", ".left", [("out_of_scope", "left")]),
        ("any_failed", "[2]", [("out_of_scope", "2")]),
        ("all", ".last", [("out_of_scope", "last")]),
        ("all", ".none", [("out_of_scope", "none")]),
    ],
)
def test_an_if_reads_the_steps_that_are_certain_to_run_first(join, read, expected):
    last = step("last", f"needs: [left, right], join: {join}, if: {reads(read)}")
    assert found(DIAMOND + last, hints=True) == expected


def test_the_place_in_the_list_means_nothing_to_an_if():
    assert found(step("b", f"needs: [a], if: {reads('[1]')}") + step("a", "needs: []")) == []
    assert found(step("a") + step("b", f"needs: [], if: {reads('.a')}")) == [("out_of_scope", "a")]


def test_an_if_that_only_a_back_edge_justifies_is_a_warning():
    def loop(read):
        head = step("head", f"needs: [{{ id: tail, when: {reads('.tail')} }}], if: {reads(read)}")
        return head + step("middle") + step("tail") + step("after")

    assert found(loop(".tail")) == [("if_reads_last_round", "tail")]
    assert found(loop(".middle")) == [("if_reads_last_round", "middle")]
    assert found(loop(".after")) == [("out_of_scope", "after")]
    assert found(loop(".head")) == [("out_of_scope", "head")]


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        (".left", []),
        ("[0]", []),
        (".right", [("step_not_awaited", "right")]),
        (".last", [("step_not_run", "last")]),
        (".none", [("out_of_scope", "none")]),
        ("[4]", [("out_of_scope", "4")]),
    ],
)
def test_a_guard_may_name_any_step_that_exists(read, expected):
    last = step("last", f"needs: [{{ id: left, when: {reads(read)} }}]")
    assert found(DIAMOND + last, hints=True) == expected


@pytest.mark.parametrize(
    ("first", "second", "is_contradiction"),
    [
        ("{ @, op: eq, value: 1 }", "{ @, op: neq, value: 1 }", True),
        ("{ @, op: neq, value: 1 }", "not: { @, op: neq, value: 1 }", True),
        # These hold together when the path is missing.
        ("not: { @, op: eq, value: 1 }", "not: { @, op: neq, value: 1 }", False),
        ("not: { @, op: neq, value: 1 }", "not: { @, op: neq, value: 2 }", False),
        ("not: { @, op: neq, value: 1 }", "not: { @, op: exists }", False),
    ],
)
def test_neq_is_not_the_opposite_of_eq(first, second, is_contradiction):
    both = f"if: {{ all: [{first}, {second}] }}".replace("@", "path: trigger.a")
    assert [code for code, _ in found(step("a", both))] == [
        "impossible_comparison"
    ] * is_contradiction


LOOP, FAN_OUT = "topology: { loop: {} }, maxRounds: 2", "topology: { fanout: { models: [a, b] } }"


@pytest.mark.parametrize(
    ("config", "field", "expected"),
    [
        (LOOP, "gatePassed", []),
        ("source: { repo: a/b }", "rounds", []),
        ("source: { repo: a/b }, topology: { single: {} }", "rounds", ["unknown_field"]),
        (FAN_OUT, "models[1].text", []),
        (FAN_OUT, "winner", []),
        (FAN_OUT, "models[2].text", ["unknown_field"]),
        (FAN_OUT, "rounds", ["unknown_field"]),
        (LOOP, "winner", ["unknown_field"]),
        ("size: small", "costUsd", []),
        ("size: small", "verdict", ["unknown_field"]),
    ],
)
def test_an_agent_gives_the_fields_of_its_topology(config, field, expected):
    text = f"""
        - {{ id: a, agent.run: {{ profile: p, prompt: p, {config} }} }}
        - agent.run: {{ profile: p, prompt: '${{steps.a.{field}}}' }}
    """
    assert [code for code, _ in found(text)] == expected


def test_work_counts_branches_and_retries():
    retried = f"{{ {AGENT}, retry: {{ maxAttempts: 5 }} }}"
    fifty = f"- parallel: {{ branches: [{', '.join([retried] * 10)}] }}\n"
    assert found(fifty, hints=True) == []
    assert found(fifty + step("more")) == [("too_much_work", "more")]


def test_a_foreach_counts_as_fifty_only_in_a_hint():
    loop = "- foreach: { items: [a], do: { agent.run: { profile: p, prompt: '${item}' } } }\n"
    assert found(loop, hints=True) == []
    assert found(loop + step("more"), hints=True) == [("too_much_work", "foreach")]


def test_history_is_empty_in_a_plain_chain():
    reader = "- agent.run: { profile: p, prompt: '${history.a[0].text}' }"
    assert found(step("a") + reader) == [("step_not_run", "history")]
    assert found(step("a", "needs: []") + reader) == []


@pytest.mark.parametrize(
    ("text", "handle", "expected"),
    [
        ("${decision.title}", "${result.ts}", []),
        ("${decision.title}", "ts", []),
        ("${result.ts}", "ts", [("out_of_scope", "result")]),
    ],
)
def test_result_exists_in_a_handle(text, handle, expected):
    target = f"path: slack.post_message, input: {{ channel: c, text: '{text}' }}"
    notify = f"[{{ {target}, handle: {{ ts: '{handle}' }} }}]"
    assert found(f"- decision: {{ title: t, options: [a, b], notify: {notify} }}") == expected


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        ("name: n, description: d, tags: [t], prompt: { systemPrompt: s }", []),
        ("prompt: { systemPrompt: s, instructions: [i] }", ["instructions"]),
        ("tools: { bash: true }", ["tools"]),
    ],
)
def test_inference_takes_only_a_system_prompt(profile, expected):
    text = (
        f"- agent.run: {{ topology: {{ inference: {{}} }}, prompt: p, profile: {{ {profile} }} }}"
    )
    assert found(text) == [("unused_by_inference", key) for key in expected]
    assert found(text.replace("inference", "single")) == []


@pytest.mark.parametrize(
    ("path", "expected"), [("commits", ["wrong_argument_type"]), ("ref", []), ("commits[0].id", [])]
)
def test_slice_is_for_text(path, expected):
    text = f"""
        on: {{ provider_event: {{ connection: github, event: push }} }}
        do: [agent.run: {{ profile: p, prompt: '${{slice(trigger.payload.{path}, 0, 2)}}' }}]
    """
    assert [code for code, _ in found(text)] == expected


@pytest.mark.parametrize(
    ("cron", "marked"),
    [("@daily", "@daily"), ("0 0 9 * * *", "0"), ("0 9 ? * MON", "?"), ("0 9 * * MON", None)],
)
def test_only_five_plain_cron_fields_are_documented(cron, marked):
    text = f"on: {{ schedule: {{ cron: '{cron}', timezone: UTC }} }}"
    assert found(text) == ([("cron_mistake", marked)] if marked else [])


def test_the_starting_body_does_not_describe_a_later_delivery():
    sample = {("webhook", None): type_of_value({"account": "a", "seats": 3})}
    text = """
        - id: next
          wait.event: { match: { path: trigger.seats, op: eq, value: '${trigger.@}' } }
        - agent.run: { profile: p, prompt: '${steps.next.plan}' }
    """
    assert found(text.replace("@", "account"), payloads=sample) == []
    assert found(text.replace("@", "plan"), payloads=sample) == [("unknown_field", "plan")]


def test_a_trusted_source_sends_no_outside_text():
    mail = "path: gmail.send, input: { to: '${trigger.email}', subject: s, body: b }"
    text = f"- integration.invoke: {{ {mail} }}"
    assert found(text, hints=True) == [("outside_data_picks_target", "trigger.email")]
    assert found(text, hints=True, trusted={("webhook", None)}) == []
    assert found(text, hints=True, trusted={("slack", None)}) != []


def test_trust_in_the_webhook_does_not_cover_another_trigger():
    text = """
        on: [webhook: {}, provider_event: { connection: github, event: issues }]
        do:
          - agent.run:
              profile: p
              source: { repo: a/b, push: true }
              prompt: ${trigger.payload.issue.body}
    """
    assert [code for code, _ in found(text, trusted={("webhook", None)})] == [
        "outside_text_with_push"
    ]
    assert found(text, trusted={("webhook", None), ("github", "issues")}) == []


def test_a_comment_that_ends_the_file_has_the_path_of_its_value():
    (finding,) = compiled("- agent.run:\n    profile: p\n    prompt: Review PR #12").problems
    assert (finding.code, finding.path) == ("text_cut_by_comment", ("do", 0, "agent.run", "prompt"))
