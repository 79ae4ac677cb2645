import re

import pytest

from ide.cursors import HEAD, accepted, at, errors, offered, steps
from tangle_lang.catalog.hub import Catalog, Connection, Provider, Tool
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.ide.completion import complete, may_become_ours
from tangle_lang.model.kinds import KINDS

RETRY = {"maxAttempts", "backoff", "delayMs"}
TIMER = "- wait.timer: { seconds: 5 }\n"
NOTIFY = "- notify:\n    url: https://example.com\n"
AGENT = "- agent.run:\n    profile: writer\n"
DECISION = {"choice", "note", "timedOut", "status", "error"}
OPTIONS = {"ship", "hold", "yes, later"}
ROOTS = {"trigger", "steps", "history", "state"}
EARLIER = {"draft", "sign-off"}

EXACTLY = [
    # Keys, in block and flow style.
    (NOTIFY + "    $0", {"secret", "payload"}),
    (NOTIFY + "    se$0\n    payload: {}", {"secret"}),
    (NOTIFY + "    se$0cret: wns_a", {"secret", "payload"}),
    (NOTIFY + "    $0 # note", {"secret", "payload"}),
    (NOTIFY + '    "se$0', {"secret", "payload"}),
    ("- notify:\n    $0\n    url: https://example.com", {"secret", "payload"}),
    ("- notify:\n    $0", {"url", "secret", "payload"}),
    (NOTIFY + "  retry: { $0 }", RETRY),
    (NOTIFY + "  retry: {$0", RETRY),
    (NOTIFY + "  retry: { maxAttempts: 2, b$0\n" + TIMER, {"backoff", "delayMs"}),
    (NOTIFY + "  retry: { $0, delayMs: 1 }", {"maxAttempts", "backoff"}),
    (NOTIFY + "  retry: {\n    delayMs: 1,\n    $0\n  }", {"maxAttempts", "backoff"}),
    (NOTIFY + "  retry: {\n    delayMs: 1,\n    $0", {"maxAttempts", "backoff"}),
    (NOTIFY + "  $0", {"id", "needs", "join", "if", "retry", "onError"}),
    (TIMER + "  $0", {"id", "needs", "join", "if", "onError"}),
    (TIMER + "  if: { $0 }", {"path", "op", "value", "all", "any", "not"}),
    (TIMER + "  if: { path: a, op: exists, $0 }", set()),
    (TIMER + "  if: { path: a, op: in, $0 }", {"value"}),
    (TIMER + "  if: { all: [], $0 }", set()),
    (TIMER + "  needs:\n    - id: draft\n      $0", {"when"}),
    (NOTIFY + "    payload:\n      $0", set()),
    (NOTIFY + "    # a comment $0", set()),
    (AGENT + "    prompt: |\n      Some text\n      $0", set()),
    # Below and above a syntax error.
    ('- notify:\n    url: "https://open\n    $0', {"secret", "payload"}),
    ("- retry: { maxAttempts: 2\n  notify:\n    $0", {"url", "secret", "payload"}),
    ("- notify:\n    oops\n    url: a\n    $0", {"secret", "payload"}),
    ("- notify:\n    $0\n    oops\n    url: a", {"secret", "payload"}),
    ("- id: a: b: [\n" + NOTIFY + "    $0", {"secret", "payload"}),
    ("- notify:\n    url: a\n\tsecret: b\n    pay$0", {"secret", "payload"}),
    # Values.
    (NOTIFY + "  retry: { backoff: $0 }", {"fixed", "exponential"}),
    (NOTIFY + "  retry: { backoff:$0 }", {"fixed", "exponential"}),
    (NOTIFY + "  retry: { backoff: 'f$0", {"fixed", "exponential"}),
    (NOTIFY + "  onError: $0", {"fail", "continue"}),
    (NOTIFY + "  onError:\n    $0", {"fail", "continue", "do"}),
    (NOTIFY + "  join: a$0", {"all", "any", "any_failed", "all_done"}),
    (AGENT + "    resume: $0", {"true", "false"}),
    (TIMER + "  needs: [$0]", EARLIER),
    (TIMER + "  needs: $0", EARLIER),
    (TIMER + "  needs: [draft, $0", {"sign-off"}),
    (TIMER + "  needs: [\n    $0\n  ]", EARLIER),
    (TIMER + "  needs:\n    - $0\n    - draft", {"sign-off", "id", "when"}),
    (TIMER + "  needs: [{ id: $0 }]\n- id: later", {*EARLIER, "step-3", "later"}),
    ("- decision:\n    default: $0\n    options: [up, down]", {"up", "down"}),
    (TIMER + '  if: { path: "steps[1].choice", op: eq, value: $0 }', OPTIONS),
    (TIMER + '  if:\n    value: [ship, "$0\n    path: steps[1].choice', OPTIONS - {"ship"}),
    (TIMER + "  if: { path: trigger.payload.pull_request.draft, value: $0", {"true", "false"}),
    ("- wait.event:\n    source: { provider: email, event: $0 }", {"email.received"}),
    ("- integration.invoke:\n    input: { q: a, $0 }\n    path: github.search.code", {"per_page"}),
    # Expressions.
    (AGENT + "    prompt: ${$0}", ROOTS | set(FUNCTIONS)),
    (AGENT + "    prompt: ${first($0", ROOTS),
    (AGENT + '    prompt: "${default(trigger.payload, st$0)}"', ROOTS),
    (AGENT + "    prompt: ${truncate(trigger, $0", set()),
    (AGENT + "    prompt: ${steps.draft.text} steps.$0", set()),
    (AGENT + "    prompt: ${steps.$0}\n" + TIMER, EARLIER),
    (AGENT + "    prompt: ${steps.$0}\n  needs: [draft]", {"draft"}),
    (AGENT + "    prompt: ${steps.$0}\n  needs: []", set()),
    (AGENT + "    prompt: ${steps[$0", {*EARLIER, "0", "1"}),
    (AGENT + "    prompt: ${steps[1].$0", DECISION),
    (AGENT + '    prompt: "Say ${steps[\\"sign-off\\"].$0', DECISION),
    (AGENT + '    prompt: "Say ${steps["sign-off"].$0}"', DECISION),
    (AGENT + "    prompt: 'It''s ${steps[\"sign-off\"].c$0\n" + TIMER, DECISION),
    (AGENT + "    prompt: >\n      One\n      two ${history[1][0].$0 three", DECISION),
    (AGENT + "    prompt: one\n      two ${steps[1].$0", DECISION),
    (AGENT + '    prompt: "one\n      two ${steps[1].$0\n      three"', DECISION),
    (AGENT + "    prompt:\n      ${steps[1].$0", DECISION),
    (AGENT + "    prompt: Note: ${steps[1].$0", DECISION),
    (AGENT + '    prompt: ${pick(steps[1], "note", "$0', DECISION - {"note"}),
    (NOTIFY + "    payload: { a: ${steps[1].$0} }", DECISION),
    (NOTIFY + '    payload: { a: ["${steps[1].$0', DECISION),
    (NOTIFY + "    secret: ${$0", set()),
    (TIMER + "  if: { path: $0 }", {"trigger", "steps"}),
    (TIMER + "  if: { path: steps[1].$0, op: eq }", DECISION),
    (TIMER + "  if:\n    not:\n      path: steps.$0", EARLIER),
    ("- if: { path: steps.$0 }", EARLIER),
    (TIMER + "  needs: [{ id: draft, when: { path: steps.$0", {"draft"}),
    (TIMER + '  if: { path: a, op: eq, value: "${$0" }', set()),
    (
        '- foreach:\n    items: [{ a: 1, b: 2 }]\n    do:\n      notify: { url: "${item.$0',
        {"a", "b"},
    ),
    # A step is typed by its kind while it is unfinished or unreadable.
    ("- id: a\n  decision: {}\n" + AGENT + "    prompt: ${steps.a.$0", DECISION),
    ('- id: a\n  decision:\n    title: "open\n' + AGENT + "    prompt: ${steps.a.$0", DECISION),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(("fragment", "labels"), EXACTLY)
def test_offers_exactly(fragment, labels, newline):
    assert set(offered(steps(fragment).replace("\n", newline))) == labels


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("$0", {"name", "on", "do"}, set()),
        ("na$0", {"name"}, set()),
        ("name: a\n$0\ndo: []\n", {"on", "enabled"}, {"name", "do"}),
        ("name\non:\n  $0\n", {"webhook", "schedule", "provider_event"}, {"name"}),
        ("on:\n  - webhook: {}\n  - $0", {"schedule"}, set()),
        ("on:\n  webhook: {}\n  $0", set(), {"schedule"}),
        ('{"name": "a", "do": [{"notify": {"$0', {"url"}, {"name"}),
        ("do:\n- id: a\n  $0\n", set(KINDS), {"id"}),
        ("do:\n  $0", {"id", *KINDS}, set()),
        (steps("- $0"), {"id", *KINDS}, set()),
        (steps("- $0\n  notify: {}"), {"id"}, set(KINDS)),
        (steps("- parallel:\n    branches:\n      - $0"), {"notify", "if"}, {"decision", "id"}),
        (steps(AGENT + "    size: nano\n    $0"), {"fromSnapshot", "maxRounds"}, {"resources"}),
        (steps(TIMER + "  if: { op: $0"), {"eq", "contains", "truthy"}, set()),
        (steps("- wait.event: { source: { provider: $0"), {"slack"}, {"github"}),
        (steps("- integration.invoke: { path: $0 }"), {"github.pulls.get", "gmail.send"}, set()),
        (steps("- integration.invoke: { path: slack.$0"), {"slack.post_message"}, {"gmail.send"}),
        (steps(AGENT + "    prompt: ${trigger.payload.pull_request.head.$0"), {"sha"}, {"title"}),
        (steps(AGENT + "    prompt: ${trigger.payload.pull_request.labels[].$0"), {"name"}, {"0"}),
        (steps(AGENT + "    prompt: ${trigger.payload.pull_request.labels.$0"), {"0"}, {"name"}),
        ("on: { provider_event: { connection: $0", {"github", "stripe"}, set()),
        ("on: { provider_event: { event: $0, connection: github } }", {"push"}, {"invoice.paid"}),
        ("on: { provider_event: { connection: slack, $0 } }", {"event"}, {"actions"}),
        ("on:\n  provider_event:\n    $0", {"connection", "actions"}, set()),
        ("on: { provider_event: { event: issues, actions: [closed, $0", {"opened"}, {"closed"}),
        ("on: { provider_event: { when: { path: trigger.$0", set(), {"event"}),
        ("on:\n  schedule:\n    timezone: Europe/M$0", {"Europe/Madrid", "UTC"}, set()),
    ],
)
def test_offers_among_others(text, wanted, unwanted):
    labels = set(offered(text))
    assert wanted <= labels
    assert not unwanted & labels


