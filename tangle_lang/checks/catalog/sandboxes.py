"""Calls of Hub tools from inside a sandbox: those that a script makes, or an agent is told to."""

import json
import re
from collections.abc import Iterator

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.catalog.hub import Tool
from tangle_lang.catalog.inputs import InputFault, input_faults
from tangle_lang.checks.catalog.inputs import input_finding, merged
from tangle_lang.checks.catalog.tools import tool_findings
from tangle_lang.checks.preconditions import (
    grants_connections,
    may_call_from_a_script,
    prompts_for_the_hub,
    when,
)
from tangle_lang.checks.scripts.access import NOT_GRANTED
from tangle_lang.checks.suggestions import Writer
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule
from tangle_lang.scripts.records import ToolArgument, ToolCall
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.hub_uses import described_tool, script_calls
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import AgentRun
from tangle_lang.syntax.editing import edit_value
from tangle_lang.syntax.offsets import span_in

TOOL_NEEDS_APPROVAL = Rule(
    "tool_needs_approval",
    "hint",
    "catalog",
    """A script calls a tool whose policy is `ask`, or an agent is told to. A call from a sandbox
    then waits for someone's approval. An `integration.invoke` runs outside the sandbox, and does
    not wait.""",
    needs="catalog",
)


@when(may_call_from_a_script, grants_connections, prompts_for_the_hub)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report faults in the Hub calls that scripts make, and that agents are told to make."""
    for code, call in script_calls(analysis):
        yield from _ScriptCall(analysis, code, call).findings()
    for agent in analysis.actions(AgentRun):
        yield from _ungranted(analysis, agent)
        if not analysis.environment.catalog.builtin:
            yield from _tools_in_prompt(analysis, agent)


def _ungranted(analysis: Analysis, agent: AgentRun) -> Iterator[Diagnostic]:
    """Report a `tangle hub exec` in a prompt whose provider the step does not grant."""
    if "hub exec" not in agent.config["prompt"].lower():
        return
    grants = agent.config.get("connections", [])
    prompt = analysis.source_map.place(agent, agent.config["prompt"], "prompt")
    if not prompt or not all(re.fullmatch(r"[a-z-]+", each) for each in grants):
        return  # A connection's id may be of any provider.
    order = r"(?im)(?:^|(?<!not )(?<!never )(?<!n't )\b(?:run|use|using|with|via|call):? )[ `-]*"
    for found in re.finditer(order + r"tangle hub exec ([a-z-]+)\.", prompt.value):
        if found[1] not in grants:
            span = span_in(analysis.source, prompt.node, *found.span(1))
            message = f"the step does not grant {quote(found[1])}, so the agent cannot call it"
            yield NOT_GRANTED.formerly("agent_tool_not_granted").at(
                span, message, "add it to `connections`"
            )
            return


def _tools_in_prompt(analysis: Analysis, agent: AgentRun) -> Iterator[Diagnostic]:
    """Report each tool that an agent's instructions name and that needs approval."""
    from tangle_lang.checks.agents.prompts import instructions

    for provider in agent.config.get("connections", ()):
        for text in instructions(analysis, agent):
            for found in re.finditer(rf"(?<![\w.]){re.escape(provider)}(\.[\w-]+)+", text.value):
                span = span_in(analysis.source, text, *found.span())
                yield from _approval(analysis.environment.tool(found[0]), span)


def _approval(tool: Tool | None, span: Span) -> Iterator[Diagnostic]:
    """Report a tool whose policy makes a call from a sandbox wait for approval."""
    if tool and tool.policy == "ask":
        message = f"a call of {quote(tool.path)} from a sandbox waits for someone's approval"
        yield TOOL_NEEDS_APPROVAL.at(span, message, "make the call in an `integration.invoke` step")


class _ScriptCall:
    """One `hub.tools.invoke`. Its connection is judged where the step grants it."""

    def __init__(self, analysis: Analysis, code: Placed, call: ToolCall) -> None:
        self._environment = analysis.environment
        self._source = analysis.source
        self._code = code
        self._call = call
        self._arguments: dict[KeyPath, ToolArgument] = {}
        self._unknown: set[KeyPath] = set()

    def findings(self) -> Iterator[Diagnostic]:
        """Report what is wrong with the call's tool and its input."""
        path, span, given, *_ = self._call
        yield from tool_findings(self._environment, path, self._in_file(span), self._writer(span))
        yield from _approval(self._environment.tool(path), self._in_file(span))
        if tool := described_tool(self._environment, path):
            value = self._value(given, ()) if given else {}
            faults = input_faults(tool, value, templated=True, unchecked=self._unknown)
            yield from map(self._placed, merged([each for each in faults if self._is_sure(each)]))

    def _value(self, argument: ToolArgument, path: KeyPath) -> Json:
        """Turn a script's argument to a tool into JSON, and record which parts are not literals."""
        self._arguments[path] = argument
        if argument.fields is not None:
            return {key: self._value(each, (*path, key)) for key, each in argument.fields.items()}
        if argument.items is not None:
            return [self._value(each, (*path, at)) for at, each in enumerate(argument.items)]
        if not argument.is_literal:
            self._unknown.add(path)
        return argument.value

    def _is_sure(self, fault: InputFault) -> bool:
        """Tell whether a fault is certain, since a spread may supply what an object lacks."""
        place = self._arguments.get(fault.path if fault.kind == "invalid" else fault.path[:-1])
        return not (place and place.is_open) or fault.mistyped

    def _placed(self, fault: InputFault) -> Diagnostic:
        """Report a fault in the input at the key or value that it concerns."""
        argument = self._arguments.get(fault.path)
        if argument and fault.kind == "unknown" and (key := argument.key_span):
            is_shorthand = key == argument.span
            return input_finding(fault, self._in_file(key), self._key_writer(key, is_shorthand))
        if argument and argument.is_literal:
            write = self._writer(argument.span)
            return input_finding(
                fault, self._in_file(argument.span), lambda v: write(json.dumps(v))
            )
        holder = argument or self._arguments.get(fault.path[:-1])
        return input_finding(
            fault, self._in_file((holder and holder.key_span) or self._call.span), None
        )

    def _key_writer(self, key: Span, is_shorthand: bool) -> Writer:
        """Return a function that makes the fix which renames an object's key."""
        write, written = self._writer(key), self._code.value[slice(*key)]
        is_quoted = self._code.value[key[0] - 1] in "\"'"

        def write_key(name: str) -> Fix | None:
            """Build the fix that renames a key, quoting it or expanding shorthand as needed."""
            name = name if is_quoted or name.isidentifier() else json.dumps(name)
            return write(f"{name}: {written}" if is_shorthand else name)

        return write_key

    def _writer(self, span: Span) -> Writer:
        """Return a function that makes the fix which replaces a span of the script."""

        def write(text: str) -> Fix:
            """Build an unsafe fix that writes text over a span of the script."""
            edits = edit_value(self._source, self._code.node, [Edit(span, text)])
            return Fix(f"Write {quote(text)}", edits, safe=False)

        return write

    def _in_file(self, span: Span) -> Span:
        """Convert a span in the script to one in the workflow's file."""
        return span_in(self._source, self._code.node, *span)
