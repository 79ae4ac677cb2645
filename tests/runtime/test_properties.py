"""What holds for any valid graph, checked from the run's own record."""

import json
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from support import NOW
from tangle_lang import api

BUDGET = 3
MOCK = st.fixed_dictionaries({"takes": st.sampled_from([1000, 2000, 3000])}).flatmap(
    lambda base: st.sampled_from(
        [{"output": {"text": "yes"}}] * 4 + [{"output": {"text": "no"}}] * 2 + [{"error": "down"}]
    ).map(lambda ending: base | ending)
)
ALLOWS = {
    "all": lambda states: set(states) == {"satisfied"},
    "any": lambda states: "satisfied" in states,
    "any_failed": lambda states: "failed" in states,
    "all_done": lambda states: "pending" not in states,
}


def said_yes(index):
    return {"path": f"steps[{index}].text", "op": "eq", "value": "yes"}


@st.composite
def workflows(draw, loops=True):
    count = draw(st.integers(2, 8))
    steps = []
    for index in range(count):
        sources = draw(st.sets(st.integers(0, count - 1 if loops else index), max_size=3))
        needs = [
            {"id": f"s{at}", "when": said_yes(at)}
            if at >= index or draw(st.booleans())
            else f"s{at}"
            for at in sorted(sources)
            if loops or at < index
        ]
        step = {"id": f"s{index}", "needs": needs, "agent.run": {"profile": "p", "prompt": "go"}}
        step["join"] = draw(st.sampled_from(list(ALLOWS))) if needs else "all"
        step["onError"] = draw(st.sampled_from(["fail", "continue"]))
        certain = [at for at in sorted(sources) if f"s{at}" in needs and "all" in step["join"]]
        if certain and draw(st.booleans()):
            step["if"] = said_yes(draw(st.sampled_from(certain)))
        steps.append(step)
    mocks = {step["id"]: draw(st.lists(MOCK, min_size=1, max_size=3)) for step in steps}
    text = json.dumps({"name": "g", "maxNodeVisits": BUDGET, "on": {"webhook": {}}, "do": steps})
    return text, {"mocks": mocks}


def was_released(visit):
    return visit["status"] != "skipped" or visit["skippedBecause"][0].startswith("its `if`")


@settings(max_examples=150)
@given(workflows(), st.booleans())
def test_a_run_ends_within_its_budget_and_repeats_exactly(case, rejudge):
    run, again = (api.run(*case, now=NOW, rejudge_guards=rejudge) for _ in range(2))
    assert run == again
    assert run["status"] in ("succeeded", "failed")
    visits = Counter(visit["step"] for visit in run["timeline"] if was_released(visit))
    assert max(visits.values()) <= BUDGET
    if run["status"] == "succeeded":
        assert {step["status"] for step in run["steps"].values()} <= {
            "succeeded",
            "failed",
            "skipped",
        }
    calls = [visit for visit in run["timeline"] if visit["calls"] and visit["endedSeconds"]]
    for moment in (visit["atSeconds"] for visit in calls):
        assert sum(each["atSeconds"] <= moment < each["endedSeconds"] for each in calls) <= 4


def state_of(need, latest, on_error, moment):
    """An edge's state, worked out afresh from how its source last ended."""
    ended = [each for each in latest if each["endedSeconds"] is not None]
    visit = next((each for each in reversed(ended) if each["endedSeconds"] <= moment), None)
    if visit is None:
        return "pending"
    if not was_released(visit):
        return "dead"
    if visit["status"] == "failed" and on_error == "fail":
        return "failed"
    return "dead" if need["when"] and visit["text"] != "yes" else "satisfied"


@settings(max_examples=200)
@given(st.one_of(workflows(), workflows(loops=False)))
def test_no_step_runs_before_its_join_allows(case):
    steps = {step["id"]: step for step in api.to_json(api.compile(case[0]))["steps"]}
    run = api.run(*case, now=NOW)
    outputs = {name: iter(step["calls"]) for name, step in run["steps"].items()}
    seen = {name: [] for name in steps}
    for visit in run["timeline"]:
        step = steps[visit["step"]]
        given = next(outputs[step["id"]])["output"] if visit["calls"] else None
        states = {
            is_back: [
                state_of(need, seen[need["id"]], steps[need["id"]]["onError"], visit["atSeconds"])
                for need in step["needs"]
                if need["back"] == is_back
            ]
            for is_back in (False, True)
        }
        if was_released(visit) and states[False]:
            assert ALLOWS[step["join"]](states[False]) or "satisfied" in states[True]
        seen[step["id"]].append(visit | {"text": (given or {}).get("text")})
