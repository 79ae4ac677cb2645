"""The typed tree of a workflow, which checks, the editor, runs, `graph` and `diff` all read.

It holds no positions: those are in the `SourceMap` beside it. A part with a fault is one of the
`Unknown…` classes, and a program that may be run has none of them. Nothing changes a node once it
is lowered. Nodes are compared by identity, and whole programs by what they say.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeVar, cast, get_args

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Combination, Comparison, Condition, UnknownCondition
from tangle_lang.expressions.templates import Hole
from tangle_lang.expressions.tree import Call, Path, Segment

if TYPE_CHECKING:
    from tangle_lang.model import configs

    Config = TypeVar("Config", covariant=True)

    class Configured(Protocol[Config]):
        """A kind of trigger or action, with the type of its config."""

        kind: str

        @property
        def config(self) -> Config: ...


MAX_CHILD_DEPTH = 8
"""How many `workflow.run` calls may be nested."""

Placement = Literal["step", "branch", "item", "fallback"]
Place = Literal["config", "if", "guard", "filter", "delivery", "nowhere"]
"""Where data is read: in an action's config, its `if`, an edge's `when`, a trigger's `when`, or a
path into the event that a step waits for."""


def is_known(condition: Condition | None) -> bool:
    """Tell whether no part of a condition has a fault."""
    if not isinstance(condition, Combination):
        return True
    return not isinstance(condition, UnknownCondition) and all(map(is_known, condition.conditions))


class Template(NamedTuple):
    """A string of an action's config that holds `${…}`, in its parsed form."""

    at: KeyPath
    parts: tuple[str | Path | Call, ...]


class Reference:
    """One path that the workflow reads."""

    __slots__ = ("at", "call", "comparison", "offset", "path", "place", "step")

    def __init__(
        self,
        path: Path,
        step: "Step | None",
        place: Place,
        at: KeyPath,
        call: Call | None,
        comparison: Comparison | None,
        offset: int,
    ) -> None:
        self.path = path
        self.step = step
        """The step whose output it reads through `steps` or `history`, if that step exists."""
        self.place = place
        self.at = at
        """The string of the action's config that holds it. It is empty in an `if` or a `when`."""
        self.call = call
        """The function that it is an argument of."""
        self.comparison = comparison
        """The comparison that tests it."""
        self.offset = offset
        """Where the path's spans count from, in the string's value."""

    @property
    def fields(self) -> tuple[Segment, ...]:
        """Return the segments that follow the step, and for `history` the visit."""
        return fields_of(self.path)

    @property
    def expects_a_miss(self) -> bool:
        """Tell whether the author has allowed for there being nothing at the path."""
        return expects_a_miss(self.call, self.comparison)


def expects_a_miss(call: Call | None, comparison: Comparison | None) -> bool:
    """Tell whether the author of a read has allowed for there being nothing at its path."""
    if comparison:
        return comparison.op in ("exists", "truthy")
    return call is not None and call.name == "default"


def fields_of(path: Path) -> tuple[Segment, ...]:
    """Return the segments that follow the step, and for `history` the visit."""
    return path.segments[2 if path.root == "history" else 1 :]


def literal(text: str | None) -> str | None:
    """Return a string of a config, unless it is empty or holds an expression."""
    return text if text and "${" not in text else None


class Retry(NamedTuple):
    """An action's `retry` policy."""

    max_attempts: int
    backoff: str
    delay_ms: int


class Entry:
    """A trigger or an action: a mapping with one key that names its kind, and a config under it."""

    kind = ""
    path: KeyPath
    """Its keys from the top of the workflow, such as `("do", 2, "onError", "do")`."""
    config: Mapping[str, Json]
    """What is written, with defaults filled in, and without nested actions."""
    references: list[Reference]
    """What its own config and condition read."""

    def config_of(self, kind: "type[Configured[Config]]") -> "Config | None":
        """Return the typed config if this is written as that kind, even with faults.

        A value of the wrong type is then left out, or is empty where one is required.
        """
        if self.kind != kind.kind:
            return None
        return cast("Config", self.config if type(self).kind else self._repaired_config)

    @cached_property
    def _repaired_config(self) -> Json:
        """Return the entry's config with its faulty parts repaired."""
        from tangle_lang.semantic.repair import repaired_config

        return repaired_config(self.kind, self.config)

    def is_written_as(self, kind: "type[Entry]") -> bool:
        """Tell whether the entry is of a kind, or would be without its faults."""
        return self.kind == kind.kind

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {'.'.join(map(str, self.path))}>"


