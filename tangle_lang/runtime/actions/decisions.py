"""A decision is settled by the first of: a direct answer, a channel, a line, or its timeout."""

from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json, as_text
from tangle_lang.base.wording import listing, quote
from tangle_lang.expressions.conditions import Condition
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.model.limits import LINE_ID_PREFIXES
from tangle_lang.runtime.actions.lines import LineQuestion
from tangle_lang.runtime.actions.posts import is_in_handle, post_question
from tangle_lang.runtime.actions.waits import first_taken, require_match, require_source
from tangle_lang.runtime.engine.clock import NEVER
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.inbox import NotTakenError
from tangle_lang.runtime.engine.requests import Ask, Process
from tangle_lang.runtime.results import Call, Failure, brief
from tangle_lang.runtime.scenario import Answer, Delivery
from tangle_lang.semantic.attempts import allowance_of
from tangle_lang.semantic.tree import Decision, Template


def expand_question(action: Decision, context: ActionContext) -> Json:
    """Expand the config, except for the parts that need the result of a post."""
    plain = [each for each in action.templates if each.at[0] != "notify" and not _in_match(each)]
    config = context.expand(action.config, plain)
    posts = [each for each in action.templates if each.at[0] == "notify" and not is_in_handle(each)]
    return _with_question(config, context).expand(config, posts) if posts else config


def decide(action: Decision, call: Call, context: ActionContext) -> Process[Json]:
    """Post a decision's question, wait for its first answer or its timeout, and return
    its output.
    """
    handles = yield from post_question(action, call, _with_question(call.input, context))
    matches = _matches(action, call, handles, context)
    config, timeout = call.input, allowance_of(action).time_limit
    expiry = NEVER if timeout is None else call.at + timeout
    line = _ask_on_line(call, context)
    direct = _if_an_option((yield Ask(call, context)), config["options"], context)
    direct_at = call.at + direct.after if direct else NEVER

    def take(delivery: Delivery) -> Answer:
        """Read a decision's answer from a text message or a channel event."""
        if delivery.kind == "line" and line:
            answer, via = line.answer(delivery), "line"
        else:
            answer, via = _channel_answer(action, config, matches, delivery, context), "channel"
        call.details["resolvedVia"] = via
        return answer

    answer = yield from first_taken(call, context, min(direct_at, expiry), take)
    if line:
        line.close(context.run.inbox, context.run.clock.now)
    if not answer and direct and direct_at <= expiry:
        answer, call.details["resolvedVia"] = direct, "answer"
    output = _output(config, answer, timeout)
    call.details.setdefault("resolvedVia", "timeout")
    return output


def _output(config: Json, answer: Answer | None, timeout: int | None) -> Json:
    """Return a decision's output. With no answer, take its default or raise `Failure`."""
    if answer:
        note = {} if answer.note is None else {"note": answer.note}
        return {"choice": answer.choice, **note, "timedOut": False}
    if config["onTimeout"] == "fail":
        waited = duration_text(timeout or 0)
        raise Failure("DECISION_TIMEOUT", f"timed out after {waited} with no answer")
    return {"choice": config["default"], "timedOut": True}


def _with_question(config: Json, context: ActionContext) -> ActionContext:
    """Return the context with a `decision` root that holds the title, prompt and options."""
    asked = {key: config[key] for key in ("title", "prompt", "options") if key in config}
    return context.with_roots(decision=asked)


def _in_match(template: Template) -> bool:
    """Tell whether a template lies under `resolve.match`."""
    return template.at[:2] == ("resolve", "match")


def _if_an_option(
    answer: Answer | None, options: list[str], context: ActionContext
) -> Answer | None:
    """Return the answer if it chooses one of the options, or else None."""
    if answer and answer.choice is not None and answer.choice not in options:
        context.note(f"the answer {quote(answer.choice)} is none of {listing(options, 'or')}")
    return answer if answer and answer.choice in options else None


def _ask_on_line(call: Call, context: ActionContext) -> LineQuestion | None:
    """Open a decision's question by text message, or return None if it has no usable line."""
    if not (written := call.input.get("line")):
        return None
    if not (written["id"].startswith(LINE_ID_PREFIXES) and written["member"]):
        context.note("`line` does not expand to a line and a member, so no text was sent")
        return None
    line = LineQuestion(call, context)
    call.details["line"] = line.record
    return line


def _matches(
    action: Decision, call: Call, handles: list[Json], context: ActionContext
) -> list[Condition]:
    """Expand `resolve.match` once for each posted message that has a handle."""
    templates = [each for each in action.templates if _in_match(each)]
    trigger = context.roots["trigger"]
    own = trigger if isinstance(trigger, dict) else {}
    scopes = (context.with_roots(trigger={**own, "transport": {"handle": h}}) for h in handles)
    configs = [scope.expand(call.input, templates) for scope in scopes]
    call.input = configs[0] if configs else call.input
    return [match for config in configs if (match := action.expanded_match(config))]


def _channel_answer(
    action: Decision,
    config: Json,
    matches: list[Condition],
    delivery: Delivery,
    context: ActionContext,
) -> Answer:
    """Read a channel's event as an answer to a decision, or raise `NotTakenError`."""
    if not matches:
        raise NotTakenError(f"`{context.id}` had no posted message that an event could answer")
    resolve, event = config["resolve"], Evaluator({"trigger": delivery.as_trigger})
    require_source(resolve, delivery, context)
    _require_any(matches, delivery, context)
    actor = event.read(action.delivery_path("actor"))
    if actor is MISSING or as_text(actor) not in resolve["approvers"]:
        raise NotTakenError(f"its actor, {brief(actor)}, is not an approver of `{context.id}`")
    said = event.read(action.delivery_path("answer", "from"))
    meanings = resolve["answer"].get("map") or {option: option for option in config["options"]}
    if said is MISSING or as_text(said) not in meanings:
        raise NotTakenError(f"its answer, {brief(said)}, is none of {listing(meanings, 'or')}")
    return Answer(meanings[as_text(said)])


def _require_any(matches: list[Condition], delivery: Delivery, context: ActionContext) -> None:
    """Raise `NotTakenError` unless the delivery meets one of the conditions."""
    for match in matches[:-1]:
        try:
            return require_match(match, delivery, context)
        except NotTakenError:
            continue
    return require_match(matches[-1], delivery, context)
