"""Works out, from the guards and `if`s of a workflow, which verdicts an agent could give."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tangle_lang.base.types import STRING, record
from tangle_lang.base.values import Json, compact_json
from tangle_lang.expressions.conditions import (
    Combination,
    Comparison,
    Condition,
    Term,
    conjunction,
    disjunction,
    negation,
    terms_in,
)
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.semantic.tree import Program
from tangle_lang.solver.guesses import ways_to_hold, with_value
from tangle_lang.solver.solving import sample_for

_TEXT_FIELDS = ("text", "finalMessage")
_ANSWER = "answer"
_TEXT = Path(_ANSWER, ("text",))
_TYPES = {_ANSWER: record({"text": STRING}, "open")}
_MOST_VERDICTS = 30


class Claim(NamedTuple):
    """A value that a condition looks for at one field of an agent's output."""

    path: Path
    value: Json

    def __str__(self) -> str:
        name = ".".join(map(str, self.path.segments))
        return self.value if self.path == _TEXT else f"{name} = {compact_json(self.value)}"


Claims = tuple[Claim, ...]


def verdicts_of(program: Program, call_id: CallId) -> dict[str, Claims]:
    """Return each verdict under its label. A verdict holds all that one condition asks for."""
    guards = [need.when for step in program.steps for need in step.needs]
    written = filter(None, [*guards, *(each.condition for each in program.actions)])
    conditions = [_on_answer(each, program, call_id) for each in written]
    found = [tuple(_claims(terms)) for each in conditions for terms in ways_to_hold(each)]
    claimed = [claim for claims in found for claim in claims]
    # What a condition only rules out is a verdict too.
    ruled_out = (term for each in conditions for term in terms_in(each) if term.negated)
    others = (claim for term in ruled_out for claim in _claims([term._replace(negated=False)]))
    found += [(claim,) for claim in others if claim not in claimed]
    labelled = {", ".join(map(str, claims)): claims for claims in found if claims}
    return dict(islice(labelled.items(), _MOST_VERDICTS))


def with_verdict(output: Json, claims: Claims) -> Json:
    """Return an agent's output with the claimed text and field values written into it."""
    if texts := [claim.value for claim in claims if claim.path == _TEXT]:
        output = output | dict.fromkeys(_TEXT_FIELDS, "\n".join(texts))
    for path, value in claims:
        output = output if path == _TEXT else with_value(output, path.segments, value)
    return output


def _claims(terms: list[Term]) -> Iterator[Claim]:
    """Solve the terms on the answer together, and yield the values that they ask for."""
    own = [each for each in terms if each.comparison.path.root == _ANSWER]
    asked = [each.comparison for each in own if not each.negated]
    paths = dict.fromkeys(each.path for each in asked if _names_a_value(each))
    avoided = (negation(each.comparison) for each in own if each.negated)
    solved = sample_for(conjunction(*asked, *avoided), _TYPES, {}) if paths else None
    for path in paths:
        if (value := Evaluator(solved or {}).read(path)) is not MISSING:
            lines = value.split("\n") if path == _TEXT else [value]
            yield from (Claim(path, each) for each in lines)


def _names_a_value(comparison: Comparison) -> bool:
    """Tell whether a comparison gives a concrete value that an answer could hold."""
    if comparison.path == _TEXT:
        return isinstance(comparison.value, str)
    return comparison.op != "exists"


def _on_answer(condition: Condition, program: Program, call_id: CallId) -> Condition:
    """Rewrite a condition so that its paths into the agent's output start at `answer`.

    Each `in` and `neq` on them is written with `eq`.
    """
    if isinstance(condition, Combination):
        parts = tuple(_on_answer(each, program, call_id) for each in condition.conditions)
        return Combination(condition.combinator, parts)
    if not (fields := _fields_read(condition.path, program, call_id)):
        return condition
    path = _TEXT if fields[0] in _TEXT_FIELDS and not fields[1:] else Path(_ANSWER, fields)
    if condition.op == "in":
        return disjunction(*(Comparison(path, "eq", each) for each in condition.value))
    if condition.op == "neq":
        return negation(Comparison(path, "eq", condition.value))
    return condition._replace(path=path)


def _fields_read(path: Path, program: Program, call_id: CallId) -> tuple[Segment, ...]:
    """Return the fields of a call's answer that a path reads, or none if it reads others."""
    step, part, _ = call_id
    read, fields = program.step_read_by(path), path.segments[1:]
    if part is not None:  # It is read as `branches[1].output.text`.
        fields = fields[3:] if fields[1:3] in [(part, "output"), (None, "output")] else ()
    is_named = all(isinstance(key, str) for key in fields)
    is_of_answer = is_named and fields[:1] not in [("status",), ("error",)]
    return fields if read and read.id == step and is_of_answer else ()
