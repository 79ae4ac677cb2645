"""Tools that the Hub lacks, and calls that its policies stop."""

from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.wording import listing, quote
from tangle_lang.catalog.hub import BUILTIN, Catalog, provider_of
from tangle_lang.checks.catalog.connections import is_provider, provider_finding
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.suggestions import Writer, offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.hub_uses import ConfiguredCall, tool_calls
from tangle_lang.semantic.tree import Decision, IntegrationInvoke

UNKNOWN_TOOL = Rule(
    "unknown_tool",
    "error",
    "catalog",
    """The Hub has no such tool. Either your catalog lists all of the provider's tools, or the Hub
    said so when `catalog sync` asked.""",
    needs="catalog",
)
SUSPECT_TOOL = Rule(
    "suspect_tool",
    "warning",
    "catalog",
    """A tool's path nearly spells a known one, or says the same as one in your catalog in other
    words. The list of known tools may be incomplete; `catalog sync` settles it.""",
    """
    - integration.invoke:
        path: slack.[-post_mesage-]{+post_message+}
        input: { channel: "#ops", text: Done }
    """,
    needs="catalog",
)
UNSYNCED_TOOL = Rule(
    "unsynced_tool",
    "hint",
    "catalog",
    """Your catalog has no description of this tool, so its input and output are not checked
    against the Hub's schemas.""",
    needs="catalog",
)
DENIED_TOOL = Rule(
    "denied_tool",
    "error",
    "catalog",
    """Your Hub policy for this tool is `deny`, so every call to it fails.""",
    needs="catalog",
    fails_only_the_call=True,
)

_SYNC = "`tangle-lang catalog sync`"


@when(IntegrationInvoke, Decision)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report calls whose connection is missing, or whose tool is unknown or denied."""
    environment = analysis.environment
    for call in tool_calls(analysis):
        path = call.path
        if found := _connection_finding(environment, call):
            yield found
            if not is_provider(environment.catalog, call.provider):
                continue
        yield from tool_findings(
            environment, path.value, path.span, over_value(path.node), call.acts_as_app
        )


def _connection_finding(environment: Environment, call: ConfiguredCall) -> Diagnostic | None:
    """Report a call whose provider has no usable connection.

    A call as the App needs none: its token stands in for the owner's connection and policies.
    """
    tool, path = environment.tool(call.path.value), call.path
    if call.acts_as_app or (tool and not tool.needs_connection):
        return None
    write, action = over_value(path.node), path.value.removeprefix(call.provider)
    return provider_finding(
        environment.catalog, call.provider, path.span, lambda name: write(name + action)
    )


def tool_findings(
    environment: Environment, path: str, span: Span, write: Writer, as_app: bool = False
) -> Iterator[Diagnostic]:
    """Say what stops any call of a tool, whatever its input."""
    catalog, tool, provider = environment.catalog, environment.tool(path), provider_of(path)
    if catalog.builtin and tool:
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


def _wrong_path(catalog: Catalog, path: str, span: Span, write: Writer) -> Diagnostic | None:
    """Report a tool's path that the Hub lacks, or that looks like a typo."""
    from tangle_lang.catalog.search import misspelt_tool, reworded_tool, similar_tools

    if catalog.rules_out(path):
        similar = similar_tools(catalog, path)
        advice = "`tangle-lang catalog search WORDS` finds tools"
        if similar:
            advice = f"did you mean {listing(similar, 'or')}?"
        finding = UNKNOWN_TOOL.at(span, f"the Hub has no tool {quote(path)}", advice)
        return offer(finding, similar[0] if len(similar) == 1 else None, similar, write)
    provider = provider_of(path)
    meant = misspelt_tool(path, [*catalog.tool_paths(provider), *BUILTIN.tool_paths(provider)])
    if not meant and not catalog.builtin and not BUILTIN.tool(path):
        meant = reworded_tool(path, catalog.tool_paths(provider))
    if meant:
        return offer(SUSPECT_TOOL.at(span, f"we know no tool {quote(path)}"), meant, (), write)
    return None
