"""Calls that overlook a tool's limits: a list has pages, and a text has a greatest length."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.event_facts import event_facts, for_tool
from tangle_lang.checks.preconditions import may_pass_a_limit, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.tree import Call, Literal, Path
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.hub_uses import script_calls, span_of
from tangle_lang.semantic.tree import AgentRun, IntegrationInvoke, ScriptRun

TOOL_LIMIT = Rule(
    "tool_limit",
    "warning",
    "catalog",
    """A call overlooks a limit of its tool. A script searches the first page of a list as if it
    were the whole, or its loop never gets to the second. A page is asked to be longer than it can
    be, or a text can be too long to send. Or a page or a `slice` allows more than the 50 items of
    the `foreach` that it feeds.
    It is a hint if the searching script sets the page's size, or if only an agent's answer may not
    fit.""",
    """
    - integration.invoke:
        path: github.pulls.listFiles
        input: { owner: acme, repo: api, pull_number: 7, per_page: [-500-]{+100+} }
    """,
)
_HINT = TOOL_LIMIT.with_severity("hint")
_LONG_ANSWER = 4096


@when(may_pass_a_limit)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report calls that overlook a tool's page size or its longest text."""
    searched = {(code.value, c.span) for code, c in script_calls(analysis) if c.is_searched}
    for action in (*analysis.actions(IntegrationInvoke), *analysis.actions(ScriptRun)):
        for call in (each for each in analysis.effects_of(action) if each.tool):
            is_searched = (action.config.get("source"), call.span) in searched
            yield from _pages(analysis, call, is_searched)
            if not call.span:
                yield from _texts(analysis, call)


def _pages(analysis: Analysis, call: Effect, is_searched: bool) -> Iterator[Diagnostic]:
    """Report a page size over the tool's limit, or a search of only the first page."""
    if not (pages := for_tool(event_facts().pages, call.tool or "")):
        return
    size = call.inputs.get(pages.size, pages.usual)
    if type(size) is not int:
        return
    span = span_of(analysis, call)
    if size > pages.most:
        span = span if call.span else analysis.source_map.span(call.action, "input", pages.size)
        message = f"a page of {quote(call.tool)} has at most {pages.most} entries"
        yield TOOL_LIMIT.at(span, message, f"write {pages.most}, and read any further pages")
    elif is_searched and pages.next not in call.inputs:
        yield (_HINT if pages.size in call.inputs else TOOL_LIMIT).at(
            span,
            f"the script searches only the first {size} entries of this list",
            f"call it with each {quote(pages.next)} in turn, until a page comes back short",
        )


def _texts(analysis: Analysis, call: Effect) -> Iterator[Diagnostic]:
    """Report inputs whose text may be longer than the tool takes."""
    limits = for_tool(event_facts().longest_texts, call.tool or "") or {}
    for at, parts in call.action.templates:
        if len(at) != 2 or not (limit := limits.get(str(at[1]))):
            continue
        span = analysis.source_map.span(call.action, *at)
        takes = f"{quote(call.tool)} takes at most {limit:,} characters here"
        longest = max(map(_stated_length, parts))
        if longest > limit:
            message = f"{takes}, and this allows {longest:,}"
            yield TOOL_LIMIT.at(span, message, "lower the length that `truncate` is given")
        elif limit <= _LONG_ANSWER and any(_is_an_answer(analysis, each) for each in parts):
            message = f"{takes}, and an agent's answer may be longer"
            yield _HINT.at(span, message, "cut it with `truncate(…)`")


def _stated_length(part: str | Path | Call) -> int:
    """Return the length that a `truncate(…)` call allows, or 0 for any other part."""
    if isinstance(part, Call) and part.name == "truncate":
        count = part.arguments[-1]
        return count.value if isinstance(count, Literal) and type(count.value) is int else 0
    return 0


def _is_an_answer(analysis: Analysis, part: str | Path | Call) -> bool:
    """Tell whether a part of a template reads an agent's `text`."""
    if not isinstance(part, Path) or part.segments[1:] != ("text",):
        return False
    step = analysis.program.step_read_by(part)
    return step is not None and isinstance(step.action, AgentRun)