class Trigger(Entry):
    """One entry of `on`."""

    when: Condition | None = None
    provider: str | None = None
    event: str | None = None
    actions: tuple[str, ...] = ()
    enabled: bool


class ProviderEvent(Trigger):
    kind = "provider_event"
    config: "configs.ProviderEventConfig"


class Schedule(Trigger):
    kind = "schedule"
    config: "configs.ScheduleConfig"


class Webhook(Trigger):
    kind = "webhook"
    config: "configs.WebhookConfig"


class UnknownTrigger(Trigger):
    """A trigger with a fault. Its config is unchecked, and its kind is empty if none is written."""


class TriggerRow(NamedTuple):
    """One subscription. A trigger with several sub-actions has one row for each."""

    entry: int
    """The position in `on` that it comes from."""
    kind: str
    enabled: bool
    provider: str | None = None
    event: str | None = None
    action: str | None = None
    repo: str | None = None
    when: Condition | None = None
    scope: Json = None
    cron: str | None = None
    timezone: str | None = None
    until: str | None = None


class Action(Entry):
    """What a step, a branch of a fan-out or a fallback does. Each kind has its own subclass."""

    step: "Step"
    placement: Placement
    parent: "Action | None"
    texts: list[tuple[KeyPath, str, list[Hole]]]
    """The strings of its config that hold `${…}`: where each is, its value and its holes."""
    condition: Condition | None = None
    """Its `if`."""
    retry: Retry | None = None
    on_error: "Literal['fail', 'continue'] | Action" = "fail"
    children: "tuple[Action, ...]" = ()
    """The branches of a `parallel`, or the one action of a `foreach`."""

    @cached_property
    def templates(self) -> tuple[Template, ...]:
        """Return each string of the config that holds `${…}`, split into text and expressions."""
        return tuple(Template(at, _parts(text, holes)) for at, text, holes in self.texts)

    @property
    def variant(self) -> "AnyAction":
        """Return the action as the union of all kinds, so that mypy checks a `match` on it."""
        return cast("AnyAction", self)

    @property
    def fallback(self) -> "Action | None":
        """Return the action under `onError.do`, if there is one."""
        return None if isinstance(self.on_error, str) else self.on_error

    @property
    def loop(self) -> "Action | None":
        """Return the `foreach` whose `item` this action may read."""
        return self.parent if self.placement == "item" else self.parent and self.parent.loop

    @property
    def options(self) -> list[str]:
        """Return a decision's options, or none for another kind."""
        config = self.config_of(Decision)
        return list(filter(None, config["options"])) if config else []

    @property
    def child_id(self) -> str | None:
        """Return the id of the workflow that a `workflow.run` starts, unless it is computed."""
        config = self.config_of(WorkflowRun)
        return literal(config["workflow"]) if config else None

    @property
    def resumes(self) -> bool:
        """Tell whether the action's sandbox starts from the step's last snapshot."""
        config = self.config_of(AgentRun) or self.config_of(SandboxSpawn)
        return config is not None and config.get("resume", False)

    @property
    def connections(self) -> list[str]:
        """Return the connections that the action's sandbox is granted."""
        config = (
            self.config_of(AgentRun) or self.config_of(ScriptRun) or self.config_of(SandboxSpawn)
        )
        return config.get("connections", []) if config else []

    @property
    def event_source(self) -> "configs.EventSourceConfig | configs.ResolveConfig | None":
        """Return the provider and event that resume a `wait.event` or a decision."""
        if decision := self.config_of(Decision):
            return decision.get("resolve")
        wait = self.config_of(WaitEvent)
        return wait.get("source") if wait else None

    def walk(self) -> "Iterator[Action]":
        """Yield this action and all those nested in it, fallbacks included."""
        yield self
        for child in self.children:
            yield from child.walk()
        if isinstance(self.on_error, Action):
            yield self.on_error


def _parts(text: str, holes: list[Hole]) -> tuple[str | Path | Call, ...]:
    """Split a template at its expressions. One that does not parse stays in the text."""
    parts: list[str | Path | Call] = []
    done = 0
    for hole in holes:
        if hole.expression:
            parts += (text[done : hole.start], hole.expression)
            done = hole.end
    parts.append(text[done:])
    return tuple(filter(None, parts))