@pytest.mark.parametrize(
    ("fragment", "label", "result"),
    [
        (AGENT + "    harn$0\n    prompt: a", "harness", "    harness: \n"),
        (AGENT + "    pro$0mt: a", "prompt", "    prompt: a"),
        (TIMER + "$0no", "notify", "  - notify:"),
        (TIMER + "  join:$0", "any", "join: any"),
        (TIMER + "  needs: $0", "draft", "needs: [draft]"),
        (TIMER + "  needs:\n    d$0", "draft", "    - draft"),
        (TIMER + "  if: { path: 'steps[1].choice', value: $0 }", "yes, later", '"yes, later" }'),
        (AGENT + "    prompt: ${steps.$0and so on", "draft", "${steps.draftand so on"),
        (AGENT + "    prompt: ${steps.dr$0op.text}", "draft", "${steps.draft.text}"),
    ],
)
def test_replaces_only_what_is_being_typed(fragment, label, result):
    assert result in accepted(steps(fragment), label)


@pytest.mark.parametrize(
    ("fragment", "result"),
    [
        (AGENT + "    prompt: ${steps.si$0.note}", '${steps["sign-off"].note}'),
        (AGENT + "    prompt: ${steps.sign-$0.note}", '${steps["sign-off"].note}'),
        (AGENT + '    prompt: "${steps.$0.note}"', '"${steps[\\"sign-off\\"].note}"'),
        (AGENT + '    prompt: "${steps[\\"$0\\"].note}"', '"${steps[\\"sign-off\\"].note}"'),
        (AGENT + '    prompt: "${steps["$0"].note}"', '"${steps[\\"sign-off\\"].note}"'),
        (AGENT + "    prompt: '${steps[$0].note}'", "'${steps[\"sign-off\"].note}'"),
        (AGENT + "    prompt: |\n      ${steps.$0}", '${steps["sign-off"]}'),
        (TIMER + "  if: { path: steps.$0, op: exists }", "path: 'steps[\"sign-off\"]', op"),
        (TIMER + "  if: { op: exists, path: steps.$0.note }", "'steps[\"sign-off\"].note' }"),
        (TIMER + "  if: { op: exists, path: steps[$0] }", "'steps[\"sign-off\"]' }"),
        (TIMER + "  if:\n    op: exists\n    path: steps.$0", 'path: steps["sign-off"]'),
    ],
)
def test_an_id_with_a_hyphen_keeps_the_yaml_valid(fragment, result):
    text = accepted(steps(fragment), "sign-off")
    assert result in text
    assert errors(text) == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("line", ["  - ", "  "])
