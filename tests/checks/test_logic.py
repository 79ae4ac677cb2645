"""The edges of the logic rules. Each rule's plain case is its example in the manual."""

import textwrap

import pytest

from support import found

ASK = "- id: ask\n  decision: { title: t, options: [a, b] }\n"
POST = "notify: { url: 'https://example.com' }"
THINK = "agent.run: { profile: p, prompt: p }"
TIMER = "wait.timer: { seconds: 1 }"


def after_asking(*steps):
    return ASK + "".join(f"- {step}\n" for step in steps)


def chose(option, op="eq"):
    return f"{{ path: 'steps[0].choice', op: {op}, value: {option} }}"


def edge(option, op="eq"):
    return f"{{ id: ask, when: {chose(option, op)} }}"


def payload(text):
    return f"- notify:\n    url: https://example.com\n    payload:\n      {text}\n"


def verdict(prompt, sought, profile="{ name: n }"):
    condition = f"{{ path: 'steps[0].text', op: contains, value: '{sought}' }}"
    return f"""
        - agent.run: {{ profile: {profile}, prompt: '{prompt}' }}
        - {{ if: {condition}, {TIMER} }}
    """


def script(source, settings=""):
    return f"- script.run:\n    {settings}\n    source: |\n{textwrap.indent(source, ' ' * 6)}"


def decision(settings):
    return f"- decision: {{ title: t, options: [a, b], {settings} }}"


def cron(fields, zone="UTC"):
    return f"on: {{ schedule: {{ cron: '{fields}', timezone: {zone} }} }}"


RUN = "export default () => "
NOISY = [
    ("text_cut_by_comment", payload("text: Fixes #12 at last")),
    ("text_cut_by_comment", payload("text: Post it in #deploys")),
    ("text_cut_by_comment", payload("channel: #deploys")),
    ("mangled_number", payload("+1: up")),
    ("mangled_number", payload("zip: 01234")),
    ("mangled_number", payload("python: 3.10")),
    ("mangled_number", payload("thread: 1700000000.123400")),
    ("mangled_number", payload("user: 123456789012345678901")),
    ("accidental_key", payload("retry: { maxAttempts: 2 }")),
    ("accidental_key", payload("onError: continue")),
    ("accidental_key", payload("a: &a { b: 1 }\n      <<: *a")),
    ("accidental_key", payload("a: { b:1 }")),
    ("not_expanded", payload("${trigger.key}: 1")),
    (
        "not_expanded",
        f"- {{ {TIMER}, if: {{ path: trigger.a, op: eq, value: '${{trigger.b}}' }} }}",
    ),
    ("join_never_releases", ASK + f"- {{ needs: [{edge('a')}, {edge('a', 'neq')}], {TIMER} }}"),
    (
        "join_never_releases",
        f"""
        - {{ id: a, {POST} }}
        - {{ id: b, join: any_failed, {POST} }}
        - {{ needs: [a, b], {POST} }}
        - {POST}
        """,
    ),
    ("join_never_releases", f"- {{ {POST}, onError: continue }}\n- {{ join: any_failed, {POST} }}"),
    (
        "impossible_comparison",
        """
        - wait.timer: { seconds: 1 }
          if:
            all:
              - { path: trigger.n, op: gt, value: 5 }
              - { path: trigger.n, op: lte, value: 5 }
        """,
    ),
    ("unasked_verdict", verdict("Review it.", "VERDICT: approve", "code-reviewer")),
    ("unasked_verdict", verdict("End with Verdict: approve", "VERDICT: approve")),
    ("unasked_verdict", verdict("Review it.", "LGTM")),
    ("timeout_never_applies", decision("onTimeout: fail")),
    ("timeout_never_applies", decision("timeout: 1h, default: a")),
    ("timeout_never_applies", decision("timeout: 1h, onTimeout: fail, default: a")),
    ("timeout_unit", decision("timeout: 30, onTimeout: fail")),
    ("timeout_unit", decision("timeout: 86400, onTimeout: fail")),
    ("timeout_unit", script(RUN + "1", "timeoutMs: 30")),
    ("uncorrelated_wait", "- wait.event: {}"),
    (
        "resume_without_snapshot",
        """
        - sandbox.spawn: { template: t, resume: true }
        - sandbox.spawn: { template: t }
        - sandbox.snapshot: { sandbox: "${steps[1].sandboxId}" }
        """,
    ),
    ("script_without_run", script("// export default run\nexport function main() {}")),
    ("template_literal", script(RUN + "`${1 + 2}`")),
    ("template_literal", script(RUN + "`${item}`")),
    (
        "not_granted",
        script(
            RUN + "fetch('https://example.com/a')", "egress: { allowDomains: [www.example.com] }"
        ),
    ),
    ("template_literal", script(RUN + "`${a} and ${b}`")),
    ("join_never_releases", f"- {{ join: any_failed, {POST} }}"),
    ("cron_mistake", cron("0 0 30 2 *")),
    ("cron_mistake", cron("0 9 1-7 * 1")),
]
QUIET = [
    payload("text: Shipped # for the dashboard"),
    payload("text: 'Fixes #12'"),
    payload("count: 3 #1 is too few"),
    payload("text: |\n        Fixes #12"),
    payload("a: [0.50, 1e3, 1.0, -1, 0]"),
    payload("if: the weather holds"),
    payload("retry: 3"),
    payload("text: '{{ name }} and $steps'"),
    after_asking(
        f"{{ id: x, if: {chose('a')}, {TIMER} }}",
        f"{{ id: y, needs: [ask], if: {chose('b')}, {TIMER} }}",
        f"{{ needs: [x, y], {THINK} }}",
    ),
    ASK + f"- {{ needs: [{edge('a')}], {TIMER} }}\n- {{ needs: [{edge('b')}], {TIMER} }}",
    f"- {{ id: a, {TIMER} }}\n- {TIMER}\n- {{ needs: [a], join: any_failed, {TIMER} }}",
    verdict("End with VERDICT: <approve|revise>", "VERDICT: revise"),
    verdict("Review it.", "security"),
    verdict("Review it.", "VERDICT: approve", "house-reviewer"),
    verdict("${trigger.task}", "VERDICT: approve"),
    decision("timeout: 3600000, onTimeout: fail"),
    script("async function go() {}\nexport { go as run };"),
    script("export const run = async () => 1;"),
    script(RUN + "fetch('https://api.github.com/zen') // fetch('https://example.com')"),
    script(RUN + "fetch('https://api.' + process.env.HOST) /* HubClient.fromEnv() */"),
    cron("0 9 * * SAT-SUN"),
    payload("price: 9.90"),
    """
    - agent.run: { profile: p, prompt: p, resume: true }
    - sandbox.snapshot: { sandbox: "${steps[0].sandboxId}" }
    """,
    "- integration.invoke: { path: gmail.send_message }",
    cron("* 9-17 * * 1-5"),
    cron("0 0 29 2 *"),
    verdict("Open a pull request and give its link.", "https://github.com"),
    """
    - script.run:
        source: >
          // Says that all is well.
          // It takes no input.

          export default () => true;
    """,
]


