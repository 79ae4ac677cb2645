"""What a script reaches for that its step does not grant."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.hub import provider_of
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.scripts.parsed import ParsedScript, parsed_scripts
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.scripts.grants import grants_for
from tangle_lang.scripts.node22 import may_be_default_host
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import ScriptRun

NOT_GRANTED = Rule(
    "not_granted",
    "warning",
    "logic",
    """A script, or an agent that is told to run `tangle hub exec`, uses a provider that the step's
    `connections` lack. Or a script fetches a host that `egress.allowDomains` lacks: the proxy
    answers 403, and `fetch` does not throw on a status. Package registries, git hosts and model
    APIs need no entry.""",
    """
    - script.run:
        connections: [github{+, gmail+}]
        source: |
          import { HubClient } from "../hub.mjs";
          export default () => HubClient.fromEnv().tools.invoke("gmail.list_messages", {});
    """,
)


@when(ScriptRun)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report providers and hosts that a script uses and its step does not grant."""
    for parsed in parsed_scripts(analysis, faultless=True):
        yield from _hub(analysis, parsed)
        yield from _hosts(parsed)


def _hub(analysis: Analysis, parsed: ParsedScript) -> Iterator[Diagnostic]:
    """Report a script's Hub calls that its step's `connections` do not cover."""
    granted = parsed.config.get("connections")
    if not granted:
        for span in parsed.script.hub_clients[:1]:
            message = "this throws, because the step grants no `connections`"
            advice = "list the providers that the script calls, as in `connections: [gmail]`"
            yield NOT_GRANTED.formerly("hub_without_connections").at(
                parsed.in_file(span), message, advice
            )
    elif not any("${" in name for name in granted):
        first_calls = {provider_of(each.path): each for each in reversed(parsed.script.tool_calls)}
        for provider, call in first_calls.items():
            if "." in call.path and not grants_for(provider, granted, analysis.environment.catalog):
                message = f"the step does not grant {quote(provider)}, so the Hub refuses this call"
                advice = f"add {quote(provider)} to `connections`"
                yield NOT_GRANTED.formerly("script_tool_not_granted").at(
                    parsed.in_file(call.span), message, advice
                )


def _hosts(parsed: ParsedScript) -> Iterator[Diagnostic]:
    """Report the hosts that a script fetches and may not reach."""
    allowed = set(parsed.config["egress"]["allowDomains"] if "egress" in parsed.config else ())
    for host, span in parsed.script.fetched_hosts:
        if parsed.config.get("execution") == "isolate":
            message, advice = "an isolate has no network", "remove `execution`"
        elif host in allowed or may_be_default_host(host):
            continue
        else:
            allowed.add(host)  # One finding for each host is enough.
            message = f"the sandbox may not reach {quote(host)}"
            advice = "add it to `egress.allowDomains`"
        yield NOT_GRANTED.formerly("host_not_allowed").at(parsed.in_file(span), message, advice)
