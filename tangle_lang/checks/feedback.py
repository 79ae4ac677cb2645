"""Workflows whose own writes start them again."""

from collections.abc import Iterator

from tangle_lang.analysis.effects import pushes
from tangle_lang.analysis.outline import Action, Trigger
from tangle_lang.analysis.sites import Test
from tangle_lang.analysis.workflow import Analysis
from tangle_lang.diagnostics import Diagnostic, Related, Rule
from tangle_lang.wording import quote

SELF_TRIGGER = Rule(
    "triggers_itself",
    "warning",
    "security",
    """A step causes the very event that starts the workflow, and no condition tells the two apart.
    Each run starts, and pays for, the next one.""",
    """
    on:
      provider_event:
        connection: github
        event: issue_comment
        actions: [created]{+
        when: { path: trigger.payload.comment.body, op: contains, value: "@agent" }+}
    do:
      - integration.invoke:
          path: github.issues.createComment
          input:
            owner: ${trigger.payload.repository.owner.login}
            repo: ${trigger.payload.repository.name}
            issue_number: ${trigger.payload.issue.number}
            body: On it.
    """,
)

_CAUSES: dict[str, list[tuple[str, str | None]]] = {
    "github.issues.createComment": [("issue_comment", "created")],
    "github.issues.create": [("issues", "opened")],
    "github.issues.update": [("issues", "edited")],
    "github.pulls.create": [("pull_request", "opened")],
    "github.pulls.reviews.create": [("pull_request_review", "submitted")],
    "slack.post_message": [("slack.message", None)],
    "slack.post_in_thread": [("slack.message", None)],
    "slack.chat.postMessage": [("slack.message", None)],
}
_PUSH_CAUSES: list[tuple[str, str | None]] = [("push", None), ("pull_request", "synchronize")]


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    agents = [
        each for each in analysis.actions("agent.run") if pushes(each.kind, each.config.value)
    ]
    for action in (*analysis.actions("integration.invoke"), *agents):
        trigger = next(
            (t for t in analysis.outline.triggers if _restarts(analysis, action, t)), None
        )
        if trigger and not action.broken and _always_runs(analysis, action):
            place = action.config.get("path") or action.config.find("source", "push") or action.key
            yield SELF_TRIGGER.at(
                place.span,
                f"this causes {quote(trigger.event)}, which starts the workflow again",
                "give the trigger a `when` that the workflow's own writes do not meet",
                related=[Related((trigger.config.get("event") or trigger.key).span, "the trigger")],
            )


def _restarts(analysis: Analysis, action: Action, trigger: Trigger) -> bool:
    path = action.setting("path")
    causes = _PUSH_CAUSES if action.kind == "agent.run" else _CAUSES.get(path or "", [])
    if path == "github.issues.update" and not (
        action.config.find("input", "title") or action.config.find("input", "body")
    ):
        return False
    is_caused = any(
        event == trigger.event and (not trigger.actions or sub in trigger.actions)
        for event, sub in causes
    )
    if not is_caused or not trigger.enabled or trigger.broken or _is_elsewhere(action, trigger):
        return False
    when = analysis.predicates.get((*trigger.path, "provider_event", "when"))
    return not when or all(_is_echoed(action, test) for test in when.tests)


def _is_elsewhere(action: Action, trigger: Trigger) -> bool:
    owner, name = action.setting("input", "owner"), action.setting("input", "repo")
    written = f"{owner}/{name}" if owner and name else action.setting("source", "repo")
    watched = trigger.setting("repo")
    return bool(
        trigger.config.get("scope")
        or (written and watched and not written.lower().endswith(watched.lower()))
    )


def _is_echoed(action: Action, test: Test) -> bool:
    """Whether a comparison looks for words that the step itself writes."""
    field = test.read.path.segments[-1] if test.read and test.read.path.segments else None
    written = (
        action.config.text("input", field) if field in ("body", "text", "title") and field else None
    )
    return bool(
        written and test.op == "contains" and not test.negated and str(test.value) in written.value
    )


def _always_runs(analysis: Analysis, action: Action) -> bool:
    """Whether no condition or pause stands before an action. Any of them may break the circle."""
    step = action.step
    route = [
        each for each in analysis.outline.steps if each is step or analysis.graph.leads(each, step)
    ]
    is_gated = action.node.get("if") or step.node.get("if") or action.placement == "fallback"
    return not is_gated and not any(
        each.join == "any_failed"
        or each.action.kind in ("decision", "wait.event")
        or any(edge.when and not edge.back for edge in each.needs)
        for each in route
    )
