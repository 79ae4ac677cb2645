"""What is known of the Hub: the user's connections, and the tools that a step can invoke."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from tangle_lang.base.values import Json

Policy = Literal["allow", "ask", "deny", "unknown"]


class Tool(NamedTuple):
    path: str
    provider: str
    description: str = ""
    policy: Policy = "unknown"
    input_schema: Json | None = None
    output_schema: Json | None = None
    writes: bool | None = None
    """None when it is unknown. The Hub's replies do not say."""
    builtin: bool = False
    """Whether it comes from our own list, which lags the Hub and so makes no fault certain."""
    needs_connection: bool = True
    """Whether its provider must be connected."""


class Connection(NamedTuple):
    id: str
    provider: str
    status: str
    """`active`, `revoked`, `unhealthy` or `reconnect_required`."""


class Provider(NamedTuple):
    tools: Mapping[str, Tool]
    tool_count: int | None = None
    """How many tools the Hub says that the provider has."""
    not_found: Collection[str] = ()
    """Paths that the Hub was asked to describe, and did not know."""
    outputs: Mapping[str, Json] = {}
    """The shape of what each tool returned in recorded runs."""


def provider_of(path: str) -> str:
    """Return the provider of a tool's path: the part before the first dot."""
    return path.partition(".")[0]


class Catalog:
    """The Hub's providers and tools, and the user's connections."""

    def __init__(
        self,
        providers: Mapping[str, Provider],
        connections: Sequence[Connection] | None = None,
        *,
        builtin: bool = False,
    ) -> None:
        self._providers = providers
        self.connections = connections
        """None when they were never recorded."""
        self.builtin = builtin

    def providers(self) -> Sequence[str]:
        """List the names of the catalog's providers."""
        return list(self._providers)

    def tool(self, path: str) -> Tool | None:
        """Return the tool with this path, or None."""
        return self._provider(provider_of(path)).tools.get(path)

    def recorded_output(self, path: str) -> Json | None:
        """Return what was recorded of a tool's output, or None."""
        return self._provider(provider_of(path)).outputs.get(path)

    def tool_paths(self, provider: str) -> Sequence[str]:
        return list(self._provider(provider).tools)

    def lists_all_tools_of(self, provider: str) -> bool:
        """Tell whether the catalog has every tool of a provider, so that no other can exist."""
        found = self._provider(provider)
        return bool(found.tools) and len(found.tools) == found.tool_count

    def rules_out(self, path: str) -> bool:
        """Tell whether the Hub is proved to have no such tool."""
        name = provider_of(path)
        found = self._provider(name)
        return path not in found.tools and (
            path in found.not_found or self.lists_all_tools_of(name)
        )

    def _provider(self, name: str) -> Provider:
        """Return the named provider, or an empty one if it is unknown."""
        return self._providers.get(name) or Provider({})


# Each tool's inputs, with `*` after those that it requires.
_READS = {
    "github.activity.checkStarred": "owner* repo*",
    "github.issues.get": "owner* repo* issue_number*",
    "github.issues.list": "owner* repo* state labels sort direction per_page",
    "github.issues.listComments": "owner* repo* issue_number* per_page page",
    "github.issues.search": "q* per_page",
    "github.orgs.checkMembership": "org* user*",
    "github.pulls.get": "owner* repo* pull_number*",
    "github.pulls.list": "owner* repo* state sort direction per_page",
    "github.pulls.listFiles": "owner* repo* pull_number* per_page page",
    "github.pulls.listReviewComments": "owner* repo* pull_number* per_page page",
    "github.pulls.listReviews": "owner* repo* pull_number* per_page page",
    "github.repos.getReadme": "owner* repo*",
    "github.repos.listBranches": "owner* repo* per_page page",
    "github.repos.listCommits": "owner* repo* author per_page",
    "github.repos.listLabels": "owner* repo* per_page page",
    "github.repositories.get": "owner* repo*",
    "github.search.code": "q* per_page",
    "github.users.checkFollowing": "target*",
    "github.users.getAuthenticated": "",
    "gmail.list_messages": "labelIds query maxResults pageToken",
    "gmail.read_message": "id*",
    "slack.download_file": "file_id*",
    "slack.list_channels": "types limit",
    "slack.lookup_user": "email*",
}
_WRITES = {
    "github.issues.create": "owner* repo* title* body labels",
    "github.issues.createComment": "owner* repo* issue_number* body*",
    "github.issues.update": "owner* repo* issue_number* title body state",
    "github.pulls.create": "owner* repo* title* head* base* body draft",
    "github.pulls.merge": "owner* repo* pull_number* commit_title merge_method",
    "github.pulls.reviews.create": "owner* repo* pull_number* event* body",
    "gmail.send": "to* subject* body* cc bcc replyTo html",
    "gmail.send_reply": "threadId* body* replyAll cc",
    "gmail.watch_label": "labelIds topicName* labelFilterAction",
    "slack.add_reaction": "channel* timestamp* name*",
    "slack.delete_message": "channel* ts*",
    "slack.post_in_thread": "channel* thread_ts* text blocks",
    "slack.post_message": "channel* text blocks",
    "slack.update_message": "channel* ts* text blocks",
    "slack.upload_file": "channels* filename* content* title initial_comment",
}
_TYPES: dict[str, str | list[str]] = {
    **dict.fromkeys(["issue_number", "limit", "maxResults", "page", "per_page"], "integer"),
    **dict.fromkeys(["bcc", "blocks", "cc", "channels", "labelIds"], "array"),
    **dict.fromkeys(["draft", "html", "replyAll"], "boolean"),
    "pull_number": "integer",
    "to": ["string", "array"],
}
"""The inputs that are not text. `labels` is text in a search, and a list in a write."""
_CHOICES = {
    "github.issues.update": {"state": ["open", "closed"]},
    "github.pulls.merge": {"merge_method": ["merge", "squash", "rebase"]},
    "github.pulls.reviews.create": {"event": ["APPROVE", "REQUEST_CHANGES", "COMMENT"]},
}
"""GitHub's own API fixes these, whatever the Hub adds."""


def _builtin_tool(path: str, inputs: list[str]) -> Tool:
    """Build a built-in tool from its input names, where `*` marks a required one."""
    types = {**_TYPES, "labels": "array"} if path in _WRITES else _TYPES
    names = [name.rstrip("*") for name in inputs]
    properties: dict[str, Json] = {name: {"type": types.get(name, "string")} for name in names}
    for name, choices in _CHOICES.get(path, {}).items():
        properties[name]["enum"] = choices
    schema = {
        "properties": properties,
        "required": [name.rstrip("*") for name in inputs if name.endswith("*")],
    }
    return Tool(path, provider_of(path), input_schema=schema, writes=path in _WRITES, builtin=True)


def _builtin_catalog() -> Catalog:
    """Build the catalog of the built-in tools."""
    tools: dict[str, dict[str, Tool]] = {}
    for path, inputs in sorted((_READS | _WRITES).items()):
        tools.setdefault(provider_of(path), {})[path] = _builtin_tool(path, inputs.split())
    return Catalog({name: Provider(listed) for name, listed in tools.items()}, builtin=True)


BUILTIN = _builtin_catalog()
"""The tools that Tangle's public source names. The live Hub has more, and more inputs."""
