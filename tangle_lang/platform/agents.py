"""Runs an agent in a sandbox of its own, with `tangle sandbox` and `tangle agent prompt`."""

import json
import math
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tangle_lang.base.interrupts import interrupt_deferred
from tangle_lang.base.values import Json, as_text
from tangle_lang.catalog.replies import NAME
from tangle_lang.platform import command
from tangle_lang.platform.errors import PlatformError, one_line
from tangle_lang.platform.replies import object_in, require_success, result_of, unknown_reply
from tangle_lang.runtime.engine.requests import timed_out
from tangle_lang.runtime.hosts.platform import AgentTask, ModelAnswer

SANDBOX_SECONDS = 180
GRACE_SECONDS = 10
"""How long after the step's timeout `tangle` may take to report it."""

Options = list[tuple[str, str | None]]

_RESOURCES = {"cpuCores": "--cpu", "memoryMB": "--memory", "diskGB": "--disk"}
_MAY_EXIST = r"(?i)NO_ANSWER|UNKNOWN_REPLY|NETWORK|PROVISION|time[d_ ]*out"
"""After such an error a sandbox may run all the same, as when `tangle` gave up waiting for it."""
_STOPPING = "stopping once the sandbox is deleted; interrupt again to stop waiting"
_REMEDIES = {
    "blocked_on_approval": "see what it asked for with `tangle hub approvals list`",
    "awaiting_question": "put the answer in the prompt, since nobody can reply here",
}


def run_agent(task: AgentTask, note: Callable[[str], None]) -> ModelAnswer:
    """Run an agent. Its sandbox is deleted however it ends, also on an interrupt."""
    name = f"tangle-lang-{os.urandom(6).hex()}"  # This finds a sandbox whose id we never learn.
    if size := task.sandbox.size:
        task = task._replace(sandbox=task.sandbox._replace(resources=_resources_of(size, note)))
    with TemporaryDirectory() as folder:
        options = _prompt_options(task, Path(folder, "profile.json"))
        prompting = partial(command.arguments_of, ["agent", "prompt"], options=options)
        creating = command.arguments_of(["sandbox", "create"], [], _create_options(task, name))
        for arguments in (creating, prompting([name, task.prompt])):
            command.require_sendable(arguments)  # Nothing is billed for a task that cannot start.
        sandbox: str | None = name
        try:
            with interrupt_deferred(partial(note, _STOPPING)):
                try:
                    sandbox = _create(creating)
                except PlatformError as error:
                    sandbox = (
                        name if re.search(_MAY_EXIST, f"{error.code} {error.problem}") else None
                    )
                    raise
            return _prompt(prompting([sandbox, task.prompt]), task.time_limit)
        finally:
            if sandbox:
                with interrupt_deferred(partial(note, _STOPPING)):
                    _delete(sandbox, note)


def _resources_of(size: str, note: Callable[[str], None]) -> dict[str, float]:
    """Ask for the figures of a named size, or note that the sandbox gets the default size."""
    name = "`tangle sandbox shapes`"
    try:
        reply = result_of(command.run(["sandbox", "shapes", "--json"], name, SANDBOX_SECONDS))
    except PlatformError:
        reply = {}
    presets = reply["presets"] if isinstance(reply.get("presets"), list) else []
    for preset in (each for each in presets if isinstance(each, dict) and each.get("name") == size):
        figures = preset["resources"] if isinstance(preset.get("resources"), dict) else preset
        if all(type(figures.get(key)) in (int, float) for key in _RESOURCES):
            return {key: figures[key] for key in _RESOURCES}
    note(f"{name} gave no figures for `size: {size}`, so the sandbox has the default size")
    return {}


def _create_options(task: AgentTask, name: str) -> Options:
    """List the options of `tangle sandbox create` for a task."""
    sandbox = task.sandbox
    given = {
        "--git-url": sandbox.git_url,
        "--git-ref": sandbox.git_ref,
        "--environment": sandbox.image,
        "--from-snapshot": sandbox.snapshot,
        **{flag: as_text(sandbox.resources.get(key)) for key, flag in _RESOURCES.items()},
        "--profile": sandbox.profile_id and _profile_id(sandbox.profile_id),
        "--backend": sandbox.profile_id and task.harness,
        "--name": name,
    }
    options: Options = [(flag, value) for flag, value in given.items() if value]
    options += [("--env", _assignment(*each)) for each in sandbox.env.items()]
    return [*options, ("--json", None)]


