"""Hands out the triggers that outside text can reach, without trying each pair of workflows."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import product

from tangle_lang.checks.chains.echoes import Echo
from tangle_lang.checks.chains.hops import ActiveTrigger, Topic
from tangle_lang.checks.chains.index import TriggerIndex
from tangle_lang.checks.chains.values import ALWAYS, UNCHANGED, all_of
from tangle_lang.expressions.conditions import Condition
from tangle_lang.fleet.members import FleetWorkflow
from tangle_lang.semantic.facts import conditions_before


class Listeners:
    """The triggers of some workflows.

    Each is handed out once for each kind of text, and for each of its workflow's guards. So the
    work grows with the workflows, and not with their links.
    """

    def __init__(self, workflows: Iterable[FleetWorkflow]) -> None:
        self.by_topic: dict[Topic, list[tuple[Topic, Condition, ActiveTrigger]]] = {}
        for entry in (each for workflow in workflows for each in _entries_of(workflow)):
            self.by_topic.setdefault(entry[0], []).append(entry)
        self._left: dict[Hashable, TriggerIndex[ActiveTrigger]] = {}

    def take(self, echo: Echo, kind: Hashable, after: str | None = None) -> list[ActiveTrigger]:
        """List the triggers that an event may start, and that no text of its `kind` has reached.

        This leaves out those that fire only on the action that the event comes `after`.
        """
        topic = echo.event.topic
        if (key := (topic, kind, after)) not in self._left:
            entries = self.by_topic.get(topic, ())
            self._left[key] = TriggerIndex(e for e in entries if e[2].trigger.actions != (after,))
        return list({id(each): each for each in self._left[key].take(echo)}.values())


def _entries_of(workflow: FleetWorkflow) -> Iterator[tuple[Topic, Condition, ActiveTrigger]]:
    """Yield each trigger with its own condition, and with that and the guards of each action."""
    analysis = workflow.analysis
    before = (conditions_before(analysis, action) for action in workflow.program.actions)
    guards = [ALWAYS, *(all_of(each.condition for each in own) for own in before)]
    distinct = {str(each): each for each in (UNCHANGED.reduce(g, in_doubt=True) for g in guards)}
    for start, guard in product(workflow.starts, distinct.values()):
        yield from ((topic, all_of([start.condition, guard]), start) for topic in start.topics)
