"""The ways in which a trigger can arrive and a step can end."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal, NamedTuple

from tangle_lang.base.types import STRING, Type
from tangle_lang.base.values import Json
from tangle_lang.explore.classes import (
    TooManyClassesError,
    classes_below,
    element_comparisons,
    list_key,
    present,
    rooted,
    sequences,
)
from tangle_lang.explore.limits import MOST_CANDIDATES
from tangle_lang.explore.shapes import FAILED, choice_shape, success_shape, trigger_shape
from tangle_lang.explore.variables import Domain, Knowledge, Variable, Variables
from tangle_lang.expressions.conditions import Combination, Comparison, Condition
from tangle_lang.expressions.tree import Call, Path, Segment, paths_in
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.model.limits import MAX_ITEMS
from tangle_lang.runtime.actions.control import fan_out_output
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine import outcomes as real
from tangle_lang.runtime.results import Failure
from tangle_lang.semantic import tree

Status = Literal["completed", "failed", "waiting"]
"""What the graph sees. A failure that `onError` absorbs has completed."""
Way = Literal[
    "output", "error", "fallback", "timeout", "silence", "answer", "default", "skipped", "refused"
]
"""A `foreach` has `refused` its items if they are no list, or too many."""

_FAILURES = ("error", "timeout", "fallback", "refused")
_GOOD_NEWS = re.compile(
    r"(paid|succeeded|signed|approved|accepted|confirmed|refunded|received|viewed|added|message"
    r"|mention|(form|submission|session)\.completed)$"
)


class Part(NamedTuple):
    """How one branch or item of a fan-out ends."""

    way: Way
    result: real.Outcome


class Outcome:
    """One way in which a step can end, and what is then known of its output."""

    choice: str | None = None
    parts: Sequence[Part] = ()
    items: int = 0
    """How many parts a fan-out is given. With too many, it runs none."""
    is_empty = False
    """Whether it is a `foreach` that succeeds with nothing to do."""
    row: tree.TriggerRow | None = None
    child: object = None
    """For a mapped child, the `ChildRun` that ends this way."""
    picks: Sequence[tuple[Variable, int]] = ()
    """The variables that a trigger's `when` or a wait's `match` has already settled."""

    def __init__(
        self,
        status: Status,
        way: Way,
        knowledge: Knowledge,
        classes: Mapping[Variable, Mapping[int, Json]] | None = None,
    ) -> None:
        self.status = status
        self.way = way
        self.knowledge = knowledge
        self.classes = classes or {}

    @property
    def has_failure(self) -> bool:
        """Whether something in it failed, even if that was absorbed."""
        return self.way in _FAILURES or any(part.way in _FAILURES for part in self.parts)

    def picking(self, domain: Domain, truth: int) -> "Outcome":
        other = Outcome.__new__(Outcome)
        other.__dict__.update(self.__dict__)
        other.knowledge = self.knowledge.choosing(domain, truth)
        other.picks = [*self.picks, (domain.variable, truth)]
        return other


def items_path(action: tree.Action) -> Path | None:
    """The list that a `foreach` takes its items from, unless it spells them out."""
    if not isinstance(action, tree.Foreach) or isinstance(action.config["items"], list):
        return None
    expression = action.templates[0].parts[0]
    assert not isinstance(expression, str)
    return paths_in(expression)[0]


def part_read_by(fields: Sequence[Segment]) -> int | None:
    """The one branch or item whose output some fields of a fan-out lead into."""
    is_in_part = tuple(fields[:3:2]) in (("branches", "output"), ("items", "output"))
    return fields[1] if is_in_part and isinstance(fields[1], int) else None


def inner_conditions(action: tree.Action) -> list[Condition]:
    """What decides the parts of a fan-out: their `if`s, and whether there are a list and items."""
    conditions = [each.condition for each in action.children if each.condition]
    if path := items_path(action):
        each = path if None in path.segments else Path(path.root, (*path.segments, None))
        conditions += [Comparison(each, "neq", None), Comparison(each, "exists")]
    return conditions


def assumption(action: tree.Action) -> Condition | None:
    """What is true of any payload that a wait takes, as a condition on the step's output."""
    if not isinstance(action, tree.WaitEvent):
        return None
    source = action.config.get("source")
    envelope = ("payload",) if source else ()
    known: list[Condition] = []
    for comparison, negated, decisive in tree.terms_in(action.match):
        segments = comparison.path.segments
        if decisive and segments[: len(envelope)] == envelope and "${" not in str(comparison.value):
            path = Path("steps", (action.step.index, *segments[len(envelope) :]))
            known.append(_negated(comparison._replace(path=path), negated))
    if source and _GOOD_NEWS.search(source["event"]):
        status = Path("steps", (action.step.index, "status"))
        known.append(_negated(Comparison(status, "eq", "failed"), True))
    return Combination("all", tuple(known)) if known else None


