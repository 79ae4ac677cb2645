"""Proposes small changes to a scenario that has been played: to its data, answers and failures."""

import math
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from tangle_lang.base.values import Json, as_text, compact_json
from tangle_lang.expressions.conditions import MISSING
from tangle_lang.runtime.call_ids import caller_of
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.runtime.results import Call, MockKey
from tangle_lang.scenarios.default_trigger import in_channel, in_repository
from tangle_lang.scenarios.realistic.maker import Maker
from tangle_lang.scenarios.realistic.ordinary import Ordinary
from tangle_lang.scenarios.realistic.places import (
    Keys,
    Place,
    path_of,
    places_in,
    value_at,
    with_value,
)
from tangle_lang.scenarios.records import delivery_from
from tangle_lang.semantic import tree
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.tree import Action, TriggerRow
from tangle_lang.testing.generating.trials import Candidate

_LONGEST_SHOWN = 30
_FAILS: Json = {"error": "it went wrong"}
_ELSEWHERE = {"repository": "elsewhere/other", "channel": "C0ELSEWHERE"}


class Variation(NamedTuple):
    cause: str
    """Words to follow "when" in the case's name."""
    edits: list[tuple[Keys, Json]]
    is_kept: bool = False
    """Whether it is worth a case even if no test in the workflow is seen to take another side."""
    child: str | None = None
    """The child that it is about. Variations of different children can share a run."""
    is_of_data: bool = False
    """Whether it changes only data, and so is worth a case only in a run that uses the data."""
    control: "Variation | None" = None
    """Shows whether a run uses the data, for a variation that the workflow should tidy away."""

    def applied_to(self, scenario: Json) -> Json:
        """Return a copy of a scenario with this variation's edits applied."""
        for path, value in self.edits:
            scenario = with_value(scenario, path, value)
        return scenario


class _Made(NamedTuple):
    """A call that a run made."""

    child: str | None
    call: Call
    action: Action
    key: MockKey

    @property
    def name(self) -> str:
        """Name the call by its mock key, and by its child workflow if it is in one."""
        return f"{self.key.key} of {self.child}" if self.child else self.key.key


def live_places(base: Candidate, data: Ordinary) -> list[Place]:
    """List the places of a scenario, without those in mocks that served no call."""
    return [e for e in places_in(base.scenario, data) if not e.mock or e.mock in base.used]


def setting(place: Place, value: Json, is_kept: bool = False) -> Variation:
    """Build the variation that sets one place of a scenario to a value."""
    cause = f"{place.label or 'the body'} {_described(value, place)}"
    child = place.mock and place.mock.workflow
    return Variation(cause, [(place.path, value)], is_kept, child, is_of_data=True)


def _described(value: Json, place: Place) -> str:
    """Describe a value in a short phrase for a case's name, such as "is empty"."""
    if value is MISSING or value in ([], ""):
        return "is missing" if value is MISSING else "is empty"
    if isinstance(value, list | dict):
        return (
            f"has {len(value)} item{'s' * (len(value) > 1)}"
            if isinstance(value, list)
            else "is set"
        )
    if len(text := " ".join(as_text(value).split())) <= _LONGEST_SHOWN:
        return f"is {text}"
    held = [" ".join(piece.split()) for _, piece in place.demand.sought if piece in value]
    if len(text) != len(str(place.value)) and text[:20] == str(place.value)[:20]:
        added = [each for each in held if each not in str(place.value)]
        return f"also holds {max(added, key=len)}" if added else f"has {len(value)} characters"
    if held:
        return f"holds {max(held, key=len)}"
    return f"is {text[:_LONGEST_SHOWN]}..." if place.demand.root.patterns else "is other text"