class AgentRun(Action):
    kind = "agent.run"
    config: "configs.AgentRunConfig"

    @property
    def topology(self) -> str:
        """Return how the agent runs: `inference`, `single`, `loop` or `fanout`."""
        return next(iter(self.config.get("topology", ())), "single")

    @property
    def fanout_models(self) -> list[str]:
        fanout = self.config["topology"].get("fanout") if "topology" in self.config else None
        return fanout["models"] if fanout else []

    @property
    def pushes(self) -> bool:
        """Tell whether the agent's `source` has `push: true`."""
        return "source" in self.config and self.config["source"].get("push", False)

    @property
    def ref(self) -> str | None:
        """Return the branch, tag or commit that the agent checks out. It may be computed."""
        return self.config["source"].get("ref") if "source" in self.config else None


class ScriptRun(Action):
    kind = "script.run"
    config: "configs.ScriptRunConfig"

    @property
    def allowed_hosts(self) -> list[str]:
        return self.config["egress"]["allowDomains"] if "egress" in self.config else []


class SandboxSpawn(Action):
    kind = "sandbox.spawn"
    config: "configs.SandboxSpawnConfig"


class SandboxSnapshot(Action):
    kind = "sandbox.snapshot"
    config: "configs.SandboxSnapshotConfig"


class IntegrationInvoke(Action):
    kind = "integration.invoke"
    config: "configs.IntegrationInvokeConfig"


class Notify(Action):
    kind = "notify"
    config: "configs.NotifyConfig"


class TraceAnalyze(Action):
    kind = "trace.analyze"
    config: "configs.TraceAnalyzeConfig"


class Listener(Action):
    """An action that a delivery can resume."""

    match_at: tuple[str, ...]
    """Where the config holds the match."""
    match: Condition | None = None
    """Which deliveries it takes. Its values may hold `${…}`, so judge `expanded_match`."""

    def expanded_match(self, config: Json) -> Condition | None:
        """Return the match with the values that it has in the expanded form of the config."""
        for key in self.match_at if self.match else ():
            config = config[key]
        return self.match and _with_values(self.match, config)


def _with_values(condition: Condition, written: Json) -> Condition:
    """Return a condition with each comparison's value taken from its expanded JSON."""
    if isinstance(condition, Comparison):
        return condition._replace(value=written.get("value"))
    inner = written[condition.combinator]
    parts = map(_with_values, condition.conditions, inner if isinstance(inner, list) else [inner])
    return Combination(condition.combinator, tuple(parts))


class Decision(Listener):
    kind = "decision"
    config: "configs.DecisionConfig"
    match_at = ("resolve", "match")

    @property
    def computes_answers(self) -> bool:
        """Tell whether `answer.map` holds an expression, whose text may be no option."""
        resolve = self.config.get("resolve")
        return bool(resolve and "${" in str(resolve["answer"].get("map")))

    def delivery_path(self, *keys: str) -> Path:
        """Return the parsed `resolve.actor` or `resolve.answer.from`, given the keys below it."""
        return next(each.path for each in self.references if each.at == ("resolve", *keys))


class WaitTimer(Action):
    kind = "wait.timer"
    config: "configs.WaitTimerConfig"


class WaitEvent(Listener):
    kind = "wait.event"
    config: "configs.WaitEventConfig"
    match_at = ("match",)


class WorkflowRun(Action):
    kind = "workflow.run"
    config: "configs.WorkflowRunConfig"


class Parallel(Action):
    """A fan-out over `branches`, which are in `children` and not in `config`."""

    kind = "parallel"
    config: "configs.ParallelConfig"


class Foreach(Action):
    """A fan-out over a list. Its `do` is in `children`, and not in `config`."""

    kind = "foreach"
    config: "configs.ForeachConfig"


class LineSend(Action):
    kind = "line.send"


class Unknown(Action):
    """An action with a fault. Its config is unchecked, and its kind is empty if none is written."""

    def repaired(self) -> Action | None:
        """Return a copy of the kind that is written, with the config that `config_of` gives."""
        if not self.kind:
            return None
        copy = ACTIONS[self.kind]()
        vars(copy).update(vars(self), config=self._repaired_config)
        return copy