def _negated(condition: Condition, negated: bool) -> Condition:
    return Combination("not", (condition,)) if negated else condition


class Outcomes:
    """Builds the outcomes of one workflow's trigger and steps."""

    def __init__(self, workflow: LoadedWorkflow, variables: Variables) -> None:
        self._workflow = workflow
        self._variables = variables
        references = workflow.runnable().references()
        self._config_reads = [each for each in references if each.place == "config"]

    def of_shape(self, source: int, status: Status, way: Way, shape: Type) -> Outcome:
        classes = {each: each.classes(shape) for each in self._variables.of_source[source]}
        return Outcome(status, way, self._variables.knowledge_of(classes, shape), classes)

    def of_trigger(self, row: tree.TriggerRow, body: Type | None = None) -> list[Outcome]:
        """`body` is what a parent passes, where the workflow runs as a child."""
        compared = self._variables.comparisons_on(self._variables.trigger)
        shape = body or trigger_shape(row, self._workflow.environment, compared)
        outcome = self.of_shape(self._variables.trigger, "completed", "output", shape)
        outcome.row = row
        return _within_limit(self._assuming(outcome, row.when))

    def of_action(self, action: tree.Action, assumed: Condition | None) -> list[Outcome]:
        """Lists how a step that is no fan-out can end, with the most ordinary way first."""
        step = action.step
        if isinstance(action, tree.Decision):
            return list(self._of_decision(action))
        found = [self.of_shape(step.index, *way) for way in self._ways(action, CallId(step.id))]
        return [*_within_limit(self._assuming(found[0], assumed)), *found[1:]]

    def of_fan_out(self, action: tree.Action, verdicts: Sequence[bool]) -> list[Outcome]:
        """`verdicts` says how the action's `inner_conditions` came out."""
        remaining = iter(verdicts)
        runs = [next(remaining) if each.condition else True for each in action.children]
        counts, may_lack_list = _item_counts(action, *remaining)
        found = [self._of_parts(action, parts) for parts in self._parts(action, runs, counts)]
        outcomes = [each for ways in found for each in ways]
        refused = [0] * may_lack_list + [MAX_ITEMS + 1] * (
            counts.stop > 1 and _is_unbounded(action)
        )
        for items in refused:
            for outcome in self._closed(
                self.of_shape(action.step.index, "failed", "refused", FAILED)
            ):
                outcome.items = items
                outcomes.append(outcome)
        return outcomes

    def _assuming(self, outcome: Outcome, condition: Condition | None) -> Iterator[Outcome]:
        """Splits an outcome into those in which a condition holds."""
        verdict = condition is None or self._variables.verdict(condition, *outcome.knowledge)
        if isinstance(verdict, Domain):
            for truth in verdict.truths:
                yield from self._assuming(outcome.picking(verdict, truth), condition)
        elif verdict:
            yield outcome

    def _closed(self, outcome: Outcome) -> list[Outcome]:
        """Splits an outcome until none of its variables is open."""
        found = [outcome]
        for domain in self._variables.domains_in(outcome.knowledge):
            found = _within_limit(each.picking(domain, t) for each in found for t in domain.truths)
        return found

    def _of_decision(self, action: tree.Decision) -> Iterator[Outcome]:
        config, index = action.config, action.step.index

        def chosen(option: str, way: Way) -> Outcome:
            outcome = self.of_shape(index, "completed", way, choice_shape(option, way == "default"))
            outcome.choice = option
            return outcome

        yield from (chosen(option, "answer") for option in dict.fromkeys(config["options"]))
        if "timeout" not in config or config["onTimeout"] == "wait":
            yield Outcome("waiting", "silence", Knowledge())
        elif config["onTimeout"] == "fail":
            yield self.of_shape(index, "failed", "timeout", FAILED)
        else:
            yield chosen(config["default"], "default")

    def _ways(self, action: tree.Action, call_id: CallId) -> Iterator[tuple[Status, Way, Type]]:
        yield "completed", "output", success_shape(self._workflow, action, call_id)
        failed: Status = "completed" if action.on_error == "continue" else "failed"
        if isinstance(action, tree.WaitEvent):
            has_timeout = "timeoutSeconds" in action.config
            yield (failed, "timeout", FAILED) if has_timeout else ("waiting", "silence", FAILED)
        elif not isinstance(action, tree.WaitTimer):
            yield failed, "error", FAILED
        if action.fallback:
            fallback_id = call_id._replace(is_fallback=True)
            yield (
                "completed",
                "fallback",
                success_shape(self._workflow, action.fallback, fallback_id),
            )

    def _parts(
        self, action: tree.Action, runs: list[bool], counts: range
    ) -> Iterator[Sequence[Part]]:
        """A list of parts for each class of results that the conditions tell apart."""
        name = "items" if isinstance(action, tree.Foreach) else "branches"
        asked = _below(self._variables.comparisons_on(action.step.index), name)
        key, known = list_key(asked), dict[int, list[Part]]()
        # An input that quotes one branch depends on whether just that branch fails.
        reads = (each for each in self._config_reads if each.step is action.step)
        quoted = {part_read_by(each.fields) for each in reads}

        def choices_at(position: int) -> list[Part]:
            at = min(position, len(runs) - 1)
            if position not in known and position < counts.stop - 1:
                call_id = CallId(action.step.id, position)
                ways = self._of_part(action.children[at], call_id, asked) if runs[at] else None
                known[position] = list(ways or [Part("skipped", real.Outcome("skipped"))])
            return known.get(position, [])

        def key_of(parts: list[Part]) -> object:
            failed = [at for at, part in enumerate(parts) if part.result.status == "failed"]
            alone = failed[0] if len(failed) == 1 and failed[0] in quoted else None
            results = key([_result(action, part) for part in parts]) if asked else None
            ends = all(part.result.failure for part in parts), len(failed) == len(parts)
            return min(len(parts), counts.start), results, bool(failed), alone, ends

        return (parts for parts in sequences(choices_at, key_of) if len(parts) in counts)

    def _of_part(
        self, action: tree.Action, call_id: CallId, asked: list[Comparison]
    ) -> Iterator[Part]:
        of_result = element_comparisons(asked, call_id.part or 0)
        for status, way, shape in self._ways(action, call_id):
            if way == "error":
                for error in classes_below(_below(of_result, "error"), present(STRING)):
                    failure = Failure("STEP_FAILED", error)
                    yield Part(way, real.Outcome.of(failure, absorbed=status == "completed"))
            else:
                for output in classes_below(_below(of_result, "output"), shape):
                    yield Part(way, real.Outcome("succeeded", output))

    def _of_parts(self, action: tree.Action, parts: Sequence[Part]) -> list[Outcome]:
        index = action.step.index
        try:
            output = fan_out_output(action, [part.result for part in parts])
            known = Knowledge(self._variables.truth_for(index, output))
            found = [Outcome("completed", "output", known)]
        except Failure:
            found = self._closed(self.of_shape(index, "failed", "error", FAILED))
        for outcome in found:
            outcome.parts, outcome.items, outcome.is_empty = parts, len(parts), not parts
        return found


