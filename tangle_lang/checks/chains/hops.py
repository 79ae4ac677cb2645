"""Follows a trigger through a run, and through its children, to the events that the run causes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.values import Json
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.chains.echoes import CHANNEL, Echo, echoes_of, payload_keys
from tangle_lang.checks.chains.values import (
    ALWAYS,
    NAME,
    NEVER,
    OWNER,
    UNCHANGED,
    Fields,
    all_of,
    any_of,
    conjuncts,
)
from tangle_lang.checks.chains.writers import WritingRun
from tangle_lang.expressions.conditions import (
    MAX_NODES,
    UNDECIDABLE,
    Comparison,
    Condition,
    comparisons_in,
    disjunction,
    negation,
)
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.actions import own_effects
from tangle_lang.semantic.environment import WEBHOOK
from tangle_lang.semantic.family import FamilyMember, child_of
from tangle_lang.semantic.graph import Graph
from tangle_lang.semantic.tree import (
    MAX_CHILD_DEPTH,
    Action,
    AgentRun,
    Foreach,
    Listener,
    Program,
    ProviderEvent,
    ScriptRun,
    Step,
    Trigger,
    UnknownTrigger,
    Webhook,
)

_MOST_CALLS_OF_A_CHILD = 8
"""Within one run, further calls of a child with yet other inputs are not followed."""
_THROWS = lazy_pattern(r"\bthrow\b|\bprocess\.exit\(")

Topic = tuple[str, str]
"""A provider and its event, or `WEBHOOK` and a workflow's id."""


class ActiveTrigger(NamedTuple):
    """A trigger that is switched on, though its whole workflow may be off."""

    member: FamilyMember
    trigger: Trigger
    topics: tuple[Topic, ...]
    condition: Condition
    """Its `actions`, `repo`, `scope` and `when`, as one condition."""


class GuardedWrite(NamedTuple):
    """An effect within a run."""

    member: FamilyMember
    """The workflow that has it, which may be a child."""
    effect: Effect
    call: Effect | None
    """The outermost workflow's call that leads to the child."""
    writer: WritingRun
    is_sure: bool
    """Whether it follows from the writer's condition alone."""


class Hop:
    """One way from a trigger to an event."""

    def __init__(self, start: ActiveTrigger, write: GuardedWrite, echo: Echo) -> None:
        self.start = start
        self.write = write
        self.echo = echo
        self.condition = write.writer.condition
        self.effect = write.call or write.effect
        """What stands for the write in the started workflow's own file."""


def starts_of(member: FamilyMember) -> Iterator[ActiveTrigger]:
    """Yield each enabled trigger of a workflow, with the topics that it listens to."""
    program, relatives = member.program, member.environment.relatives
    for trigger in program.on:
        if isinstance(trigger, UnknownTrigger) or not trigger.enabled:
            continue
        if isinstance(trigger, ProviderEvent):
            topic = trigger.provider or "", trigger.event or ""
            yield ActiveTrigger(member, trigger, (topic,), _filter(trigger))
        else:
            ids = relatives.ids() if relatives and isinstance(trigger, Webhook) else ()
            yield ActiveTrigger(member, trigger, tuple((WEBHOOK, each) for each in ids), ALWAYS)


def hops_from(start: ActiveTrigger) -> list[Hop]:
    """List the events that a run can cause, when this trigger starts it."""
    writer = WritingRun(condition=UNCHANGED.reduce(start.condition, in_doubt=True))
    is_sure = UNCHANGED.reduce(start.condition, in_doubt=False) != NEVER
    writes = list(_Walk().writes(start.member, writer, is_sure))
    if not any(each.effect.events or each.effect.hook_id for each in writes):
        return []
    programs = {each.member.name: each.member.program for each in writes}
    vocabulary = "\n".join(map(_vocabulary, {"": start.member.program, **programs}.values()))
    lasting = _lasting_parts([each.effect for each in writes])
    return [
        Hop(start, write, echo)
        for write in writes
        for echo in echoes_of(
            write.effect, write.writer._replace(vocabulary=vocabulary, lasting=lasting)
        )
    ]


def _filter(trigger: ProviderEvent) -> Condition:
    """Combine a trigger's `actions`, `repo`, `scope` and `when` into one condition."""
    config, parts = trigger.config, list[Condition | None]()
    if trigger.actions:
        parts.append(Comparison(Path("trigger", payload_keys("action")), "in", [*trigger.actions]))
    if "repo" in config:
        parts.append(_is_repository(config["repo"]))
    parts += (_in_scope(dimension, rule) for dimension, rule in config.get("scope", {}).items())
    return all_of([*parts, trigger.when])


def _is_repository(full_name: str) -> Condition:
    """Return the condition that an event comes from the repository `owner/name`."""
    parts = zip((OWNER, NAME), full_name.lower().split("/"), strict=False)
    return all_of(Comparison(Path("trigger", keys), "eq", name) for keys, name in parts)


def _in_scope(dimension: str, rule: Mapping[str, Json]) -> Condition:
    """Return the condition that one entry of a trigger's `scope` stands for."""
    names = rule.get("except", [])
    if dimension == "repository":
        is_listed = any_of(map(_is_repository, names))
    elif dimension == "channel":
        is_listed = Comparison(Path("trigger", CHANNEL), "in", names)
    else:
        return UNDECIDABLE
    return is_listed if rule["default"] == "exclude" else negation(is_listed)


