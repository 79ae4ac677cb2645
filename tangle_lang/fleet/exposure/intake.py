"""The outside text that an action gets by itself, and not through its config."""

from collections.abc import Iterator
from typing import NamedTuple, assert_never

from tangle_lang.base.source import Span
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Related
from tangle_lang.fleet.members import Fleet, FleetWorkflow
from tangle_lang.semantic import tree
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.environment import WEBHOOK
from tangle_lang.semantic.tree import Action

KEEP_OUT = "keep the text from this step"


class Origin(NamedTuple):
    """A place at which outside text may enter a workflow, with its way from there."""

    name: str
    """A path, a tool, a connection, an event or a URL."""
    way: tuple[Related, ...]
    advice: str
    is_trigger: bool = False


def or_trust(advice: str, sender: str | None) -> str:
    """Add to some advice that a provider or the webhook can be marked as trusted."""
    return f"{advice}, or mark {quote(sender)} as `trusted` under `[[payloads]]` if it is yours"


def trusts(workflow: FleetWorkflow, provider: str | None, event: str | None = None) -> bool:
    """Tell whether the project trusts an event, or else all that comes from its provider."""
    return any((provider, each) in workflow.environment.trusted for each in (event, None))


class Intake:
    """What the actions of a fleet's workflows fetch and receive."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._sealed: dict[FleetWorkflow, bool] = {}

    def of(
        self, workflow: FleetWorkflow, action: Action, apart_from: Effect | None = None
    ) -> Iterator[Origin]:
        """Yield what comes back from an action's effects, and what else it receives."""

        def origin(span: Span, name: str, advice: str) -> Origin:
            return Origin(name, (workflow.note(span, "outside text may enter here"),), advice)

        for effect in workflow.analysis.effects_of(action):
            if effect != apart_from and (reply := self._reply(workflow, effect)):
                yield origin(workflow.span_of(effect), *reply)
        if received := _received(workflow, action):
            yield origin(workflow.analysis.source_map.key(action), *received)

    def _reply(self, workflow: FleetWorkflow, effect: Effect) -> tuple[str, str] | None:
        """Name the outside text that an effect brings back, and say how to keep it out."""
        if effect.tool and effect.brings_outside_text:
            return effect.tool, KEEP_OUT
        if effect.tool:
            provider = effect.tool.partition(".")[0]
            # What a call has just made holds only the call's own input.
            is_own = "question" in effect.traits or any(
                e.creates or e.author for e in effect.events
            )
            is_clean = is_own or trusts(workflow, provider)
            return None if is_clean else (effect.tool, or_trust(KEEP_OUT, provider))
        if effect.via == "grant" and not trusts(workflow, effect.target):
            return f"connections: {effect.target}", or_trust("drop the connection", effect.target)
        if effect.via == "child" and not self._is_sealed(self._fleet.child_of(workflow, effect)):
            return effect.target or effect.via, KEEP_OUT
        return (effect.target or "fetch", KEEP_OUT) if effect.via == "network" else None

    def _is_sealed(self, child: FleetWorkflow | None) -> bool:
        """Tell whether a child is known to return only what it makes of its input."""
        if child and child not in self._sealed:
            self._sealed[child] = False  # This ends a cycle of children.
            has_state = any(each.via == "state" for each in child.effects)
            taken = (each for action in child.program.actions for each in self.of(child, action))
            self._sealed[child] = not has_state and not any(taken)
        return bool(child and self._sealed[child])


def _received(workflow: FleetWorkflow, action: Action) -> tuple[str, str] | None:
    """Name what an action receives other than by a call, and say how to keep it out."""
    match variant := action.variant:
        case tree.AgentRun() if _checks_out_any_pull(variant):
            return "source", "check out the pull request of a trigger that lists its authors"
        case tree.AgentRun():
            key = next((each for each in ("line", "objects") if each in variant.config), None)
            return (key, f"drop {quote(key)}") if key else None
        case tree.WaitEvent() | tree.Decision():
            source = action.event_source
            if not source and isinstance(action, tree.Decision):
                return None
            provider, event = (source["provider"], source["event"]) if source else (WEBHOOK, None)
            is_clean = trusts(workflow, provider, event)
            return None if is_clean else (event or provider, or_trust(KEEP_OUT, provider))
        case tree.TraceAnalyze() | tree.Unknown():
            return action.step.id, KEEP_OUT
        case tree.ScriptRun() | tree.IntegrationInvoke() | tree.WorkflowRun() | tree.Notify():
            return None
        case tree.SandboxSpawn() | tree.SandboxSnapshot() | tree.LineSend():
            return None
        case tree.Parallel() | tree.Foreach() | tree.WaitTimer():
            return None
        case _:
            assert_never(variant)


def _checks_out_any_pull(agent: tree.AgentRun) -> bool:
    """Tell whether an agent gets the code of a pull request that is not its trigger's own."""
    paths = [e.path for e in agent.references if e.at in (("source", "pr"), ("source", "ref"))]
    others = [each for each in paths if each.prefix(1) != "trigger.payload"]
    if "pr" in agent.config.get("source", ()):
        return bool(others) or not paths
    return any("head" in each.segments for each in others)