def test_a_skeleton_has_the_keys_that_its_step_needs(kind, line):
    file, offset = at(f"{HEAD}{line}$0")
    [item] = [each for each in complete(file, offset).items if each.label == f"{kind} step"]
    filled = re.sub(r"\$\{1:name\}|\$\d", "x", item.snippet).replace("\n", "\n  ")
    result = at(HEAD + line + filled)[0].compilation
    assert result.analysis.program.steps[2].action.kind == kind
    assert not {"yaml_syntax", "missing_key", "unknown_key"} & {d.code for d in result.diagnostics}


def test_a_key_brings_its_required_keys_in_the_style_around_it():
    assert offered(steps(NOTIFY + "  $0"))["retry"].snippet == "retry:\n  maxAttempts: $0"
    assert offered("on: { $0 }")["schedule"].snippet == "schedule: { cron: $1, timezone: $0 }"
    assert offered("on:\n  $0")["webhook"].snippet == "webhook: {}"


def test_a_catalog_gives_tools_inputs_and_their_values():
    schema = {
        "properties": {"note": {}, "size": {"enum": ["s", "m"], "description": "How *big*."}},
        "required": ["size"],
    }
    tools = {f"shop.t{n}": Tool(f"shop.t{n}", "shop", input_schema=schema) for n in range(300)}
    catalog = Catalog({"shop": Provider(tools)}, [Connection("c1", "shop", "active")])
    invoke = "- integration.invoke:\n    path: "

    def labels(fragment):
        return list(offered(steps(fragment), catalog=catalog))

    assert labels(invoke + "$0") == ["shop.", "github.", "gmail.", "slack."]
    assert labels(invoke + "shop.$0") == list(tools)
    assert labels(invoke + "shop.t1\n    input:\n      $0") == ["size", "note"]
    assert labels(invoke + "shop.t1\n    input: { size: $0") == ["s", "m"]
    assert labels(AGENT + "    connections: [$0]") == ["shop"]


