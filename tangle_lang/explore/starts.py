"""The ways in which a run can start, and what is then known of its trigger."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from tangle_lang.base.types import OPEN_OBJECT, Type, exactly, record
from tangle_lang.expressions.conditions import (
    Comparison,
    Condition,
    conjunction,
    disjunction,
    negation,
)
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.triggers import ACTION_PATH, SCOPE_PATHS
from tangle_lang.semantic.environment import WEBHOOK, Environment
from tangle_lang.semantic.family import may_be_started_by_computed_id
from tangle_lang.semantic.tree import Program, Schedule, TriggerRow, Webhook

_BLIND_TO_CASE = ("eq", "neq", "in", "exists", "truthy")
"""With these, every spelling of a name that no condition has comes out the same."""
_FIRST_PLACES = 2
"""A later place in `SCOPE_PATHS` may be overruled by an earlier one."""


class RunStart(NamedTuple):
    shape: Type
    row: TriggerRow | None = None
    """None if a parent or a person starts the run."""
    is_manual: bool = False
    is_likely: bool = True

    def filters(self, tests: Sequence[Comparison], likely: bool) -> Condition:
        """Make the condition that the trigger has passed. `tests` are all that read the trigger."""
        if not self.row:
            return conjunction()
        action = Comparison(ACTION_PATH, "eq", self.row.action) if self.row.action else None
        return conjunction(action, self.row.when, *_scopes(self.row, tests, likely))


def starts_of(program: Program, environment: Environment, inputs: Sequence[Type]) -> list[RunStart]:
    """List the enabled triggers, or all if none is, then parents' `inputs` and a manual run."""
    rows = [row for row in program.triggers if row.enabled] or program.triggers
    starts = [*(RunStart(_shape(row, environment), row) for row in rows), *map(RunStart, inputs)]
    if may_be_started_by_computed_id(environment):
        starts.append(RunStart(OPEN_OBJECT, is_likely=False))
    if manual := environment.manual_inputs:
        starts.append(RunStart(manual, is_manual=True))
    return starts


def _shape(row: TriggerRow, environment: Environment) -> Type:
    """Return the type of `trigger` in the runs that one trigger starts."""
    if row.kind == Schedule.kind:
        return exactly({})
    if row.kind == Webhook.kind:
        return environment.payload_type(WEBHOOK, None)
    actions = [row.action] if row.action else []
    fields = {
        "payload": environment.payload_type(row.provider or "", row.event, actions),
        "event": exactly(row.event),
        "provider": exactly(row.provider),
    }
    return record(fields, required=fields)


def _scopes(row: TriggerRow, tests: Sequence[Comparison], likely: bool) -> Iterator[Condition]:
    """Yield the conditions that a trigger's `repo` and `scope` put on its payload."""
    rules = [("repository", {"default": "exclude", "except": [row.repo]})] if row.repo else []
    for dimension, rule in [*rules, *(row.scope or {}).items()]:
        paths, names = SCOPE_PATHS.get(dimension, []), rule.get("except", [])
        for path in paths if likely else paths[:_FIRST_PLACES]:
            own = [each for each in tests if each.path == path]
            if not own and len(paths) > 1:
                continue
            if rule.get("default") != "exclude":
                yield negation(Comparison(path, "in", names))
            elif likely:
                yield Comparison(path, "in", names)
            elif all(each.op in _BLIND_TO_CASE for each in own):
                is_text = Comparison(path, "gte", "")
                yield disjunction(_is_spelt_like(path, names, own), negation(is_text))


def _is_spelt_like(path: Path, names: Sequence[str], tests: Sequence[Comparison]) -> Condition:
    """Make the condition for one of some names in any case, which is how a scope matches."""
    values = (each.value if isinstance(each.value, list) else [each.value] for each in tests)
    texts = [each for listed in values for each in listed if isinstance(each, str)]
    spelt = (each for each in texts if each.lower() in map(str.lower, names))
    others = (next((s for s in _spellings(name) if s not in texts), name) for name in names)
    return Comparison(path, "in", [*names, *spelt, *others])


def _spellings(name: str) -> Iterator[str]:
    """Yield a name with each letter in either case, starting with the name itself."""
    return map("".join, product(*(dict.fromkeys((each, each.swapcase())) for each in name)))
