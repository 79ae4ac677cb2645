"""Connections, tools, inputs and policies, against the user's catalog or the built-in facts."""

from collections.abc import Collection, Iterator, Sequence

from tangle_lang.base.source import KeyPath
from tangle_lang.base.wording import did_you_mean, listing, near_miss, quote, suggest
from tangle_lang.catalog.hub import BUILTIN, Catalog, Connection, Tool
from tangle_lang.catalog.inputs import InputFault, input_faults
from tangle_lang.catalog.providers import PROVIDERS
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.hub_uses import ToolCall, providers_named, tool_calls
from tangle_lang.semantic.tree import Unknown, UnknownStep
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Broken, Mapping, Scalar, descendants, key_at

MISSING_CONNECTION = Rule(
    "missing_connection",
    "error",
    "catalog",
    """Your catalog has no active connection for this provider or id. The platform refuses such a
    trigger when the workflow is saved, and such a step fails when it runs.""",
)
UNHEALTHY_CONNECTION = Rule(
    "unhealthy_connection",
    "warning",
    "catalog",
    """The connection was unhealthy when your catalog was synced. It may have recovered since.""",
)
SUSPECT_PROVIDER = Rule(
    "suspect_provider",
    "warning",
    "catalog",
    """A provider's name nearly spells a well-known one. With a catalog of your connections,
    `missing_connection` takes this rule's place.""",
    """
    on:
      provider_event: { connection: [-githbu-]{+github+}, event: push }
    """,
)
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
    """A tool's path nearly spells a known one. The list of known tools may be incomplete;
    `catalog sync` settles it.""",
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
INVALID_TOOL_INPUT = Rule(
    "invalid_tool_input",
    "error",
    "catalog",
    """A tool's input breaks the schema in your catalog, so the Hub refuses the call. A string
    that holds an expression satisfies any schema.""",
)
SUSPECT_TOOL_INPUT = Rule(
    "suspect_tool_input",
    "warning",
    "catalog",
    """A tool's input is probably wrong. A key nearly spells an optional one, a number is in
    quotes, or the built-in list of tools, which lags the Hub, requires a key that is missing.""",
    """
    - integration.invoke:
        path: slack.post_message
        input: { [-chanel-]{+channel+}: "#ops", text: Done }
    """,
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
    """Your Hub policy for this tool is `ask`, so a call may need someone's approval. It is only a
    hint because `ask` is the default for every tool that writes.""",
)

_WELL_KNOWN = sorted({*BUILTIN.providers(), *PROVIDERS})
_SYNC = "run `tangle-lang catalog sync`"


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    catalog = analysis.environment.catalog
    for path, name in providers_named(analysis):
        pinned = analysis.root.text(*path[:-1], "connection") if path[-2] == "source" else None
        if pinned and pinned.value and "${" not in pinned.value and catalog.connections:
            own = [each for each in catalog.connections if each.provider == name.value]
            yield from _connection(own, pinned.value, pinned, of=name.value)
        else:
            yield from _provider(catalog, name.value, name)
    for call in tool_calls(analysis):
        yield from _call(analysis, call)


def _provider(catalog: Catalog, name: str, node: Scalar) -> Iterator[Diagnostic]:
    """`node` holds the name, or a tool's path that starts with it."""
    if catalog.connections is not None:
        yield from _connection(catalog.connections, name, node)
    elif not _is_provider(catalog, name) and (meant := near_miss(name, _WELL_KNOWN)):
        message = f"we know no provider {quote(name)}"
        yield SUSPECT_PROVIDER.at(node.span, message, did_you_mean(meant), _swap(node, name, meant))


def _is_provider(catalog: Catalog, name: str) -> bool:
    return name in _WELL_KNOWN or name in catalog.providers()


def _connection(
    connections: Sequence[Connection], name: str, node: Scalar, of: str = ""
) -> Iterator[Diagnostic]:
    found = [each for each in connections if name in (each.provider, each.id)]
    statuses = {each.status for each in found}
    if not found:
        names = [known for each in connections for known in (each.provider, each.id)]
        meant = None if name in _WELL_KNOWN else near_miss(name, names)
        provider = of or ("PROVIDER" if name.startswith("hubconn_") else name.partition(":")[0])
        command = f"tangle hub connect {provider}"
        message = f"your catalog has no {of + ' ' if of else ''}connection {quote(name)}"
        advice = did_you_mean(meant, f"run {quote(command)}, then `tangle-lang catalog sync`")
        yield MISSING_CONNECTION.at(node.span, message, advice, _swap(node, name, meant))
    elif statuses <= {"revoked", "reconnect_required"}:
        state = "was revoked" if statuses == {"revoked"} else "must be connected again"
        advice = f"run `tangle hub connect {found[0].provider}`, then `tangle-lang catalog sync`"
        yield MISSING_CONNECTION.at(node.span, f"the connection {quote(name)} {state}", advice)
    elif "unhealthy" in statuses and "active" not in statuses:
        message = f"the connection {quote(name)} was unhealthy at the last sync"
        yield UNHEALTHY_CONNECTION.at(node.span, message, f"if it has recovered, {_SYNC}")


