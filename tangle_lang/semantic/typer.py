"""The type of every root, step output and path."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, assert_never

from tangle_lang.base.types import (
    ANY,
    NULL,
    NUMBER,
    OPEN_OBJECT,
    STRING,
    LazyFields,
    Type,
    array,
    exactly,
    one_of,
    record,
    union,
)
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.tree import Call, Expression, Literal, Path, Segment
from tangle_lang.model.kinds import FAILURE, FANOUT_ANSWER, FANOUT_FIELDS, KINDS, LOOP_FIELDS
from tangle_lang.semantic import tree
from tangle_lang.semantic.environment import WEBHOOK, Environment
from tangle_lang.semantic.resolution import Resolution
from tangle_lang.semantic.resolution import follow as follow
from tangle_lang.semantic.scope import Scope
from tangle_lang.semantic.tree import MAX_CHILD_DEPTH, Action, Program, Step, Trigger

if TYPE_CHECKING:
    from tangle_lang.scripts.records import TypedScript

_MOST_OPEN_SCRIPTS = 12
"""How many scripts may wait for one another's types, which keeps the recursion shallow."""
_NO_PAYLOAD = record({})
_DECISION = record(
    {
        "title": STRING.documented("The question."),
        "prompt": STRING.documented("Its context."),
        "options": array(STRING).documented("The choices."),
    }
)
_STATUS = one_of("succeeded", "failed", "skipped").documented("How this action ended.")


