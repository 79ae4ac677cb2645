"""Placeholders and made-up triggers hold what a workflow reads."""

import pytest

from running import inputs, output, play

TOOL = "integration.invoke: { path: gmail.list_messages }"


def missed(run):
    return [path for visit in run["timeline"] for path in visit["missed"]]


def reading(text, needs="needs: [t], "):
    return f"\n- {{ id: s, {needs}agent.run: {{ profile: p, prompt: '{text}' }} }}"


@pytest.mark.parametrize(
    ("step", "text", "expanded"),
    [
        (TOOL, "${steps.t.owner.login}", "<placeholder t.owner.login>"),
        (TOOL, "${history.t[0].id}", "<placeholder t.id>"),
        (TOOL, '${pluck(steps[0].rows, "id")}', '["<placeholder t.rows[].id>"]'),
        ("AGENT", "${steps.t.evaluation.route}", "<placeholder t.evaluation.route>"),
        (
            f"parallel: {{ branches: [AGENT, {TOOL}] }}",
            "${steps.t.branches[1].output.id}",
            "<placeholder t.1.id>",
        ),
    ],
)
def test_a_placeholder_holds_the_fields_that_are_read(step, text, expanded):
    run = play(f"- {{ id: t, {step} }}" + reading(text))
    assert (inputs(run, "s"), missed(run)) == ([expanded], [])


def test_a_fallbacks_placeholder_is_filled_too():
    steps = f"- {{ id: t, AGENT, onError: {{ do: {{ {TOOL} }} }} }}" + reading("${steps.t.id}")
    assert missed(play(steps, mocks={"t": {"error": "down"}})) == []


def test_items_hold_what_their_action_reads():
    run = play(f"""
        - {{ id: t, {TOOL} }}
        - id: s
          foreach:
            items: ${{first(steps.t.rows, 5)}}
            do: {{ agent.run: {{ profile: p, prompt: "${{item.subject}}" }} }}
        """)
    assert inputs(run, "s") == ["<placeholder t.rows[].subject>"]


def test_a_typo_still_misses_and_a_success_has_no_error():
    run = play(
        f"- {{ id: a, AGENT }}\n- {{ id: t, {TOOL} }}" + reading("${steps.a.txet}${steps.t.error}")
    )
    assert missed(run) == ["steps.a.txet", "steps.t.error"]


def test_a_mock_is_never_filled():
    run = play(f"- {{ id: t, {TOOL} }}" + reading("${steps.t.id}"), mocks={"t": {"output": {}}})
    assert output(run, "t") == {}


@pytest.mark.parametrize(
    ("source", "dimension", "read", "entry"),
    [
        ("github, event: issues", "repository", "repository.full_name", "acme/shop"),
        ("slack, event: slack.message", "channel", "channel", "C1"),
        ("slack, event: slack.channel_created", "channel", "channel.id", "C1"),
        ("slack, event: slack.reaction_added", "channel", "item.channel", "C1"),
    ],
)
def test_a_made_up_trigger_is_in_scope(source, dimension, read, entry):
    scope = f"{{ {dimension}: {{ default: exclude, except: [{entry}] }} }}"
    on = f"on: {{ provider_event: {{ connection: {source}, scope: {scope} }} }}\ndo:"
    assert inputs(play(on + reading(f"${{trigger.payload.{read}}}", ""), trigger=None), "s") == [
        entry
    ]