def _swap(node: Scalar, name: str, meant: str | None) -> Fix | None:
    return respell(node, meant and meant + node.value.removeprefix(name), safe=False)


def _call(analysis: Analysis, call: ToolCall) -> Iterator[Diagnostic]:
    catalog, path = analysis.environment.catalog, call.path.value
    tool = analysis.environment.tool(path)
    # The App's token stands in for the owner's connection, and so for its policies.
    if not call.acts_as_app and (not tool or tool.needs_connection):
        faults = list(_provider(catalog, call.provider, call.path))
        yield from faults
        if faults and not _is_provider(catalog, call.provider):
            return
    if fault := _wrong_path(catalog, call, tool):
        yield fault
        return
    if not catalog.builtin and (not tool or tool.builtin or tool.input_schema is None):
        message = f"your catalog does not describe {quote(path)}"
        yield UNSYNCED_TOOL.at(call.path.span, message, _SYNC)
    if tool and not call.acts_as_app:
        yield from _policy(tool, call.path)
    described = tool if tool and tool.input_schema is not None else BUILTIN.tool(path)
    if described and _has_readable_input(analysis, call):
        given = call.config.get("input")
        for each in _merged(input_faults(described, given.value if given else {}, templated=True)):
            yield _input_fault(call, each)


def _wrong_path(catalog: Catalog, call: ToolCall, tool: Tool | None) -> Diagnostic | None:
    path, known = call.path, catalog.tool_paths(call.provider)
    if catalog.rules_out(path.value):
        meant = suggest(path.value, known)
        search = f"`tangle hub tools search WORDS --provider {call.provider}` finds its tools"
        message = f"the Hub has no tool {quote(path.value)}"
        fix = respell(path, meant, safe=False)
        return UNKNOWN_TOOL.at(path.span, message, did_you_mean(meant, search), fix)
    known = [*known, *BUILTIN.tool_paths(call.provider)]
    if not tool and (meant := _misspelt_tool(path.value, known)):
        message = f"we know no tool {quote(path.value)}"
        fix = respell(path, meant, safe=False)
        return SUSPECT_TOOL.at(path.span, message, did_you_mean(meant), fix)
    return None


def _misspelt_tool(path: str, known: Collection[str]) -> str | None:
    """Sibling tools share most of their path, so only the segments that differ are weighed."""
    meant = near_miss(path, known) if known else None
    if meant is None:
        return None
    ours, theirs = path.split("."), meant.split(".")
    if len(ours) != len(theirs):
        return meant
    pairs = zip(ours, theirs, strict=True)
    return meant if all(a == b or near_miss(a, [b]) for a, b in pairs) else None


def _policy(tool: Tool, path: Scalar) -> Iterator[Diagnostic]:
    if tool.policy not in ("ask", "deny"):
        return
    advice = (
        f"run `tangle hub permissions set --connection {tool.provider} --action {tool.path} "
        "--decision allow`, then `tangle-lang catalog sync`"
    )
    if tool.policy == "deny":
        yield DENIED_TOOL.at(path.span, f"your Hub policy denies {quote(tool.path)}", advice)
    else:
        message = f"your Hub policy asks for approval of {quote(tool.path)}"
        yield TOOL_NEEDS_APPROVAL.at(path.span, message, advice)


def _has_readable_input(analysis: Analysis, call: ToolCall) -> bool:
    """An input that seems to lack something may only be misspelt, misplaced or cut short."""
    if not isinstance(call.action, Unknown):
        return True
    if isinstance(call.action.step, UnknownStep) or not call.config.get("input"):
        return False
    within = (*call.action.path, call.action.kind, *call.where)
    if any(fault[: len(within)] == within for fault in analysis.validation.faulty):
        return False
    return not any(isinstance(node, Broken) for _, node in descendants(call.config))


def _merged(faults: list[InputFault]) -> Iterator[InputFault]:
    """The inputs that one mapping lacks are one finding, since they share their place."""
    absent: dict[KeyPath, list[InputFault]] = {}
    for fault in faults:
        if fault.kind == "missing":
            absent.setdefault(fault.path[:-1], []).append(fault)
        else:
            yield fault
    for first, *others in absent.values():
        names = listing(each.path[-1] for each in (first, *others))
        message = first.message.replace(f"input {quote(first.path[-1])}", f"inputs {names}")
        yield first._replace(message=message, help="add them") if others else first


def _input_fault(call: ToolCall, fault: InputFault) -> Diagnostic:
    rule = INVALID_TOOL_INPUT if fault.certain else SUSPECT_TOOL_INPUT
    path = ("input", *(fault.path[:-1] if fault.kind == "missing" else fault.path))
    key, value = key_at(call.config, path), call.config.find(*path)
    if fault.kind == "invalid" and isinstance(value, Scalar) and value.start < value.end:
        key = value
    elif key is None and isinstance(value, Mapping) and value.keys:  # an item of a list
        key = next(iter(value.keys.values()))
    fix = respell(key, fault.meant, safe=False) if key else None
    return rule.at((key or value or call.path).span, fault.message, fault.help, fix)
