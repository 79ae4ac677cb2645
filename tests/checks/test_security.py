import pytest

from support import compiled, found, run, workflow

ISSUES = "on: { provider_event: { connection: github, event: issue_comment } }\ndo:\n"
PULLS = ISSUES.replace("issue_comment", "pull_request")
TOKEN = "ghp_" + "a1B2" * 9


def pusher(expression):
    return f"""\
  - agent.run:
      profile: p
      source: {{ repo: a/b, push: true }}
      prompt: '${{{expression}}}'
"""


def codes(text):
    return [code for code, _ in found(text)]


@pytest.mark.parametrize(
    ("expression", "dangerous"),
    [
        ("trigger.payload.comment.body", True),
        ("truncate(trigger.payload.issue.title, 80)", True),
        ("trigger.payload.issue", True),
        ("trigger", True),
        ('pick(trigger.payload.issue, "number", "body")', True),
        ('pick(trigger.payload.issue, "number")', False),
        ("trigger.payload.issue.number", False),
        ("trigger.payload.issue.html_url", False),
        ("trigger.payload.issue.labels[].name", False),
        ("trigger.payload.repository.description", False),
        ("trigger.payload.sender.login", False),
    ],
)
def test_what_counts_as_outside_text(expression, dangerous):
    assert codes(ISSUES + pusher(expression)) == ["outside_text_with_push"] * dangerous


def test_the_route_through_steps_is_shown():
    result = compiled(
        ISSUES
        + """\
  - id: split
    script.run: { source: export default JSON.parse, input: "${trigger.payload.comment.body}" }
  - id: plans
    foreach:
      items: ${steps.split.tasks}
      do: { agent.run: { profile: p, prompt: "${item}" } }
"""
        + pusher("steps.plans.items")
    )
    (warning,) = [each for each in result.diagnostics if each.severity == "warning"]
    assert warning.category == "security"
    assert [result.source[each.span] for each in warning.related] == [
        "trigger.payload.comment.body",
        "steps.split.tasks",
        "item",
        "true",
    ]


def test_a_person_s_answer_is_not_outside_text():
    ask = "  - decision: { title: '${trigger.payload.comment.body}', options: [a, b] }\n"
    assert codes(ISSUES + ask + pusher("steps[0]")) == []


def test_text_that_a_step_fetches_is_outside_text():
    fetch = """\
do:
  - integration.invoke:
      path: github.issues.get
      input: { owner: o, repo: r, issue_number: 1 }
"""
    assert codes(fetch + pusher("steps[0].body")) == ["outside_text_with_push"]
    assert codes(fetch + pusher("steps[0].number")) == []


def test_anyone_s_pull_request_is_outside_code():
    source = "{ repo: a/b, pr: '${trigger.payload.number}', push: true }"
    text = PULLS.replace("pull_request", "pull_request, actions: [opened]")
    assert codes(text + f"  - agent.run: {{ profile: p, prompt: p, source: {source} }}") == [
        "outside_text_with_push"
    ]


@pytest.mark.parametrize(
    "step",
    [
        "workflow.run: { workflow: '@' }",
        "agent.run: { profile: p, prompt: p, source: { repo: '@' } }",
        "decision: { title: t, options: [a, b], line: { id: lin_1, member: '@' } }",
        "integration.invoke: { path: gmail.send, input: { to: '@', subject: s, body: b } }",
        "notify: { url: 'https://example.com/@' }",
    ],
)
def test_outside_data_may_not_pick_a_target(step):
    def picking(field):
        return codes(PULLS + "  - " + step.replace("@", f"${{trigger.payload.{field}}}"))

    assert picking("pull_request.head.ref") == ["outside_data_picks_target"]
    is_harmless = "source" in step  # The fork is cloned, as `source.pr` would do.
    assert bool(picking("pull_request.head.repo.full_name")) != is_harmless
    assert picking("repository.owner.email") == []


@pytest.mark.parametrize(
    ("when", "body", "loops"),
    [
        ("", "Done", True),
        (
            ", when: { path: trigger.payload.comment.body, op: contains, value: /go }",
            "Say /go",
            True,
        ),
        (", when: { path: trigger.payload.comment.body, op: contains, value: /go }", "Done", False),
        (", when: { path: trigger.payload.sender.type, op: neq, value: Bot }", "Done", True),
        (", actions: [edited]", "Done", False),
        (", repo: o/other", "Done", False),
    ],
)
def test_a_comment_that_starts_the_workflow_again(when, body, loops):
    comment = f"{{ owner: o, repo: r, issue_number: 1, body: {body} }}"
    step = f"  - integration.invoke: {{ path: github.issues.createComment, input: {comment} }}"
    trigger = ISSUES.replace("issue_comment", "issue_comment" + when)
    assert codes(trigger + step) == ["triggers_itself"] * loops


@pytest.mark.parametrize(
    "text", ["ghp_short", "a task-" + "x" * 40, "whsec_…", "risk-ant-" + "x" * 20]
)
def test_look_alikes_are_not_credentials(text):
    assert codes(f"description: {text}") == []


