"""Works out, from the guards and `if`s of a workflow, which verdicts an agent could give."""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from tangle_lang.base.values import Json, compact_json
from tangle_lang.expressions.conditions import Comparison, Condition, terms_in
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.semantic.tree import Program

_TEXT_FIELDS = [("text",), ("finalMessage",)]
_MOST_VERDICTS = 30


class Claim(NamedTuple):
    """A value that a condition looks for at one field of an agent's output."""

    fields: tuple[str, ...]
    value: Json

    @property
    def is_text(self) -> bool:
        return self.fields in _TEXT_FIELDS

    def __str__(self) -> str:
        return (
            self.value if self.is_text else f"{'.'.join(self.fields)} = {compact_json(self.value)}"
        )


Claims = tuple[Claim, ...]


def verdicts_of(program: Program, call_id: CallId) -> dict[str, Claims]:
    """Gives each verdict under its label. A verdict holds all that one condition asks for."""
    finder = _Finder(program, call_id)
    guards = [need.when for step in program.steps for need in step.needs]
    conditions = list(filter(None, [*guards, *(each.condition for each in program.actions)]))
    found = [claims for each in conditions for claims in finder.ways_to_hold(each)]
    claimed = [claim for claims in found for claim in claims]
    for condition in conditions:  # What stands only under a `not` is a verdict too.
        negated = (term.comparison for term in terms_in(condition) if term.negated)
        found += [(c,) for each in negated for c in finder.claims(each) if c not in claimed]
    labelled = {", ".join(map(str, claims)): claims for claims in found if claims}
    return dict(islice(labelled.items(), _MOST_VERDICTS))


def with_verdict(output: Json, claims: Claims) -> Json:
    if texts := [claim.value for claim in claims if claim.is_text]:
        output = output | {field: "\n".join(texts) for (field,) in _TEXT_FIELDS}
    for claim in claims:
        output = output if claim.is_text else _with_value(output, claim.fields, claim.value)
    return output


class _Finder(NamedTuple):
    program: Program
    call_id: CallId

    def ways_to_hold(self, condition: Condition) -> list[Claims]:
        """A part of the condition that does not concern the agent asks nothing of it."""
        if isinstance(condition, Comparison):
            return [(claim,) for claim in self.claims(condition)] or [()]
        if condition.combinator == "not":
            return [()]
        parts = [self.ways_to_hold(part) for part in condition.conditions]
        if condition.combinator == "any":
            return [claims for part in parts for claims in part]
        return [sum(each, ()) for each in islice(product(*parts), _MOST_VERDICTS)]

    def claims(self, comparison: Comparison) -> Iterator[Claim]:
        if fields := self._fields_read(comparison):
            claims = (Claim(fields, value) for value in _values_sought(comparison))
            yield from (each for each in claims if isinstance(each.value, str) or not each.is_text)

    def _fields_read(self, comparison: Comparison) -> tuple[str, ...]:
        path, (step, part, _) = comparison.path, self.call_id
        read, fields = self.program.step_read_by(path), path.segments[1:]
        if part is not None:  # It is read as `branches[1].output.text`.
            fields = fields[3:] if fields[1:3] in [(part, "output"), (None, "output")] else ()
        keys = tuple(key for key in fields if isinstance(key, str))
        is_of_answer = keys == fields and keys[:1] not in [("status",), ("error",)]
        return keys if read and read.id == step and is_of_answer else ()


def _values_sought(comparison: Comparison) -> list[Json]:
    _, op, value = comparison
    if op in ("gt", "lt") and type(value) in (int, float):
        step = 1 if type(value) is int else 0.01
        return [round(value + (step if op == "gt" else -step), 10)]
    if op == "in":
        return list(value)
    return [True] if op == "truthy" else [] if op in ("exists", "gt", "lt") else [value]


def _with_value(owner: Json, keys: tuple[str, ...], value: Json) -> Json:
    if not keys:
        return value
    fields = owner if isinstance(owner, dict) else {}
    return fields | {keys[0]: _with_value(fields.get(keys[0]), keys[1:], value)}