def of_data(base: Candidate, data: Ordinary) -> Iterator[Variation]:
    """Yield variations of a run's data: each value that is told apart, and compared values made
    equal.
    """
    unequal = [(e.left, e.right) for e in base.probes if e.how == "=" and e.left != e.right]
    for place in live_places(base, data):
        # The same place gets the same values in each base, so that they are known as tried.
        maker = data.maker(seed=sum(map(ord, place.label)))
        named = [*map(as_text, place.demand.constants)]
        values = maker.alternatives(place.name, place.value, place.demand, place.shape)
        if isinstance(place.value, str) and not named:
            pairs = (pair for each in unequal for pair in (each, each[::-1]))
            values += dict.fromkeys(b for a, b in pairs if a == place.value and isinstance(b, str))
        is_whole = place.is_root or place.path[-1] == 0
        for value in (each for each in values if not (is_whole and each is MISSING)):
            is_named = value is not MISSING and as_text(value) in named and len(named) > 1
            yield from _in_each_order(base, place, setting(place, value, is_named))
        for what, value in maker.untidy(place.value, place.demand):
            control = setting(place, f"x{value}x" if isinstance(value, str) else [])
            untidy = setting(place, value, is_kept=True)
            yield untidy._replace(cause=f"{place.label} {what}", control=control)
    yield from _long_values(base, data)


def _in_each_order(base: Candidate, place: Place, variation: Variation) -> Iterator[Variation]:
    """Yield a variation, and forms of it that change only a mock's first call or its later ones."""
    if not place.mock:
        yield variation
        return
    path = path_of(place.mock)
    old, new = (
        value_at(each, path) for each in (base.scenario, variation.applied_to(base.scenario))
    )
    is_repeated = base.run.used_mocks[place.mock] > 1
    yield variation
    if len(old) == 1 and (is_repeated or place.mock.table != "mocks" or _loops(base)):
        yield variation._replace(
            cause=f"{variation.cause} at first", edits=[(path, new + old)], is_kept=False
        )
    if len(old) == 1 and is_repeated:
        yield variation._replace(
            cause=f"{variation.cause} later", edits=[(path, old + new)], is_kept=False
        )


def _loops(base: Candidate) -> bool:
    """Tell whether any workflow in a trial's first run has a step that may repeat."""
    return any(step.may_repeat for of, _ in base.rounds[0] for step in of.runnable().steps)


def _long_values(base: Candidate, data: Ordinary) -> Iterator[Variation]:
    """Make every text and list that is cut longer than its limit."""
    maker, edits = data.maker(seed=1), list[tuple[Keys, Json]]()
    for place in live_places(base, data):
        longer = maker.longer(place.name, place.value, place.demand, place.shape)
        if longer is not place.value and not any(place.path[: len(at)] == at for at, _ in edits):
            edits.append((place.path, longer))
    if edits:
        labels = [str(next(k for k in reversed(at) if isinstance(k, str))) for at, _ in edits]
        cause = f"{', '.join(dict.fromkeys(labels))} must be cut"
        yield Variation(cause, edits, is_kept=True, is_of_data=True)


def of_everything(base: Candidate, data: Ordinary) -> Iterator[Variation]:
    """Change all the data at once, so that a value which is hard-coded later on shows."""
    other = data.scenario(seed=2)
    edits: list[tuple[Keys, Json]] = [
        ((key,), other[key]) for key in ("trigger", "hub", "fetch") if key in other
    ]
    yield Variation("all the data is different", edits, is_kept=True, is_of_data=True)


def of_rounds(base: Candidate, data: Ordinary) -> Iterator[Variation]:
    """Return a call that a loop repeats another result later, so that its rounds differ."""
    repeated = [key for key, uses in base.run.used_mocks.items() if uses > 1]
    if not repeated or base.run.status != "succeeded" or not _loops(base):
        return
    scenarios = base.scenario, data.scenario(seed=2)
    for key in sorted(key for key in repeated if key.table == "mocks"):
        own, other = (value_at(each, path_of(key)) for each in scenarios)
        if MISSING not in (own, other) and len(own) == 1:
            edits = [(path_of(key), own + other[:1])]
            yield Variation(f"{key.key} differs between rounds", edits, True, is_of_data=True)


