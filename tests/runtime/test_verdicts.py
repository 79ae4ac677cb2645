import pytest

from support import compiled
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.hosts.verdicts import verdicts_of, with_verdict

OK = "{ path: steps.s.text, op: contains, value: OK }"
BAD = "{ path: steps.s.text, op: contains, value: BAD }"
SURE = "{ path: steps.s.evaluation.sure, op: gt, value: 0.8 }"
ABOVE_3 = "{ path: steps.s.evaluation.n, op: gt, value: 3 }"
BELOW_4 = "{ path: steps.s.evaluation.n, op: lt, value: 4 }"
OTHER = "{ path: trigger.go, op: truthy }"


def verdicts(condition):
    steps = f"""
        - {{ id: s, agent.run: {{ profile: p, prompt: go }} }}
        - {{ if: {condition}, wait.timer: {{ seconds: 1 }} }}
        """
    return verdicts_of(compiled(steps).program, CallId("s"))


@pytest.mark.parametrize(
    ("condition", "labels"),
    [
        (OTHER, []),
        ("{ path: steps.s.finalMessage, op: neq, value: fine }", ["fine"]),
        (f"{{ all: [{ABOVE_3}, {BELOW_4}] }}", ["evaluation.n = 3.5"]),
        ("{ path: steps.s.status, op: eq, value: failed }", []),
        ('{ path: "steps[0].text", op: in, value: [a, b] }', ["a", "b"]),
        (f"{{ all: [{OK}, {{ not: {BAD} }}, {OTHER}] }}", ["OK", "BAD"]),
        (f"{{ any: [{BAD}, {{ all: [{OK}, {SURE}] }}] }}", ["BAD", "OK, evaluation.sure = 0.81"]),
    ],
)
def test_each_way_to_satisfy_a_condition_is_a_verdict(condition, labels):
    assert list(verdicts(condition)) == labels


def test_a_verdict_keeps_the_rest_of_the_output():
    (claims,) = verdicts(f"{{ all: [{OK}, {SURE}] }}").values()
    assert with_verdict({"evaluation": {"why": 1}}, claims) == {
        "text": "OK",
        "finalMessage": "OK",
        "evaluation": {"why": 1, "sure": 0.81},
    }
