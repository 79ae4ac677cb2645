"""What each workflow of a fleet can do and spend, who can start it, and what it starts."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from tangle_lang.base import cron
from tangle_lang.base.values import Json
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.chains.hops import ActiveTrigger
from tangle_lang.explore.exploration import Exploration
from tangle_lang.fleet.exposure.spreading import Exposure
from tangle_lang.fleet.gates import gates_of, is_ruled_out, ungated
from tangle_lang.fleet.links import ListedLinks, children_first, links_of, listed_links, loops_in
from tangle_lang.fleet.members import Fleet, FleetWorkflow
from tangle_lang.fleet.searches import Searches
from tangle_lang.fleet.spending import Spending, runs_per_month
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.calls import call_effect
from tangle_lang.semantic.effects.script_inputs import inputs_of
from tangle_lang.semantic.tree import Schedule, Webhook

Track = Callable[[list[FleetWorkflow]], Iterable[FleetWorkflow]]
"""Hands back some workflows one by one, and may show how far that has come."""


def inventory(
    fleets: Sequence[Fleet], searches: Searches, now: datetime, track: Track = iter
) -> dict[str, Json]:
    """Describe the chosen workflows as `fleet --format json` does, each after its children."""
    found: dict[str, list[Json]] = {"workflows": [], "links": [], "loops": []}
    for fleet in fleets:
        listed = listed_links(fleet)
        describer = _Describer(fleet, listed, now)
        chosen = set(fleet.chosen)
        order = track([each for each in children_first(fleet, fleet.chosen) if each in chosen])
        found["workflows"] += (describer.workflow(each, searches.of(each)) for each in order)
        found["links"] += (each.to_json() for each in listed.links)
        loops = dict.fromkeys(tuple(links_of(fleet, each)) for each in loops_in(fleet))
        found["loops"] += ([link.to_json() for link in each] for each in loops)
    return found


class _Describer:
    """A builder of the JSON that describes each workflow of one fleet."""

    def __init__(self, fleet: Fleet, listed: ListedLinks, now: datetime) -> None:
        self._cut_short = listed.cut_short
        self._now = now
        self._exposure = Exposure(fleet)
        self._spending = Spending(fleet)
        self._starters: dict[FleetWorkflow, dict[str, None]] = {}
        for link in listed.links:
            self._starters.setdefault(link.target, {})[link.source.file] = None

    def workflow(self, workflow: FleetWorkflow, exploration: Exploration | None) -> Json:
        """Return the JSON that describes one workflow."""
        program, starters = workflow.program, self._starters.get(workflow, {})
        bounds = exploration.bounds() if exploration else None
        runs, dollars = runs_per_month(workflow, self._now), self._spending.of_run(workflow)
        is_only_scheduled = all(isinstance(each.trigger, Schedule) for each in workflow.starts)
        is_bounded = is_only_scheduled and not starters
        monthly = 0 if not runs else None if dollars is None else dollars * runs
        writes = [e for e in workflow.effects if e.is_outside_write or e.via == "child"]
        effects = [self._effect(workflow, each, exploration) for each in writes]
        is_followed = exploration and not exploration.unfollowed_children()
        return {
            "file": workflow.file,
            "name": program.name,
            "enabled": program.enabled,
            "triggers": [_trigger_words(each) for each in workflow.starts],
            "startedByWorkflows": list(starters),
            "runsPerMonth": runs,
            "mostAgentCalls": bounds.agent_calls if bounds and is_followed else None,
            "maxRunCostUsd": program.max_run_cost_usd,
            "mostUsdPerRun": dollars,
            "mostUsdPerMonth": monthly if is_bounded else None,
            "effects": effects,
            "whyIncomplete": exploration.limit if exploration else "it has errors",
        }

    def _effect(
        self, workflow: FleetWorkflow, effect: Effect, exploration: Exploration | None
    ) -> Json:
        """Describe one write as JSON: what gates it, and who and what can reach it."""
        origins = (each.name for each in self._exposure.at(workflow, effect))
        gates, conditions = _before(effect, exploration) if exploration else ([], [])
        people = dict.fromkeys(_who(workflow, start, effect) for start in workflow.starts)
        return {
            "step": effect.action.step.id,
            "line": workflow.source.position(workflow.span_of(effect)[0]).line,
            "kind": effect.kind,
            "via": effect.via,
            "tool": effect.tool,
            "target": _target(workflow, effect),
            "gates": gates,
            "conditions": conditions,
            "startedBy": list(people),
            "outsideText": list(dict.fromkeys(origins)),
            "hasMoreLinks": (workflow, effect.action.step.id) in self._cut_short,
        }


def _target(workflow: FleetWorkflow, effect: Effect) -> str | None:
    """Return what a write acts on, with what a script takes from its `input` filled in."""
    if not (effect.tool and effect.span):
        return effect.target
    return call_effect(effect.action, effect.tool, inputs_of(effect), workflow.environment).target


def _before(effect: Effect, exploration: Exploration) -> tuple[list[str], list[str]]:
    """List the decisions of which a run must pass one, and the conditions that always hold."""
    action = next(each for each in exploration.program.actions if each.path == effect.action.path)
    gates = gates_of(action, exploration)
    is_gated = bool(gates) and is_ruled_out(ungated(action, gates), exploration)
    required = exploration.requirements(action.step)
    conditions = [str(each) for each in required.conditions] if required else []
    return [each.id for each in gates if is_gated], conditions


def _who(workflow: FleetWorkflow, start: ActiveTrigger, effect: Effect) -> str:
    """Say who can set off an effect through one trigger."""
    if isinstance(start.trigger, Schedule):
        return "the schedule"
    if isinstance(start.trigger, Webhook):
        return "holders of the hook's token"
    taint, facts = workflow.taint, tool_facts().outside_text
    by_reply = any(
        part in facts.replies and event.partition(".")[0] == start.trigger.event
        for event, part in facts.written_by_sender.items()
    )
    is_open = taint.is_open(start.trigger, by_reply) and taint.anyone_starts(
        effect.action, by_reply
    )
    return f"{'anyone' if is_open else 'trusted senders'} on {start.trigger.provider}"


def _trigger_words(start: ActiveTrigger) -> str:
    """Describe a trigger in words."""
    trigger = start.trigger
    if isinstance(trigger, Schedule):
        written = trigger.config["cron"]
        return written if cron.fault_in(written) else cron.in_words(written)
    actions = f".{'|'.join(trigger.actions)}" if trigger.actions else ""
    return f"{trigger.event}{actions}" if trigger.event else trigger.kind
