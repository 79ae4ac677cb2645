"""Runs an agent in a sandbox of its own, with `tangle sandbox` and `tangle agent prompt`."""

import json
import math
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tangle_lang.base.values import Json
from tangle_lang.catalog.replies import NAME
from tangle_lang.platform import command
from tangle_lang.platform.errors import PlatformError, one_line
from tangle_lang.platform.replies import object_in, require_success, result_of, unknown_reply
from tangle_lang.runtime.engine.requests import timed_out
from tangle_lang.runtime.hosts.platform import AgentTask, Completion

SANDBOX_SECONDS = 180
GRACE_SECONDS = 10
"""How long after the step's timeout `tangle` may take to report it."""

_REMEDIES = {
    "blocked_on_approval": "see what it asked for with `tangle hub approvals list`",
    "awaiting_question": "put the answer in the prompt, since nobody can reply here",
}


def run_agent(task: AgentTask, note: Callable[[str], None]) -> Completion:
    """The sandbox is deleted however the agent ends, also on an interrupt. Raises `Failure`."""
    sandbox = None
    try:
        with _interrupt_deferred():  # Or a sandbox could exist whose id we never learn.
            sandbox = _create(task)
        with TemporaryDirectory() as folder:
            return _prompt(sandbox, task, Path(folder, "profile.json"))
    finally:
        if sandbox:
            with _interrupt_deferred():
                _delete(sandbox, note)


def _create(task: AgentTask) -> str:
    options = [*([("--git-url", task.git_url)] if task.git_url else []), ("--json", None)]
    arguments = command.arguments_of(["sandbox", "create"], [], options)
    try:
        finished = command.run(arguments, "`tangle sandbox create`", SANDBOX_SECONDS, detached=True)
        sandbox = result_of(finished).get("id")
        if not isinstance(sandbox, str) or not NAME.fullmatch(sandbox):
            raise unknown_reply(finished, "has no `id`")
    except PlatformError as error:
        if error.code in ("NO_ANSWER", "UNKNOWN_REPLY"):
            remedy = "a sandbox may have been left running, which `tangle sandbox list` shows"
            raise PlatformError(error.code, error.problem, remedy) from None
        raise
    return sandbox


def _prompt(sandbox: str, task: AgentTask, profile_file: Path) -> Completion:
    options: list[tuple[str, str | None]] = [("--model", task.model)] if task.model else []
    options += [("--harness", task.harness), ("-t", str(task.time_limit))]
    if task.profile:
        profile_file.write_text(json.dumps(task.profile))
        options.append(("--profile", os.fspath(profile_file)))
    options += [("--skills", _skill_id(each)) for each in task.skills]
    options += [("--connection", _grant(each)) for each in task.connections]
    options.append(("--json", None))
    arguments = command.arguments_of(["agent", "prompt"], [sandbox, task.prompt], options)
    seconds = task.time_limit / 1000 + GRACE_SECONDS
    try:
        return _completion(command.run(arguments, "`tangle agent prompt`", seconds))
    except PlatformError as error:
        raise timed_out(task.time_limit) if error.code == "NO_ANSWER" else error from None


def _skill_id(skill: str) -> str:
    """`--skills` also takes a local file, which a workflow or its trigger must never upload."""
    if not NAME.fullmatch(skill) or os.path.lexists(skill):
        problem = f"`tangle` would take the skill `{one_line(skill)}` for a local file"
        raise PlatformError("INPUT_NOT_SENDABLE", problem, "run from another folder, or mock it")
    return skill


def _grant(connection: str) -> str:
    """An expression could give `*`, which would grant every connection that the user has."""
    if not NAME.fullmatch(connection) or ":" in connection:
        problem = f"`{one_line(connection)}` is neither a provider nor a connection's id"
        raise PlatformError("INPUT_NOT_SENDABLE", problem, "check the step's `connections`")
    return f"{connection}:*"


def _completion(finished: command.Finished) -> Completion:
    reply = object_in(finished.stdout) or {}
    usage, cost = reply.get("usage"), reply.get("costUsd")
    cost = cost if isinstance(cost, int | float) and 0 <= cost < math.inf else None
    if reply.get("success") is False and not isinstance(reply.get("error"), dict):
        return Completion("", usage, cost, error=_agent_error(reply))
    require_success(finished)
    if not isinstance(reply.get("response"), str):
        raise unknown_reply(finished, "has no `response`")
    return Completion(reply["response"], usage, cost)


def _agent_error(reply: Json) -> PlatformError:
    status = one_line(reply.get("status") or "failed")
    problem = f"the agent ended as `{status}`"
    problem += f" ({one_line(reply['error'])})" if reply.get("error") else ""
    remedy = _REMEDIES.get(status, "check the step's prompt, model and harness")
    return PlatformError(one_line(reply.get("errorCode") or "AGENT_FAILED"), problem, remedy)


def _delete(sandbox: str, note: Callable[[str], None]) -> None:
    arguments = ["sandbox", "delete", sandbox, "--force"]
    name = f"`tangle {' '.join(arguments)}`"
    try:
        require_success(command.run(arguments, name, SANDBOX_SECONDS, detached=True))
    except PlatformError as error:
        note(f"the sandbox was not deleted and may still be billed ({error.problem}); run {name}")


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Holds an interrupt back until the block has ended. A second one takes effect at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []

    def hold(number: int, _frame: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    numbers = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    earlier = {number: signal.signal(number, hold) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
