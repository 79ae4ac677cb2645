"""An agent's answer that is sent on in another form, or in place of the one that was approved."""

from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import quote
from tangle_lang.checks.agents.prompts import asks_for, told_to
from tangle_lang.checks.agents.verdicts import answerer
from tangle_lang.checks.preconditions import may_send_an_answer, when
from tangle_lang.diagnostics.findings import Diagnostic, Related
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.hub_uses import described_tool
from tangle_lang.semantic.tree import Decision, IntegrationInvoke, Notify

_SENDS = lazy_pattern(r"(?i)(?:publish|send|post)\b")
_IN_HTML = lazy_pattern(r"\b(?:(?:write|draft|produce) an?|(?<!written )(?:in|as)) html\b")


@when(may_send_an_answer)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report an approved answer that is never sent, and one in HTML that is sent as text."""
    for decision in analysis.actions(Decision) if analysis.graph.is_known else ():
        yield from _not_the_approved(analysis, decision)
    for call in analysis.actions(IntegrationInvoke):
        yield from _html_as_text(analysis, call)


def _not_the_approved(analysis: Analysis, decision: Decision) -> Iterator[Diagnostic]:
    """Report another answer that is sent after a person agrees to send one which then is unused."""
    site = analysis.template_at(decision, "prompt")
    if not site or not site.is_one_expression or not _SENDS.match(decision.config["title"]):
        return
    if len(site.reads) != 1 or not (shown := answerer(analysis, site.reads[0])):
        return
    later = analysis.graph.downstream(decision.step)
    reads = [r for r in analysis.reads if (by := r.site.scope.action) and by.step in later]
    texts = (each for each in reads if each.step is shown.step and not each.site.is_bare)
    if any(answerer(analysis, each) in (shown, None) for each in texts):
        return
    after_shown = analysis.graph.downstream(shown.step)
    reviewed = {each.step for each in shown.references} - {*after_shown}
    seen = {*reviewed, *(each.step for each in decision.references)} - {shown.step}
    for read in (each for each in reads if not each.site.is_bare):
        sent, sender = answerer(analysis, read), read.site.scope.action
        if (
            sent
            and isinstance(sender, IntegrationInvoke | Notify)
            and sent.step not in {*later, *seen}
        ):
            approved = site.reads[0]
            yield rule_named("data_never_arrives").at(
                read.span,
                f"{quote(decision.step.id)} approves another text, which no later step reads",
                f"send {quote(approved.path)}, or show this one in the decision",
                related=[Related(approved.span, "the text that is approved")],
            )
            return


def _html_as_text(analysis: Analysis, call: IntegrationInvoke) -> Iterator[Diagnostic]:
    """Report a body from an agent that is asked for HTML, if the tool's `html` switch is off."""
    site = analysis.template_at(call, "input", "body")
    agent = answerer(analysis, site.reads[0]) if site and len(site.reads) == 1 else None
    if not site or not agent or call.config.get("input", {}).get("html"):
        return
    tool = described_tool(analysis.environment, call.config["path"])
    switch = ((tool and tool.input_schema) or {}).get("properties", {}).get("html")
    is_switch = isinstance(switch, dict) and switch.get("type") == "boolean"
    if is_switch and not switch.get("default") and asks_for(_IN_HTML, told_to(agent)):
        message = f"{quote(agent.step.id)} is asked for HTML, but this is sent as plain text"
        yield rule_named("suspect_tool_input").at(site.node.span, message, "give it `html: true`")