class Typer:
    """Types the outputs of actions, and the paths that read them.

    An `Unknown` action gives `ANY`. In lenient mode, it is typed as if it were valid. The editor
    uses that for completion; checks do not.
    """

    def __init__(
        self,
        program: Program,
        environment: Environment,
        lenient: bool = False,
        lineage: tuple[str, ...] = (),
    ) -> None:
        self._lenient = lenient
        self._program = program
        self._environment = environment
        self._outputs: dict[Action, Type] = {}
        self._scripts: dict[Action, TypedScript | None] = {}
        self._open_scripts = 0
        self.triggers = {trigger: self._trigger(trigger) for trigger in program.on}
        self._lineage = lineage
        """For a child whose outputs a parent asks for, the children on the way down to it."""
        needs_parents = environment.relatives and not lineage  # No output depends on `trigger`.
        self.inputs = _inputs_from_parents(environment) if needs_parents else []
        """What each parent's call passes, if this workflow is a child."""
        # Every workflow needs a trigger, so a child has a webhook that nobody calls. Unless the
        # user has typed its body, the parents are taken for its only callers.
        own = [
            each for each in self.triggers.values() if not self.inputs or each is not OPEN_OBJECT
        ]
        others = [*self.inputs, *filter(None, [environment.manual_inputs])]
        self.trigger = own[0] if len(own) == 1 and not others else union([*own, *others])
        """The type of `trigger`, whatever started the run."""

    def root(self, scope: Scope, name: str) -> Type:
        """Return the type of one of `scope.roots`."""
        if name == "trigger":
            return self._trigger_in(scope)
        if name in ("steps", "history"):
            steps = self._program.by_id
            fields = LazyFields(steps, lambda step: self._slot(name, steps[step]))
            return Type(["object", "array"], fields=fields, coverage="open")
        if name == "item" and scope.action and scope.action.loop:
            return self._item(scope.action.loop)
        if name == "state":
            return self._state
        return {"index": NUMBER, "decision": _DECISION}.get(name, ANY)

    @cached_property
    def _state(self) -> Type:
        """Return the type of the `state` root."""
        from tangle_lang.semantic.script_outputs import state_type

        return state_type(self._program)

    def resolve(self, scope: Scope, path: Path) -> Resolution:
        """Return the types along a path, as it is read in a scope."""
        return self.resolve_reference(scope, path, self._program.step_read_by(path))

    def resolve_reference(self, scope: Scope, path: Path, step: Step | None) -> Resolution:
        """Return the types along a path whose step is already looked up."""
        if path.root not in scope.roots:
            return follow(ANY, path.segments)
        if path.root == "trigger":
            return follow(self._trigger_in(scope), path.segments)
        if step:
            return _below_step(self._slot(path.root, step), path.segments[1:])
        # The type of all steps holds this whole analysis, which the cache would keep alive.
        walk = follow.__wrapped__ if path.root in ("steps", "history") else follow
        return walk(self.root(scope, path.root), path.segments)

    def type_of(self, scope: Scope, expression: Expression) -> Type:
        """Return the type of a path or a function call in a scope."""
        if isinstance(expression, Path):
            return self.resolve(scope, expression).result
        function = FUNCTIONS.get(expression.name)
        if not function or function.misfit(expression):
            return ANY
        arguments = (self._argument(scope, each) for each in expression.arguments)
        return function.result(*arguments).with_sure(ANY)

    def output(self, action: Action) -> Type:
        """Return the type of an action's output, whether it succeeds, fails or falls back."""
        if known := self._outputs.get(action):
            return known
        self._outputs[action] = ANY  # A `foreach` may read itself.
        found = _or_failure(self.success(action))
        if isinstance(action.on_error, Action):
            found = union([found, self.success(action.on_error)])
        self._outputs[action] = found
        return found

    def success(self, action: Action) -> Type:
        """Return the type of an action's output when it succeeds."""
        match variant := action.variant:
            case tree.AgentRun():
                return self._agent(variant)
            case tree.ScriptRun():
                return self._script(variant)
            case tree.IntegrationInvoke():
                return self._tool(variant)
            case tree.Decision():
                return self._decision(variant)
            case tree.WaitTimer():
                return self._timer(variant)
            case tree.WaitEvent():
                return self._awaited_payload(action)
            case tree.WorkflowRun():
                return self._child_run(action)
            case tree.Parallel():
                return self._parallel(action)
            case tree.Foreach():
                return self._foreach(action)
            case (
                tree.SandboxSpawn()
                | tree.SandboxSnapshot()
                | tree.Notify()
                | tree.TraceAnalyze()
                | tree.LineSend()
            ):
                return KINDS[action.kind].output
            case tree.Unknown():
                repaired = variant.repaired() if self._lenient else None
                return self.success(repaired) if repaired else ANY
            case other:
                assert_never(other)

    def _is_unknown(self, action: Action) -> bool:
        """Tell whether an action is faulty and so gets no type, as it does when lenient."""
        return type(action) is tree.Unknown and not self._lenient

    def _agent(self, agent: tree.AgentRun) -> Type:
        """Return the type of an agent's output, which depends on its topology."""
        is_stated = "topology" in agent.config
        loops = "loop" in agent.config["topology"] if is_stated else "source" in agent.config
        return _agent_output(loops, len(agent.fanout_models), agent.resumes)

    def _script(self, script: tree.ScriptRun) -> Type:
        """Return the type of a script's output."""
        from tangle_lang.semantic.script_outputs import output_type

        return output_type(script, self.typed_script(script))

    def typed_script(self, script: Action) -> "TypedScript | None":
        """Follow the types of a script's `input` through its code."""
        if not isinstance(script, tree.ScriptRun) or self._open_scripts >= _MOST_OPEN_SCRIPTS:
            return None
        if script not in self._scripts:
            from tangle_lang.semantic.script_outputs import with_input

            self._scripts[script] = None  # In a loop, it may read itself.
            self._open_scripts += 1
            scope = Scope("config", ("trigger", "steps", "history", "item", "index"), script)
            self._scripts[script] = with_input(script, lambda each: self.type_of(scope, each))
            self._open_scripts -= 1
        return self._scripts[script]

    def _tool(self, call: tree.IntegrationInvoke) -> Type:
        """Return the type of a tool's reply, or `ANY` if it is not known."""
        from tangle_lang.semantic.tool_outputs import output_type

        return output_type(self._environment, tree.literal(call.config["path"]) or "") or ANY

    def _decision(self, decision: tree.Decision) -> Type:
        """Return the type of a decision's output, whose `choice` is one of its options."""
        declared, options = KINDS[decision.kind].output, decision.options
        if any("${" in option for option in options):
            return declared
        choice = one_of(*options).documented(declared.fields["choice"].doc)
        if decision.computes_answers or "${" in decision.config.get("default", ""):
            choice = choice.with_sure(STRING)
        return record({**declared.fields, "choice": choice}, required=declared.required)

    def _timer(self, timer: tree.WaitTimer) -> Type:
        """Return the type of a timer's output."""
        sure = exactly({"waited": True, "seconds": timer.config["seconds"]})
        return KINDS[timer.kind].output.with_sure(sure)

    def _awaited_payload(self, wait: Action) -> Type:
        """Return the type of a `wait.event`'s output: the event's payload, or the hook's body."""
        delivery = self._delivery(wait)
        return (delivery.field("payload") or ANY) if "source" in wait.config else delivery

    def _child_run(self, call: Action) -> Type:
        """Return the type of a `workflow.run`'s output, with the child's steps if known."""
        declared = KINDS[call.kind].output
        if self._environment.relatives is None or len(self._lineage) > MAX_CHILD_DEPTH:
            return declared

        def field(name: str) -> Type:
            """Return the type of a field of a child run's output, using the child's own steps."""
            steps = self._child_steps(call) if name == "steps" else None
            return steps.documented(declared.fields[name].doc) if steps else declared.fields[name]

        return record(LazyFields(declared.fields, field), required=declared.required)

    def _child_steps(self, call: Action) -> Type | None:
        """Return the type of the list of a child's step outputs, or None if it is unknown."""
        from tangle_lang.semantic.family import child_of

        child = child_of(self._environment, call)
        if not child or child.name in self._lineage or not child.program.has_known_indices:
            return None
        typer = Typer(child.program, child.environment, self._lenient, (*self._lineage, child.name))
        outputs = tuple(_described(typer.output(step.action), step) for step in child.program.steps)
        # A step that did not run leaves null.
        return _tuple(outputs).with_sure(lambda: _tuple(union([each, NULL]) for each in outputs))

    def _parallel(self, parallel: Action) -> Type:
        """Return the type of a `parallel`'s output."""
        results = _tuple(map(self._result, parallel.children))
        return record({"branches": results}, required=["branches"])

    def _foreach(self, loop: Action) -> Type:
        """Return the type of a `foreach`'s output."""
        if not loop.children:
            return ANY
        return record({"items": array(self._result(loop.children[0]))}, required=["items"])

    def _result(self, child: Action) -> Type:
        """Return the type of one entry in a fan-out's `branches` or `items`."""
        # A failure is in the entry's own `status` and `error`, and leaves no `output`.
        output = self.success(child) if child.on_error == "fail" else self.output(child)
        return record(
            {
                "status": _STATUS,
                "output": output.documented(f"What this `{child.kind}` gave."),
                "error": FAILURE.fields["error"],
            },
            required=["status"],
        )

    def _argument(self, scope: Scope, argument: Path | Literal | Call) -> object:
        """Return a literal argument's value, or the type of any other argument."""
        return argument.value if isinstance(argument, Literal) else self.type_of(scope, argument)

    def _slot(self, root: str, step: Step) -> Type:
        """Return the type of `steps.<id>` or of `history.<id>`."""
        output = self.output(step.action)
        return output if root == "steps" else array(output)

    def _item(self, loop: Action) -> Type:
        """Return the type of `item` in a `foreach`."""
        config = loop.config_of(tree.Foreach)
        if config and isinstance(items := config["items"], list):
            from tangle_lang.catalog.inference import type_of_value

            return (type_of_value(items).element() or ANY).with_sure(ANY)
        for at, parts in loop.templates:
            if at == ("items",) and len(parts) == 1 and not isinstance(parts[0], str):
                scope = Scope("config", ("trigger", "steps", "history"), loop)
                return self.type_of(scope, parts[0]).element() or ANY
        return ANY

    def _trigger_in(self, scope: Scope) -> Type:
        """Return the type of `trigger` in a scope."""
        if scope.trigger:
            return self.triggers[scope.trigger]
        if scope.action and scope.place == "delivery":
            return self._delivery(scope.action)
        if scope.action and scope.has_handle:
            return self._trigger_with_handle(scope.action)
        return self.trigger

    def _trigger_with_handle(self, decision: Action) -> Type:
        """Return the type of `trigger` with the `transport.handle` of a decision's posts."""
        config = decision.config_of(tree.Decision)
        posts = config.get("notify", []) if config else []
        handles = [each["handle"] for each in posts if "handle" in each]
        names = {name: ANY for handle in handles for name in handle}
        transport = record({"handle": record(names) if handles else ANY}, "partial")
        fields = {**self.trigger.fields, "transport": transport}
        return record(fields, self.trigger.coverage).with_sure(OPEN_OBJECT)

    def _trigger(self, trigger: Trigger) -> Type:
        """Return the type of `trigger` in the runs that one trigger starts."""
        if trigger.is_written_as(tree.Schedule):
            return _NO_PAYLOAD
        if trigger.is_written_as(tree.Webhook):
            return self._environment.payload_type(WEBHOOK, None)
        provider, event = trigger.provider, trigger.event
        return self._envelope(provider, event, trigger.actions) if provider and event else ANY

    def of_row(self, row: tree.TriggerRow) -> Type:
        """Return the type of `trigger` in the runs that one subscription starts."""
        if row.provider and row.event and row.action:
            return self._envelope(row.provider, row.event, (row.action,))
        return self.triggers[self._program.on[row.entry]]

    def _delivery(self, action: Action) -> Type:
        """Return the type of the event that resumes a wait or a decision."""
        if self._is_unknown(action):
            return ANY
        if not (source := action.event_source):
            return self._later_hook_delivery()
        provider, event = tree.literal(source["provider"]), tree.literal(source["event"])
        return self._envelope(provider, event) if provider and event else ANY

    def _later_hook_delivery(self) -> Type:
        """Return the type of a hook's delivery to a waiting run.

        The user's type is of the body that starts a run, so only its keys carry over.
        """
        first = self._environment.payload_type(WEBHOOK, None)
        return record(dict.fromkeys(first.fields, ANY), "open")

    def _envelope(self, provider: str, event: str, actions: Sequence[str] = ()) -> Type:
        """Return the type of `trigger` for a provider's event."""
        return _envelope(provider, event, self._environment.payload_type(provider, event, actions))


