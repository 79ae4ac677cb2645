"""Lists the changes that are worth making to a trial, given what it used."""

from collections.abc import Iterator
from functools import partial

from tangle_lang.base.patterns import matches_wildcard
from tangle_lang.base.times import UNITS, written_duration
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.catalog.event_facts import event_facts
from tangle_lang.catalog.hub import provider_of
from tangle_lang.catalog.keys import words
from tangle_lang.expressions.conditions import MISSING, comparisons_in
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.results import MockKey
from tangle_lang.scenarios.realistic import awkward
from tangle_lang.scenarios.realistic.ordinary import calls_of
from tangle_lang.scenarios.realistic.places import Place, path_of, places_in, value_at
from tangle_lang.semantic import tree
from tangle_lang.semantic.tree import Action
from tangle_lang.simulate.changes import ScenarioChange, later_trigger, mock_keys
from tangle_lang.simulate.trials import Trial, TrialPlayer

_SENDERS = frozenset({"user", "bot", "app", "sender", "login", "channel", "text", "body", "title"})
_LISTING = frozenset({"list", "search"})
_IN_A_ROW = 8
_LOST = {"error": "no reply came"}


class Variations:
    """A source of the changes that are worth making to a trial."""

    def __init__(self, player: TrialPlayer) -> None:
        self._player = player
        self._data = data = player.data
        self._actions = {
            MockKey("mocks", str(call_id), child): action
            for child, workflow in data.demands.family.items()
            for call_id, action in calls_of(workflow)
        }
        filters = (comparisons_in(row.when) for row in player.program.triggers if row.when)
        pinned = (test.path for each in filters for test in each if test.op != "neq" and test.value)
        self._is_open_to_anyone = all(_SENDERS.isdisjoint(words(str(path))) for path in pinned)
        """If not, a trigger's text may always have one form, such as that of a bot."""

    def of(self, trial: Trial) -> list[ScenarioChange]:
        """List the changes that are worth making to a trial."""
        found = [*self._triggers(trial), *self._stand_ins(trial), *self._later_runs(trial)]
        for place in places_in(trial.scenario, self._data):
            if not place.mock or place.mock in trial.used:
                found += (*self._routes(place, trial), *self._awkward(place, trial))
        for key in mock_keys(trial.scenario):
            if key in trial.used:
                found += (self._answers if key.table == "answers" else self._failures)(key, trial)
        return found

    def _triggers(self, trial: Trial) -> Iterator[ScenarioChange]:
        """Yield a change for each trigger, if the workflow has several."""
        rows = [row for row in self._player.program.triggers if row.enabled]
        for row in rows if rows[1:] and not trial.changes else ():
            yield ScenarioChange(("trigger",), self._data.trigger(row, self._data.maker(0)))

    def _routes(self, place: Place, trial: Trial) -> Iterator[ScenarioChange]:
        """Yield other ordinary values for a place, which may send the run another way."""
        maker = self._data.maker(1)
        values = maker.alternatives(place.name, place.value, place.demand, place.shape)
        if isinstance(place.value, list) and place.path[0] == "trigger":
            sample = value_at(self._player.trigger_sample(trial.first.trigger), place.path[2:])
            values += [sample] if isinstance(sample, list) else []
        if _is_just_filled(place, trial.scenario["trigger"]):
            values = [each for each in values if each != []]
        is_whole = place.label in ("", getattr(place.mock, "key", ""))
        values += awkward.other_times(place, self._data.now)
        for value in (*values, *awkward.beside_limits(place), *awkward.beside_lengths(place)):
            if not (is_whole and value is MISSING):
                yield ScenarioChange(place.path, value)

    def _awkward(self, place: Place, trial: Trial) -> Iterator[ScenarioChange]:
        """Yield awkward values for a place: other lengths, null, other forms and odd text."""
        owner = value_at(trial.scenario, place.path[:-1])
        action = self._actions.get(place.mock) if place.mock else None
        is_anyones = isinstance(action, tree.AgentRun)
        if not place.mock:
            trigger = trial.scenario["trigger"]
            is_anyones = "provider" in trigger and self._is_open_to_anyone
            others = [*_in_a_delivery(place, owner, trigger)]
            others += awkward.unmatched(place, trigger["event"]) if is_anyones else ()
            prefix = "trigger.payload." if "provider" in trigger else "trigger."
            place = place._replace(label=prefix + place.label)
        elif isinstance(action, tree.AgentRun):
            others = [*awkward.other_lengths(place, owner, is_a_listing=False)]
            if place.path[-2] == "output" and awkward.is_free_text(place.name):
                others += awkward.other_forms(place)
        else:
            tool = action.config.get("path", "") if action else place.mock.key
            others = [*_in_a_reply(place, owner, place.mock, tool, trial.first.trigger.event or "")]
        yield from (ScenarioChange.of(place, each, "awkward") for each in others)
        if odd := awkward.odd_text(place, is_anyones):
            yield ScenarioChange.of(place, odd, "odd text")

    def _answers(self, key: MockKey, trial: Trial) -> Iterator[ScenarioChange]:
        """Yield a change for each option of a decision, and one for no answer."""
        program, path = self._data.demands.family[key.workflow].runnable(), path_of(key)
        after = value_at(trial.scenario, (*path, 0, "after"))
        for option in program.step_at[key.key].action.options:
            if "${" not in option:
                yield ScenarioChange(
                    path, [{"choice": option, "after": 0 if after is MISSING else after}]
                )
        yield ScenarioChange(path, [{}])

    def _failures(self, key: MockKey, trial: Trial) -> Iterator[ScenarioChange]:
        """Yield the changes that make a mocked call fail, or an awaited event never come."""
        path, action, name = path_of(key), self._actions.get(key), quote(key.key.removesuffix("*"))
        usual = [each for each in value_at(trial.scenario, path) if each != _LOST]
        if isinstance(action, tree.WaitEvent):
            yield ScenarioChange(path, [{"hangs": True}], "failure", f"no event comes for {name}")
            return
        yield ScenarioChange(path, [_LOST], "failure", f"{name} fails")
        if not action or action.retry or action.loop:
            yield ScenarioChange(path, [_LOST, *usual], "failure", f"one call of {name} fails")

    def _stand_ins(self, trial: Trial) -> Iterator[ScenarioChange]:
        """Yield a mock for each script that failed, so that the steps after it are tried too."""
        failed = (each.action for each in trial.scripts if each.has_failed and trial.is_ordinary)
        for action in dict.fromkeys(failed):
            call_id = self._call_id(action)
            output = self._data.output(self._data.workflow, call_id, action, self._data.maker(0))
            yield ScenarioChange(("mocks", str(call_id)), [{"output": output}])

    def _call_id(self, action: Action) -> CallId:
        """Return the call id of an action."""
        return next(call_id for call_id, each in calls_of(self._data.workflow) if each is action)

    def _later_runs(self, trial: Trial) -> Iterator[ScenarioChange]:
        """Yield changes that add one or many later runs, which find the state of earlier ones."""
        if not trial.first.state or "meanwhile" in trial.scenario:
            return
        gap = (trial.first.elapsed // UNITS["d"] + 1) * UNITS["d"]
        row = [{"at": written_duration(gap * serial)} for serial in range(1, _IN_A_ROW)]
        yield _runs_after(row[:1])
        later = partial(later_trigger, trial.scenario, self._data)
        if later(1) != trial.scenario["trigger"]:
            row = [run | {"trigger": later(serial)} for serial, run in enumerate(row, 1)]
            yield _runs_after(row[:1])
        if not trial.changes:
            shorter = (_runs_after(row[:count]) for count in range(1, len(row)))
            yield _runs_after(row)._replace(milder=tuple(shorter))


def _runs_after(runs: list[Json]) -> ScenarioChange:
    """Make the change that adds later runs."""
    earlier = f"{len(runs)} earlier runs have" if runs[1:] else "an earlier run has"
    return ScenarioChange(("meanwhile",), runs, "later run", f"{earlier} written the state")


def _in_a_delivery(place: Place, owner: Json, trigger: Json) -> Iterator[awkward.Awkward]:
    """Yield the other lengths and the null that a field of a delivery really has."""
    provider = trigger.get("provider", "")
    # A field and its plural, such as `assignee` and `assignees`, are filled together.
    one = place.name.removesuffix("s")
    has_a_twin = isinstance(owner, dict) and {one, f"{one}s"} <= owner.keys()
    is_filled = (
        has_a_twin or _is_just_filled(place, trigger) or _is_never_empty(provider, place.label)
    )
    lengths = awkward.other_lengths(place, owner, is_a_listing=False)
    yield from (each for each in lengths if each.value or not is_filled)
    if not is_filled and "number" not in place.shape.kinds:
        yield from awkward.really_null(place, provider, place.label)


def _is_just_filled(place: Place, trigger: Json) -> bool:
    """Tell whether the delivery's sub-action, such as `labeled`, fills a field or its plural."""
    sub_action = value_at(trigger, ("payload", "action"))
    filled = event_facts().present_after.get(sub_action) if isinstance(sub_action, str) else None
    return not place.mock and place.name.removesuffix("s") == filled


def _is_never_empty(provider: str, name: str) -> bool:
    """Tell whether a provider's list, named by its field or its tool, always has an item."""
    return any(matches_wildcard(name, each) for each in event_facts().never_empty.get(provider, ()))


def _lists_the_delivery(tool: str, event: str) -> bool:
    """Tell whether a tool may list the very thing that an event is about, such as a comment."""
    nouns = [each.removesuffix("s") for each in words(tool) if each not in _LISTING]
    return any(each.removesuffix("s") in nouns[-1:] for each in words(event))


def _in_a_reply(
    place: Place, owner: Json, mock: MockKey, tool: str, event: str
) -> Iterator[awkward.Awkward]:
    """Yield the other lengths and the null that a part of a tool's reply really has."""
    inside = place.path[len(path_of(mock)) + 2 :]
    is_a_listing = mock.table != "fetch" and not _LISTING.isdisjoint(words(tool))
    lengths = awkward.other_lengths(place, owner, is_a_listing and len(inside) <= 1)
    is_filled = is_a_listing and (
        _is_never_empty(provider_of(tool), tool) or _lists_the_delivery(tool, event)
    )
    yield from (each for each in lengths if each.value or not is_filled)
    thing, names = event_facts().replies.get(tool), [e for e in inside if isinstance(e, str)]
    if thing and not (isinstance(owner, dict) and f"{place.name}s" in owner):
        yield from awkward.really_null(place, provider_of(tool), ".".join([thing, *names]))
