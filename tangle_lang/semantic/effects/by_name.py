"""Which actions change something outside the run."""

import re

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.catalog.hub import BUILTIN
from tangle_lang.catalog.keys import words
from tangle_lang.semantic.tree import (
    Action,
    AgentRun,
    IntegrationInvoke,
    LineSend,
    Notify,
    WorkflowRun,
)

# The Hub does not say which tools write, so a tool that we do not know is judged by its verb.
_READING = lazy_pattern("get|list|search|find|read|fetch|lookup|check|download|query")
_WRITING = lazy_pattern(
    "add|approve|archive|assign|cancel|charge|close|create|delete|deploy|dispatch|insert|invite"
    "|merge|move|post|publish|put|refund|remove|reply|send|set|submit|trigger|update|upload"
    "|upsert|write"
)


def tool_writes(path: str) -> bool:
    if tool := BUILTIN.tool(path):
        return bool(tool.writes)
    return _has_verb(path, _WRITING) and not _has_verb(path, _READING)


def tool_reads(path: str) -> bool:
    """Whether it only reads. A tool whose name leaves that open neither reads nor writes."""
    if tool := BUILTIN.tool(path):
        return not tool.writes
    return _has_verb(path, _READING) and not _has_verb(path, _WRITING)


def _has_verb(path: str, verbs: re.Pattern[str]) -> bool:
    return any(verbs.fullmatch(word) for word in words(path.partition(".")[2]))


def writes(action: Action) -> bool:
    """Whether an action surely changes something outside the run."""
    if isinstance(action, IntegrationInvoke):
        return tool_writes(action.config["path"])
    if isinstance(action, AgentRun):
        return action.pushes
    return isinstance(action, Notify | WorkflowRun | LineSend)