@pytest.mark.parametrize("style", ["annotated", "concise", "json", "sarif", "github"])
def test_no_format_repeats_a_credential(style):
    text = workflow(f"""
        - agent.run: {{ profile: p, prompt: p, size: {TOKEN} , image: x {TOKEN} }}
        - notify: {{ url: 'https://example.com', secret: whsec_{TOKEN[4:]} }}
        - agent.run: {{ profile: p, prompt: Use {TOKEN}, please }}
    """)
    done = run("validate", "-", "--format", style, stdin=text)
    assert "credential_in_file" in done.stdout
    assert TOKEN[8:20] not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "step",
    [
        'notify: { url: "https://example.com", payload: { @: 1 } }',
        'agent.run: { profile: p, prompt: "${trigger[@]}" }',
        'agent.run: { profile: p, prompt: "${{ trigger.@ }}" }',
        'agent.run: { profile: p, prompt: "The token:\\n@", promt: p }',
        'notify: { url: "https://example.com/?auth=Bearer%20@", secrte: wns_1 }',
    ],
)
@pytest.mark.parametrize("style", ["annotated", "json"])
def test_a_credential_is_hidden_wherever_it_stands(step, style):
    done = run("validate", "-", "--format", style, stdin=workflow("- " + step.replace("@", TOKEN)))
    assert done.stdout
    assert TOKEN[8:20] not in done.stdout


def test_a_preview_of_fixes_hides_a_credential():
    text = workflow(f"- agent.run: {{ profile: p, promt: Use {TOKEN} }}\n")
    preview = run("validate", "-", "--diff", stdin=text).stdout
    assert "prompt: Use ghp_a1***" in preview
    assert TOKEN[8:20] not in preview
    assert TOKEN in run("validate", "-", "--fix", stdin=text).stdout


IS_OWNER = "{ path: trigger.payload.comment.author_association, op: eq, value: OWNER }"
IS_ADA = "{ path: trigger.payload.sender.login, op: eq, value: ada }"
SAYS_GO = "{ path: trigger.payload.comment.body, op: contains, value: /go }"


@pytest.mark.parametrize(
    ("condition", "dangerous"),
    [
        (IS_OWNER, False),
        (f"{{ all: [{SAYS_GO}, {{ any: [{IS_OWNER}, {IS_ADA}] }}] }}", False),
        (f"{{ not: {IS_ADA.replace('eq', 'neq')} }}", False),
        (f"{{ any: [{IS_OWNER}, {SAYS_GO}] }}", True),
        (f"{{ not: {IS_ADA} }}", True),
    ],
)
def test_senders_may_be_listed_by_the_trigger_an_if_or_a_guard(condition, dangerous):
    push = pusher("trigger.payload.comment.body")
    by_trigger = ISSUES.replace("issue_comment", f"issue_comment, when: {condition}") + push
    by_if = f"{ISSUES}{push}    if: {condition}\n"
    by_guard = f"""{ISSUES}\
  - {{ id: a, wait.timer: {{ seconds: 1 }} }}
  - {{ needs: [{{ id: a, when: {condition} }}], wait.timer: {{ seconds: 1 }} }}
{push}"""
    for text in (by_trigger, by_if, by_guard):
        assert codes(text) == ["outside_text_with_push"] * dangerous


def test_a_trigger_that_is_switched_off_brings_no_text():
    parked = ISSUES.replace("issue_comment", "issue_comment, enabled: false")
    assert codes(parked + pusher("trigger.payload.comment.body")) == []


@pytest.mark.parametrize(("needs", "dangerous"), [("[b]", False), ("[a, b], join: any", True)])
def test_a_guard_further_up_may_list_the_targets(needs, dangerous):
    text = f"""
        - {{ id: a, wait.timer: {{ seconds: 1 }} }}
        - id: b
          needs: [{{ id: a, when: {{ path: trigger.next, op: in, value: [wf_1, wf_2] }} }}]
          wait.timer: {{ seconds: 1 }}
        - {{ needs: {needs}, workflow.run: {{ workflow: "${{trigger.next}}" }} }}
    """
    assert codes(text) == ["outside_data_picks_target"] * dangerous


def test_a_script_may_check_the_data_that_picks_a_target():
    text = """
    - id: route
      script.run: { input: { a: "${trigger.a}" }, source: "export default (i) => ({ to: i.a })" }
    - integration.invoke: { path: slack.post_message, input: { channel: "${steps.route.to}" } }
    """
    [finding] = compiled(text).diagnostics
    assert (finding.code, finding.severity) == ("outside_data_picks_target", "hint")


@pytest.mark.parametrize(("repo", "loops"), [("api", True), ("tracker", False)])
def test_a_write_to_another_repository_starts_nothing(repo, loops):
    text = f"""
    on: {{ provider_event: {{ connection: github, event: issues, repo: acme/api }} }}
    do:
      - integration.invoke:
          path: github.issues.create
          input: {{ owner: "${{trigger.payload.repository.owner.login}}", repo: {repo}, title: t }}
    """
    assert codes(text) == ["triggers_itself"] * loops


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "payload",
    [
        "{ a: { b: [{ password: a1b2c3d4e5 }] } }",
        "{ İİİİİİİİİİİİ: İİİİİİİİİİİİ, a: { password: a1b2c3d4e5 } }",
        '{ key: 1, a: { "pa\\u0073sword": a1b2c3d4e5 } }',
        "{ a: &name password, b: { name: *name, value: a1b2c3d4e5 } }",
        "{ a: 'İİİİİİİİİİİİ X-Api-Key: a1b2c3d4e5' }",
    ],
)
def test_a_name_marks_a_credential_however_it_is_written(payload, newline):
    text = workflow(f"- notify: {{ url: 'https://example.com', payload: {payload} }}\n")
    assert found(text.replace("\n", newline)) == [("credential_in_file", "a1b2c3d4e5")]