def _prompt_options(task: AgentTask, profile_file: Path) -> Options:
    """List the options of `tangle agent prompt`, and write any inline profile to its file."""
    options: Options = [("--model", task.model)] if task.model else []
    options += [("--harness", task.harness), ("-t", str(task.time_limit))]
    if task.profile:
        profile_file.write_text(json.dumps(task.profile))
        options.append(("--profile", os.fspath(profile_file)))
    options += [("--skills", _skill_id(each)) for each in task.skills]
    options += [("--connection", _grant(each)) for each in task.connections]
    return [*options, ("--json", None)]


def _create(arguments: list[str]) -> str:
    """Create a sandbox, and return its id."""
    finished = command.run(arguments, "`tangle sandbox create`", SANDBOX_SECONDS, detached=True)
    sandbox = result_of(finished).get("id")
    if not isinstance(sandbox, str) or not NAME.fullmatch(sandbox):
        raise unknown_reply(finished, "has no `id`")
    return sandbox


def _prompt(arguments: list[str], time_limit: int) -> ModelAnswer:
    """Prompt an agent, and return its answer."""
    seconds = time_limit / 1000 + GRACE_SECONDS
    try:
        return _completion(command.run(arguments, "`tangle agent prompt`", seconds))
    except PlatformError as error:
        raise timed_out(time_limit) if error.code == "NO_ANSWER" else error from None


def _assignment(name: str, value: str) -> str:
    """Return `NAME=value` for `--env`, or refuse an invalid name."""
    if not name or "=" in name:
        problem = f"`{one_line(name)}` cannot be the name of an environment variable"
        raise PlatformError("INPUT_NOT_SENDABLE", problem, "check the step's `env`")
    return f"{name}={value}"


def _profile_id(profile: str) -> str:
    """Return a profile's id, or refuse one that could name a local file.

    `--profile` also takes a file, which a workflow or its trigger must never upload.
    """
    if not NAME.fullmatch(profile) or profile.lower().endswith(".json") or os.path.isabs(profile):
        problem = f"`{one_line(profile)}` is not an id that `tangle` would take for a profile's"
        raise PlatformError("INPUT_NOT_SENDABLE", problem, "write the profile inline, or mock it")
    return profile


def _skill_id(skill: str) -> str:
    """Return a skill's id, or refuse one that could name a local file.

    `--skills` also takes a file, which a workflow or its trigger must never upload.
    """
    if not NAME.fullmatch(skill) or os.path.lexists(skill):
        problem = f"`tangle` would take the skill `{one_line(skill)}` for a local file"
        raise PlatformError("INPUT_NOT_SENDABLE", problem, "run from another folder, or mock it")
    return skill


def _grant(connection: str) -> str:
    """Return the `--connection` value that grants one connection, or refuse an invalid name.

    An expression could give `*`, which would grant every connection that the user has.
    """
    if not NAME.fullmatch(connection) or ":" in connection:
        problem = f"`{one_line(connection)}` is neither a provider nor a connection's id"
        raise PlatformError("INPUT_NOT_SENDABLE", problem, "check the step's `connections`")
    return f"{connection}:*"


def _completion(finished: command.Finished) -> ModelAnswer:
    """Read the agent's answer or error from what `tangle agent prompt` printed."""
    reply = object_in(finished.stdout) or {}
    usage, cost = reply.get("usage"), reply.get("costUsd")
    cost = cost if isinstance(cost, int | float) and 0 <= cost < math.inf else None
    has_failed = reply.get("success") is False or reply.get("error")
    if has_failed and not isinstance(reply.get("error"), dict):
        return ModelAnswer("", usage, cost, error=_agent_error(reply))
    try:
        require_success(finished)
    except PlatformError as error:
        return ModelAnswer("", usage, cost, error=error)
    if not isinstance(reply.get("response"), str):
        raise unknown_reply(finished, "has no `response`")
    return ModelAnswer(reply["response"], usage, cost)


def _agent_error(reply: Json) -> PlatformError:
    """Build the error, with a remedy, for an agent run that did not succeed."""
    status = one_line(reply.get("status") or "failed")
    problem = f"the agent ended as `{status}`"
    problem += f" ({one_line(reply['error'])})" if reply.get("error") else ""
    remedy = _REMEDIES.get(status, "check the step's prompt, model and harness")
    return PlatformError(one_line(reply.get("errorCode") or "AGENT_FAILED"), problem, remedy)


def _delete(sandbox: str, note: Callable[[str], None]) -> None:
    """Delete a sandbox, or note that it may still be billed."""
    arguments = ["sandbox", "delete", sandbox, "--force"]
    name = f"`tangle {' '.join(arguments)}`"
    try:
        require_success(command.run(arguments, name, SANDBOX_SECONDS, detached=True))
    except PlatformError as error:
        note(f"the sandbox was not deleted and may still be billed ({error.problem}); run {name}")
    except KeyboardInterrupt:
        note(f"the sandbox was not deleted and may still be billed; run {name}")
        raise
