"""Runs that overlap, and many runs in a row."""
# ruff: noqa: E501

import pytest

from simulate.simulating import MAIL, findings, only_finding, script

ID = '{ id: "${trigger.id}" }'
GATE = """- id: gate
  needs: [{ id: check, when: { path: steps.check.todo, op: truthy } }]
  decision: { title: Send?, options: [send, hold], timeout: %s, onTimeout: default, default: hold }
- id: mail
  needs: [{ id: gate, when: { path: steps.gate.choice, op: eq, value: send } }]
  """
DAILY = "on: { schedule: { cron: '0 9 * * *', timezone: UTC } }\n"
READ = 'return { todo: !(await state.get("sent")) };'
CLAIM = 'try { await state.cas("sent", 0, 1); } catch { return { todo: false }; }\nreturn { todo: true };'


def mails_once(check, timeout="7d"):
    mark = script("mark", 'await state.set("sent", 1);', more="  needs: [mail]\n")
    return script("check", check, ID) + GATE % timeout + MAIL + "\n" + mark


@pytest.mark.parametrize(
    ("head", "cause"), [("", "another delivery"), (DAILY, "next run, 1d later")]
)
def test_a_second_run_during_an_approval_mails_again(head, cause):
    steps = mails_once(READ).replace(ID, "{}") if head else mails_once(READ)
    found, marked, run = only_finding(steps, head)
    assert (found["code"], found["severity"], marked) == ("state_race", "warning", READ)
    assert cause in found["message"]
    assert "state.cas" in found["help"]
    assert [each["steps"]["mail"]["visits"] for each in (run, *run["meanwhile"])] == [1, 1]


def test_a_claim_with_cas_or_a_short_approval_is_no_race():
    assert findings(mails_once(CLAIM)) == []
    assert findings(mails_once(READ, "4h").replace(ID, "{}"), DAILY) == []


def test_a_race_that_needs_a_repeated_delivery_is_a_hint():
    check = script("check", 'return { todo: (await state.get("last")) !== input.id };', ID)
    mark = script("mark", 'await state.set("last", input.id);', ID, "  needs: [mail]\n")
    assert findings(check + GATE % "7d" + MAIL + "\n" + mark) == [("state_race", "hint")]


@pytest.mark.parametrize(
    ("update", "grows"),
    [
        ("{ ...all, [input.id]: Date.now() }", True),
        ("Object.fromEntries([...Object.entries(all), [input.id, 1]].slice(-200))", False),
        (
            "{ ...Object.fromEntries(Object.entries(all).filter(([, at]) => at > Date.now() - 9e9)), [input.id]: Date.now() }",
            False,
        ),
        ("{ ...all, count: (all.count ?? 0) + 1 }", False),
    ],
)
def test_a_value_that_nothing_trims_fills_up(update, grows):
    body = f'const all = (await state.get("all")) ?? {{}};\nawait state.set("all", {update});'
    assert findings(script("s", body, ID)) == [("state_fills_up", "warning")] * grows


def test_a_key_for_each_delivery_fills_the_state_up():
    body = 'const keyOf = (id) => ["seen", id].join("/");\nawait state.set(keyOf(input.id), 1);'
    _, _, run = only_finding(script("s", body, ID))
    assert [len(each["state"]) for each in (run, *run["meanwhile"])] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("write", "is_lost"),
    [
        ('await state.set("n", (entry?.value ?? 0) + 1);', True),
        ('await state.cas("n", entry?.version ?? 0, (entry?.value ?? 0) + 1);', False),
        ('await state.set("n", Math.max(entry?.value ?? 0, Date.now()));', False),
    ],
)
def test_a_version_that_is_read_and_not_used_loses_an_update(write, is_lost):
    steps = script("s", f'const entry = await state.getEntry("n");\n{write}', ID)
    assert findings(steps) == [("state_race", "warning")] * is_lost


