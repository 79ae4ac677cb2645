"""Random workflows, and a brute-force walk over their real runs to compare the search with."""

import json
import random
from itertools import count

from support import NOW
from tangle_lang.base.source import Source
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.engine.events import CallStarted
from tangle_lang.runtime.engine.requests import Host, Reply
from tangle_lang.runtime.interpreter import interpret
from tangle_lang.runtime.results import Failure
from tangle_lang.runtime.scenario import Answer, Delivery, Scenario
from tangle_lang.semantic.environment import Environment

AGENT = {"agent.run": {"profile": "p", "prompt": "Say A or B."}}
DECISION = {"title": "Go?", "options": ["A", "B"]}


def random_workflow(seed, most_steps):
    """It has loops, joins, guards, failures and pauses. Its guards may read a concurrent step."""
    for attempt in count():
        rng = random.Random(f"{seed}.{attempt}")
        text = json.dumps(_workflow(rng, rng.randint(2, most_steps)), indent=1)
        environment = Environment(NOW, rejudge_guards=rng.random() < 0.8)
        workflow = LoadedWorkflow(Source(text), environment)
        if not workflow.errors:
            return workflow
    return None


def random_condition(rng, program):
    actions = [{step.action.kind: {}} for step in program.steps]
    return _condition(rng, actions, range(len(actions)))


def _workflow(rng, size):
    steps = [_action(rng) for _ in range(size)]
    above = []
    for at, step in enumerate(steps):
        sources = rng.sample(range(at), min(at, rng.choice([0, 1, 1, 1, 2, 2, 3])))
        needs = [_need(rng, steps, source, 0.35) for source in sources]
        join = rng.choice(["all", "all", "all", "any", "any", "any_failed", "all_done"])
        step |= {"id": f"s{at}", "needs": needs, "join": join if sources else "all"}
        above.append(sources if join == "all" or len(sources) == 1 else [])
        if rng.random() < 0.35:
            step["if"] = _condition(rng, steps, above[at])
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        head = rng.randrange(size)
        steps[head]["needs"].append(_need(rng, steps, rng.randrange(head, size), 1))
    return {
        "name": "w",
        "on": {"webhook": {}},
        "maxNodeVisits": rng.choice([1, 2, 2, 3]),
        "do": steps,
    }


def _action(rng):
    roll = rng.random()
    if roll < 0.12:
        timeout = {"timeout": "1h", "onTimeout": rng.choice(["default", "fail"]), "default": "B"}
        return {"decision": DECISION | rng.choice([{}, timeout])}
    if roll < 0.17:
        return {"parallel": {"branches": [AGENT, {**AGENT, "if": _on_trigger(rng)}]}}
    recovery = rng.choice([{}, {}, {}, {"onError": "continue"}, {"onError": {"do": AGENT}}])
    return AGENT | recovery


def _need(rng, steps, source, chance):
    if rng.random() >= chance:
        return f"s{source}"
    readable = [source] if rng.random() < 0.65 else range(len(steps))
    return {"id": f"s{source}", "when": _condition(rng, steps, readable)}


def _condition(rng, steps, readable):
    roll = rng.random()
    if roll < 0.2:
        return {"not": _condition(rng, steps, readable)}
    if roll < 0.32:
        return {rng.choice(["all", "any"]): [_comparison(rng, steps, readable) for _ in "ab"]}
    return _comparison(rng, steps, readable)


def _comparison(rng, steps, readable):
    if not readable or rng.random() < 0.12:
        return _on_trigger(rng)
    at = rng.choice(readable)
    if rng.random() < 0.15:
        return {"path": f"steps.s{at}.status", "op": "eq", "value": "failed"}
    if "parallel" in steps[at]:
        return {"path": f"steps.s{at}.branches[].status", "op": "contains", "value": "failed"}
    path = f"steps.s{at}.{'choice' if 'decision' in steps[at] else 'text'}"
    if rng.random() < 0.2:
        return {"path": path, "op": "exists"}
    return {"path": path, "op": "contains", "value": rng.choice("AB")}


def _on_trigger(rng):
    return {"path": "trigger.n", "op": rng.choice(["eq", "gt", "neq"]), "value": 1}


class _Chooser(Host):
    """Answers each request by a planned choice, and notes how many there were to choose from."""

    def __init__(self, pick, durations):
        self._pick = pick
        self._durations = durations

    def perform(self, request):
        text, takes = self._pick(["", "A", "B", "AB", None]), self._pick(self._durations)
        if text is None:
            return Reply("mock", error=Failure("STEP_FAILED", "down"), takes=takes)
        return Reply("mock", {"text": text}, takes=takes)

    def ask(self, request):
        choice = self._pick(["A", "B", None])
        return Answer(choice, None, self._pick(self._durations) if choice else 0)


def _play(workflow, pick, durations):
    """The run, and each call that starts a visit with the roots that it could read."""
    starts = []

    def listen(_, event):
        if isinstance(event, CallStarted) and len(event.visit.calls) == 1:
            starts.append((event.call.id.step, {**event.roots, "steps": {**event.roots["steps"]}}))

    scenario = Scenario(NOW, Delivery("webhook", pick([{"n": 1}, {"n": 2}, {"n": 0}, {}])))
    host = _Chooser(pick, durations)
    return interpret(workflow.program, scenario, host=host, listeners=[listen]), starts


def every_run(workflow):
    """Each run in which the calls take no time, by trying every sequence of answers."""
    plan = []
    while True:
        made = []

        def pick(choices, plan=plan, made=made):
            at = plan[len(made)] if len(made) < len(plan) else 0
            made.append((at, len(choices)))
            return choices[at]

        yield _play(workflow, pick, [0])
        while made and made[-1][0] + 1 == made[-1][1]:
            made.pop()
        if not made:
            return
        plan = [at for at, _ in made[:-1]] + [made[-1][0] + 1]


def random_runs(workflow, seed, runs):
    """Runs in which the calls end in many orders, and often in the same instant."""
    rng = random.Random(seed)
    for _ in range(runs):
        yield _play(workflow, rng.choice, rng.choice([[0, 1], [1, 2], [0, 1, 2, 3, 9, 30]]))
