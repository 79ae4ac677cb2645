"""Plays workflows in the real interpreter, against a world that does all that it is allowed to."""

import json
import random
from itertools import count
from typing import NamedTuple

from explore.generating import MAPPED, NUMBERS, SOURCE, TEXTS
from support import NOW
from tangle_lang.base.source import Source
from tangle_lang.runtime.engine.clock import NEVER
from tangle_lang.runtime.engine.events import (
    CallStarted,
    EdgeSettled,
    IfJudged,
    StepEnded,
    StepStarted,
)
from tangle_lang.runtime.engine.requests import Arrival, Host, Reply
from tangle_lang.runtime.results import Failure, Run
from tangle_lang.runtime.scenario import Answer, Delivery
from tangle_lang.scenarios.running import Runner, start_of

_NUMBERS = [0, -1, *(each + step for each in NUMBERS for step in (-0.5, 0, 0, 1))]
_TEXTS = [*TEXTS * 3, "", "AB", "A B", "C", "@", "failed"]
_ODD = [None, True, False, 0, 1, "", "A", "1", "101", "5,000", "failed", [], ["A"], [1], {}]
_SECONDS = [[0], [0, 1], [1, 2], [0, 1, 2, 3, 5, 9], [0, 1, 2, 59, 60, 61, 100, 120, 4000]]
"""The durations of one run. Few make ties, and many make orders and timeouts."""


class Start(NamedTuple):
    """The first call of a visit."""

    step: str
    roots: dict
    """What expressions could read at that moment."""
    position: int
    """How many of the run's events came before it."""


class Played(NamedTuple):
    """A run, with what happened in it and in which order. Children's events are left out."""

    run: Run
    events: list
    starts: list[Start]
    untimed: int
    """The milliseconds taken by calls that have no timeout, which bounds take as instant."""
    tries: list[Start]
    """The `starts`, with each later branch or item, and each visit whose input failed."""


def random_runs(workflow, loader, seed, runs):
    """Yield the runs among these many deliveries that a trigger lets through."""
    runner, program = Runner(workflow, workflow.source, loader), workflow.program
    scripts = [step.id for step in program.steps if step.action.kind == "script.run"]
    for number in range(runs):
        world = _World(random.Random(f"{seed}.{number}"))
        # A mock with no output only delays its script, which still runs.
        delays = {step: [{"takes": f"{world.seconds() % 4}s"}] for step in scripts}
        played = _play(runner, {"trigger": world.trigger(program), "mocks": delays}, world)
        if played.run.status != "not_triggered":
            yield played._replace(untimed=world.untimed)


def replay(workflow, loader, scenario):
    """Play a scenario as `run --scenario` would. Raises `RefusedError` if it is not valid."""
    holder = Source(json.dumps(scenario), workflow.source.name.replace("flow.yml", "shown.yml"))
    runner = Runner(workflow, holder, loader)
    return _play(runner, runner.read_scenario(), None)


def _play(runner, scenario, host):
    runs, events, starts, tries, outputs = [], [], [], [], {}

    def listen(run, event):
        runs[:] = runs or [run]
        if run is not runs[0]:
            return
        if isinstance(event, CallStarted):
            roots = {**event.roots, "steps": dict(event.roots["steps"])}
            tries.append(Start(event.visit.step, roots, len(events)))
            starts.extend(tries[-1:] * (len(event.visit.calls) == 1))
        if isinstance(event, StepEnded):
            if event.visit.ran and not event.visit.calls:
                roots = {"trigger": run.trigger.as_trigger, "steps": dict(outputs)}
                tries.append(Start(event.visit.step, roots, len(events)))
            outputs[event.visit.step] = event.visit.output
        if isinstance(event, CallStarted | EdgeSettled | IfJudged | StepEnded | StepStarted):
            events.append(event)

    run = runner.run(scenario, start_of(scenario, NOW), host=host, listeners=[listen])
    return Played(run, events, starts, 0, tries)


