"""Where a workflow calls the Hub's tools, and where it names a provider or a connection."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.catalog.hub import BUILTIN, Tool, provider_of
from tangle_lang.model.markers import Role
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.tree import Action, Decision, IntegrationInvoke, ScriptRun
from tangle_lang.syntax.nodes import Node, Scalar

if TYPE_CHECKING:
    from tangle_lang.scripts import records

_POST_MESSAGE = Tool(
    "slack.chat.postMessage",
    "slack",
    input_schema={"properties": {"channel": {"type": "string"}, "text": {"type": "string"}}},
    builtin=True,
)
"""Only the platform's reference names this tool. It shows two inputs, and not which are needed."""


class ToolCall(NamedTuple):
    """An `integration.invoke`, or one of a decision's `notify` targets."""

    action: Action
    where: KeyPath
    """The path of `config` inside the action's own config."""
    config: Node
    path: Scalar

    @property
    def config_path(self) -> KeyPath:
        return (*self.action.path, self.action.kind, *self.where)

    @property
    def provider(self) -> str:
        return provider_of(self.path.value)

    @property
    def acts_as_app(self) -> bool:
        return self.action.setting("identity") == "app"


def tool_calls(analysis: Analysis) -> Iterator[ToolCall]:
    """Yield the calls whose path is well formed and holds no expression."""
    source_map = analysis.source_map
    for action in (*analysis.written_as(IntegrationInvoke), *analysis.written_as(Decision)):
        for where, config in _configs(action, source_map[action].config):
            path = source_map.text(action, *where, "path")
            if path and "${" not in path.value:
                yield ToolCall(action, where, config, path)


def _configs(action: Action, config: Node) -> list[tuple[KeyPath, Node]]:
    if action.is_written_as(Decision):
        return [(("notify", at), node) for at, node in enumerate(config.elements("notify"))]
    return [((), config)]


def script_calls(analysis: Analysis) -> "Iterator[tuple[Scalar, records.ToolCall]]":
    """Yield each `hub.tools.invoke` whose path is a literal, with the script that holds it."""
    for script in analysis.written_as(ScriptRun):
        code = analysis.source_map.text(script, "source")
        if code and "invoke" in code.value:
            from tangle_lang.scripts.analysis import analyze_script

            calls = analyze_script(code.value).tool_calls
            yield from ((code, call) for call in calls if "${" not in call.path)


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
    return _POST_MESSAGE if path == _POST_MESSAGE.path else BUILTIN.tool(path)
