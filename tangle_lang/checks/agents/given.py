"""Agents that are not given the data which they are asked about."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import quote
from tangle_lang.checks.agents.prompts import asks_for, has_stray_path, told_to
from tangle_lang.checks.agents.verdicts import answerer
from tangle_lang.checks.preconditions import may_leave_an_agent_blind, when
from tangle_lang.diagnostics.findings import Diagnostic, Related
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.expressions.tree import accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.liveness import is_read, unread_fields
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import AgentRun, IntegrationInvoke, Schedule, ScriptRun
from tangle_lang.syntax.offsets import span_in

_POINTS_AT_DATA = lazy_pattern(
    r"(?i)\b(?:sum up|summari[sz]e|classify|triage|sort|translate|rewrite|review|score|answer"
    r"|reply to) (th(?:is|ese)(?: \w+){1,2}|the following(?: \w+)?|the \w+(?: below)?)"
    r"(?: in \w+ \w+)?(?:[.:]?\s*\Z|\. (?:be|keep|end|reply|answer)\b)"
)
"""An order to work on something, with nothing after it that could be that thing."""
_OPENS_A_LINK = lazy_pattern(
    r"(?m)(?:^|\. |\b(?:first|then|and|please) )((?:open|visit|fetch|browse|download|read|go to)"
    r"(?: (?:the|this) \w+(?: at)?)? \$\{[^}]{0,200}(?:url|link)\})"
)
_TO_THE_READER = lazy_pattern(r"(?i)\b(?:ask|tell|invit|remind|urg)\w* [^.\n]*$")
"""Words after which an order is for whoever reads the answer."""
_WORKS_ON_DATA = lazy_pattern(
    r"(?i)\b(?:summar|sum up|review|classif|triage|translat|analy[sz]|digest|compar|rank|explain"
    r"|describ|each\b|list\b|these\b|data\b)"
)
_INLINE = lazy_pattern(r"(?:\n\n|:\n)\S")
"""Where a prompt may go on to give the data itself."""
_EXPECTS_DATA = lazy_pattern(r"(?i)\b(?:is|are|as) (?:only |untrusted )?data\b")
"""How instructions guard against the outside text that they expect."""


@when(may_leave_an_agent_blind)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a model with no tools that gets none of the run's data, or only a count of it."""
    for agent in analysis.actions(AgentRun) if analysis.graph.is_known else ():
        sites = analysis.templates_of(agent)
        is_faulty = any(hole.fault for site in sites for hole in site.holes)
        if agent.topology != "inference" or is_faulty or agent.loop or agent.step.may_repeat:
            continue  # `unused_item` and `unread_critique` judge what repeats.
        reads = [read for site in sites for read in site.reads]
        if has_stray_path(agent):
            continue  # `not_expanded` reports it.
        finding = _left_behind(analysis, agent, reads) or _given_nothing(analysis, agent)
        if finding := finding or _given_a_link(analysis, agent):
            yield finding


def _given_nothing(analysis: Analysis, agent: AgentRun) -> Diagnostic | None:
    """Report a constant prompt whose answer decides something, or that points at absent data."""
    prompt = analysis.source_map.text(agent, "prompt")
    has_data = len(analysis.graph.route_to(agent.step)) > 1 or not all(
        isinstance(each, Schedule) for each in analysis.program.on
    )
    if not prompt or not has_data or analysis.templates_of(agent):
        return None
    message = "this prompt is the same in every run, since it holds none of the run's data"
    advice = "pass the data with `${trigger.…}` or `${steps.…}`"
    answers = [each for each in analysis.reads if answerer(analysis, each) is agent]
    pointer = _POINTS_AT_DATA.search(prompt.value)
    if answers and pointer and not _INLINE.search(prompt.value, pointer.end()):
        span = span_in(analysis.source, prompt, *pointer.span(1))
        return rule_named("data_never_arrives").at(span, message, advice)
    place = analysis.source_map.key(agent, "prompt")
    if answers and _EXPECTS_DATA.search(told_to(agent)):
        return rule_named("data_never_arrives").at(place, message, advice)
    for read in (each for each in answers if each.comparison and not each.expects_a_miss):
        related = [Related(read.span, "its answer decides this")]
        # A fixed prompt may be meant, as in a probe or "tell a joke, or say SKIP".
        hint = rule_named("data_never_arrives").with_severity("hint")
        return hint.at(place, message, advice, related=related)
    return None


def _given_a_link(analysis: Analysis, agent: AgentRun) -> Diagnostic | None:
    """Report an order to open a link, which a model with no tools cannot do."""
    prompt = analysis.source_map.text(agent, "prompt")
    if not prompt or not (order := asks_for(_OPENS_A_LINK, prompt.value)):
        return None
    start, end = (min(each, len(prompt.value)) for each in order.span(1))
    if _TO_THE_READER.search(prompt.value, max(0, start - 200), start):
        return None
    return rule_named("data_never_arrives").at(
        span_in(analysis.source, prompt, start, end),
        "an `inference` step has no tools, so it cannot open this link",
        "put the page's text in the prompt, or remove `topology`",
    )


def _left_behind(analysis: Analysis, agent: AgentRun, reads: list[Read]) -> Diagnostic | None:
    """Report what the step before an agent gathers, if nothing reads it and the agent lacks it."""
    if not _WORKS_ON_DATA.search(told_to(agent)):
        return None  # A count may be all that it needs, and a `get` may check that a thing exists.
    has_only_figures = all(each.resolution.result.kinds <= {"number", "boolean"} for each in reads)
    for source in (each.source for each in agent.step.needs if agent.placement == "step"):
        action, unread = source.action, None
        if isinstance(action, ScriptRun) and has_only_figures:
            lists = (k for k, kind in unread_fields(analysis, action) if kind.kinds == {"array"})
            unread = next(map(accessor, lists), None)
        elif isinstance(action, IntegrationInvoke) and action.on_error == "fail":
            only_reads = not any(each.is_outside_write for each in analysis.effects_of(action))
            is_watched = any(
                e.source is source and e.target is not agent.step for e in analysis.graph.edges
            )
            unread = "" if only_reads and not is_watched and not is_read(analysis, source) else None
        if unread is not None:
            path = f"steps{accessor(source.id)}{unread}"
            return rule_named("data_never_arrives").at(
                analysis.source_map.key(agent, "prompt"),
                f"nothing reads {quote(path)}, so it never reaches this agent",
                f"add `${{{path}}}` to the prompt",
                related=[Related(analysis.source_map.step(source), "it is gathered here")],
            )
    return None
