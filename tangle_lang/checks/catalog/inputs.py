"""Inputs that break a tool's schema as they are written."""

from collections.abc import Iterator

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.wording import listing, quote
from tangle_lang.catalog.inputs import InputFault, input_faults
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.suggestions import Writer, offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.hub_uses import ConfiguredCall, described_tool, tool_calls
from tangle_lang.semantic.tree import Decision, IntegrationInvoke, Unknown, UnknownStep
from tangle_lang.syntax.nodes import Broken, Mapping, Scalar, descendants, key_at

INVALID_TOOL_INPUT = Rule(
    "invalid_tool_input",
    "error",
    "catalog",
    """A tool's input breaks the schema in your catalog, so the Hub refuses the call. A string
    that holds an expression is judged by `mismatched_input` instead.""",
    needs="catalog",
    fails_only_the_call=True,
)
SUSPECT_TOOL_INPUT = Rule(
    "suspect_tool_input",
    "warning",
    "catalog",
    """A tool's input is probably wrong. A key stands where the tool's own is absent, as `message`
    does for `text`; a number is in quotes; a body in HTML lacks `html: true`; an id or an emoji is
    not written as the provider takes it; or the built-in list of tools, which lags the Hub,
    requires a key that is missing.""",
    """
    - integration.invoke:
        path: slack.post_message
        input: { channel: "#ops", [-message-]{+text+}: Done }
    """,
    needs="catalog",
)


@when(IntegrationInvoke, Decision)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report tool inputs that break the tool's schema."""
    for call in tool_calls(analysis):
        tool = described_tool(analysis.environment, call.path.value)
        if tool and _has_readable_input(analysis, call):
            for fault in merged(input_faults(tool, dict(call.input), templated=True)):
                if not _is_cut_by_comment(analysis, call, fault):
                    yield used_at(analysis, call.config_path, _placed(call, fault))


def merged(faults: list[InputFault]) -> Iterator[InputFault]:
    """Make one fault of all the inputs that a mapping lacks, since they share their place."""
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


def input_finding(fault: InputFault, span: Span, write: Writer | None) -> Diagnostic:
    """Turn a fault in a tool's input into a finding, with fixes if `write` is given."""
    rule = INVALID_TOOL_INPUT if fault.certain else SUSPECT_TOOL_INPUT
    finding = rule.at(span, fault.message, fault.help)
    return offer(finding, fault.meant, fault.candidates, write) if write else finding


def _has_readable_input(analysis: Analysis, call: ConfiguredCall) -> bool:
    """Tell whether a call's input was read in full, so that it can be judged.

    In a faulty step, a key that seems absent may only be misspelt, misplaced or cut short.
    """
    if not isinstance(call.action, Unknown):
        return True
    if isinstance(call.action.step, UnknownStep) or not call.input:
        return False
    within = call.config_path
    if any(fault[: len(within)] == within for fault in analysis.validation.faulty):
        return False
    return not any(isinstance(node, Broken) for _, node in descendants(call.node))


def _is_cut_by_comment(analysis: Analysis, call: ConfiguredCall, fault: InputFault) -> bool:
    """Tell whether an input is null only because its value is a comment, as in `channel: #ops`.

    `text_cut_by_comment` reports that.
    """
    value = call.node.find("input", *fault.path)
    if not isinstance(value, Scalar) or value.start < value.end:
        return False
    rest = analysis.source.text[value.end : value.end + 80].lstrip(": \t")
    return fault.kind == "invalid" and rest.startswith("#") and rest[1:2].isalnum()


def _placed(call: ConfiguredCall, fault: InputFault) -> Diagnostic:
    """Report a fault in a call's input at the key or value that it concerns."""
    path = ("input", *(fault.path[:-1] if fault.kind == "missing" else fault.path))
    key, value = key_at(call.node, path), call.node.find(*path)
    if fault.kind == "invalid" and isinstance(value, Scalar) and value.start < value.end:
        return input_finding(fault, value.span, over_value(value))
    if key is None and isinstance(value, Mapping) and value.keys:  # It is an item of a list.
        key = next(iter(value.keys.values()))
    write = over_value(key) if key and fault.kind == "unknown" else None
    return input_finding(fault, (key or value or call.path).span, write)
