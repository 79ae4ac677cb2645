"""Values of the right type that are written in the wrong way."""

import pytest

from catalog.checking import catalog
from catalog.hub_replies import described
from support import found
from tangle_lang.base.types import OPEN_OBJECT
from tangle_lang.catalog.inference import type_of_sample

SAMPLE = {"ref": "pi_1", "charge_id": "pi_2", "no": "#7", "qty": "7", "level": "High"}
SAMPLED = {("webhook", None): type_of_sample(SAMPLE).with_sure(OPEN_OBJECT, "the sample")}
TILL = described(
    "till.pay",
    sum={"type": "number", "description": "In minor units."},
    price={"type": "number"},
    count={"type": "integer"},
    level={"enum": ["low", "high"]},
)


def codes(text, **settings):
    return [code for code, _ in found(text, **settings)]


def on(provider, event, test):
    when = f"{{ path: trigger.payload.{test} }}"
    return f"on: {{ provider_event: {{ connection: {provider}, event: {event}, when: {when} }} }}\n"


def call(path, inputs, rest=""):
    return f"- integration.invoke: {{ path: {path}, input: {{ {inputs} }}{rest} }}\n"


def script(returned):
    source = f"export default () => {{ const n = Math.random(); return {returned} }}"
    return f'- {{ id: s, script.run: {{ source: "{source}" }} }}\n'


@pytest.mark.parametrize(
    ("provider", "event", "field", "wrong", "right"),
    [
        ("slack", "slack.message", "channel", '"#ops"', "C01"),
        ("slack", "slack.message", "event.channel", "ops", "D01"),
        ("slack", "slack.message", "user", '"<@U01234>"', "U01234"),
        ("slack", "slack.reaction_added", "reaction", '":x:"', "x"),
        ("github", "issues", "issue.state_reason", "wontfix", "not_planned"),
        ("github", "issues", "issue.user.type", "user", "User"),
        ("github", "issues", "sender.login", "dependabot", '"dependabot[bot]"'),
    ],
)
def test_an_event_spells_its_fields_one_way(provider, event, field, wrong, right):
    text = on(provider, event, f"{field}, op: eq, value: VALUE")
    assert found(text.replace("VALUE", wrong)) == [("impossible_comparison", wrong)]
    assert found(text.replace("VALUE", right)) == []


@pytest.mark.parametrize(("path", "is_wrong"), [("labels", True), ("labels[].name", False)])
def test_labels_are_objects(path, is_wrong):
    text = on("github", "issues", "PATH, op: contains, value: bug")
    text = text.replace("trigger.payload.PATH", f'"trigger.payload.issue.{path}"')
    assert codes(text) == ["impossible_comparison"] * is_wrong


@pytest.mark.parametrize(("actions", "is_wrong"), [("queued", True), ("queued, completed", False)])
def test_a_job_has_no_conclusion_before_it_completes(actions, is_wrong):
    test = "workflow_job.conclusion, op: eq, value: failure"
    text = on("github", f"workflow_job, actions: [{actions}]", test)
    assert codes(text) == ["impossible_comparison"] * is_wrong


@pytest.mark.parametrize(
    ("test", "is_wrong"),
    [("eq, value: high", True), ("eq, value: low", False), ("in, value: [high, High]", False)],
)
def test_a_comparison_has_the_case_of_the_sample(test, is_wrong):
    text = f"- {{ if: {{ path: trigger.level, op: {test} }}, wait.timer: {{ seconds: 1 }} }}"
    assert codes(text, payloads=SAMPLED) == ["impossible_comparison"] * is_wrong


@pytest.mark.parametrize(
    ("read", "is_wrong"), [("trigger.level", True), ("lower(trigger.level)", False)]
)
def test_so_has_one_in_a_script(read, is_wrong):
    text = f"""
    - script.run:
        input: {{ level: "${{{read}}}" }}
        source: "export default (i) => ({{ page: i.level === 'high' }})"
    """
    assert codes(text, payloads=SAMPLED) == ["impossible_comparison"] * is_wrong


@pytest.mark.parametrize(("name", "is_wrong"), [('":tada:"', True), ("tada", False)])
def test_an_emoji_has_no_colons(name, is_wrong):
    text = call("slack.add_reaction", f'channel: C01, timestamp: "1.2", name: {name}')
    assert found(text) == [("suspect_tool_input", name)] * is_wrong


@pytest.mark.parametrize(
    ("inputs", "payloads", "is_wrong"),
    [
        ('charge: "${trigger.ref}"', SAMPLED, True),
        ('payment_intent: "${trigger.charge_id}"', SAMPLED, False),
        ('payment_intent: "${trigger.charge_id}"', {}, True),
        ('charge: "${trigger.customer.id}"', {}, True),
        ('charge: "${trigger.customer.last_charge}"', {}, False),
        ('charge: "${trigger.id}"', {}, False),
    ],
)
def test_an_id_is_of_the_kind_that_its_input_takes(inputs, payloads, is_wrong):
    text = call("stripe-pack.create_refund", inputs)
    assert codes(text, payloads=payloads) == ["mismatched_input"] * is_wrong


@pytest.mark.parametrize(("field", "is_wrong"), [("id", True), ("latest_charge", False)])
def test_the_id_of_an_event_is_of_its_object(field, is_wrong):
    text = "on: { provider_event: { connection: stripe, event: payment_intent.succeeded } }\ndo:\n"
    text += call("stripe-pack.create_refund", f'charge: "${{trigger.payload.{field}}}"')
    assert codes(text) == ["mismatched_input"] * is_wrong


