"""The calls that an action makes until one succeeds, with what each may take and cost.

The interpreter makes these calls, and the search and its bounds reason about the same ones.
"""

from collections.abc import Iterator
from typing import NamedTuple, assert_never

from tangle_lang.base.times import milliseconds
from tangle_lang.semantic import tree
from tangle_lang.semantic.tree import Action


class Attempt(NamedTuple):
    """One call of an action or of its fallback."""

    action: Action
    """The action itself, or its fallback."""
    number: int
    """It counts from 1. A fallback has a first attempt of its own."""
    delay: int
    """The milliseconds between the previous attempt's failure and this one's start."""


class Allowance(NamedTuple):
    """What one call may use up."""

    time_limit: int | None = None
    """The milliseconds after which it ends by itself, if it does."""
    is_billed: bool = False
    """Whether it adds to the run's spend, and so cannot start once `maxRunCostUsd` is reached."""
    reports_cost: bool = False
    """Whether its output's `costUsd` is that cost."""
    agent_rounds: int = 0


def attempts_of(action: Action) -> Iterator[Attempt]:
    """Yield the first call, each retry and the fallback. Each is made if all before it failed."""
    most, backoff, delay = action.retry or (1, "fixed", 0)
    yield Attempt(action, 1, 0)
    for number in range(2, most + 1):
        yield Attempt(action, number, delay * 2 ** ((number - 2) * (backoff == "exponential")))
    if action.fallback:
        yield Attempt(action.fallback, 1, 0)


def allowance_of(action: Action) -> Allowance:
    """Return the time limit of one call of an action, and whether the call is billed."""
    match variant := action.variant:
        case tree.AgentRun():
            rounds = variant.config.get("maxRounds", 1)
            return Allowance(milliseconds(variant.config["timeout"]), True, True, rounds)
        case tree.ScriptRun():  # Its output is only its own data.
            return Allowance(variant.config["timeoutMs"], is_billed=True)
        case tree.SandboxSpawn() | tree.TraceAnalyze():
            return Allowance(is_billed=True, reports_cost=True)
        case tree.Decision():
            gives_up = variant.config["onTimeout"] != "wait"
            return Allowance(milliseconds(variant.config.get("timeout")) if gives_up else None)
        case tree.WaitTimer():
            return Allowance(variant.config["seconds"] * 1000)
        case tree.WaitEvent():
            return Allowance(variant.config.get("timeoutSeconds", 0) * 1000 or None)
        case (
            tree.SandboxSnapshot()
            | tree.IntegrationInvoke()
            | tree.Notify()
            | tree.LineSend()
            | tree.WorkflowRun()
            | tree.Parallel()
            | tree.Foreach()
            | tree.Unknown()
        ):
            return Allowance()
        case _:
            assert_never(variant)
