"""Loops in which an agent is asked to try again, and is not told why."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import has_loop, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.conditions import comparisons_in
from tangle_lang.expressions.tree import accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import effects_within
from tangle_lang.semantic.tree import AgentRun, Need, Step

UNREAD_CRITIQUE = Rule(
    "unread_critique",
    "warning",
    "logic",
    """One agent sends another's work back, but that agent reads nothing from the loop. It gets the
    same prompt in every round, and never learns what to change.""",
    """
    - id: draft
      needs:
        - id: review
          when: { path: steps.review.text, op: contains, value: REVISE }
      agent.run:
        profile: writer
        prompt: Write the notes.{+ Heed these remarks, if any. ${steps.review.text}+}
    - id: review
      agent.run:
        profile: editor
        prompt: Give your remarks, and end with ACCEPT or REVISE. ${steps.draft.text}
    """,
)

_SAME_AGAIN = lazy_pattern(r"(?i)re-?run|retry|flak[ey]|pending|wait")
"""Verdicts that ask for another try, and for no change."""


@when(has_loop)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report an agent whose work is sent back by a critic whose remarks it never reads."""
    for agent in analysis.actions(AgentRun) if analysis.graph.is_known else ():
        edges = agent.step.needs if agent.placement == "step" else ()
        critic = next((each for edge in edges if (each := _critic(edge))), None)
        if critic and not _may_learn(analysis, agent):
            message = f"{quote(critic.id)} sends this back, but its remarks never reach this prompt"
            advice = (
                f"add `${{steps{accessor(critic.id)}.text}}`, which is empty in the first round"
            )
            yield UNREAD_CRITIQUE.at(analysis.source_map.key(agent, "prompt"), message, advice)


def _critic(edge: Need) -> Step | None:
    """Return the agent step that a back-edge's guard reads, if it reviews the edge's target."""
    if not edge.back or _SAME_AGAIN.search(str([each.value for each in comparisons_in(edge.when)])):
        return None
    for judge in (each.step for each in edge.references):
        if judge and judge is not edge.target and isinstance(judge.action, AgentRun):
            reads = (each for each in judge.action.references if each.place == "config")
            if any(each.step is edge.target for each in reads):
                return judge
    return None


def _may_learn(analysis: Analysis, agent: AgentRun) -> bool:
    """Tell whether an agent's later round can differ from its first.

    It can if what the agent reads may change, or if it may see what the loop writes.
    """
    if any(hole.fault for site in analysis.templates_of(agent) for hole in site.holes):
        return True
    reads = [each for each in agent.references if each.place == "config"]
    if any(each.step.may_repeat if each.step else each.path.root != "trigger" for each in reads):
        return True
    if agent.topology == "inference":
        return False
    loop = [each for each in analysis.graph.route_to(agent.step) if each.may_repeat]
    sees_the_world = any(key in agent.config for key in ("connections", "resume"))
    others = (each.action for each in loop if each is not agent.step)
    effects = (each for action in others for each in effects_within(action, analysis.environment))
    return sees_the_world or any(e.is_outside_write and "question" not in e.traits for e in effects)