@pytest.mark.parametrize(("code", "text"), NOISY, ids=[code for code, _ in NOISY])
def test_reported(code, text):
    assert [each for each, _ in found(text)] == [code]


@pytest.mark.parametrize("text", QUIET, ids=range(len(QUIET)))
def test_quiet(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "surprises"),
    [
        (cron("15 */24 * * *"), 1),
        (cron("0 9 */2 * 1"), 1),
        (cron("0 0 31 * *"), 1),
        (cron("30 2 * * *", "Europe/Madrid"), 1),
        (cron("0 9 * * *", "Etc/GMT+5"), 1),
        (cron("30 2 * * 1-5", "Europe/Madrid"), 0),
        (cron("*/15 */6 * * *", "Europe/Madrid"), 0),
    ],
)
def test_cron_surprises_are_hints(text, surprises):
    assert [code for code, _ in found(text, hints=True)] == ["cron_surprise"] * surprises


def test_a_guarded_exit_is_fine_when_guards_are_judged_afresh():
    text = f"""
        - id: ask
          needs: [{edge("b")}]
          decision: {{ title: t, options: [a, b] }}
        - needs: [{edge("a")}]
          {POST}
    """
    assert found(text, rejudge_guards=False) == [("guarded_loop_exit", "when")]
    assert found(text) == []


def test_a_loop_head_that_only_its_back_edge_can_release_is_not_dead():
    again = "{ id: tail, when: { path: trigger.again, op: truthy } }"
    assert not found(f"""
        - {{ id: ask, decision: {{ title: t, options: [a, b] }} }}
        - {{ id: head, needs: [{edge("a")}, {edge("b")}, {again}], {THINK} }}
        - {{ id: tail, needs: [head, ask], join: any, {THINK} }}
    """)


@pytest.mark.parametrize(("limit", "is_warned"), [("", True), (", timeoutSeconds: 600", False)])
def test_a_scheduled_run_may_wait_a_while_for_a_fixed_event(limit, is_warned):
    source = "{ provider: slack, event: slack.message }"
    match = "{ path: trigger.payload.text, op: eq, value: go }"
    text = f"""
    on: {{ schedule: {{ cron: "0 9 * * 1", timezone: UTC }} }}
    do: [wait.event: {{ source: {source}, match: {match}{limit} }}]
    """
    assert found(text) == [("uncorrelated_wait", "match")] * is_warned
