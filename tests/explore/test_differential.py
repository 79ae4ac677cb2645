"""Every claim of the search must agree with real runs of random workflows.

`TANGLE_LANG_SEEDS=3000 pytest -s tests/explore/test_differential.py` tries that many, and prints a
tally. `TANGLE_LANG_SEEDS=100-200` tries a range. A range of one, such as `57-58`, also shrinks the
project that fails.
"""

import json
import os
from collections import Counter

import pytest

from explore.claims import breaks, wrong_in_finding, wrong_in_summary
from explore.differing import Comparison, shrunk
from explore.generating import Case, random_case
from explore.real_runs import random_runs
from tangle_lang.syntax.dumping import to_yaml

SEEDS = range(*map(int, os.environ.get("TANGLE_LANG_SEEDS", "40").split("-")))


@pytest.fixture(scope="module")
def tally():
    counts = Counter()
    yield counts
    print("\n" + ", ".join(f"{name}: {number:,}" for name, number in sorted(counts.items())))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_run_disproves_the_search(seed, tmp_path, tally):
    case = random_case(seed, tmp_path)
    comparison = Comparison(case, case.load(tmp_path), seed)
    tally.update(comparison.tally)
    tally.update({f"WRONG {each.kind}" for each in comparison.wrong})
    if comparison.wrong and len(SEEDS) == 1:
        case = shrunk(case, comparison.wrong[0].kind, seed, tmp_path)
        comparison = Comparison(case, case.load(tmp_path), seed)
    if comparison.wrong:
        pytest.fail(described(case, comparison.wrong), pytrace=False)


def described(case, wrong):
    lines = [f"{kind}: {detail}" for kind, detail in dict(wrong).items()]
    for name, text in case.files().items():
        lines += [f"# {name}", to_yaml(json.loads(text)) if name.endswith(".yml") else text]
    return "\n".join(lines)


def test_the_random_runs_reach_the_whole_language(tmp_path):
    """A part that the generator always got wrong would otherwise drop out in silence."""
    seen = set()
    for seed in range(120):
        case = random_case(seed, tmp_path)
        for played in random_runs(*case.load(tmp_path), seed, 6):
            run = played.run
            calls = [call for step in run.steps.values() for call in step.calls]
            seen |= {run.status, run.trigger.kind, run.error and run.error.code}
            seen |= {each for call in calls for each in (call.kind, call.origin)}
            seen |= {"retry" for call in calls if call.attempt > 1}
            seen |= {"fallback" for call in calls if call.id.is_fallback}
            seen |= {"round" for visit in run.timeline if (visit.round or 0) > 1}
            seen |= {"nested if" for _, part, _ in run.verdicts if part is not None}
    expected = """
        succeeded, failed, waiting, webhook, provider_event, schedule, retry, fallback, round,
        nested if, child, script, agent.run, integration.invoke, notify, decision, wait.timer,
        wait.event, workflow.run, ALL_CHILDREN_FAILED, CYCLE_BUDGET_EXCEEDED, DECISION_TIMEOUT,
        EXPRESSION_FAILED, ITEMS_NOT_A_LIST, RUN_COST_CAP_EXCEEDED, SCRIPT_FAILED, STEP_TIMEOUT,
        TOO_MANY_ITEMS, WAIT_TIMEOUT
    """
    assert {each.strip() for each in expected.split(",")} - seen == set()


# The judge itself: it must catch each false claim about this workflow, and pass each true one.

AGAIN = {"path": "steps.ask.choice", "op": "eq", "value": "B"}
LARGE = {"path": "trigger.n", "op": "gt", "value": 1}
HOOK = {"url": "https://example.com/a", "secret": "wns_a"}
STEPS = [
    {
        "id": "ask",
        "needs": [{"id": "ask", "when": AGAIN}],
        "decision": {"title": "Go?", "options": ["A", "B"]},
    },
    {"id": "post", "needs": [{"id": "ask", "when": {"not": AGAIN}}], "if": LARGE, "notify": HOOK}
    | {"retry": {"maxAttempts": 2}},
]


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    case = Case({"name": "flow", "on": {"webhook": {}}, "do": STEPS}, {}, False, True, [])
    workflow, loader = case.load(tmp_path_factory.mktemp("known"))
    return workflow.program, list(random_runs(workflow, loader, 0, 100))


def test_the_judge_catches_a_false_summary(known):
    program, runs = known
    required = {"choices": {"ask": ["B"]}, "answered": ["ask"], "conditions": ["trigger.n > 100"]}
    summary = {
        "complete": True,
        "endings": ["succeeded"],
        "waitsForEver": [],
        "steps": {"ask": {"reachable": False}, "post": {"reachable": True, "requires": required}},
        "mostCalls": 1,
        "mostAgentCalls": 0,
        "longestSeconds": 5,
    }
    assert {each.kind for run in runs for each in wrong_in_summary(summary, program, run)} == {
        *("endings", "waitsForEver", "reachable", "requires.choices", "requires.conditions"),
        *("mostCalls", "longestSeconds"),
    }


@pytest.mark.parametrize(
    ("code", "path"),
    [
        ("unreachable_step", ("do", 1)),
        ("guard_never_holds", ("do", 1, "if")),
        ("guard_always_holds", ("do", 1, "needs", 0, "when")),
        ("loop_never_repeats", ("do", 0, "needs", 0, "when")),
    ],
)
def test_the_judge_catches_a_false_finding(known, code, path):
    program, runs = known
    assert [each for run in runs for each in wrong_in_finding(code, path, program, run)]


@pytest.mark.parametrize("surely", [True, False])
@pytest.mark.parametrize(
    ("written", "is_broken"),
    [
        ({"before": "post", "that": [LARGE]}, False),
        ({"before": "post", "that": [AGAIN]}, True),
        ({"step": "post", "atMost": 1}, True),
        ({"step": "post", "atMost": 2}, False),
        ({"step": "ask", "atMost": 1}, True),
        ({"step": "ask", "atMost": 1, "given": [AGAIN | {"value": "A"}]}, False),
        ({"step": "post", "possible": False}, True),
        ({"ends": ["succeeded", "failed"]}, True),
        ({"after": "ask", "eventually": ["post"]}, True),
        ({"after": "ask", "eventually": ["post"], "given": [LARGE]}, False),
    ],
)
def test_the_judge_tells_which_properties_are_broken(known, written, is_broken, surely):
    program, runs = known
    assert any(breaks(written, program, run, surely) for run in runs) is is_broken
