import pytest

from support import compiled
from tangle_lang.runtime.call_ids import CallId, mockable_calls, why_unmockable

POST = 'notify: { url: "https://example.com" }'
STEPS = compiled(f"""
    - {{ id: post, {POST}, onError: {{ do: {{ {POST} }} }} }}
    - {{ id: fan, parallel: {{ branches: [{{ {POST} }}, {{ {POST}, onError: {{ do: {{ {POST} }} }} }}] }} }}
    - {{ id: each, foreach: {{ items: [1], do: {{ {POST} }} }} }}
    - {{ id: gate, decision: {{ title: t, options: [a, b] }} }}
    - {{ id: nap, wait.timer: {{ seconds: 1 }} }}
    """).program.step_at  # noqa: E501


def test_the_calls_that_take_mocks():
    names = ["post", "fan", "each", "gate", "nap"]
    found = [call_id for name in names for call_id, _ in mockable_calls(STEPS[name])]
    assert " ".join(map(str, found)) == "post post.onError fan.0 fan.1 fan.1.onError each"
    assert [CallId.parse(str(each)) for each in found] == found


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("fan", None),
        ("fan.onError", None),
        ("each.49", None),
        ("fan.2", "has no part 2"),
        ("fan.01", "is no part"),
        ("fan.0.onError", "no fallback"),
        ("post.0", "has no part 0"),
        ("gate", "posts nothing"),
        ("nap", "a timer"),
    ],
)
def test_why_a_key_serves_no_call(key, said):
    fault = why_unmockable(STEPS[key.split(".")[0]], key)
    assert said in fault.message if said else fault is None
