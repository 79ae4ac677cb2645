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
