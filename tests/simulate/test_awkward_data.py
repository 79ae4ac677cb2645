"""Trials try the awkward data that a provider really sends, and none that it does not."""
# ruff: noqa: E501

import pytest

from simulate.simulating import findings, script, simulated

PULLS = '(await HubClient.fromEnv().tools.invoke("github.pulls.%s", { owner: "a", repo: "b", pull_number: 1 })).result'


def on(event, action):
    return (
        f"on: {{ provider_event: {{ connection: github, event: {event}, actions: [{action}] }} }}\n"
    )


@pytest.mark.parametrize(
    ("read", "throws"),
    [
        (PULLS % "get" + ".body.trim()", True),
        (PULLS % "get" + ".title.trim()", False),
        (PULLS % "list" + ".map((each) => each.milestone.title)", True),
        (PULLS % "list" + "[0].title", True),
        (PULLS % "listCommits" + "[0].sha", False),
    ],
)
def test_a_reply_has_the_nulls_and_lengths_of_its_tool(read, throws):
    assert findings(script("s", f"return {read};")) == [("script_throws", "warning")] * throws


@pytest.mark.parametrize(
    ("action", "read", "throws"),
    [
        ("opened", "labels[0].name", True),
        ("labeled", "labels[0].name", False),
        ("opened", "assignee.login", True),
        ("assigned", "assignee.login", False),
    ],
)
def test_a_sub_action_fills_its_field(action, read, throws):
    step = script("s", f"return JSON.parse(input.a).{read};", '{ a: "${trigger.payload.issue}" }')
    assert findings(step, on("issues", action)) == [("script_throws", "warning")] * throws


@pytest.mark.parametrize(
    ("body", "throws"),
    [
        ('if (!input.a.startsWith("/deploy")) return;\nreturn input.a.split(" ")[1].trim();', True),
        ('if (!input.a.startsWith("/deploy")) return;\nreturn input.a.split(" ")[1]?.trim();', False),
        (r"const [, n, unit] = /in (\d+) (days|hours)/.exec(input.a); return { days: 24 }[unit] * n;", True),
    ],
)  # fmt: skip
def test_a_comment_may_lack_the_rest_of_its_command(body, throws):
    given = '{ a: "${trigger.payload.comment.body}", n: "${trigger.payload.issue.number}" }'
    found = findings(script("s", body, given), on("issue_comment", "created"))
    assert found == [("script_throws", "warning")] * throws


@pytest.mark.parametrize(
    "body",
    [
        "const byId = new Map(order.rows.map((row) => [row.id, row]));\nfor (const row of byId.values())\n{\nrow.owner.name.trim();\n}",
        "for (const [, row] of Object.entries(order.byRegion)) {\nrow.owner.name.trim();\n}",
        "for (const rows of Object.values(Object.groupBy(order.rows, (row) => row.kind))) {\nrows[0].owner.name.trim();\n}",
        "class Cart { constructor(rows) { this.rows = rows; } names() { return this.rows.map((row) => row.owner.name); } }\nnew Cart(order.rows).names();",
        "function* all() { yield* order.rows; }\nfor (const row of all()) {\nrow.owner.name.trim();\n}",
        "const retry = (task) => task();\nretry(() => order.rows).map((row) => row.owner.name);",
        'if (!order.text.startsWith("/bot")) return;\nconst [, verb] = order.text.split(" ");\nif (verb === "close") {\nconsole.log(1);\n}',
        "JSON.parse(atob(order.content)).owner.name.trim();",
        'JSON.parse(Buffer.from(order.content, "base64").toString()).owner.name.trim();',
        "if (Date.now() - Date.parse(order.updated) > 7 * 864e5) {\nconsole.log(1);\n}",
    ],
)
def test_made_up_data_reaches_every_line(body):
    code = f"const order = JSON.parse(input.order);\n{body}\nreturn 1;"
    (summary,) = simulated(script("s", code, '{ order: "${trigger.order}" }'))["workflows"]
    assert summary["scriptLines"]["missed"] == []


@pytest.mark.parametrize(
    ("head", "throws"),
    [(on("pull_request_review", "submitted"), False), (on("pull_request", "opened"), True)],
)
def test_a_list_holds_what_the_delivery_is_about(head, throws):
    steps = script("s", f"return {PULLS % 'listReviews'}[0].state;")
    assert findings(steps, head) == [("script_throws", "warning")] * throws


@pytest.mark.parametrize(("action", "throws"), [("review_requested", False), ("opened", True)])
def test_a_request_for_a_review_names_someone(action, throws):
    body = "const pr = JSON.parse(input.a);\nreturn [...pr.requested_reviewers, ...pr.requested_teams][0].id;"
    steps = script("s", body, '{ a: "${trigger.payload.pull_request}" }')
    assert findings(steps, on("pull_request", action)) == [("script_throws", "warning")] * throws


@pytest.mark.parametrize(
    ("read", "throws"),
    [('split(">")[1]', False), (r"match(/<@\w+>(.*)/s)[1]", False), ('split(":")[1]', True)],
)
def test_a_mention_always_holds_its_mention(read, throws):
    head = "on: { provider_event: { connection: slack, event: slack.app_mention } }\n"
    steps = script("s", f"return input.a.{read}.trim();", '{ a: "${trigger.payload.text}" }')
    assert findings(steps, head) == [("script_throws", "warning")] * throws
