"""Workflows whose own writes start them again."""

import re
from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.conduct import is_computed
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.agents.prompts import told_to
from tangle_lang.checks.agents.pushing import makes_a_branch
from tangle_lang.checks.preconditions import has_source, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import Effect, effects_of
from tangle_lang.semantic.hub_uses import span_of
from tangle_lang.semantic.sites import Test
from tangle_lang.semantic.tree import (
    AgentRun,
    IntegrationInvoke,
    Listener,
    ProviderEvent,
    Step,
    Trigger,
    is_known,
)

SELF_TRIGGER = Rule(
    "triggers_itself",
    "warning",
    "security",
    """A step causes the very event that starts the workflow, and no condition tells the two apart.
    Each run starts, and pays for, the next one.""",
    """
    on:
      provider_event:
        connection: github
        event: issue_comment
        actions: [created]{+
        when: { path: trigger.payload.comment.body, op: contains, value: "@agent" }+}
    do:
      - integration.invoke:
          path: github.issues.createComment
          input:
            owner: ${trigger.payload.repository.owner.login}
            repo: ${trigger.payload.repository.name}
            issue_number: ${trigger.payload.issue.number}
            body: On it.
    """,
)


@when(IntegrationInvoke, has_source)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    triggers = [e for e in analysis.program.on if isinstance(e, ProviderEvent) and e.enabled]
    for action in analysis.program.actions if triggers else ():
        for effect in effects_of(action, analysis.environment):
            fired = (each for each in triggers if _fires_on(each, effect))
            restarted = next((e for e in fired if _lets_through(analysis, e, effect)), None)
            if restarted and _always_happens(analysis, effect, restarted):
                yield _finding(analysis, effect, restarted)


def _finding(analysis: Analysis, effect: Effect, trigger: Trigger) -> Diagnostic:
    advice = "give the trigger a `when` that the workflow's own writes do not meet"
    if trigger.event == "pull_request" and effect.via == "push":
        advice = f"leave `synchronize` out of the trigger's `actions`, or {advice}"
    return SELF_TRIGGER.at(
        span_of(analysis, effect),
        f"this causes {quote(trigger.event)}, which starts the workflow again",
        advice,
        related=[Related(analysis.source_map.key(trigger), "the trigger")],
    )


def _fires_on(trigger: Trigger, effect: Effect) -> bool:
    """Tell whether the effect causes the trigger's event each time that it is repeated."""
    return any(
        (event.provider, event.event) == (trigger.provider, trigger.event)
        and (not trigger.actions or event.action in trigger.actions)
        for event in effect.events
        if not (event.once or event.uncertain)
    )


def _lets_through(analysis: Analysis, trigger: ProviderEvent, effect: Effect) -> bool:
    """Tell whether the trigger's filters surely pass what the effect writes."""
    if _is_elsewhere(trigger, effect) or trigger.config.get("scope"):
        return False
    when = analysis.filter_of(trigger)
    if (agent := _pusher(effect)) and (when or trigger.event == "pull_request"):
        if makes_a_branch(told_to(agent)):
            return False
        if trigger.event == "pull_request" and not _may_be_the_head(effect):
            return False
    return not when or (
        is_known(when.condition)
        and all(
            _is_echoed(effect, each) or _holds_again(trigger, effect, each) for each in when.tests
        )
    )


def _pusher(effect: Effect) -> AgentRun | None:
    return effect.action if effect.via == "push" and isinstance(effect.action, AgentRun) else None


def _is_elsewhere(trigger: ProviderEvent, effect: Effect) -> bool:
    """Tell whether the effect names another repository than the one that the trigger watches."""
    watched = trigger.config.get("repo", "").lower().split("/")
    written = (effect.target or "").lower().split("/") if "repo" in effect.inputs else []
    pairs = zip(reversed(written), reversed(watched), strict=False)
    return any(theirs and mine != theirs and not is_computed(mine) for mine, theirs in pairs)


def _may_be_the_head(push: Effect) -> bool:
    """Only a push to a pull request's own branch is a `synchronize`."""
    ref = push.inputs.get("ref", "")
    return "pr" in push.inputs or (ref.startswith("${") and ".base." not in ref)


def _holds_again(trigger: Trigger, effect: Effect, test: Test) -> bool:
    """Tell whether a comparison holds again for the event that the effect causes."""
    path = f"{test.read.path}.".replace("[", ".")
    if trigger.event == "push" and path == "trigger.payload.ref." and (branch := _branch(effect)):
        return test.comparison.holds_for(f"refs/heads/{branch}") != test.negated
    parts = tool_facts().unchanged_fields.get(trigger.event or "", ())
    is_unchanged = any(path.startswith(f"trigger.payload.{part}.") for part in parts)
    return is_unchanged and _writes_back(effect)


def _branch(effect: Effect) -> str | None:
    """Return the branch that an agent checks out, or the default one that its prompt names."""
    if not (agent := _pusher(effect)):
        return None
    ref: str | None = effect.inputs.get("ref")
    if ref and not is_computed(ref):
        return ref
    order = r"(?<!not )(?<!ever )(?<!n't )\b[Pp]ush (?:\w+ ){0,3}to `?(main|master)\b"
    found = re.search(order, agent.config["prompt"])
    return found[1] if found else None


def _writes_back(effect: Effect) -> bool:
    """Tell whether it writes to the very issue, pull request or branch that started the run."""
    facts = tool_facts()
    names = ("ref", "pr") if effect.via == "push" else facts.subject_inputs
    return any(
        str(each.path).removeprefix("trigger.payload.") in facts.subject_fields
        and str(effect.inputs.get(str(each.at[-1]))).startswith("${")
        for each in effect.action.references
        if len(each.at) > 1 and each.at[-1] in names
    )


def _is_echoed(effect: Effect, test: Test) -> bool:
    """Whether a comparison looks for words that the step itself writes."""
    if test.op != "contains" or test.negated:
        return False
    fields = [name for name in test.read.path.segments[-1:] if name in ("body", "text", "title")]
    written = effect.inputs.get(str(fields[0])) if fields else None
    return isinstance(written, str) and str(test.value) in written


def _always_happens(analysis: Analysis, effect: Effect, trigger: Trigger) -> bool:
    """Whether no pause, and no condition that may break the circle, stands before an effect."""
    action = effect.action
    for guard in filter(None, map(analysis.if_of, {action, action.step.action})):
        holds = (_holds_again(trigger, effect, each) for each in guard.tests)
        if not is_known(guard.condition) or not all(holds):
            return False
    if action.placement == "fallback" or effect.is_conditional:
        return False
    return not any(map(_may_stop, analysis.graph.route_to(action.step)))


def _may_stop(step: Step) -> bool:
    is_guarded = any(edge.when and not edge.back for edge in step.needs)
    return is_guarded or step.join == "any_failed" or isinstance(step.action, Listener)
