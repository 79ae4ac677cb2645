"""`tangle hub`: the questions that fill a catalog, and the tool calls of a live run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tangle_lang.base.redaction import redact
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import quote
from tangle_lang.catalog.replies import (
    NAME,
    OTHER_REMEDY,
    REMEDIES,
    HubError,
    HubReply,
    parse_reply,
)
from tangle_lang.catalog.store import CatalogError
from tangle_lang.catalog.sync import Ask
from tangle_lang.platform import command
from tangle_lang.platform.errors import MAY_HAVE_GONE_THROUGH, RUN_IT_YOURSELF, PlatformError
from tangle_lang.platform.replies import require_success, result_of, tool_result_of, without_notices
from tangle_lang.runtime.hosts.platform import ApprovalRequired

TIMEOUT_SECONDS = 60

_OUR_CODES = ("TANGLE_", "INPUT_", "NO_ANSWER", "UNKNOWN_REPLY")
_RUN_AGAIN = "run again, and approve the call when you are asked"
_CALL_REMEDIES = REMEDIES | {
    "HUB_INVALID_INPUT": "compare the input with what `tangle hub tools describe` shows",
    "HUB_TOKEN_EXPIRED": _RUN_AGAIN,
    "HUB_TOKEN_REPLAYED": _RUN_AGAIN,
    "HUB_TOKEN_REVOKED": _RUN_AGAIN,
    "HUB_TOKEN_ACTION_MISMATCH": _RUN_AGAIN,
    "HUB_APPROVAL_REQUIRED": "answer yes at a terminal, or use `tangle hub approvals approve`",
    "HUB_NOT_IMPLEMENTED": "use another tool, or mock this one",
}


def call_tool(tool: str, given: Json, connection: str | None, approve: bool) -> Json:
    """Call a Hub tool once, and return the provider's response. Raises `Failure`."""
    if not NAME.fullmatch(tool):
        problem = f"{quote(tool)} is not the path of a tool"
        raise PlatformError("HUB_NOT_FOUND", problem, _CALL_REMEDIES["HUB_NOT_FOUND"])
    options = [
        *([("--connection", connection)] if connection else []),
        *([("--approve", None)] if approve else []),
        ("--json", None),
    ]
    arguments = command.arguments_of(["hub", "exec"], [tool, compact_json(given)], options)
    try:
        finished = command.run(arguments, f"`tangle hub exec {tool}`", TIMEOUT_SECONDS)
        return tool_result_of(finished, _CALL_REMEDIES)
    except PlatformError as error:
        if error.code == "HUB_APPROVAL_REQUIRED":
            raise ApprovalRequired(
                error.code, error.message, error.problem, error.details
            ) from None
        if error.code == "NO_ANSWER":
            raise PlatformError(error.code, error.problem, MAY_HAVE_GONE_THROUGH) from None
        raise


def pending_approvals(tool: str) -> list[Json]:
    """Return the approvals that wait for a tool, or none if the Hub cannot say."""
    arguments = ["hub", "approvals", "list", "--json"]
    try:
        reply = result_of(command.run(arguments, "`tangle hub approvals list`", TIMEOUT_SECONDS))
    except PlatformError:
        return []
    listed = reply.get("approvals")
    approvals = [each for each in listed if isinstance(each, dict)] if type(listed) is list else []
    return [a for a in approvals if (a.get("actionPath"), a.get("status")) == (tool, "pending")]


@contextmanager
def asking() -> Iterator[Ask]:
    """Yield a function that runs `tangle hub` queries.

    Leaving the block kills the calls that other threads still wait for.
    """
    started: list[command.Process] = []
    try:
        yield partial(_ask, started)
    finally:
        for process in started:
            process.kill()


def _ask(started: list[command.Process], arguments: list[str]) -> HubReply:
    """Run one `tangle hub` query, and add its process to `started`."""
    name = f"`tangle hub {' '.join(arguments)} --json`"
    try:
        started.append(process := command.start(["hub", *arguments, "--json"]))
        return _catalog_reply(command.wait_for(process, name, TIMEOUT_SECONDS))
    except PlatformError as error:
        raise _catalog_error(error, name) from None


def _catalog_error(error: PlatformError, name: str) -> HubError:
    """Reword a platform error for the commands that fill a catalog."""
    problem, remedy = error.problem, error.remedy
    if error.code == "TANGLE_MISSING":
        remedy += ", or give saved replies to `tangle-lang catalog import`"
    elif not error.code.startswith(_OUR_CODES):
        problem = f"{name}: the Hub answered {quote(error.code)} ({problem})"
        remedy = OTHER_REMEDY if remedy == RUN_IT_YOURSELF else remedy
    return HubError(redact(problem), redact(remedy), error.code)


def _catalog_reply(finished: command.Finished) -> HubReply:
    """Parse the output of a finished Hub command, raising an error if it failed."""
    require_success(finished, REMEDIES)
    try:
        return parse_reply(without_notices(finished.stdout), f"the reply to {finished.name}")
    except CatalogError as error:
        raise HubError(str(error), RUN_IT_YOURSELF) from None