def _within_limit(outcomes: Iterable[Outcome]) -> list[Outcome]:
    found = list(islice(outcomes, MOST_CANDIDATES + 1))
    if len(found) > MOST_CANDIDATES:
        raise TooManyClassesError
    return found


def _item_counts(action: tree.Action, *has: bool) -> tuple[range, bool]:
    """How many parts there can be, and whether `items` can be no list at all."""
    if not isinstance(action, tree.Foreach):
        return range(len(action.children), len(action.children) + 1), False
    if not has:
        return range(len(action.config["items"]), len(action.config["items"]) + 1), False
    has_list, has_items = has
    if most := _most_kept(action.templates[0].parts[0]):
        return range(1, most + 1) if has_items else range(int(has_list)), not has_list
    # Another function may make a list of what is none, or drop the items that there are.
    return range(MAX_ITEMS + 1), not has_list


def _most_kept(expression: object) -> int:
    """The most items that an expression gives, if it is empty just when its list is. Else 0."""
    if not isinstance(expression, Call) or expression.name in ("pluck", "sortBy"):
        return MAX_ITEMS
    count = getattr(expression.arguments[-1], "value", 0)
    return int(count) if expression.name in ("first", "last") else 0


def _is_unbounded(action: tree.Action) -> bool:
    """Whether a fan-out can be given more items than the platform takes."""
    expression = items_path(action) and action.templates[0].parts[0]
    return bool(expression) and getattr(expression, "name", None) not in ("first", "last")


def _below(comparisons: Sequence[Comparison], key: str) -> list[Comparison]:
    inside = (each for each in comparisons if each.path.segments[:1] == (key,))
    return [each._replace(path=rooted(each.path.segments[1:])) for each in inside]


def _result(action: tree.Action, part: Part) -> Json:
    """The entry that a part has in its fan-out's output."""
    with suppress(Failure):
        (results,) = fan_out_output(action, [part.result]).values()
        return results[0]
    return part.result.output