def _tuple(positions: Iterable[Type]) -> Type:
    """Return the type of a list with one type at each position."""
    return Type(["array"], positions=tuple(positions))


def _inputs_from_parents(environment: Environment) -> list[Type]:
    """Work out the inputs that parent workflows pass to this one."""
    from tangle_lang.semantic.family import inputs_from_parents

    return inputs_from_parents(environment)


def _described(output: Type, step: Step) -> Type:
    """Label a type as the output of a child's step, for hover text."""
    return output if output is ANY else output.documented(f"The child's step `{step.id}`.")


@lru_cache(maxsize=2048)
def _below_step(slot: Type, segments: tuple[Segment, ...]) -> Resolution:
    """Follow the segments after a step's id, with positions that count that id too."""
    types, missing, result = follow.__wrapped__(slot, segments)
    return Resolution((ANY, *types), None if missing is None else missing + 1, result)


@lru_cache(maxsize=256)
def _envelope(provider: str, event: str, payload: Type) -> Type:
    """Return the type of `trigger` around an event's payload."""
    return record(
        {
            "payload": payload.documented(f"The body of {provider}'s `{event}` event."),
            "event": one_of(event).documented("The event's id."),
            "provider": one_of(provider).documented("The provider that sent it."),
        },
        required=["payload", "event", "provider"],
    )


@lru_cache(maxsize=256)
def _or_failure(success: Type) -> Type:
    """Return the union of an output's type and that of a failure."""
    return union([success, FAILURE])


@lru_cache(maxsize=32)
def _agent_output(is_loop: bool, models: int, resumes: bool) -> Type:
    """Return the type of an agent's output, with the fields that its settings add."""
    declared = KINDS[tree.AgentRun.kind].output
    added = dict(LOOP_FIELDS) if is_loop else {}
    if models:
        answers = _tuple([FANOUT_ANSWER] * models)
        added |= FANOUT_FIELDS | {"models": answers.documented(FANOUT_FIELDS["models"].doc)}
    required = [*declared.required, *added]
    if resumes:  # No document lists it, but a snapshot for `resume` cannot be taken without it.
        added |= KINDS[tree.SandboxSpawn.kind].output.fields
    return record({**declared.fields, **added}, required=required)
