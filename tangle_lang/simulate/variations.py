"""Lists the changes that are worth making to a trial, given what it used."""

from collections.abc import Iterator

from tangle_lang.base.times import UNITS, written_duration
from tangle_lang.base.wording import quote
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
        is_whole = place.label in ("", getattr(place.mock, "key", ""))
        for value in (*values, *awkward.beside_limits(place), *awkward.beside_lengths(place)):
            if not (is_whole and value is MISSING):
                yield ScenarioChange(place.path, value)

    def _awkward(self, place: Place, trial: Trial) -> Iterator[ScenarioChange]:
        """Yield awkward values for a place: other lengths, null, other forms and odd text."""
        path = place.path
        others = list(awkward.other_lengths(place, value_at(trial.scenario, path[:-1])))
        if path[0] == "trigger":
            provider = trial.scenario["trigger"].get("provider", "")
            others += filter(None, [awkward.really_null(place, provider)])
            if provider and self._is_open_to_anyone:
                others += filter(None, [awkward.unmatched(place)])
            place = place._replace(label=f"trigger.{'payload.' if provider else ''}{place.label}")
        is_an_agent = place.mock and isinstance(self._actions.get(place.mock), tree.AgentRun)
        if is_an_agent and path[-2] == "output" and awkward.is_free_text(place.name):
            others += awkward.other_forms(place)
        yield from (ScenarioChange.of(place, each, "awkward") for each in others)
        if odd := awkward.odd_text(place):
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
        usual = value_at(trial.scenario, path)[-1]
        if isinstance(action, tree.WaitEvent):
            yield ScenarioChange(path, [{"hangs": True}], "failure", f"no event comes for {name}")
            return
        yield ScenarioChange(path, [_LOST], "failure", f"{name} fails")
        if not action or action.retry or action.loop:
            yield ScenarioChange(path, [_LOST, usual], "failure", f"one call of {name} fails")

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
        """Yield changes that add a later run, which finds the state that this one left."""
        if trial.first.state and "meanwhile" not in trial.scenario:
            at = written_duration((trial.first.elapsed // UNITS["d"] + 1) * UNITS["d"])
            cause = "an earlier run has written the state"
            yield ScenarioChange(("meanwhile",), [{"at": at}], "later run", cause)
            trigger = later_trigger(trial.scenario, self._data, 1)
            if trigger != trial.scenario["trigger"]:
                yield ScenarioChange(
                    ("meanwhile",), [{"at": at, "trigger": trigger}], "later run", cause
                )
