"""Steps, the fan-outs that hold actions, and the workflow itself."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import create_model

from tangle_lang.model import calls, pauses, sandboxes  # noqa: F401  (they define the kinds)
from tangle_lang.model.action import ActionConfig
from tangle_lang.model.base import Model, optional, required
from tangle_lang.model.common import Condition, Text
from tangle_lang.model.cross_field import Never, Predicate, has, inside
from tangle_lang.model.kinds import KINDS, Family
from tangle_lang.model.limits import MAX_ITEMS, MAX_STEPS, STEP_ID
from tangle_lang.model.markers import Above, Between, Entries, Length, Role, Vocabulary
from tangle_lang.model.triggers import Trigger

JOINS = Vocabulary(
    "join",
    {
        "all": "Runs when every edge is satisfied.",
        "any": "Runs on the first edge that is satisfied.",
        "any_failed": "Runs on the first step that fails, and absorbs that failure.",
        "all_done": "Runs when every edge has settled, and absorbs failures.",
    },
    is_closed=True,
)
_LEAVES = [kind.name for kind in KINDS.values() if kind.family == "leaf"]
_TOP_LEVEL_ONLY = dict.fromkeys(
    [name for name in KINDS if name not in _LEAVES],
    "only leaf actions can be nested, so make it a step of its own",
)
_GRAPH_KEYS = dict.fromkeys(["id", "needs", "join"], "only a top-level step is part of the graph")
_FLOW_KEYS = dict.fromkeys(["if", "retry", "onError"], "a fallback is a bare action that runs once")


def _configs(base: type[ActionConfig] = ActionConfig) -> Iterator[type[ActionConfig]]:
    """Yield the model of each kind that has been defined so far."""
    for config in base.__subclasses__():
        yield from [config] if hasattr(config, "kind") else _configs(config)


def _one_of(kinds: Collection[str]) -> Any:
    """Make a base class with an optional key for each kind, of which exactly one must be given."""
    configs = {config.kind: config for config in _configs()}
    fields: dict[str, Any] = {
        kind.replace(".", "_"): (configs[kind], optional("", key=kind)) for kind in kinds
    }
    base = create_model("OneAction", __base__=Model, **fields)
    base.one_of = tuple(kinds)
    return base


_OneLeaf = _one_of(_LEAVES)


class Fallback(_OneLeaf):  # type: ignore[misc, valid-type]
    """One leaf action."""

    noun = "a fallback"
    refused: ClassVar[Mapping[str, str]] = _TOP_LEVEL_ONLY | _GRAPH_KEYS | _FLOW_KEYS


class Recovery(Model):
    """Runs a fallback. If that succeeds, the run goes on."""

    do: Fallback = required("The fallback: one leaf action.")


class Retry(Model):
    """Tries a failed leaf action again, side effects and all."""

    max_attempts: Annotated[int, Between(2, 5)] = required("Tries in all, the first included.")
    backoff: Literal["fixed", "exponential"] = optional(
        "`exponential` doubles each delay.", "fixed"
    )
    delay_ms: Annotated[int, Between(0, 30_000)] = optional("Milliseconds between tries.", 1000)

    synonyms: ClassVar[Mapping[str, str]] = {"attempts": "maxAttempts", "max": "maxAttempts"}


class _Controlled(Model):
    if_: Condition = optional(
        "Skips the action unless this holds. It reads the steps that must run before it.",
        key="if",
    )
    retry: Retry = optional("")
    on_error: Literal["fail", "continue"] | Recovery = optional(
        "After the last try: fail, go on, or run a fallback.", "fail"
    )

    synonyms: ClassVar[Mapping[str, str]] = {
        "when": "if",
        "retries": "retry",
        "depends_on": "needs",
        "dependson": "needs",
        "name": "id",
    }


class Branch(_Controlled, _OneLeaf):  # type: ignore[misc, valid-type]
    """One leaf action inside a fan-out."""

    noun = "a nested action"
    one_of = _OneLeaf.one_of
    refused: ClassVar[Mapping[str, str]] = _TOP_LEVEL_ONLY | _GRAPH_KEYS


class _FanOut(ActionConfig):
    max_concurrency: Annotated[int, Between(1, 8)] = optional("How many run at once.", 4)


class Parallel(_FanOut):
    """Runs leaf actions side by side. It fails only when all of them fail."""

    branches: Annotated[list[Branch], Entries(1, 16)] = required("The leaf actions.")

    kind = "parallel"


class Foreach(_FanOut):
    """Runs one leaf action for each element of a list. It fails only when all of them fail."""

    items: str | Annotated[list[Any], Entries(0, MAX_ITEMS)] = required(
        "A list, or a single `${…}` that gives one."
    )
    do: Branch = required("One leaf action. It reads `${item}` and `${index}`.")

    kind = "foreach"


def _is_of(*families: Family) -> Predicate:
    """Make the predicate that a step's action is of one of these families."""
    return has(*(kind.name for kind in KINDS.values() if kind.family in families))


StepReference = Annotated[Text, Role.STEP_REFERENCE]


class GuardedEdge(Model):
    """A dependency that counts only if its guard holds when that step completes."""

    id: StepReference = required("The step to wait for.")
    when: Condition = required("The guard. It is judged each time that the step succeeds.")

    noun = "a guarded edge"
    synonyms: ClassVar[Mapping[str, str]] = {"if": "when", "step": "id"}


class Step(_Controlled, _one_of(KINDS)):  # type: ignore[misc]
    """One action, with its place in the graph and its control flow."""

    id: Annotated[str, Role.STEP_ID, STEP_ID] = optional("Its name; `step-N` by position, from 1.")
    needs: list[StepReference | GuardedEdge] = optional(
        "The steps that it waits for. Left out, the one above it; `[]` starts it at once."
    )
    join: Annotated[Text, JOINS] = optional("Which outcomes of `needs` release it.", "all")

    noun = "a step"
    one_of = tuple(KINDS)
    rules = (
        Never(
            "retry",
            _is_of("fan-out", "decision", "wait"),
            message="only leaf actions take `retry`",
            help="remove it; in a fan-out, put it on the actions inside",
        ),
        Never(
            "onError",
            _is_of("fan-out", "decision"),
            message="a decision or a fan-out takes no `onError`",
            help="remove it, and handle a failure in a step with `join: any_failed`",
        ),
        Never(
            "onError",
            _is_of("wait"),
            inside("onError", has("do")),
            message="a wait or a child workflow takes no fallback",
            help="write `onError: continue` or `onError: fail`",
        ),
    )


class Workflow(Model):
    """A Tangle workflow: triggers, and a graph of steps."""

    name: Annotated[str, Length(1, 100)] = required("The workflow's name.")
    description: Annotated[str, Length(0, 1000)] = optional("What it does.")
    enabled: bool = optional("`false` parks every trigger.", True)
    on: Trigger | Annotated[list[Trigger], Entries(1, 10)] = required(
        "One trigger, or a list of which any may start a run."
    )
    do: Annotated[list[Step], Entries(1, MAX_STEPS)] = required("The steps.")
    max_node_visits: Annotated[int, Between(1, 100)] = optional(
        "How often a loop may visit one step, skipped visits included.", 25
    )
    max_run_cost_usd: Annotated[float, Above(0, 10_000)] = optional(
        "Fails a run before its next billable step, once it has spent this many dollars."
    )

    noun = "a workflow"
    synonyms: ClassVar[Mapping[str, str]] = {
        "steps": "do",
        "jobs": "do",
        "trigger": "on",
        "triggers": "on",
    }