def test_test_files_have_their_own_keys():
    assert set(offered("$0", kind="test")) == {"workflow", "defaults", "cases", "properties"}
    text = "workflow: a.yml\ncases:\n  - name: a\n    mocks:\n      draft:\n        - $0"
    assert set(offered(text, kind="test")) == {
        "output",
        "error",
        "code",
        "takes",
        "request",
        "hangs",
        "costUsd",
    }
    assert "waiting" in offered("cases:\n  - expect: { status: $0", kind="test")


def test_a_new_file_may_become_a_workflow():
    assert may_become_ours(at("")[0])
    assert may_become_ours(at("name: a\non:\n  ")[0])
    assert not may_become_ours(at("name: a\njobs:\n  ")[0])
    assert not may_become_ours(at("- a\n")[0])


@pytest.mark.parametrize(
    "broken",
    [
        "  - { id: a, agent.run: { profile: p, prompt: x }\n",
        '  - { id: a, agent.run: { profile: p, prompt: "x } }\n',
        "  - id: a\n    agent.run: { profile: p, prompt: x }\nstray\n",
    ],
)
def test_a_broken_step_above_keeps_its_id_and_output(broken):
    assert "text" in offered(HEAD + broken + '  - notify: { url: "${steps.a.$0}" }\n')


def test_a_file_past_the_size_limit_gets_nothing():
    assert offered(HEAD + "  - $0\n#" + "x" * (16 << 20)) == {}


def test_the_key_after_the_cursor_counts_as_given():
    assert set(offered(steps("- retry: { $0 maxAttempts: 2 }"))) == RETRY - {"maxAttempts"}


@pytest.mark.parametrize("entry", ["needs: $0[draft]", 'if: { path: $0"steps[0].text" }'])
def test_nothing_is_offered_ahead_of_a_value(entry):
    assert offered(steps(f"- {entry}")) == {}


@pytest.mark.parametrize(
    ("text", "key", "kind", "written"),
    [
        ("name: a\no$0", "on", "workflow", "on:\n  "),
        ("name: a\n$0\non: { webhook: {} }", "do", "workflow", "do:\n  - "),
        ("workflow: a.yml\n$0", "properties", "test", "properties:\n  - "),
    ],
)
def test_a_key_opens_its_block(text, key, kind, written):
    item = offered(text, kind=kind)[key]
    assert (item.text, item.snippet, item.opens_block) == (written, written + "$0", True)


@pytest.mark.parametrize(
    "text", ["$0", steps("- $0"), steps("- { $0 }"), steps("- notify: { url: '${$0' }")]
)
def test_a_snippet_ends_at_its_last_stop(text):
    snippets = [each.snippet for each in complete(*at(text)).items if each.snippet]
    stops = [re.findall(r"\$(\d+)", each) for each in snippets]
    assert stops
    assert all(each[-1] == "0" and "0" not in each[:-1] for each in stops if each)


def test_a_handle_reads_the_result_of_its_post():
    post = "{ path: slack.chat.postMessage, input: {}, handle: { id: '${$0' } }"
    assert "result" in offered(
        steps(f"- decision: {{ title: a, options: [a, b], notify: [{post}] }}")
    )
