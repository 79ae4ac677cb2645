"""Workflows whose own writes start them again."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import has_source, may_post_to_its_hook, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.hub_uses import span_of
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import (
    AgentRun,
    Decision,
    IntegrationInvoke,
    Listener,
    Notify,
    ScriptRun,
    Step,
    WorkflowRun,
    is_known,
)

if TYPE_CHECKING:
    from tangle_lang.checks.chains.hops import Hop
    from tangle_lang.checks.chains.loops import Loop

_MARKS_OF_A_BOT = (("bot_id",), ("app_id",), ("subtype",), ("performed_via_github_app",))

SELF_TRIGGER = Rule(
    "triggers_itself",
    "warning",
    "security",
    """A step causes the very event that starts the workflow, and that event passes the trigger's
    filters and the guards before the step. Each run starts, and pays for, the next one. The write
    may be a script's or a child's. A message also counts if only an agent's answer, or a failure
    that may recur, stands before it.""",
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


@when(IntegrationInvoke, has_source, WorkflowRun, Decision, may_post_to_its_hook)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report writes whose events start the workflow again."""
    if not _may_hear_itself(analysis):
        return
    from tangle_lang.checks.chains.hops import hops_from, starts_of
    from tangle_lang.checks.chains.loops import Loops
    from tangle_lang.semantic.family import FamilyMember

    member = FamilyMember(analysis.source.name, analysis.program, analysis.environment)
    hops = [hop for start in starts_of(member) for hop in hops_from(start)]
    likely = {each for each in hops if _is_unchecked(analysis, each)}
    loops, reported = Loops(hops, likely), set()
    for hop in hops:
        if span_of(analysis, hop.effect) not in reported and (loop := loops.through(hop)):
            reported |= {span_of(analysis, each.effect) for each in loop}
            # One filter on the trigger stops each of the messages that may be posted.
            reported |= {span_of(analysis, e.effect) for e in likely if e.start == hop.start}
            yield _finding(analysis, loop)


def _may_hear_itself(analysis: Analysis) -> bool:
    """Tell cheaply whether any write causes an event that a trigger names."""
    environment = analysis.environment
    topics = {(each.provider, each.event) for each in analysis.program.on if each.provider}
    is_mapped = bool(environment.relatives and environment.relatives.ids())
    actions = analysis.program.actions if topics or is_mapped else ()
    if not is_mapped:  # A post can then start nothing that we know of.
        actions = tuple(each for each in actions if not isinstance(each, Notify))
    effects = [each for action in actions for each in analysis.effects_of(action)]
    has_hook = is_mapped and any(e.hook_id for each in effects for e in (each, *each.inner))
    return has_hook or any((e.provider, e.event) in topics for each in effects for e in each.events)


def _is_unchecked(analysis: Analysis, hop: "Hop") -> bool:
    """Tell whether only an agent's answer, or a failure, decides if a message is posted.

    Neither is a way of telling the workflow's own message from someone else's.
    """
    effect, step = hop.effect, hop.effect.action.step
    if hop.write.is_sure or "message" not in effect.traits or effect.span or hop.write.call:
        return False
    if hop.start.trigger.when and not is_known(hop.start.trigger.when):
        return False
    steps = {step, *(each for each in analysis.program.steps if analysis.graph.leads(each, step))}
    if any(isinstance(each.action, Listener | WorkflowRun) for each in steps):
        return False
    agents = (each.action for each in steps if isinstance(each.action, AgentRun))
    if any(read.path.segments[-1:] in _MARKS_OF_A_BOT for e in agents for read in e.references):
        return False  # The agent is given what it needs to tell them apart.
    tested = [test.read for each in analysis.predicates.values() for test in each.tests]
    guards = [each for each in tested if _guarded_step(each) in steps]
    scripts = (each.action for each in steps if isinstance(each.action, ScriptRun))
    return all(_only_parses_answers(analysis, each) for each in scripts) and all(
        read.step
        and (step.join == "any_failed" or isinstance(read.step.action, AgentRun | ScriptRun))
        for read in guards
    )


def _guarded_step(read: Read) -> Step | None:
    """Return the step in whose guard or `if` a path stands."""
    scope = read.site.scope
    if scope.edge:
        return scope.edge.target
    return scope.action.step if scope.action else None


def _only_parses_answers(analysis: Analysis, script: ScriptRun) -> bool:
    """Tell whether a script is given only what agents gave, and looks at nothing else."""
    reads = [read for site in analysis.templates_of(script) for read in site.reads]
    is_answer = [read.step and isinstance(read.step.action, AgentRun) for read in reads]
    return bool(reads) and all(is_answer) and not analysis.effects_of(script)


def _finding(analysis: Analysis, loop: "Loop") -> Diagnostic:
    """Report one loop of writes and triggers, at its first write."""
    from tangle_lang.checks.chains.loops import remedy

    first, following = loop[0], loop[1 % len(loop)]
    related = [Related(analysis.source_map.key(following.start.trigger), "the trigger")]
    for hop in loop[1:]:
        related.append(
            Related(span_of(analysis, hop.effect), f"then this causes {quote(hop.echo)}")
        )
    who = f"the child's {quote(first.write.effect.action.step.id)}" if first.write.call else "this"
    return SELF_TRIGGER.at(
        span_of(analysis, first.effect),
        f"{who} causes {quote(first.echo.topic)}, which starts the workflow again",
        remedy(first, following),
        related=related,
    )
