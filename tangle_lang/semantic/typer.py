"""The type of every root, step output and path."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tangle_lang.base.types import (
    ANY,
    NUMBER,
    OPEN_OBJECT,
    STRING,
    LazyFields,
    Type,
    array,
    one_of,
    record,
    union,
)
from tangle_lang.catalog.inference import type_of_schema, type_of_value
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.templates import holes_in, is_one_expression
from tangle_lang.expressions.tree import Call, Expression, Literal, Path, Segment
from tangle_lang.model.action import FAILURE
from tangle_lang.model.sandboxes import LOOP_FIELDS
from tangle_lang.model.workflow import KINDS
from tangle_lang.semantic.environment import WEBHOOK, Environment
from tangle_lang.semantic.old_scope import Scope
from tangle_lang.semantic.outline import Action, Outline, Step, Trigger
from tangle_lang.syntax.nodes import Mapping

_NO_PAYLOAD = record({})
_DECISION = record(
    {
        "title": STRING.documented("The question."),
        "prompt": STRING.documented("Its context."),
        "options": array(STRING).documented("The choices."),
    }
)
_STATUS = one_of("succeeded", "failed", "skipped").documented("How this action ended.")


class Resolution(NamedTuple):
    types: tuple[Type, ...]
    """Of the root and after each segment, up to the first that surely misses."""
    missing: int | None
    """The position of that segment."""
    result: Type
    """Of the whole path; `ANY` after a miss, so that one fault causes no other."""


@lru_cache(maxsize=2048)
def follow(root: Type, segments: tuple[Segment, ...]) -> Resolution:
    types = [root]
    for position, segment in enumerate(segments):
        owner = types[-1]
        found = owner.field(segment) if isinstance(segment, str) else owner.element(segment)
        if found is None:
            return Resolution(tuple(types), position, ANY)
        types.append(found)
    return Resolution(tuple(types), None, array(types[-1]) if None in segments else types[-1])


class Typer:
    """A hopeful one types a faulty action as if it were mended: good for help, not for blame."""

    def __init__(self, outline: Outline, environment: Environment, hopeful: bool = False) -> None:
        self._hopeful = hopeful
        self._outline = outline
        self._environment = environment
        self._outputs: dict[Action, Type] = {}
        self.triggers = {trigger: self._trigger(trigger) for trigger in outline.triggers}
        self._any_trigger = union(self.triggers.values())

    def root(self, scope: Scope, name: str) -> Type:
        """The type of one of `scope.roots`."""
        if name == "trigger":
            return self._trigger_in(scope)
        if name in ("steps", "history"):
            steps = self._outline.by_id
            ids = dict.fromkeys(step.id for step in self._outline.steps)
            fields = LazyFields(ids, lambda step: self._slot(name, steps[step]))
            return Type(["object", "array"], fields=fields, coverage="open")
        if name == "item" and scope.action and scope.action.loop:
            return self._item(scope.action.loop)
        return {"index": NUMBER, "decision": _DECISION, "state": OPEN_OBJECT}.get(name, ANY)

    def resolve(self, scope: Scope, path: Path) -> Resolution:
        if path.root not in scope.roots:
            return follow(ANY, path.segments)
        if step := self.step_read_by(path):
            types, missing, result = follow(self._slot(path.root, step), path.segments[1:])
            return Resolution((ANY, *types), None if missing is None else missing + 1, result)
        # The type of all steps holds this whole analysis, which the cache would keep alive.
        walk = follow.__wrapped__ if path.root in ("steps", "history") else follow
        return walk(self.root(scope, path.root), path.segments)

    def step_read_by(self, path: Path) -> Step | None:
        reads_step = path.segments and (path.root == "steps" or path.root == "history")
        return self._outline.step_at(path.segments[0]) if reads_step else None

    def type_of(self, scope: Scope, expression: Expression) -> Type:
        if isinstance(expression, Path):
            return self.resolve(scope, expression).result
        function = FUNCTIONS.get(expression.name)
        if not function or function.misfit(expression):
            return ANY
        return function.result(*(self._argument(scope, each) for each in expression.arguments))

    def output(self, action: Action) -> Type:
        """What an action leaves in its slot, whether it succeeds, fails or falls back."""
        if action not in self._outputs:
            self._outputs[action] = ANY  # a `foreach` may read itself
            outcomes = _or_failure(self.success(action))
            fallback = action.fallback and self.success(action.fallback)
            self._outputs[action] = union([outcomes, fallback]) if fallback else outcomes
        return self._outputs[action]

    def success(self, action: Action) -> Type:
        if not action.kind or (action.broken and not self._hopeful):
            return ANY
        declared = KINDS[action.kind].output
        match action.kind:
            case "agent.run" if is_loop(action):
                return _with_loop_fields(declared)
            case "decision":
                options = [option.value for option in action.config.texts("options")]
                if not any("${" in option for option in options):
                    choice = one_of(*options).documented(declared.fields["choice"].doc)
                    return record({**declared.fields, "choice": choice})
            case "integration.invoke":
                tool = self._environment.tool(action.setting("path") or "")
                if tool and tool.output_schema:
                    return type_of_schema(tool.output_schema, closed=False)
            case "wait.event":
                return self._awaited_payload(action)
            case "parallel":
                results = tuple(map(self._result, action.children))
                return record({"branches": Type(["array"], positions=results)})
            case "foreach" if action.children:
                return record({"items": array(self._result(action.children[0]))})
        return declared

    def _argument(self, scope: Scope, argument: Path | Literal | Call) -> object:
        return argument.value if isinstance(argument, Literal) else self.type_of(scope, argument)

    def _slot(self, root: str, step: Step) -> Type:
        output = self.output(step.action)
        return output if root == "steps" else array(output)

    def _result(self, child: Action) -> Type:
        return record(
            {
                "status": _STATUS,
                "output": self.output(child).documented(f"What this `{child.kind}` gave."),
                "error": FAILURE.fields["error"],
            }
        )

    def _item(self, loop: Action) -> Type:
        items = loop.config.get("items")
        value = items and items.value
        if isinstance(value, list):
            return type_of_value(value).element() or ANY
        if isinstance(value, str) and is_one_expression(value):
            expression = holes_in(value)[0].expression
            scope = Scope("config", ("trigger", "steps", "history"), loop)
            return (expression and self.type_of(scope, expression).element()) or ANY
        return ANY

    def _trigger_in(self, scope: Scope) -> Type:
        if scope.trigger:
            return self.triggers[scope.trigger]
        if scope.action and scope.place == "delivery":
            return self._delivery(scope.action)
        if scope.action and scope.has_handle:
            return self._trigger_with_handle(scope.action)
        return self._any_trigger

    def _trigger_with_handle(self, decision: Action) -> Type:
        given = (target.get("handle") for target in decision.config.elements("notify"))
        handles = [each for each in given if isinstance(each, Mapping)]
        names = {name: ANY for handle in handles for name in handle.keys}
        transport = record({"handle": record(names) if handles else ANY}, "partial")
        fields = {**self._any_trigger.fields, "transport": transport}
        return record(fields, self._any_trigger.coverage)

    def _trigger(self, trigger: Trigger) -> Type:
        if trigger.kind == "schedule":
            return _NO_PAYLOAD
        if trigger.kind == "webhook":
            return self._webhook_body()
        if trigger.provider and trigger.event:
            return self._envelope(trigger.provider, trigger.event, trigger.actions)
        return ANY

    def _delivery(self, action: Action) -> Type:
        section = "resolve" if action.kind == "decision" else "source"
        if action.broken and not self._hopeful:
            return ANY
        if not action.config.get(section):
            return self._webhook_body()
        provider, event = action.setting(section, "provider"), action.setting(section, "event")
        return self._envelope(provider, event) if provider and event else ANY

    def _awaited_payload(self, action: Action) -> Type:
        delivery = self._delivery(action)
        return (delivery.field("payload") or ANY) if action.config.get("source") else delivery

    def _webhook_body(self) -> Type:
        return self._environment.payload_type(WEBHOOK, None)

    def _envelope(self, provider: str, event: str, actions: Sequence[str] = ()) -> Type:
        return _envelope(provider, event, self._environment.payload_type(provider, event, actions))


def is_loop(agent: Action) -> bool:
    """Whether an agent runs as a loop, or under a topology of which we cannot tell."""
    topology = agent.config.get("topology")
    if topology is None:
        return agent.config.get("source") is not None
    return not (topology.get("inference") or topology.get("single"))


@lru_cache(maxsize=256)
def _envelope(provider: str, event: str, payload: Type) -> Type:
    return record(
        {
            "payload": payload.documented(f"The body of {provider}'s `{event}` event."),
            "event": one_of(event).documented("The event's id."),
            "provider": one_of(provider).documented("The provider that sent it."),
        }
    )


@lru_cache(maxsize=256)
def _or_failure(success: Type) -> Type:
    return union([success, FAILURE])


@cache
def _with_loop_fields(agent: Type) -> Type:
    return record({**agent.fields, **LOOP_FIELDS}, agent.coverage)
