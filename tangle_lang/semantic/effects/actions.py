"""The effects of each kind of action."""

from collections.abc import Iterator
from typing import assert_never

from tangle_lang.catalog.conduct import (
    UNKNOWN_WRITE,
    Basis,
    Conduct,
    is_computed,
    most_serious,
    url_conduct,
)
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.semantic import tree
from tangle_lang.semantic.effects.calls import call_effect, grant_effects
from tangle_lang.semantic.effects.records import COMPUTED, Effect
from tangle_lang.semantic.effects.scripts import host_effects, script_effects
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action

_MESSAGE = Conduct("write", "documented", frozenset({"message"}))
_QUESTION = Conduct("write", "documented", frozenset({"message", "question"}))


def effects_of(action: Action, environment: Environment) -> tuple[Effect, ...]:
    """Return an action's own effects, without those of its branches and its fallback."""
    effects = own_effects(action, environment)
    return tuple(_followed(each, environment) if each.via == "child" else each for each in effects)


def effects_within(action: Action, environment: Environment) -> tuple[Effect, ...]:
    """Return the effects of an action and of all that is nested in it, fallbacks included."""
    return tuple(each for nested in action.walk() for each in effects_of(nested, environment))


def outside_writes(action: Action, environment: Environment) -> tuple[Effect, ...]:
    """Return an action's own effects that change more than the workflow's state."""
    return tuple(each for each in effects_of(action, environment) if each.is_outside_write)


def own_effects(action: Action, environment: Environment) -> Iterator[Effect]:
    """Yield an action's own effects, with each child as an unknown write."""
    match variant := action.variant:
        case tree.IntegrationInvoke():
            config = variant.config
            call = call_effect(action, config["path"], config.get("input"), environment)
            yield call._replace(at=("path",), as_app=config.get("identity") == "app")
        case tree.ScriptRun():
            yield from script_effects(variant, environment)
        case tree.AgentRun():
            yield from _agent(variant, environment)
        case tree.Decision():
            yield from _decision(variant, environment)
        case tree.Notify():
            yield _notify(variant, environment)
        case tree.WorkflowRun():
            child, inputs = variant.config["workflow"], variant.config.get("input", {})
            conduct = UNKNOWN_WRITE.overruled(environment.effects, "workflow", child)
            yield Effect(action, "child", conduct, target=child, inputs=inputs, at=("workflow",))
        case tree.LineSend():
            # Its keys are not documented, so it is read as a tool's input would be.
            call = call_effect(action, "", dict(action.config), environment)
            yield call._replace(via="line", conduct=_MESSAGE, tool=None)
        case tree.SandboxSpawn():
            yield from grant_effects(action, environment)
        case tree.Unknown():
            yield Effect(action, "unknown", UNKNOWN_WRITE)
        case tree.Parallel() | tree.Foreach() | tree.WaitTimer() | tree.WaitEvent():
            pass
        case tree.SandboxSnapshot() | tree.TraceAnalyze():
            pass  # What these make stays on the platform.
        case _:
            assert_never(variant)
    yield from _state_reads(action)


def _notify(notify: tree.Notify, environment: Environment) -> Effect:
    """Return the effect of a `notify`: a post to its URL."""
    url, payload = notify.config["url"], notify.config.get("payload", {})
    conduct = url_conduct(url).overruled(environment.effects, "url", url)
    return Effect(notify, "notify", conduct, target=url, inputs=payload, at=("url",))


def _agent(agent: tree.AgentRun, environment: Environment) -> Iterator[Effect]:
    """Yield an agent's effects: its push, connections, HTTP hosts and line."""
    if agent.pushes:
        source = agent.config["source"]
        yield Effect(
            agent,
            "push",
            Conduct("write", "documented"),
            target=source["repo"].removeprefix("https://github.com/").removesuffix("/"),
            inputs=dict(source),
            events=tuple(tool_facts().push_events),
            at=("source", "push"),
        )
    yield from grant_effects(agent, environment)
    if http := agent.config.get("http"):
        yield from host_effects(agent, http["hosts"], ("http", "hosts"), environment)
    if line := agent.config.get("line"):
        yield _text(agent, line["member"], _MESSAGE)


def _decision(decision: tree.Decision, environment: Environment) -> Iterator[Effect]:
    """Yield the posts and the text by which a decision asks its question."""
    for index, post in enumerate(decision.config.get("notify", ())):
        call = call_effect(decision, post["path"], post.get("input"), environment)
        may_do_more = is_computed(call.tool) or "may-be-critical" in call.traits
        if call.kind == "write" and not may_do_more:
            call = call._replace(
                conduct=call.conduct._replace(traits=call.traits | _QUESTION.traits)
            )
        yield call._replace(at=("notify", index, "path"))
    if line := decision.config.get("line"):
        yield _text(decision, line["member"], _QUESTION)


def _text(action: Action, member: str, conduct: Conduct) -> Effect:
    """Return the effect of texting a member from a Hub line."""
    return Effect(action, "line", conduct, target=member, recipients=(member,), at=("line",))


def _state_reads(action: Action) -> Iterator[Effect]:
    """Yield one read for each key of `state` that the config, the `if` or a guard reads."""
    needs = action.step.needs if action.placement == "step" else ()
    references = [*action.references, *(each for need in needs for each in need.references)]
    places = {
        str(each.path.segments[0]) if each.path.segments else COMPUTED: each.at
        for each in references
        if each.path.root == "state"
    }
    for key, at in places.items():
        yield Effect(action, "state", Conduct("read", "documented"), target=key, at=at)


def _followed(call: Effect, environment: Environment) -> Effect:
    """Return a child's call with the conduct of the most serious thing that the child does."""
    inner = _descendants_effects(call, environment)
    if inner is None:
        return call
    kind = most_serious(each.kind for each in inner)
    deciding = [each for each in inner if each.kind == kind]
    traits = frozenset(trait for each in deciding for trait in each.traits)
    # These two excuse a write, so the child has them only if each such write does.
    traits -= {t for t in ("message", "undoing") if any(t not in e.traits for e in deciding)}
    guesses: list[Basis] = [each.basis for each in deciding if not each.is_known]
    verbs = frozenset(verb for each in deciding for verb in each.conduct.verbs)
    conduct = Conduct(kind, guesses[0] if guesses else "documented", traits - {"question"}, verbs)
    return call._replace(
        conduct=conduct.overruled(environment.effects, "workflow", call.target or ""),
        events=tuple(dict.fromkeys(event for each in inner for event in each.events)),
        is_conditional=True,
        inner=inner,
    )


def _descendants_effects(call: Effect, environment: Environment) -> tuple[Effect, ...] | None:
    """List what a child and the workflows below it do, each once. None if it is not mapped."""
    from tangle_lang.semantic.family import child_of

    child = child_of(environment, call.action)
    if not child or not child.is_whole:
        return None
    members, seen, found = [child], {child.name}, []
    for member in members:
        for action in member.program.actions:
            for effect in own_effects(action, member.environment):
                is_open = effect.via == "child" and effect.basis != "declared"
                below = child_of(member.environment, action) if is_open else None
                if not below or not below.is_whole:
                    found.append(effect)
                elif below.name not in seen:
                    seen.add(below.name)
                    members.append(below)
    return tuple(found)
