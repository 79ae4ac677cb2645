"""The ways in which each kind of action can end."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, assert_never

from tangle_lang.base.types import STRING, Type, exactly, record
from tangle_lang.model.kinds import FAILURE
from tangle_lang.semantic import tree
from tangle_lang.semantic.attempts import allowance_of, attempts_of
from tangle_lang.semantic.lists import refusal_of
from tangle_lang.semantic.tree import Action
from tangle_lang.semantic.typer import Typer

Way = Literal[
    "output",
    "answer",  # Someone picks an option.
    "default",  # A decision times out, and takes its default.
    "fallback",  # Every attempt fails, and the fallback succeeds.
    "timeout",  # A decision or a wait fails, since nothing came in time.
    "error",  # Every call fails, for whatever reason.
    "refused",  # It cannot start. An action that can fail in any case just has an `error`.
    "silence",  # It never ends.
]
SUCCESSES: tuple[Way, ...] = ("output", "answer", "default", "fallback")
FAILURES: tuple[Way, ...] = ("timeout", "error", "refused")


class Ending(NamedTuple):
    """One way in which a visit of an action can end."""

    way: Way
    output: Type = FAILURE
    takes: int = 0
    """The milliseconds that it takes however quick the calls are: a timer, a timeout or retries."""
    choice: str | None = None
    """A decision's option, as it is written."""

    @property
    def is_failure(self) -> bool:
        return self.way in FAILURES


def endings_of(action: Action, typer: Typer) -> list[Ending]:
    """List the ways in which an action can end, the most ordinary first.

    `lists.refusal_of` says when it is `refused`. Apart from these, the whole run can be stopped at
    an action by `maxNodeVisits`, or by `maxRunCostUsd` before a call that is billed.
    """
    delays = sum(each.delay for each in attempts_of(action))
    own = list(_endings_of_call(action, typer))
    if action.fallback:
        own.insert(-1, Ending("fallback", typer.success(action.fallback)))
    return [
        each._replace(takes=delays) if each.way in ("fallback", "error") else each for each in own
    ]


def _endings_of_call(action: Action, typer: Typer) -> Iterator[Ending]:
    """Yield the ways in which one call can end, leaving retries and the fallback aside."""
    output, limit = typer.success(action), allowance_of(action).time_limit
    match variant := action.variant:
        case (
            tree.AgentRun()
            | tree.ScriptRun()
            | tree.SandboxSpawn()
            | tree.SandboxSnapshot()
            | tree.IntegrationInvoke()
            | tree.Notify()
            | tree.TraceAnalyze()
            | tree.LineSend()
            | tree.Unknown()
        ):
            yield from (Ending("output", output), Ending("error"))
            return
        case tree.Decision():
            yield from _endings_of_decision(variant, limit)
        case tree.WaitTimer():
            yield Ending("output", output, limit or 0)
        case tree.WaitEvent():
            yield Ending("output", output)
            yield Ending("timeout", takes=limit) if limit else Ending("silence")
        case tree.WorkflowRun():
            yield from (Ending("output", output), Ending("error"), Ending("silence"))
        case tree.Parallel() | tree.Foreach():
            yield from (Ending("output", output), Ending("error"))
        case _:
            assert_never(variant)
    if refusal_of(action):
        yield Ending("refused")


def _endings_of_decision(decision: tree.Decision, limit: int | None) -> Iterator[Ending]:
    """Yield an ending for each option of a decision, and one for getting no answer."""
    for option in dict.fromkeys(decision.config["options"]):
        output = _chosen(option, timed_out=False, is_sure=not decision.computes_answers)
        yield Ending("answer", output, choice=option)
    if limit is None:
        yield Ending("silence")
    elif decision.config["onTimeout"] == "fail":
        yield Ending("timeout", takes=limit)
    else:
        default = decision.config["default"]
        yield Ending("default", _chosen(default, timed_out=True), limit, default)


def _chosen(option: str, timed_out: bool, is_sure: bool = True) -> Type:
    """Return the type of a decision's output when this option is chosen."""
    choice = STRING if "${" in option else exactly(option)
    fields = {
        "choice": choice if is_sure else choice.with_sure(STRING),
        "timedOut": exactly(timed_out),
    }
    return record(fields if timed_out else {**fields, "note": STRING}, required=fields)
