import pytest

from running import calls, play, statuses


def capped(cap, steps, **mocks):
    costs = {name: {"output": {"text": "", "costUsd": cost}} for name, cost in mocks.items()}
    return play(f"maxRunCostUsd: {cap}\ndo:\n{steps}", mocks=costs)


TWO = "- { id: a, AGENT }\n- { id: post, POST }\n- { id: b, AGENT, onError: continue }"


@pytest.mark.parametrize("cost", [1, 1.5])
def test_a_billable_step_does_not_start_once_the_cap_is_reached(cost):
    run = capped(1, TWO, a=cost)
    assert (run["status"], run["error"]["code"]) == ("failed", "RUN_COST_CAP_EXCEEDED")
    assert (calls(run), run["steps"]["b"]["visits"]) == ({"a": 1, "post": 1}, 0)


def test_the_last_step_may_pass_the_cap():
    run = capped(1, TWO, a=0.99, b=5)
    assert (run["status"], run["costUsd"]) == ("succeeded", 5.99)


def test_small_costs_add_up_exactly_and_no_handler_takes_the_failure():
    steps = """
    - { id: each, foreach: { items: [1,2,3,4,5,6,7,8,9,10,11], maxConcurrency: 1, do: { AGENT } } }
    - { id: handler, join: any_failed, POST }"""
    run = capped(1, steps, each=0.1)
    assert (run["error"]["code"], calls(run)) == ("RUN_COST_CAP_EXCEEDED", {"each": 10})
    assert statuses(run)["handler"] == "pending"


def test_a_tools_own_field_is_not_spend():
    steps = "- { id: a, integration.invoke: { path: shop.orders.get } }\n- { id: b, AGENT }"
    assert capped(1, steps, a=5)["status"] == "succeeded"
