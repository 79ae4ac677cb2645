"""The platform's cap on steps, which counts the work that a run may do."""

from collections.abc import Iterator

from tangle_lang.checks.preconditions import repeats_work, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.model.limits import MAX_ITEMS, MAX_STEPS
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Action, Foreach, Step, Unknown

TOO_MUCH_WORK = Rule(
    "too_much_work",
    "warning",
    "schema",
    """The steps count as more than 50. The platform counts each branch of a `parallel`, and
    multiplies an action by its attempts. It is a hint if the count passes 50 only when each
    `foreach` counts as its largest fan-out, as the platform's reference says and its own example
    contradicts.""",
    """
    - parallel:
        branches:
          - &review
            agent.run: { profile: reviewer, prompt: Review it. }
            retry: { maxAttempts: [-5-]{+4+} }
          - *review
          - *review
          - *review
          - *review
          - *review
          - *review
          - *review
          - *review
          - *review
          - *review
    """,
)
FOREACH_WORK = TOO_MUCH_WORK.with_severity("hint").formerly("foreach_counts_as_many")


@when(repeats_work)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a workflow whose steps, with branches and retries, count as more than the limit."""
    steps, source_map = analysis.program.steps, analysis.source_map
    if len(steps) > MAX_STEPS:
        return  # That is an error already.
    if (total := _total(steps, items=1)) > MAX_STEPS:
        first_past = next(s for s in steps if _total(steps[: s.index + 1], items=1) > MAX_STEPS)
        yield TOO_MUCH_WORK.at(
            source_map.step(first_past),
            f"with branches and retries, the steps count as {total}, and the limit is {MAX_STEPS}",
            "lower `maxAttempts`, or move some steps into a child workflow",
        )
    elif (loops := analysis.actions(Foreach)) and (total := _total(steps, MAX_ITEMS)) > MAX_STEPS:
        yield FOREACH_WORK.at(
            source_map.key(loops[0]),
            f"if this counts as {MAX_ITEMS} steps, there are {total}, and the limit is {MAX_STEPS}",
            "confirm that the platform takes it, with `tangle workflows validate`",
        )


def _total(steps: tuple[Step, ...], items: int) -> int:
    """Count the tries of all the steps, with `items` elements in each `foreach`."""
    return sum([_work(step.action, items) for step in steps])


def _work(action: Action, items: int) -> int:
    """Count an action's tries, with `items` elements in a `foreach`."""
    if action.children:
        inner = sum(_work(child, items) for child in action.children)
        return inner * items if isinstance(action, Foreach) else inner
    return action.retry.max_attempts if action.retry and type(action) is not Unknown else 1