@pytest.mark.parametrize(
    ("name", "read", "is_wrong"),
    [
        ("sum", "steps.s.shown", True),
        ("sum", "steps.s.dollars", True),
        ("sum", "steps.s.whole", False),
        ("price", "steps.s.shown", False),
        ("count", "trigger.no", True),
        ("count", "trigger.qty", False),
        ("level", "trigger.level", True),
        ("level", "lower(trigger.level)", False),
    ],
)
def test_a_schema_tells_the_format_of_an_input(name, read, is_wrong):
    text = script("{ shown: n.toFixed(2), whole: n.toFixed(0), dollars: n }")
    text += call("till.pay", f'{name}: "${{{read}}}"')
    found = codes(text, payloads=SAMPLED, catalog=catalog({"tools": [TILL]}))
    assert found.count("mismatched_input") == is_wrong


@pytest.mark.parametrize(
    ("shown", "is_wrong"),
    [("€X", True), ("X USD", True), ("X cents", False), ("X USD cents", False), ("X", False)],
)
def test_cents_are_not_shown_as_whole_units(shown, is_wrong):
    text = "on: { provider_event: { connection: stripe, event: invoice.paid } }\ndo:\n"
    shown = shown.replace("X", "${trigger.payload.amount_paid}")
    text += call("slack.post_message", f'channel: C01, text: "Paid {shown}."')
    assert codes(text) == ["mismatched_input"] * is_wrong


@pytest.mark.parametrize(
    ("event", "rest", "is_wrong"),
    [("APPROVE", ", identity: app", True), ("APPROVE", "", False), ("approve", "", True)],
)
def test_each_constant_of_a_script_suits_the_input(event, rest, is_wrong):
    text = script(f"{{ event: n > 0.5 ? '{event}' : 'COMMENT' }}")
    inputs = 'owner: o, repo: r, pull_number: 1, body: b, event: "${steps.s.event}"'
    text += call("github.pulls.reviews.create", inputs, rest)
    assert codes(text) == ["mismatched_input"] * is_wrong


def test_a_guard_may_keep_a_constant_out():
    text = script("{ event: n > 0.5 ? 'none' : 'COMMENT' }")
    inputs = 'owner: o, repo: r, pull_number: 1, body: b, event: "${steps.s.event}"'
    text += call("github.pulls.reviews.create", inputs)
    assert codes(text + "  if: { path: steps.s.event, op: neq, value: none }") == []


@pytest.mark.parametrize(("key", "is_wrong"), [("text", True), ("result", False)])
def test_a_message_is_not_an_agents_whole_output(key, is_wrong):
    text = f"""
    - {{ id: a, agent.run: {{ profile: writer, prompt: Write. }} }}
    - notify: {{ url: "https://example.com/x", payload: {{ {key}: "${{steps.a}}" }} }}
    """
    assert codes(text) == ["mismatched_input"] * is_wrong


@pytest.mark.parametrize(
    ("rest", "is_wrong"),
    [
        ('body: "<p>Hi ${trigger.name}</p>"', True),
        ('body: "<p>Hi</p>", html: true', False),
        ('body: "Close it with </p>."', False),
    ],
)
def test_html_is_sent_as_such(rest, is_wrong):
    text = call("gmail.send", f"to: a@example.com, subject: Hi, {rest}")
    assert codes(text) == ["suspect_tool_input"] * is_wrong


IDS = {"order_id": "ord_1", "cart_id": "crt_1", "first_id": "ord_2"}


@pytest.mark.parametrize(
    ("field", "is_wrong"), [("order_id", False), ("first_id", False), ("cart_id", True)]
)
def test_a_sample_tells_kinds_of_id_apart(field, is_wrong):
    payloads = {("webhook", None): type_of_sample(IDS).with_sure(OPEN_OBJECT, "the sample")}
    value = f'"${{trigger.{field}}}"'
    text = call("shop.orders.get", f"orderId: {value}")
    assert codes(text, payloads=payloads) == ["mismatched_input"] * is_wrong
    match = f"{{ path: trigger.order_id, op: eq, value: {value} }}"
    text = f"- wait.event: {{ timeoutSeconds: 60, match: {match} }}"
    assert codes(text, payloads=payloads) == ["impossible_comparison"] * is_wrong


@pytest.mark.parametrize(("key", "is_wrong"), [("total_cents", True), ("total", False)])
def test_a_key_of_a_post_may_say_cents(key, is_wrong):
    text = script("{ shown: n.toFixed(2) }")
    text += (
        f'- notify: {{ url: "https://example.com/x", payload: {{ {key}: "${{steps.s.shown}}" }} }}'
    )
    assert codes(text) == ["mismatched_input"] * is_wrong


@pytest.mark.parametrize(("value", "is_wrong"), [("high", True), ("M", False), ("v2.1", False)])
def test_words_have_no_rank(value, is_wrong):
    text = (
        f"- {{ if: {{ path: trigger.a, op: gte, value: {value} }}, wait.timer: {{ seconds: 1 }} }}"
    )
    assert codes(text) == ["impossible_comparison"] * is_wrong


@pytest.mark.parametrize(
    ("path", "is_wrong"), [("order_id", False), ("payload.order_id", True), ("payload.x", False)]
)
def test_a_later_delivery_has_no_wrapper_either(path, is_wrong):
    payloads = {("webhook", None): type_of_sample(IDS).with_sure(OPEN_OBJECT, "the sample")}
    match = f'{{ path: trigger.{path}, op: eq, value: "${{trigger.order_id}}" }}'
    text = f"- wait.event: {{ timeoutSeconds: 60, match: {match} }}"
    assert codes(text, payloads=payloads) == ["unknown_field"] * is_wrong