def test_a_script_that_cannot_read_what_it_stored_is_blamed():
    body = 'const all = (await state.get("all")) ?? { ids: [] };\nall.ids.push(input.id);\nawait state.set("all", JSON.parse(JSON.stringify(all.ids.slice(-9))));'
    found, marked, _ = only_finding(script("s", body, ID))
    assert (found["code"], marked) == ("script_throws", "all.ids.push(input.id);")
    assert "an earlier run" in found["message"]


@pytest.mark.parametrize("is_good", ['input.text.endsWith("DONE")', "input.text.length <= 280"])
@pytest.mark.parametrize(("budget", "is_cut"), [(2, True), (3, False)])
def test_a_budget_below_a_scripts_own_count_of_tries(is_good, budget, is_cut):
    steps = """- id: child
  needs: [{ id: judge, when: { path: steps.judge.again, op: truthy } }]
  agent.run: { profile: writer, prompt: Write a post that ends with DONE. }
""" + script(
        "judge",
        f"const tries = Number(input.tries) + 1;\nreturn {{ tries, again: !({is_good}) && tries < 3 }};",
        '{ text: "${steps.child.text}", tries: "${default(steps.judge.tries, 0)}" }',
        "  needs: [child]\n",
    )
    assert findings(steps, f"maxNodeVisits: {budget}\n") == [("loop_cut_short", "warning")] * is_cut


@pytest.mark.parametrize(
    ("body", "is_idle"),
    [
        ("const tries = Number(input.tries) + 1;\nreturn { tries, again: !ok || tries < 3 };", True),
        ("const tries = Number(input.tries);\nreturn { tries, again: !ok && tries < 3 };", True),
        ("const tries = Number(input.tries) + 1;\nreturn { tries, again: !ok, pause: tries < 3 ? 1 : 9 };", False),
    ],
)  # fmt: skip
def test_a_limit_on_tries_that_never_ends_its_loop(body, is_idle):
    steps = """- id: write
  needs: [{ id: judge, when: { path: steps.judge.again, op: truthy } }]
  agent.run: { profile: writer, prompt: Write a post that ends with DONE. }
""" + script(
        "judge",
        f'const ok = input.text.endsWith("DONE");\n{body}',
        '{ text: "${steps.write.text}", tries: "${default(steps.judge.tries, 0)}" }',
        "  needs: [write]\n",
    )
    assert findings(steps, "maxNodeVisits: 5\n") == [("loop_cut_short", "warning")] * is_idle


def test_a_repeated_delivery_that_pays_again_is_a_warning():
    check = script("check", 'return { todo: (await state.get("last")) !== input.id };', ID)
    mark = script("mark", 'await state.set("last", input.id);', ID, "  needs: [mail]\n")
    pay = "integration.invoke: { path: stripe.refunds.create, input: { charge: ch_1 } }\n"
    assert findings(check + GATE % "7d" + pay + mark) == [("state_race", "warning")]


@pytest.mark.parametrize(("reset", "grows"), [("all.splice(0)", False), ("all.slice(0)", True)])
def test_a_list_that_another_route_empties_does_not_fill_up(reset, grows):
    body = f'const all = (await state.get("all")) ?? [];\nif (input.kind === "flush") {{\nconsole.log({reset});\n}} else all.push(input.id);\nawait state.set("all", all);'
    given = '{ id: "${trigger.id}", kind: "${trigger.kind}" }'
    assert findings(script("s", body, given)) == [("state_fills_up", "warning")] * grows


def test_a_throw_that_needs_several_earlier_runs_is_shrunk_to_the_fewest():
    body = 'const n = ((await state.get("n")) ?? 0) + 1;\nawait state.set("n", n);\nif (n > 3) JSON.parse("null").rows;'
    found, _, run = only_finding(script("s", body))
    assert found["message"].endswith("when 3 earlier runs have written the state")
    assert [each["status"] for each in run["meanwhile"]] == ["succeeded", "succeeded", "failed"]
