"""Posts a decision's question with each tool of its `notify`, and keeps the messages' handles."""

from tangle_lang.base.values import Json, as_text
from tangle_lang.base.wording import listing
from tangle_lang.expressions.evaluator import MISSING, Evaluator
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.actions import hub
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.requests import Invoke, Process, Reply
from tangle_lang.runtime.placeholders import marked
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.semantic.tree import Action, Template


def is_in_handle(template: Template) -> bool:
    """Tell whether a template lies under the `handle` of a `notify` entry."""
    return template.at[0] == "notify" and template.at[2:3] == ("handle",)


def post_question(action: Action, call: Call, context: ActionContext) -> Process[list[Json]]:
    """Post a question with each `notify` tool, and return the messages' handles.

    A post that fails leaves the run parked, since the question can be answered elsewhere.
    """
    handles = []
    for position, target in enumerate(call.input.get("notify", ())):
        post = {"path": target["path"], "input": target.get("input", {})}
        call.details.setdefault("posts", []).append(post)
        templates = [
            each._replace(at=each.at[2:])
            for each in action.templates
            if each.at[:2] == ("notify", position)
        ]
        try:
            hub.admit_step(target, (each.at for each in templates), context.run.options.catalog)
            post_id = context.id._replace(part=position)
            reply: Reply = yield Invoke(post["path"], post["input"], context, post_id)
            post |= reply.marks
            post["handle"] = _handle(target, templates, reply, context)
        except Failure as failure:
            post["error"] = failure.message
            context.note(f"the question was not posted with `{target['path']}`: {failure}")
        if post.get("handle"):
            handles.append(post["handle"])
    return handles


def _handle(target: Json, templates: list[Template], reply: Reply, context: ActionContext) -> Json:
    """Build a posted message's handle from the tool's result, or return None if a field is missing.

    A field is `${result.ts}`, or the bare name of a field of the result.
    """
    fields = target.get("handle", {})
    if reply.error:
        raise reply.error
    if reply.origin is None:
        return {name: marked(f"{context.id.step}.{name}") for name in fields}
    own = [each for each in templates if each.at[0] == "handle"]
    expanded = context.with_roots(result=reply.output).expand(target, own).get("handle", {})
    handle = {}
    for name, written in fields.items():
        if any(each.at[1] == name for each in own):
            handle[name] = expanded[name] or MISSING
        else:
            handle[name] = _result_field(reply.output, as_text(written))
    if absent := [fields[name] for name, value in handle.items() if value is MISSING]:
        context.note(f"the result of `{target['path']}` has no {listing(absent)} for `handle`")
        return None
    return handle


def _result_field(result: Json, where: str) -> Json:
    """Read a key or path from a post's result, or return `MISSING`."""
    if isinstance(result, dict) and where in result:
        return result[where]
    path = parse_path(f"result.{where}")
    return Evaluator({"result": result}).read(path) if isinstance(path, Path) else MISSING
