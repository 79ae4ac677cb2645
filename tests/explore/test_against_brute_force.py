"""The search must agree with the real interpreter on random workflows.

`TANGLE_LANG_SEEDS=2000 pytest tests/explore/test_against_brute_force.py` tries many more.
"""

import os
import random
from itertools import islice

import pytest

from explore.exploring import Children
from explore.random_workflows import every_run, random_condition, random_runs, random_workflow
from support import NOW
from tangle_lang.explore.exploration import Exploration
from tangle_lang.explore.facts import Fact, facts_of_event, facts_of_run
from tangle_lang.explore.limits import Budget
from tangle_lang.explore.model import Model, Watch
from tangle_lang.explore.properties import judge_property
from tangle_lang.explore.schedules import ExactMachine, ReducedMachine
from tangle_lang.explore.space import Space
from tangle_lang.expressions.conditions import condition_from
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.scenarios.running import Runner

SEEDS = range(int(os.environ.get("TANGLE_LANG_SEEDS", "12")))
MOST_RUNS = 400


def shown(exploration):
    facts = set()
    for witness in exploration.witnesses:
        facts |= facts_of_run(replayed(exploration, witness.scenario), exploration.model)
    assert all(map(exploration.can, facts))
    return facts


def replayed(exploration, scenario):
    workflow = exploration.workflow
    return Runner(workflow, workflow.source, Children()).run(scenario, NOW)


@pytest.mark.parametrize("seed", SEEDS)
def test_it_finds_exactly_what_trying_every_answer_finds(seed):
    workflow = random_workflow(seed, most_steps=3)
    exploration = Exploration(workflow, Children())
    runs = [run for run, _ in islice(every_run(workflow), MOST_RUNS)]
    found = set().union(*(facts_of_run(run, exploration.model) for run in runs))
    assert False not in map(exploration.can, found)
    if not exploration.model.races.groups:
        assert exploration.complete
        assert found <= shown(exploration)
        if len(runs) < MOST_RUNS and _is_one_line(workflow.program):
            assert found == shown(exploration)


def _is_one_line(program):
    """Where branches run side by side, time decides what they do before one of them fails."""
    return all(
        step.needs and step.needs[0].source.index == step.index - 1 for step in program.steps[1:]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_no_run_does_what_it_rules_out(seed):
    workflow = random_workflow(seed, most_steps=7)
    exploration = Exploration(workflow, Children())
    bounds, requirements = exploration.bounds(), exploration.requirements()
    for run, starts in random_runs(workflow, seed, 60):
        assert False not in map(exploration.can, facts_of_run(run, exploration.model))
        assert sum(len(step.calls) for step in run.steps.values()) <= bounds.calls
        assert bounds.milliseconds is None or run.elapsed <= bounds.milliseconds
        for step, roots in starts:
            for decision, options in requirements[step].choices.items():
                assert roots["steps"][decision]["choice"] in options


@pytest.mark.parametrize("seed", SEEDS)
def test_a_property_holds_in_every_run_or_comes_with_one_that_breaks_it(seed):
    workflow, rng = random_workflow(seed, most_steps=6), random.Random(seed)
    exploration, ids = Exploration(workflow, Children()), [s.id for s in workflow.program.steps]
    step, condition = rng.choice(ids), random_condition(rng, workflow.program)
    before = judge_property(exploration, {"before": step, "that": [condition]})
    once = judge_property(exploration, {"step": step, "atMost": 1})
    if once.status == "broken":
        assert replayed(exploration, once.scenario).steps[step].visits > 1
    for run, starts in random_runs(workflow, seed, 60):
        assert once.status != "holds" or run.steps[step].visits <= 1
        for roots in (roots for name, roots in starts if name == step):
            holds = Evaluator(roots, ids).holds(condition_from(condition))
            assert holds or before.status != "holds"


@pytest.mark.parametrize("seed", SEEDS)
def test_the_reduced_space_has_all_that_every_order_has(seed):
    workflow, rng = random_workflow(seed, most_steps=7), random.Random(seed)
    condition = condition_from(random_condition(rng, workflow.program))
    watch = Watch(rng.randrange(len(workflow.program.steps)), condition)

    def facts(kind, counts_visits, most_states):
        machine = kind(Model(workflow, lambda *_: None, watch), counts_visits)
        events = {
            e for move in Space(machine, Budget(most_states)).all_moves() for e in move.events
        }
        found = {fact for event in events for fact in facts_of_event(event, machine)}
        return found | {each for each in events if each.kind == "call"}

    exact = facts(ExactMachine, True, 600)
    assert exact <= facts(ReducedMachine, True, 100_000)
    assert exact <= facts(ReducedMachine, False, 100_000) | {Fact("end", 0, "failed")}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_exact_space_gives_turns_as_the_scheduler_does(seed):
    workflow = random_workflow(seed, most_steps=6)
    machine = ExactMachine(Model(workflow, lambda *_: None), counts_visits=True)
    space = Space(machine, Budget(2000))
    if not space.complete:
        pytest.skip("it has too many orders for a quick test")
    events = {event for move in space.all_moves() for event in move.events}
    found = {fact for event in events for fact in facts_of_event(event, machine)}
    for run, _ in random_runs(workflow, seed, 60):
        assert facts_of_run(run, machine.model) <= found
