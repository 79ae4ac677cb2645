"""Tools that the Hub lacks, and calls that its policies stop."""

from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.wording import listing, quote
from tangle_lang.catalog.hub import BUILTIN, Catalog, Tool, provider_of
from tangle_lang.checks.catalog.connections import is_provider, provider_finding
from tangle_lang.checks.suggestions import Writer, offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.hub_uses import tool_calls

UNKNOWN_TOOL = Rule(
    "unknown_tool",
    "error",
    "catalog",
    """The Hub has no such tool. Either your catalog lists all of the provider's tools, or the Hub
    said so when `catalog sync` asked.""",
)
SUSPECT_TOOL = Rule(
    "suspect_tool",
    "warning",
    "catalog",
    """A tool's path nearly spells a known one, or has its words in another order. The list of
    known tools may be incomplete; `catalog sync` settles it.""",
    """
    - integration.invoke:
        path: slack.[-post_mesage-]{+post_message+}
        input: { channel: "#ops", text: Done }
    """,
)
UNSYNCED_TOOL = Rule(
    "unsynced_tool",
    "hint",
    "catalog",
    """Your catalog has no description of this tool, so its input and output are not checked
    against the Hub's schemas.""",
)
DENIED_TOOL = Rule(
    "denied_tool",
    "error",
    "catalog",
    """Your Hub policy for this tool is `deny`, so every call to it fails.""",
)
TOOL_NEEDS_APPROVAL = Rule(
    "tool_needs_approval",
    "hint",
    "catalog",
    """A script calls a tool whose policy is `ask`, or an agent is told to. A call from a sandbox
    then waits for someone's approval. An `integration.invoke` runs outside the sandbox, and does
    not wait.""",
)

_SYNC = "`tangle-lang catalog sync`"


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for call in tool_calls(analysis):
        path = call.path
        yield from tool_findings(
            analysis.environment, path.value, path.span, over_value(path), call.acts_as_app
        )


def tool_findings(
    environment: Environment, path: str, span: Span, write: Writer, as_app: bool = False
) -> Iterator[Diagnostic]:
    """Say what stops any call of a tool, whatever its input."""
    catalog, tool, provider = environment.catalog, environment.tool(path), provider_of(path)
    if catalog.builtin and tool:
        return
    # The App's token stands in for the owner's connection, and so for its policies.
    if not as_app and (not tool or tool.needs_connection):
        action = path.removeprefix(provider)
        if found := provider_finding(catalog, provider, span, lambda name: write(name + action)):
            yield found
            if not is_provider(catalog, provider):
                return
    if (not tool or tool.builtin) and (found := _wrong_path(catalog, path, span, write)):
        yield found
        return
    if not catalog.builtin and (not tool or tool.builtin or tool.input_schema is None):
        yield UNSYNCED_TOOL.at(
            span, f"your catalog does not describe {quote(path)}", f"run {_SYNC}"
        )
    if tool and tool.policy == "deny" and not as_app:
        command = f"tangle hub permissions set --connection {provider} --action {path}"
        advice = f"use another tool, or run `{command} --decision allow` and then {_SYNC}"
        yield DENIED_TOOL.at(span, f"your Hub policy denies {quote(path)}", advice)


def approval_finding(tool: Tool | None, span: Span) -> Diagnostic | None:
    """Say that a call from a sandbox waits for approval, if it does."""
    if not tool or tool.policy != "ask":
        return None
    message = f"a call of {quote(tool.path)} from a sandbox waits for someone's approval"
    return TOOL_NEEDS_APPROVAL.at(span, message, "make the call in an `integration.invoke` step")


def _wrong_path(catalog: Catalog, path: str, span: Span, write: Writer) -> Diagnostic | None:
    from tangle_lang.catalog.search import misspelt_tool, similar_tools

    if catalog.rules_out(path):
        similar = similar_tools(catalog, path)
        advice = "`tangle-lang catalog search WORDS` finds tools"
        if similar:
            advice = f"did you mean {listing(similar, 'or')}?"
        finding = UNKNOWN_TOOL.at(span, f"the Hub has no tool {quote(path)}", advice)
        return offer(finding, similar[0] if len(similar) == 1 else None, similar, write)
    provider = provider_of(path)
    if meant := misspelt_tool(path, [*catalog.tool_paths(provider), *BUILTIN.tool_paths(provider)]):
        return offer(SUSPECT_TOOL.at(span, f"we know no tool {quote(path)}"), meant, (), write)
    return None