AnyAction = (
    AgentRun
    | ScriptRun
    | SandboxSpawn
    | SandboxSnapshot
    | IntegrationInvoke
    | Notify
    | TraceAnalyze
    | Decision
    | WaitTimer
    | WaitEvent
    | WorkflowRun
    | Parallel
    | Foreach
    | LineSend
    | Unknown
)
"""Every kind of action. A class is a kind of the language only once it is listed here."""


class Need:
    """An edge: `target` waits for `source`."""

    back = False
    """Whether it restarts a loop, and so takes no part in the join."""
    when: Condition | None = None
    """Its guard."""

    def __init__(self, source: "Step", target: "Step", path: KeyPath = ()) -> None:
        self.source = source
        self.target = target
        self.id = source.id
        self.path = path
        """The keys of its entry in `needs`."""
        self.implicit = not path
        """Whether it stands for an omitted `needs`."""
        self.references: list[Reference] = []


class Step:
    """One entry of `do`: an action and its place in the graph."""

    action: Action
    join = "all"
    needs: tuple[Need, ...] = ()
    has_unresolved_need = False
    """Whether its `needs` names a step that does not exist."""
    follows_previous = True
    """Whether it leaves `needs` out."""
    may_repeat = False
    """Whether a loop can come back to it."""

    def __init__(self, index: int, id: str) -> None:
        self.index = index
        self.id = id

    def references(self) -> Iterator[Reference]:
        """Yield all that its guards, its action and the actions nested in that read."""
        for need in self.needs:
            yield from need.references
        for action in self.action.walk():
            yield from action.references

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"


class UnknownStep(Step):
    """A step whose id or edges are in doubt. It keeps its place, and what can be read of it."""


class Program(NamedTuple):
    """A whole workflow."""

    name: str
    description: str | None
    enabled: bool
    max_node_visits: int
    max_run_cost_usd: float | None
    on: tuple[Trigger, ...]
    triggers: tuple[TriggerRow, ...]
    """The subscriptions that `on` is stored as."""
    steps: tuple[Step, ...]
    actions: tuple[Action, ...]
    """All of them, nested ones too, in the order of the text."""
    step_at: Mapping[Segment, Step]
    """Each step under its id and its index. An index that a syntax error may shift is left out."""
    rejudges_guards: bool = True
    """Whether an edge's guard is judged afresh each round, or stays dead once it was false.

    It comes from the `Environment`, not from the text, so the IR and `==` leave it out.
    """

    @property
    def is_chain(self) -> bool:
        """Tell whether no step says what it needs, so that each just follows the one above it."""
        return all(step.follows_previous for step in self.steps)

    @property
    def has_known_indices(self) -> bool:
        """Tell whether there are steps, and no syntax error may have shifted or hidden one."""
        return len(self.steps) - 1 in self.step_at

    @property
    def by_id(self) -> dict[str, Step]:
        """Return the steps by id alone. Of two with the same id, it has the first."""
        return {name: step for name, step in self.step_at.items() if isinstance(name, str)}

    def step_read_by(self, path: Path) -> Step | None:
        """Return the step that a path such as `steps.id`, `steps[0]` or `history.id` names."""
        return step_read_by(path, self.step_at)

    def references(self) -> Iterator[Reference]:
        """Yield all that the workflow reads."""
        for trigger in self.on:
            yield from trigger.references
        for step in self.steps:
            yield from step.references()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Program) and _content(self) == _content(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def _content(program: Program) -> object:
    """Return what a program says, in a form that compares by value."""
    settings = program[: Program._fields.index("on")]
    steps = [
        (step.id, step.join, [(need.id, need.when, need.implicit) for need in step.needs])
        for step in program.steps
    ]
    actions = [
        (each.path, each.kind, each.config, each.condition, each.retry, each.on_error == "continue")
        for each in program.actions
    ]
    return settings, program.triggers, program.is_chain, steps, actions


def step_read_by(path: Path, step_at: Mapping[Segment, Step]) -> Step | None:
    """Return the step that a `steps` or `history` path reads, or None."""
    reads_step = path.segments and path.root in ("steps", "history")
    return step_at.get(path.segments[0]) if reads_step else None


TRIGGERS: dict[str, type[Trigger]] = {
    each.kind: each for each in (ProviderEvent, Schedule, Webhook)
}
ACTIONS: dict[str, type[Action]] = {each.kind: each for each in get_args(AnyAction) if each.kind}
"""The class of each kind of action, by its key."""
