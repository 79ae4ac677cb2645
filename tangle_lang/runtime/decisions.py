"""A decision is settled by the first of: a direct answer, a channel, a line, or its timeout."""

from collections.abc import Iterator

from tangle_lang.base.times import duration_text, milliseconds
from tangle_lang.base.values import Json, as_text
from tangle_lang.base.wording import listing, quote
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path
from tangle_lang.ir.program import Action, Template
from tangle_lang.runtime import hub, placeholders
from tangle_lang.runtime.context import Context
from tangle_lang.runtime.engine.clock import NEVER, Process
from tangle_lang.runtime.inbox import PassedOver
from tangle_lang.runtime.lines import LineQuestion
from tangle_lang.runtime.results import Call, Failure, brief
from tangle_lang.runtime.scenario import Answer, Delivery
from tangle_lang.runtime.waits import require_match, require_source


def question(action: Action, context: Context) -> Json:
    """The expanded config, but for `resolve.match`, which needs the handle of a posted message."""
    plain = [each for each in action.templates if each.at[0] != "notify" and not _in_match(each)]
    config = context.expand(action.config, plain)
    asked = {key: config[key] for key in ("title", "prompt", "options") if key in config}
    posts = [each for each in action.templates if each.at[0] == "notify"]
    return context.with_roots(decision=asked).expand(config, posts) if posts else config


def decide(action: Action, call: Call, context: Context) -> Process[Json]:
    world, config = context.world, call.input
    matches = _post(action, call, context)
    expiry = NEVER
    if "timeout" in config and config["onTimeout"] != "wait":
        expiry = call.at + (milliseconds(config["timeout"]) or 0)
    line = _ask_on_line(call, context)
    direct = _direct_answer(call, context)
    direct_at = call.at + direct.after if direct else NEVER

    def take(delivery: Delivery) -> Answer:
        if delivery.kind == "line" and line:
            answer, via = line.answer(delivery), "line"
        else:
            answer, via = _channel_answer(config, matches, delivery, context), "channel"
        call.details["resolvedVia"] = via
        return answer

    answer = yield from world.inbox.wait(min(direct_at, expiry), take)
    if line:
        line.close(world.inbox, world.clock.now)
    if not answer and direct and direct_at <= expiry:
        answer, call.details["resolvedVia"] = direct, "answer"
    if answer:
        note = {} if answer.note is None else {"note": answer.note}
        return {"choice": answer.choice, **note, "timedOut": False}
    if config["onTimeout"] == "fail":
        waited = duration_text(expiry - call.at)
        raise Failure("DECISION_TIMEOUT", f"timed out after {waited} with no answer")
    call.details["resolvedVia"] = "timeout"
    return {"choice": config["default"], "timedOut": True}


def _in_match(template: Template) -> bool:
    return template.at[:2] == ("resolve", "match")


def _direct_answer(call: Call, context: Context) -> Answer | None:
    world, options = context.world, call.input["options"]
    answer = world.answer(context.visit.step)
    has_own_way = world.scenario.events and ("resolve" in call.input or "line" in call.input)
    if answer is None and world.options.ask and not has_own_way:
        answer = world.options.ask(call.input, world.outermost)
    if answer and answer.choice is not None and answer.choice not in options:
        context.note(f"the answer {quote(answer.choice)} is none of {listing(options, 'or')}")
    return answer if answer and answer.choice in options else None


def _ask_on_line(call: Call, context: Context) -> LineQuestion | None:
    if "line" not in call.input:
        return None
    if not (call.input["line"]["id"].startswith("lin_") and call.input["line"]["member"]):
        context.note("`line` does not expand to a line and a member, so no text was sent")
        return None
    line = LineQuestion(call, context)
    call.details["line"] = line.record
    return line


def _post(action: Action, call: Call, context: Context) -> list[Json]:
    """Posts the question. Gives `resolve.match` once for each message that has a handle."""
    templates = [each for each in action.templates if _in_match(each)]
    trigger = context.roots["trigger"]
    configs = []
    for handle in list(_handles(action, call, context)):
        own = trigger if isinstance(trigger, dict) else {}
        scope = context.with_roots(trigger={**own, "transport": {"handle": handle}})
        configs.append(scope.expand(call.input, templates))
    call.input = configs[0] if configs else call.input
    return [config["resolve"]["match"] for config in configs if "resolve" in config]


def _handles(action: Action, call: Call, context: Context) -> Iterator[Json]:
    """A post that fails leaves the run parked, since the question can be answered elsewhere."""
    for position, target in enumerate(call.input.get("notify", ())):
        post = {"path": target["path"], "input": target.get("input", {})}
        call.details.setdefault("posts", []).append(post)
        expanded = [each.at[2:] for each in action.templates if each.at[:2] == ("notify", position)]
        try:
            hub.admit_step(target, expanded, context.world)
            post["handle"] = _handle(target, position, context)
        except Failure as failure:
            post["error"] = failure.message
            context.note(f"the question was not posted with `{target['path']}`: {failure}")
        if post.get("handle"):
            yield post["handle"]


def _handle(target: Json, position: int, context: Context) -> Json:
    world, step, fields = context.world, context.visit.step, target.get("handle", {})
    mock = world.mock([f"{step}.{position}", step]) or world.hub_mock(target["path"])
    if mock and mock.error is not None:
        raise Failure("STEP_FAILED", mock.error)
    if not (mock and mock.has_output):
        return {name: placeholders.marked(f"{step}.{name}") for name in fields}
    handle = {name: _result_field(mock.output, as_text(at)) for name, at in fields.items()}
    if absent := [fields[name] for name, value in handle.items() if value is MISSING]:
        context.note(f"the result of `{target['path']}` has no {listing(absent)} for `handle`")
        return None
    return handle


def _result_field(result: Json, where: str) -> Json:
    if isinstance(result, dict) and where in result:
        return result[where]
    return _read(f"result.{where}", {"result": result})


def _read(written: str, roots: dict[str, Json]) -> Json:
    path = parse_path(written)
    return Evaluator(roots).read(path) if isinstance(path, Path) else MISSING


def _channel_answer(
    config: Json, matches: list[Json], delivery: Delivery, context: Context
) -> Answer:
    if not matches:
        raise PassedOver(f"`{context.key}` had no posted message that an event could answer")
    resolve, roots = config["resolve"], {"trigger": delivery.as_trigger}
    require_source(resolve, delivery, context)
    _require_any(matches, delivery, context)
    actor = _read(resolve["actor"], roots)
    if actor is MISSING or as_text(actor) not in resolve["approvers"]:
        raise PassedOver(f"its actor, {brief(actor)}, is not an approver of `{context.key}`")
    said = _read(resolve["answer"]["from"], roots)
    meanings = resolve["answer"].get("map") or {option: option for option in config["options"]}
    if said is MISSING or as_text(said) not in meanings:
        raise PassedOver(f"its answer, {brief(said)}, is none of {listing(meanings, 'or')}")
    return Answer(meanings[as_text(said)])


def _require_any(matches: list[Json], delivery: Delivery, context: Context) -> None:
    for match in matches[:-1]:
        try:
            return require_match(match, delivery, context)
        except PassedOver:
            continue
    return require_match(matches[-1], delivery, context)
