"""Loops in which an agent is asked to try again, and is not told why."""

from collections.abc import Iterable, Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import quote
from tangle_lang.checks.agents.prompts import has_stray_path
from tangle_lang.checks.preconditions import has_loop, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.conditions import comparisons_in
from tangle_lang.expressions.tree import accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import effects_within
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Action, AgentRun, Need, Reference, ScriptRun, Step

UNREAD_CRITIQUE = Rule(
    "unread_critique",
    "warning",
    "logic",
    """One agent sends another's work back, but the remarks never reach that agent, so it never
    learns what to change. Or the agent that judges is never given the work. Scripts between the
    two are followed.""",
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
_COUNTER = lazy_pattern(r"(?i)round|attempt|tries|count|iteration|^n$")


@when(has_loop)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a writer that never reads its critic's remarks, or a critic that lacks the work."""
    findings = {}
    for edge in (each for each in analysis.graph.edges if each.back and analysis.graph.is_known):
        if not _SAME_AGAIN.search(str([each.value for each in comparisons_in(edge.when)])):
            findings.update({each.span: each for each in _in_loop(analysis, edge)})
    yield from findings.values()


def _in_loop(analysis: Analysis, edge: Need) -> Iterator[Diagnostic]:
    """Report what does not pass between the first agent of a loop and the one that judges it."""
    graph = analysis.graph
    body = (edge.target, *graph.downstream(edge.target))
    agents = [s.action for s in graph.in_order if s in body and isinstance(s.action, AgentRun)]
    judges = _sources(each.step for each in edge.references)
    critic = next((each for each in agents[1:] if each.step in judges), None)
    if not critic or not graph.leads((writer := agents[0]).step, edge.source):
        return
    if writer.step in _sources(each.step for each in _reads(critic)):
        if not _may_learn(analysis, writer):
            message = (
                f"{quote(critic.step.id)} sends this back, but its remarks never reach this prompt"
            )
            advice = f"add {_answer_of(critic)}, which is empty in the first round"
            yield UNREAD_CRITIQUE.at(analysis.source_map.key(writer, "prompt"), message, advice)
    elif "inference" in (writer.topology, critic.topology) and not _may_learn(analysis, critic):
        message = f"this sends the work of {quote(writer.step.id)} back, but never gets to see it"
        place = analysis.source_map.key(critic, "prompt")
        yield UNREAD_CRITIQUE.at(place, message, f"add {_answer_of(writer)}")


def _answer_of(agent: AgentRun) -> str:
    """Format the expression that reads an agent step's text, in backticks."""
    return f"`${{steps{accessor(agent.step.id)}.text}}`"


def _reads(action: Action) -> list[Reference]:
    """List the references in an action's config."""
    return [each for each in action.references if each.place == "config"]


def _sources(steps: Iterable[Step | None]) -> set[Step]:
    """Return some steps, and those whose outputs reach them through scripts."""
    found: set[Step] = set()
    pending = list(steps)
    while pending:
        if (step := pending.pop()) and step not in found:
            found.add(step)
            if isinstance(step.action, ScriptRun):
                pending += (each.step for each in _reads(step.action))
    return found


def _is_news(read: Read, agent: AgentRun) -> bool:
    """Tell whether a read may bring another step's words. A round's number does not."""
    if not read.step:
        return read.path.root != "trigger"
    is_figure = read.resolution.result.kinds <= {"number", "boolean"}
    is_count = is_figure and _COUNTER.search(str(read.path.segments[-1]))
    return read.step.may_repeat and read.step is not agent.step and not is_count


def _may_learn(analysis: Analysis, agent: AgentRun) -> bool:
    """Tell whether an agent may learn in a later round what the other steps have done.

    It can if it reads what they give, or if it may see what the loop writes.
    """
    sites = analysis.templates_of(agent)
    if any(hole.fault for site in sites for hole in site.holes) or has_stray_path(agent):
        return True
    if any(_is_news(read, agent) for site in sites for read in site.reads):
        return True
    if agent.topology == "inference":
        return False
    loop = [each for each in analysis.graph.route_to(agent.step) if each.may_repeat]
    sees_the_world = any(key in agent.config for key in ("connections", "resume"))
    others = (each.action for each in loop if each is not agent.step)
    effects = (each for action in others for each in effects_within(action, analysis.environment))
    return sees_the_world or any(e.is_outside_write and "question" not in e.traits for e in effects)
