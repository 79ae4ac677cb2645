"""Where a workflow calls the Hub's tools, and where it names a provider or a connection."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.values import Json
from tangle_lang.catalog.hub import BUILTIN, Tool, provider_of
from tangle_lang.model.markers import Role
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import Action, Decision, IntegrationInvoke, ScriptRun
from tangle_lang.syntax.nodes import Node, Scalar
from tangle_lang.syntax.offsets import span_in

if TYPE_CHECKING:
    from tangle_lang.scripts import records
    from tangle_lang.semantic.effects import Effect


class ConfiguredCall(NamedTuple):
    """An `integration.invoke`, or one of a decision's `notify` targets."""

    action: Action
    where: KeyPath
    """The path of the call inside the action's own config."""
    path: Placed
    input: Mapping[str, Json]
    acts_as_app: bool
    node: Node
    """The YAML of the call, for positions."""

    @property
    def config_path(self) -> KeyPath:
        """Return the call's key path from the top of the workflow."""
        return (*self.action.path, self.action.kind, *self.where)

    @property
    def provider(self) -> str:
        """Return the provider of the tool that is called."""
        return provider_of(self.path.value)


def tool_calls(analysis: Analysis) -> Iterator[ConfiguredCall]:
    """Yield the calls whose path is well formed and holds no expression."""
    for action, config in analysis.configs_of(IntegrationInvoke):
        as_app = config.get("identity") == "app"
        yield from _call(analysis, action, (), config["path"], config.get("input", {}), as_app)
    for action, decision in analysis.configs_of(Decision):
        for index, post in enumerate(decision.get("notify", ())):
            where = ("notify", index)
            yield from _call(analysis, action, where, post["path"], post.get("input", {}), False)


def _call(
    analysis: Analysis, action: Action, where: KeyPath, path: str, given: Json, as_app: bool
) -> Iterator[ConfiguredCall]:
    """Yield one call, unless its path has a fault or holds an expression."""
    placed = analysis.source_map.place(action, path, *where, "path")
    node = analysis.source_map[action].config.find(*where)
    if placed and node and "${" not in path:
        yield ConfiguredCall(action, where, placed, given, as_app, node)


def script_calls(analysis: Analysis) -> "Iterator[tuple[Placed, records.ToolCall]]":
    """Yield each `hub.tools.invoke` whose path is a literal, with the script that holds it."""
    for script, config in analysis.configs_of(ScriptRun):
        code = analysis.source_map.place(script, config["source"], "source")
        if code and "invoke" in code.value:
            from tangle_lang.scripts.analysis import analyze_script

            calls = analyze_script(code.value).tool_calls
            yield from ((code, call) for call in calls if "${" not in call.path)


def span_of(analysis: Analysis, effect: "Effect") -> Span:
    """Return where an effect of the analysed workflow is written."""
    code = analysis.source_map.text(effect.action, *effect.at)
    if code and effect.span:
        return span_in(analysis.source, code, *effect.span)
    return analysis.source_map.span(effect.action, *effect.at)


def providers_named(analysis: Analysis) -> Iterator[tuple[KeyPath, Scalar]]:
    """Yield the providers of triggers, waits, decisions and grants. A grant may name an id."""
    for path, node, shape in analysis.validation.marked:
        name = node.text() if shape.role is Role.PROVIDER else None
        if name and "${" not in name.value and path not in analysis.validation.faulty:
            yield path, name


def described_tool(environment: Environment, path: str) -> Tool | None:
    """Return the tool if its inputs are known, from the catalog or the built-in list."""
    tool = environment.catalog.tool(path)
    if tool and tool.input_schema is not None:
        return tool
    if environment.catalog.rules_out(path):
        return None
    return BUILTIN.tool(path) or _partly_known(path)


def _partly_known(path: str) -> Tool | None:
    """Describe a tool of which only some inputs are known, or return None."""
    from tangle_lang.catalog.tool_facts import tool_facts

    if not (inputs := tool_facts().partly_known_tools.get(path)):
        return None
    schema = {"properties": {name: {"type": kind} for name, kind in inputs.items()}}
    return Tool(path, provider_of(path), input_schema=schema, builtin=True)
