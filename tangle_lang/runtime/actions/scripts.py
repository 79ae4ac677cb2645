"""`script.run`: runs the module in a sandbox, and lets others take turns between its calls."""

import zlib
from contextlib import closing

from tangle_lang.base.values import Json, as_text
from tangle_lang.runtime.actions.egress import open_hosts
from tangle_lang.runtime.actions.script_modules import Modules
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.events import ScriptEnded
from tangle_lang.runtime.engine.requests import Process, Reply, Sleep, timed_out
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.sandbox.jobs import Dialogue, Job, ScriptEnding
from tangle_lang.runtime.sandbox.process import converse
from tangle_lang.runtime.storage import MAX_ARTIFACT_BYTES
from tangle_lang.semantic.tree import Action

_INLINE_LOG_BYTES = 64 * 1024
_MOST_SUSPENDED = 16
"""Each script that waits for its turn holds a process. Further ones run without a pause."""


def run_code(action: Action, call: Call, context: ActionContext) -> Process[Reply]:
    """Run a script. On the run's clock, only its calls of the Hub and of `fetch` take time."""
    run, job = context.run, _job(action, call, context)
    run.world.running_scripts += 1
    try:
        with closing((run.options.sandbox or converse)(job)) as dialogue:
            ending, owed = yield from _serve(dialogue, call, context)
    finally:
        run.world.running_scripts -= 1
    _keep_logs(ending.logs, call, context)
    run.emit(ScriptEnded(action, call, ending))
    if ending.floating:
        call.details["notAwaited"] = list(dict.fromkeys(each.name for each in ending.floating))
    if ending.timed_out:
        left = call.at + job.timeout_ms - run.clock.now
        return Reply("script", error=timed_out(job.timeout_ms), takes=left)
    if ending.error is None:
        return Reply("script", ending.output, takes=owed)
    if ending.line:
        call.details["sourceLine"] = _authored_line(action, ending.line, context)
    return Reply("script", error=Failure("SCRIPT_FAILED", ending.error), takes=owed)


def _serve(
    dialogue: Dialogue, call: Call, context: ActionContext
) -> Process[tuple[ScriptEnding, int]]:
    """Answer a script's calls. Return its ending, and the time that has yet to pass for them."""
    clock, modules = context.run.clock, Modules(call, context)
    takes_turns = context.run.world.running_scripts <= _MOST_SUSPENDED
    deadline, owed = call.at + call.input["timeoutMs"], 0
    result: Json | Failure = None
    while True:
        try:
            asked = dialogue.send(result)
        except StopIteration as stop:
            return stop.value, owed
        reply = yield from modules.answer(asked)
        result, owed = reply.error or reply.output, owed + reply.takes
        if clock.now + owed > deadline:
            return ScriptEnding(timed_out=True), 0
        # Only the state is shared, so a turn after any other instant call would change nothing.
        if takes_turns and (owed or asked.name.startswith("state.")):
            yield Sleep(clock.now + owed)
            owed = 0


def _job(action: Action, call: Call, context: ActionContext) -> Job:
    """Build the sandbox job for one call of a script action."""
    run, config = context.run, call.input
    # A rename or a new read must not change the random numbers, and with them a pin.
    scripts = [each for each in run.program.actions if each.kind == action.kind]
    visits = len(run.result.steps[call.id.step].timeline)
    which_call = run.id, scripts.index(action), visits, call.id.part, call.attempt
    return Job(
        source=config["source"],
        timeout_ms=config["timeoutMs"],
        hosts=open_hosts(action, call, context),
        seed=zlib.crc32(repr(which_call).encode()),
        settings={
            **({"input": config["input"]} if "input" in config else {}),
            "now": int(run.clock.moment.timestamp() * 1000),
            "hasConnections": bool(config.get("connections")),
            "maxArtifactBytes": MAX_ARTIFACT_BYTES,
        },
    )


def _keep_logs(logs: bytes, call: Call, context: ActionContext) -> None:
    """Store a script's logs on its call, and in an artifact if they are long."""
    call.details["logs"] = logs[:_INLINE_LOG_BYTES].decode(errors="replace")
    if len(logs) > _INLINE_LOG_BYTES:
        try:
            reference = context.run.artifacts.emit("logs.txt", logs, "text/plain")
            call.details["logsArtifact"] = reference
        except Failure as failure:
            context.note(f"only the first 64 KiB of the logs were kept: {failure}")


def _authored_line(action: Action, line: int, context: ActionContext) -> int:
    """Map a line of the expanded source to its line in `source`. Values may hold line breaks."""
    parts = next((each.parts for each in action.templates if each.at == ("source",)), ())
    added, seen = 0, 1
    for part in parts:
        text = part if isinstance(part, str) else as_text(context.evaluate(part))
        breaks = min(text.count("\n"), line - seen)
        seen += breaks
        added += 0 if isinstance(part, str) else breaks
    return line - added
