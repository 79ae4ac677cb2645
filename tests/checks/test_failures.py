import pytest

from support import found

AGENT = "agent.run: { profile: p, prompt: Go. }"
TOOL = "integration.invoke: { path: desk.add }"
OWN_ERROR = "if: { path: steps.work.ok, op: eq, value: false }"


@pytest.mark.parametrize(
    ("work", "report", "is_wrong"),
    [
        (AGENT, "needs: [work]", True),
        (AGENT, "needs: [next]", True),
        (TOOL, "needs: [work]", True),
        (TOOL, f"needs: [work], {OWN_ERROR}", False),
        (AGENT, "needs: [work], join: any_failed", False),
        (AGENT, "needs: [work, next], join: all_done", False),
        (f"{AGENT}, onError: continue", "needs: [work]", False),
    ],
)
def test_an_error_can_be_read_only_after_a_failure(work, report, is_wrong):
    text = f"""
    - {{ id: work, {work} }}
    - {{ id: next, wait.timer: {{ seconds: 60 }} }}
    - {{ {report}, agent.run: {{ profile: p, prompt: "Explain ${{steps.work.error}}" }} }}
    """
    assert found(text) == [("error_of_success", "steps.work.error")] * is_wrong


def waits_for(event):
    match = "{ path: trigger.payload.id, op: eq, value: '${trigger.id}' }"
    source = f"{{ provider: stripe, event: {event} }}"
    return f"wait.event: {{ source: {source}, match: {match}, timeoutSeconds: 60 }}"


@pytest.mark.parametrize("test", ["status, op: eq, value: failed", "error, op: exists"])
@pytest.mark.parametrize(
    ("work", "is_wrong"),
    [
        (waits_for("invoice.paid"), True),
        (waits_for("invoice.paid") + ", onError: continue", False),
        (waits_for("charge.updated"), False),
        ("integration.invoke: { path: github.users.getAuthenticated }", True),
        (TOOL, False),
    ],
)
def test_a_condition_finds_only_a_failure_that_is_absorbed(work, test, is_wrong):
    text = f"""
    - {{ id: work, {work} }}
    - {{ if: {{ path: steps.work.{test} }}, {AGENT} }}
    """
    assert [code for code, _ in found(text)] == ["error_of_success"] * is_wrong


def test_a_tool_s_own_error_may_be_shown_with_its_other_fields():
    text = f"""
    - {{ id: work, {TOOL} }}
    - agent.run: {{ profile: p, prompt: "${{steps.work.ok}} ${{steps.work.error}}" }}
    """
    assert found(text) == []


def test_a_wait_gives_the_payload_itself():
    text = f"""
    - {{ id: paid, {waits_for("invoice.paid")} }}
    - agent.run: {{ profile: p, prompt: "${{steps.paid.payload.id}} ${{steps.paid.id}}" }}
    """
    assert found(text) == [("unknown_field", "payload")]


def test_a_needless_test_for_success_is_no_fault():
    text = f"""
    - {{ id: work, {waits_for("invoice.paid")} }}
    - {{ if: {{ not: {{ path: steps.work.error, op: exists }} }}, {AGENT} }}
    """
    assert found(text) == []
