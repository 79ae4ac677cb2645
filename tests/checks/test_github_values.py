import pytest

from support import found


def filtered(event, path, comparison):
    when = f"{{ path: trigger.payload.{path}, {comparison} }}"
    return f"on: {{ provider_event: {{ connection: github, event: {event}, when: {when} }} }}\n"


@pytest.mark.parametrize(
    ("event", "path", "wrong", "right"),
    [
        ("push", "ref", "main", "refs/heads/main"),
        ("pull_request", "pull_request.base.ref", "refs/heads/main", "main"),
        ("pull_request_review", "review.state", "APPROVED", "approved"),
    ],
)
def test_a_value_is_spelt_as_github_sends_it(event, path, wrong, right):
    assert found(filtered(event, path, f"op: eq, value: {wrong}")) == [
        ("impossible_comparison", wrong)
    ]
    assert found(filtered(event, path, f"op: eq, value: {right}")) == []
    assert found(filtered(event, path, f"op: in, value: [{wrong}, {right}]")) == []


def test_other_events_have_a_short_ref():
    assert found(filtered("create", "ref", "op: eq, value: main")) == []


@pytest.mark.parametrize(("action", "is_wrong"), [("opened", True), ("closed", False)])
def test_an_open_pull_request_is_not_merged(action, is_wrong):
    text = filtered(f"pull_request, actions: [{action}]", "pull_request.merged", "op: truthy")
    assert [code for code, _ in found(text)] == ["impossible_comparison"] * is_wrong