class _Walk:
    """Lists the writes of one run, with each child's in terms of what its parent passes."""

    def __init__(self) -> None:
        self._lineage: list[str] = []
        self._calls: dict[str, set[str]] = {}

    def writes(
        self, member: FamilyMember, writer: WritingRun, is_sure: bool, call: Effect | None = None
    ) -> Iterator[GuardedWrite]:
        """Yield the outside writes of a workflow and its children, with their conditions."""
        released = _conditions_of_steps(member.program)
        self._lineage.append(member.name)
        for action in member.program.actions:
            for effect in own_effects(action, member.environment):
                if not (effect.is_outside_write or effect.via == "child"):
                    continue
                guards = all_of([released[action.step], *_own_conditions(action)])
                needed = writer.trigger.reduce(guards, in_doubt=False)
                follows = is_sure and needed != NEVER and not effect.is_conditional
                if not follows:
                    needed = writer.trigger.reduce(guards, in_doubt=True)
                if needed != NEVER:
                    own = writer._replace(condition=all_of([writer.condition, needed]))
                    yield from self._through(GuardedWrite(member, effect, call, own, follows))
        self._lineage.pop()

    def _through(self, write: GuardedWrite) -> Iterator[GuardedWrite]:
        """Yield a write itself or, if it starts a known child workflow, that child's writes."""
        effect, writer = write.effect, write.writer
        child = child_of(write.member.environment, effect.action) if effect.via == "child" else None
        if not child:
            yield write
        elif child.name not in self._lineage and len(self._lineage) <= MAX_CHILD_DEPTH:
            passed, known = (
                writer.fields_of(effect.inputs),
                self._calls.setdefault(child.name, set()),
            )
            key = repr((passed, writer.condition, write.is_sure))
            if key not in known and len(known) < _MOST_CALLS_OF_A_CHILD:
                known.add(key)
                inner = writer._replace(trigger=Fields(passed))
                yield from self.writes(child, inner, write.is_sure, write.call or effect)


def _own_conditions(action: Action) -> Iterator[Condition | None]:
    """Yield the `if` of an action and of each action around it.

    Whether a fallback is needed, or a computed list has any items, is undecidable.
    """
    yield UNDECIDABLE if action.placement == "fallback" else action.condition
    if isinstance(action, Foreach) and not isinstance(action.config["items"], list):
        yield UNDECIDABLE
    if action.parent:
        yield from _own_conditions(action.parent)


def _conditions_of_steps(program: Program) -> dict[Step, Condition]:
    """Return what must hold for each step to be released, if no step fails.

    Whether anyone answers a decision, or an event ends a wait, is never known.
    """
    released: dict[Step, Condition] = dict.fromkeys(program.steps, UNDECIDABLE)
    for step in Graph(program.steps).in_order:
        routes = [
            all_of([released[edge.source], edge.when, _passage(edge.source)])
            for edge in step.needs
            if not edge.back
        ]
        if step.join == "any_failed" or step.has_unresolved_need:
            continue
        if step.join == "all" or not routes:
            released[step] = all_of(routes)
        else:
            released[step] = _either(routes, is_sure=step.join == "any")
    return released


def _either(routes: list[Condition], is_sure: bool) -> Condition:
    """Return the condition that at least one of the routes to a step is taken."""
    if ALWAYS in routes:
        return ALWAYS
    if not is_sure:  # `all_done` also runs after a skipped step, but may not after a false guard.
        return disjunction(all_of(routes), UNDECIDABLE)
    either = any_of({str(each): each for each in routes}.values())
    if sum(1 for _ in comparisons_in(either)) <= MAX_NODES:
        return either
    shared = set.intersection(*({str(part) for part in conjuncts(each)} for each in routes))
    return all_of([*(each for each in conjuncts(routes[0]) if str(each) in shared), UNDECIDABLE])


def _passage(step: Step) -> Condition | None:
    """Return the condition for a run to get past a step that may stop it, or else None."""
    if not (isinstance(step.action, Listener) or _may_refuse(step.action)):
        return None
    condition = step.action.condition
    return disjunction(negation(condition), UNDECIDABLE) if condition else UNDECIDABLE


def _may_refuse(action: Action) -> bool:
    """Tell whether a script may throw on seeing the state, or the event's text or sender."""
    if not isinstance(action, ScriptRun) or not _THROWS.search(source := action.config["source"]):
        return False
    facts = tool_facts().outside_text
    paths = (each.path.segments for each in action.references if each.path.root == "trigger")
    telling = {*facts.fields, *facts.senders}
    return "state.mjs" in source or any(not telling.isdisjoint(each[-2:]) for each in paths)


def _vocabulary(program: Program) -> str:
    """Return the text of a workflow's prompts and scripts."""
    authors = (each for each in program.actions if isinstance(each, AgentRun | ScriptRun))
    return "\n".join(str(each.config) for each in authors)


def _lasting_parts(writes: list[Effect]) -> list[str]:
    """List the parts of an issue or a pull request that none of some writes may change."""
    facts, changed = tool_facts().chains, set[object]()
    for write in writes:
        names_a_subject = write.via == "tool" and write.inputs.keys() & facts.subject_inputs
        if names_a_subject and not write.events:
            return []
        for event in (each for each in write.events if each.subject):
            given = [path for path, name in event.fields if name in write.inputs]
            paths = map(payload_keys, [*given, *dict(event.fixed)])
            changed |= {keys[2] for keys in paths if keys[1] == event.subject}
    return [each for each in facts.lasting_parts if each not in changed]