def of_overlap(data: Ordinary) -> Iterator[Variation]:
    """Start a second run at the same instant, so that the two take turns at the state."""
    other = {"at": 0, "trigger": data.scenario(seed=1)["trigger"]}
    yield Variation("the same delivery comes meanwhile", [(("meanwhile",), [{"at": 0}])], True)
    if "schedule" not in other["trigger"]:
        yield Variation("another delivery comes meanwhile", [(("meanwhile",), [other])], True)


def of_order(base: Candidate, data: Ordinary) -> Iterator[Variation]:
    """Make a call the last to end where a step waits for several, so that each edge shows."""
    ended = {
        name: step.timeline[0].ended or 0 for name, step in base.run.steps.items() if step.visits
    }
    joins = (step for step in data.workflow.runnable().steps if step.id in ended)
    sources = [[need.id for need in step.needs if need.id in ended] for step in joins]
    for made in (each for each in _calls(base, data) if not each.child):
        name, path = made.call.id.step, path_of(made.key)
        rivals = [ended[each] for own in sources if name in own for each in own if each != name]
        is_pause = isinstance(made.action, tree.Decision | tree.WaitTimer)
        if is_pause or not rivals or max(rivals) < ended[name] or made.call.status != "succeeded":
            continue
        seconds = (max(rivals) - made.call.at) // 1000 + 1
        given = value_at(base.scenario, path)
        if seconds * 1000 < (allowance_of(made.action).time_limit or math.inf):
            slow = [
                each | {"takes": f"{seconds}s"} for each in ([{}] if given is MISSING else given)
            ]
            yield Variation(f"{made.name} is slow", [(path, slow)], is_kept=True)


def of_triggers(base: Candidate, data: Ordinary) -> Iterator[Variation]:
    """Fire each trigger, and send what its action, repository and scope must refuse."""
    for row in data.workflow.runnable().triggers:
        trigger = data.trigger(row, data.maker(seed=0))
        if (
            row.event == base.scenario["trigger"].get("event")
            and row.kind in base.scenario["trigger"]
        ):
            trigger = base.scenario["trigger"]
        name = ".".join(filter(None, [row.event or row.kind, row.action]))
        yield Variation(f"the trigger is {name}", [(("trigger",), trigger)])
        for cause, payload in _refused(row, trigger) if row.provider else ():
            yield Variation(cause, [(("trigger",), trigger | {"payload": payload})], is_kept=True)


def _refused(row: TriggerRow, trigger: Json) -> Iterator[tuple[str, Json]]:
    """Yield described payloads that probe a trigger's action and scope filters."""
    payload = trigger["payload"]
    if row.action:
        yield f"the action of {row.event} is another", payload | {"action": "another"}
    scope: Json = {"repository": {}} if row.repo else {}
    for dimension, rule in (scope | (row.scope or {})).items():
        for entry in [*rule.get("except", ())[:2], _ELSEWHERE.get(dimension, "")]:
            if dimension == "repository":
                yield f"the repository is {entry}", in_repository(payload, entry)
            elif dimension == "channel":
                yield (
                    f"the channel is {entry}",
                    in_channel(delivery_from(trigger).as_trigger, entry),
                )


def _calls(base: Candidate, data: Ordinary) -> Iterator[_Made]:
    """Yield the first call of each action in the first run, and in its mapped children."""
    seen = set()
    for workflow, run in base.rounds[0]:
        child = None if run is base.run else run.workflow_id
        for call in (call for visit in run.timeline for call in visit.calls):
            action = caller_of(workflow.runnable().step_at[call.id.step], call.id)
            if action and action not in seen and child in data.demands.family:
                seen.add(action)
                call_id = call.id._replace(part=None) if action.loop else call.id
                yield _Made(child, call, action, MockKey("mocks", str(call_id), child))


def of_pauses(base: Candidate, data: Ordinary) -> Iterator[Variation]:
    """Return each answer to each question, and let each question and wait go unanswered."""
    for made in _calls(base, data):
        if isinstance(made.action, tree.WaitEvent):
            cause = f"{made.name} gets no event"
            yield Variation(cause, [(path_of(made.key), [{}])], child=made.child)
        elif isinstance(made.action, tree.Decision):
            yield from _answers(base, made)