class _World(Host):
    """Answers at random. It keeps to the documented outputs, and to nothing else."""

    def __init__(self, rng):
        self._rng = rng
        self._failing = rng.choice([0, 0, 0.15, 0.5])
        self._odd = rng.choice([0, 0.1, 0.4])
        self._seconds = rng.choice(_SECONDS)
        self._positions = count()
        self.untimed = 0

    def seconds(self):
        return self._rng.choice(self._seconds)

    def trigger(self, program):
        kind = self._rng.choice(program.triggers).kind
        if kind == "provider_event":
            return SOURCE | {"payload": self._object()}
        if kind == "schedule":
            return {"schedule": {}}
        return {"webhook": self._object() | self._rarely(payload=self._object(is_outer=False))}

    def perform(self, request):
        rng, kind = self._rng, request.call.kind
        if kind == "wait.event" or request.call.input.get("workflow") == MAPPED:
            return Reply()
        if kind == "agent.run":
            cost = rng.choice([0, 0.4, 0.5, 1, 2, 100, 101] if self._odd else [0, 0.4, 0.5])
            text = rng.choice(_TEXTS)
            return self._reply({"text": text, "finalMessage": text, "costUsd": cost}, cost)
        if kind == "notify":
            return self._reply({"status": 500 if self._fails() else rng.choice([200, 204])})
        if rng.random() < 0.1:  # A child that nobody has seen may wait for ever.
            return Reply("mock", {}, takes=NEVER)
        outputs = [{"text": rng.choice(_TEXTS)}, {"choice": rng.choice(_TEXTS)}]
        steps = [self._or_odd(each) for each in outputs[: rng.randint(1, 2)]]
        return self._reply({"status": "succeeded", "steps": steps})

    def invoke(self, request):
        return self._reply(self._or_odd(self._object()))

    def ask(self, request):
        choice = self._rng.choice([*request.call.input["options"] * 2, None])
        return Answer(choice, self._rng.choice([None, *_TEXTS]), self.seconds() * 1000)

    def receive(self, request):
        at = request.context.run.clock.now + self.seconds() * 1000
        if request.call.kind != "wait.event" or at > request.until or self._rng.random() < 0.15:
            return None
        delivery = Delivery("webhook", self._object(), at=at)
        if "source" in request.call.input:
            delivery = delivery._replace(kind="provider_event", **SOURCE)
        return Arrival(next(self._positions), delivery)

    def _reply(self, output, cost=None):
        """Give the output, or fail. Only an agent has a `cost`, and a timeout."""
        takes = self.seconds() * 1000
        self.untimed += takes if cost is None else 0
        if self._fails():
            error = Failure("STEP_FAILED", self._rng.choice(["down", *TEXTS, "AB"]))
            return Reply("mock", error=error, takes=takes, cost=cost)
        return Reply("mock", output, takes=takes)

    def _fails(self):
        return self._rng.random() < self._failing

    def _rarely(self, **fields):
        return fields if self._rng.random() < self._odd else {}

    def _or_odd(self, value):
        return self._rng.choice(_ODD) if self._rng.random() < self._odd else value

    def _object(self, is_outer=True):
        rng = self._rng
        fields = {"n": rng.choice(_NUMBERS), "tag": rng.choice(_TEXTS)}
        if is_outer:
            fields |= {"obj": self._object(False) | self._rarely(list=["A"]), "list": self._list()}
            fields |= self._rarely(status=rng.choice(["failed", "succeeded"]), error="A")
        kept = (key for key in fields if rng.random() >= self._odd / 2)
        return {key: self._or_odd(fields[key]) for key in kept}

    def _list(self):
        rng = self._rng
        length = rng.choices([0, 1, 2, 3, 50, 51, 1001], [8, 8, 8, 4, 1, 2, 3])[0]
        elements = [self._or_odd(self._object(False)) for _ in range(min(length, 3))]
        return (elements * length)[:length]
