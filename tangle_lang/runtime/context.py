"""What one action can see and write to while it runs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition, comparisons_in
from tangle_lang.expressions.evaluator import Evaluator
from tangle_lang.expressions.functions import EvaluationError
from tangle_lang.expressions.tree import Call as FunctionCall
from tangle_lang.expressions.tree import Path
from tangle_lang.ir.program import Template
from tangle_lang.runtime.results import Call, Failure, Run, Verdict, Visit
from tangle_lang.runtime.world import World

_EXPRESSION_FAILED = "EXPRESSION_FAILED"


@dataclass(slots=True)
class Context:
    world: World
    run: Run
    visit: Visit
    index: int
    """Of the step."""
    roots: Mapping[str, Json]
    part: int | None = None
    """The branch or item, inside a fan-out."""
    is_fallback: bool = False

    @property
    def mock_keys(self) -> list[str]:
        """The names under which a scenario may mock this action, the most exact first."""
        step, suffix = self.visit.step, ".onError" if self.is_fallback else ""
        shared = [step + suffix]
        return shared if self.part is None else [f"{step}.{self.part}{suffix}", *shared]

    @property
    def key(self) -> str:
        return self.mock_keys[0]

    def with_roots(self, **roots: Json) -> "Context":
        return replace(self, roots={**self.roots, **roots})

    def begin_call(self, kind: str, config: Json, attempt: int = 1) -> Call:
        self.visit.calls.append(Call(self.key, kind, config, self.world.clock.now, attempt))
        return self.visit.calls[-1]

    def note(self, text: str) -> None:
        self.visit.notes.append(text)

    def judge(self, condition: Condition) -> Verdict:
        return judge(condition, self._evaluator())

    def evaluate(self, expression: Path | FunctionCall) -> Json:
        try:
            return self._evaluator().evaluate(expression)
        except EvaluationError as error:
            raise Failure(_EXPRESSION_FAILED, str(error)) from None

    def expand(self, config: Json, templates: Iterable[Template]) -> Json:
        """A config with these of its strings expanded. The program's own is left as it is."""
        evaluator, expanded = self._evaluator(), dict(config)
        copied: set[KeyPath] = set()
        for at, parts in templates:
            owner: Json = expanded
            for depth, key in enumerate(at[:-1], 1):
                if at[:depth] not in copied:
                    copied.add(at[:depth])
                    owner[key] = owner[key].copy()
                owner = owner[key]
            try:
                owner[at[-1]] = evaluator.expand(parts, self._weigh)
            except EvaluationError as error:
                raise Failure(_EXPRESSION_FAILED, str(error)) from None
        return expanded

    def _weigh(self, values: Json) -> None:
        self.world.meter.spend_on_text(values, self.visit.step)

    def _evaluator(self) -> Evaluator:
        evaluator = Evaluator(self.roots, self.world.step_ids)
        evaluator.missed = self.visit.missed
        return evaluator


def judge(condition: Condition, evaluator: Evaluator) -> Verdict:
    try:
        holds = evaluator.holds(condition)
    except EvaluationError as error:
        raise Failure(_EXPRESSION_FAILED, str(error)) from None
    paths = (comparison.path for comparison in comparisons_in(condition))
    return Verdict(holds, condition, [(path, evaluator.read(path)) for path in paths])
