import pytest

from running import calls, inputs, output, play, says


def agent(settings):
    return output(play(f"- {{ id: s, agent.run: {{ profile: p, prompt: go, {settings} }} }}"))


def test_each_topology_has_its_own_fields():
    plain = agent("topology: { single: {} }, model: a/b")
    assert (plain["model"], plain["costUsd"], "rounds" in plain) == ("a/b", 0, False)
    loop = agent("source: { repo: a/b }")
    assert (loop["topology"], loop["rounds"], loop["gatePassed"]) == ("loop", 1, True)
    fan = agent("topology: { fanout: { models: [a/x, a/y] } }")
    answers = [(each["model"], each["status"]) for each in fan["models"]]
    assert (fan["winner"], answers) == ("a/x", [("a/x", "succeeded"), ("a/y", "succeeded")])


def test_a_snapshot_gives_the_id_that_it_is_filed_under():
    run = play("""
        - { id: box, sandbox.spawn: { template: node-22 } }
        - { id: s, sandbox.snapshot: { sandbox: "${steps[0].sandboxId}" } }
        """)
    assert output(run) == {"snapshotId": run["snapshots"]["box"]}


@pytest.mark.parametrize(("needs", "read"), [("", ""), ("needs: [a],", "one"), ("needs: [],", "")])
def test_history_is_empty_in_a_plain_chain(needs, read):
    steps = f"""
        - {{ id: a, AGENT }}
        - {{ id: s, {needs} agent.run: {{ profile: p, prompt: "<${{history.a[0].text}}>" }} }}
        """
    assert inputs(play(steps, mocks={"a": says("one")}), "s") == [f"<{read}>"]


@pytest.mark.parametrize(("count", "code", "made"), [(50, None, 50), (51, "TOO_MANY_ITEMS", 0)])
def test_a_foreach_takes_fifty_items(count, code, made):
    steps = '- { id: s, foreach: { items: "${trigger.list}", do: { POST } } }'
    run = play(steps, trigger={"webhook": {"list": [0] * count}})
    assert (run["error"] and run["error"]["code"], calls(run).get("s", 0)) == (code, made)


@pytest.mark.parametrize("field", ["message.ts", "${result.message.ts}"])
@pytest.mark.parametrize(("posted", "status"), [({"ts": "17"}, "succeeded"), ({}, "waiting")])
def test_a_handle_reads_the_result_of_the_post(field, posted, status):
    run = play(
        f"""
        - id: s
          decision:
            title: Go?
            options: [ship, hold]
            notify: [{{ path: slack.post_message, input: {{ channel: c }}, handle: {{ ts: "{field}" }} }}]
            resolve:
              provider: slack
              event: slack.message
              match: {{ path: trigger.payload.ts, op: eq, value: "${{trigger.transport.handle.ts}}" }}
              answer: {{ from: trigger.payload.text }}
              actor: trigger.payload.user
              approvers: [U1]
        """,  # noqa: E501
        mocks={"s": {"output": {"message": posted}}},
        events=[
            {
                "provider": "slack",
                "event": "slack.message",
                "payload": {"ts": "17", "text": "ship", "user": "U1"},
            }
        ],
    )
    assert run["status"] == status


@pytest.mark.parametrize(("line", "sent"), [("lin_1", True), ("ln_1", True), ("line1", False)])
def test_both_prefixes_name_a_line(line, sent):
    steps = """
        - id: s
          decision: { title: Go?, options: [a, b], line: { id: "${trigger.line}", member: m } }
        """
    run = play(steps, trigger={"webhook": {"line": line}})
    assert ("line" in run["steps"]["s"]["calls"][0]) == sent


@pytest.mark.parametrize(
    ("default", "channel", "status"),
    [
        ("exclude", "C1", "succeeded"),
        ("exclude", "C2", "not_triggered"),
        ("exclude", None, "not_triggered"),
        ("include", "C1", "not_triggered"),
        ("include", "C2", "succeeded"),
    ],
)
def test_scope_decides_whether_a_trigger_fires(default, channel, status):
    on = f"""
        on:
          provider_event:
            connection: slack
            event: slack.message
            scope: {{ channel: {{ default: {default}, except: [C1] }} }}
        """
    payload = {"channel": channel} if channel else {}
    trigger = {"provider": "slack", "event": "slack.message", "payload": payload}
    assert play(on, trigger=trigger)["status"] == status


def test_a_delivery_that_no_wait_takes_may_start_another_run():
    steps = "- { id: s, wait.event: { match: { path: trigger.n, op: eq, value: 2 } } }"
    stripe = {"provider": "stripe", "event": "invoice.paid"}
    events = [{"at": 1, "webhook": {"n": 1}}, stripe, {"at": 2, "webhook": {"n": 2}}]
    notes = play(steps, events=events)["notes"]
    assert ["would start another run" in note for note in notes] == [True, False]


def test_a_placeholder_holds_what_the_workflow_reads():
    run = play("""
        - { id: get, integration.invoke: { path: shop.orders.get } }
        - { id: s, agent.run: { profile: p, prompt: "${steps.get.owner.login}" } }
        """)
    assert inputs(run, "s") == ["<placeholder get.owner.login>"]
    assert [visit["missed"] for visit in run["timeline"]] == [[], []]
