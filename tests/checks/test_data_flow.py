import pytest

from support import compiled, found
from tangle_lang.catalog.inference import type_of_value
from tangle_lang.diagnostics.findings import apply_edits

STEPS = """\
on:
  provider_event: { connection: github, event: pull_request, actions: [opened] }
do:
  - id: write
    needs: []
    agent.run: { profile: p, prompt: p }
  - id: gate
    decision: { title: t, options: [ship, hold] }
  - id: fan
    parallel: { branches: [agent.run: { profile: p, prompt: p }] }
  - id: each
    foreach:
      items: ${trigger.payload.pull_request.labels}
      do: { agent.run: { profile: p, prompt: "${item.name}" } }
  - id: code
    script.run: { source: export default JSON.parse }
  - id: repo
    integration.invoke: { path: github.repositories.get, input: { owner: o, repo: r } }
"""


def reading(expression):
    return STEPS + f"  - agent.run: {{ profile: p, prompt: '${{{expression}}}' }}\n"


def comparing(path, op, value):
    condition = f"{{ path: '{path}', op: {op}, value: {value} }}"
    return STEPS + f"  - wait.timer: {{ seconds: 1 }}\n    if: {condition}\n"


@pytest.mark.parametrize(
    ("expression", "code", "marked", "fixed"),
    [
        ("steps.writ.text", "unknown_step", "writ", "steps.write.text"),
        ('history["gaet"]', "unknown_step", "gaet", "history.gate"),
        ("steps[7]", "unknown_step", "7", None),
        ("steps[6].text", "step_not_run", "6", None),
        ("steps.write.txt", "unknown_field", "txt", "steps.write.text"),
        ("steps.write.output", "unknown_field", "output", "steps.write.text"),
        ("steps.write.outputs.text", "unknown_field", "outputs", "steps.write.text"),
        ("steps.write.choice", "unknown_field", "choice", None),
        ("steps.write.rounds", "unknown_field", "rounds", None),
        ("steps.write.text.length", "unknown_field", "length", None),
        (
            "steps.fan.branches[0].text",
            "unknown_field",
            "text",
            "steps.fan.branches[0].output.text",
        ),
        ("steps.each.items[].text", "unknown_field", "text", "steps.each.items[].output.text"),
        ("steps.fan.branches[1]", "unknown_field", "1", None),
        ("steps.gate[0]", "unknown_field", "0", None),
        ("steps.repo.result.name", "unknown_field", "result", "steps.repo.name"),
        ("history.write.text", "unknown_field", "text", "history.write[].text"),
        ("trigger.number", "unknown_field", "number", "trigger.payload.number"),
        ("trigger.payload.issue.number", "unknown_field", "issue", None),
        (
            "trigger.payload.pull_request.titel",
            "unknown_field",
            "titel",
            "trigger.payload.pull_request.title",
        ),
        (
            "trigger.payload.pull_request.labels.name",
            "unknown_field",
            "name",
            "trigger.payload.pull_request.labels[].name",
        ),
        ("default(trigger.payload.nothing, 1)", "unknown_field", "nothing", None),
        ('join(steps.write.text, ",")', "wrong_argument_type", "steps.write.text", None),
    ],
)
def test_a_path_that_misses(expression, code, marked, fixed):
    text = reading(expression)
    assert found(text) == [(code, marked)]
    result = compiled(text)
    (fix,) = [each.fix for each in result.diagnostics if each.code == code]
    assert (fix and apply_edits(result.source.text, fix.edits)) == (
        fixed and compiled(reading(fixed)).source.text
    )


@pytest.mark.parametrize(
    "expression",
    [
        "steps.write.usage.tokens",
        "steps.gate.timedOut",
        "steps.fan.branches[].output.finalMessage",
        "steps.each.items[7].error",
        "steps.code.anything[3].at.all",
        "history.gate[0].note",
        "steps",
        "trigger.event",
        "trigger.payload.repository.owner.login",
        "first(trigger.payload.pull_request.labels[].name, 2)",
    ],
)
def test_a_path_that_may_hit(expression):
    assert found(reading(expression)) == []


def test_an_item_has_the_type_of_its_list():
    assert found(STEPS.replace("item.name", "item.nme")) == [("unknown_field", "nme")]