def _answers(base: Candidate, made: _Made) -> Iterator[Variation]:
    """Yield variations that answer a decision in each of its ways."""
    path = path_of(made.key._replace(table="answers"))
    usual = given[-1] if (given := value_at(base.scenario, path)) is not MISSING else {}
    answers = {
        f"is answered {each}": [usual | {"choice": each}] for each in made.call.input["options"]
    }
    if made.action.step.may_repeat:
        for cause, [answer] in list(answers.items()):
            answers |= {f"{cause} at first": [answer, usual], f"{cause} later": [usual, answer]}
    answers["is not answered"] = [{}]
    answers["is answered with no note"] = [{k: v for k, v in usual.items() if k != "note"}]
    for cause, entries in answers.items():
        yield Variation(f"{made.name} {cause}", [(path, entries)], child=made.child)


def of_failures(base: Candidate, data: Ordinary) -> Iterator[tuple[Variation, bool]]:
    """Let each call fail, and say whether the workflow has a way to handle that."""
    for made in _calls(base, data):
        action, path = made.action, path_of(made.key)
        if isinstance(action, tree.Decision | tree.WaitTimer | tree.WaitEvent):
            continue
        usual = given[-1] if (given := value_at(base.scenario, path)) is not MISSING else {}
        is_handled = _is_handled(action, data.demands.family[made.child].runnable())
        yield Variation(f"{made.name} fails", [(path, [_FAILS])], child=made.child), is_handled
        if action.retry:
            yield Variation(f"{made.name} fails once", [(path, [_FAILS, usual])]), True
        if action.placement == "item":
            first = path_of(made.key._replace(key=str(made.call.id)))
            yield Variation(f"one item of {made.name} fails", [(first, [_FAILS])]), True
    for key in sorted(key for key in base.used if key.table in ("hub", "fetch")):
        usual, failure = value_at(base.scenario, path_of(key)), _FAILS
        if key.table == "fetch":
            failure = {"status": 500, "body": {"error": _FAILS["error"]}}
        yield Variation(f"{key.key} fails once", [(path_of(key), [failure, *usual])], True), True


def _is_handled(action: Action, program: tree.Program) -> bool:
    """Tell whether a retry, `onError`, enclosing action or join may handle a failure."""
    if action.retry or action.on_error != "fail" or action.placement != "step":
        return True
    followers = (s for s in program.steps if any(need.source is action.step for need in s.needs))
    return any(step.join != "all" for step in followers)


def of_memory(base: Candidate, data: Ordinary, others: list[Candidate]) -> Iterator[Variation]:
    """Run again on the state that a run left: with the same data, new data, and as `others`."""
    start = (base.end + timedelta(hours=1)).replace(microsecond=0)
    later = {"now": timestamp(start)}
    fresh = {k: v for k, v in data.scenario(seed=1).items() if k != "answers"}
    yield Variation("the same delivery comes again", [(("then",), [later])], is_kept=True)
    yield Variation("another delivery follows", [(("then",), [later | fresh])], is_kept=True)
    yield Variation("an earlier run left its state", [(("state",), base.run.state)])
    for other in others:
        own = {k: v for k, v in other.scenario.items() if k != "now" and v != base.scenario.get(k)}
        if own and own.keys().isdisjoint({"then", "state"}):
            yield Variation(f"in a second run {other.causes[-1]}", [(("then",), [later | own])])


def of_state(base: Candidate, data: Ordinary, maker: Maker) -> Iterator[Variation]:
    """Set each key of the state that is read, and that this run does not write."""
    for key, demand in data.demands.states[data.workflow].root.fields.items():
        if (
            key not in base.run.state
            and len(compact_json(value := maker.present(key, demand))) < 2000
        ):
            yield Variation(f"the state holds {key}", [(("state", key), value)])