@pytest.mark.parametrize(
    ("path", "op", "impossible", "possible"),
    [
        ("steps.gate.choice", "eq", "approve", "ship"),
        ("steps.gate.choice", "neq", "reject", "hold"),
        ("steps.gate.timedOut", "eq", '"true"', "true"),
        ("steps.write.text", "gt", "7", '"7"'),
        ("steps.fan.branches[0].status", "eq", "success", "succeeded"),
        ("steps.code.x", "lt", "true", "3"),
        ("trigger.payload.action", "eq", "closed", "opened"),
        ("trigger.payload.number", "eq", '"5"', "5"),
        ("trigger.payload.pull_request.labels[].name", "eq", "bug", "[bug]"),
        ("trigger.payload.pull_request.labels", "contains", "bug", "{ name: bug }"),
    ],
)
def test_comparisons(path, op, impossible, possible):
    assert found(comparing(path, op, impossible)) == [("impossible_comparison", impossible)]
    assert found(comparing(path, op, possible)) == []


def test_each_member_of_in_is_judged():
    assert found(comparing("steps.gate.choice", "in", "[ship, park]")) == [
        ("impossible_comparison", "park")
    ]


@pytest.mark.parametrize(
    ("triggers", "expression", "codes"),
    [
        (["issues", "pull_request"], "trigger.payload.issue.title", []),
        (["issues", "pull_request"], "trigger.payload.comment", ["unknown_field"]),
        (["issues", "webhook"], "trigger.brief", []),
        (["issues", "webhook"], "trigger.payload.brief", []),
        (["issues", "webhook"], "trigger.payload.issue.titel", ["unknown_field"]),
        (["schedule"], "trigger.payload.issue", ["unknown_field"]),
        (["schedule", "webhook"], "trigger.payload.brief", ["unknown_field"]),
    ],
)
def test_the_trigger_is_the_union_of_all(triggers, expression, codes):
    others = {"webhook": "webhook: {}", "schedule": "schedule: { cron: 0 0 * * *, timezone: UTC }"}
    on = [others.get(t, f"provider_event: {{ connection: github, event: {t} }}") for t in triggers]
    text = f"on: [{', '.join(on)}]\ndo: [agent.run: {{ profile: p, prompt: '${{{expression}}}' }}]"
    assert [code for code, _ in found(text)] == codes


def test_a_typed_delivery_types_the_wait_and_its_match():
    text = """
        - id: paid
          wait.event:
            source: { provider: stripe, event: invoice.paid }
            match: { path: trigger.payload.key, op: eq, value: "${trigger.invoice}" }
        - agent.run: { profile: p, prompt: "${steps.paid.totl} ${steps.paid.id}" }
    """
    payloads = {("stripe", "invoice.paid"): type_of_value({"id": "in_1", "total": 5})}
    assert found(text.replace("stripe", "acme")) == []
    assert found(text, payloads=payloads) == [("unknown_field", "key"), ("unknown_field", "totl")]


def test_loops_fallbacks_and_skipped_steps_may_be_read():
    assert not found("""
        - id: draft
          needs: [{ id: steer, when: { path: steps.steer.text, op: truthy } }]
          agent.run: { profile: p, prompt: "${steps.draft.text} ${steps.steer.text}" }
        - id: steer
          if: { path: "steps[0].text", op: truthy }
          agent.run: { profile: p, prompt: p }
          onError:
            do: { notify: { url: "https://example.com", payload: { why: "${steps.steer.error}" } } }
        - agent.run: { profile: p, prompt: "${steps.steer.text} ${steps.steer.status}" }
    """)


@pytest.mark.parametrize("needs", ["needs: [a]", "needs:\n      - a", "id: c"])
def test_the_fix_for_a_race_adds_the_edge(needs):
    result = compiled(f"""\
do:
  - {{ id: b-1, wait.timer: {{ seconds: 1 }} }}
  - {{ id: a, needs: [], agent.run: {{ profile: p, prompt: p }} }}
  - {needs}
    agent.run: {{ profile: p, prompt: '${{steps["b-1"].waited}}' }}
""")
    (race,) = result.diagnostics
    fixed = compiled(apply_edits(result.source.text, race.fix.edits))
    assert fixed.diagnostics == []
    assert {need.id for need in fixed.program.steps[2].needs} == {"a", "b-1"}
