"""Workflows whose own writes start them again."""

import re
from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.agents.prompts import told_to
from tangle_lang.checks.agents.pushing import makes_a_branch
from tangle_lang.checks.preconditions import has_source, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Test
from tangle_lang.semantic.tree import (
    Action,
    AgentRun,
    IntegrationInvoke,
    Listener,
    ProviderEvent,
    Step,
    Trigger,
    is_known,
)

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

_Events = list[tuple[str, str | None]]
"""Events, each with its sub-action."""

_CAUSES: dict[str, _Events] = {
    "github.issues.createComment": [("issue_comment", "created")],
    "github.issues.create": [("issues", "opened")],
    "github.issues.update": [("issues", "edited")],
    "github.pulls.create": [("pull_request", "opened")],
    "github.pulls.reviews.create": [("pull_request_review", "submitted")],
    "slack.post_message": [("slack.message", None)],
    "slack.post_in_thread": [("slack.message", None)],
    "slack.chat.postMessage": [("slack.message", None)],
}
_PUSH_CAUSES: _Events = [("push", None), ("pull_request", "synchronize")]

_UNCHANGED = {
    "issue_comment": ("issue", "repository"),
    "pull_request_review": ("pull_request", "repository"),
    "pull_request": (
        "number",
        "repository",
        *(f"pull_request.{name}" for name in ("author_association", "base", "body", "draft")),
        *(f"pull_request.{name}" for name in ("head.ref", "head.repo", "labels", "number")),
        *(f"pull_request.{name}" for name in ("state", "title", "user")),
    ),
    "push": ("ref", "repository"),
}
"""The parts of each payload that are the same again, if the step writes where the event arose."""
_TARGETS = {
    ("source", "ref"),
    ("source", "pr"),
    ("input", "issue_number"),
    ("input", "pull_number"),
}
_ORIGINS = {
    f"trigger.payload.{end}"
    for end in ("ref", "number", "issue.number", "pull_request.number", "pull_request.head.ref")
}


@when(IntegrationInvoke, has_source)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for action in (*analysis.actions(IntegrationInvoke), *analysis.actions(AgentRun)):
        if not (events := _events_caused_by(action)):
            continue
        triggers = [each for each in analysis.program.on if _fires_on(each, events)]
        restarted = [each for each in triggers if _lets_through(analysis, each, action)]
        if restarted and _always_runs(analysis, action, restarted[0]):
            _, key, config = analysis.source_map[action]
            advice = "give the trigger a `when` that the workflow's own writes do not meet"
            if restarted[0].event == "pull_request" and isinstance(action, AgentRun):
                advice = f"leave `synchronize` out of the trigger's `actions`, or {advice}"
            place = config.get("path") or config.find("source", "push") or key
            yield SELF_TRIGGER.at(
                place.span,
                f"this causes {quote(restarted[0].event)}, which starts the workflow again",
                advice,
                related=[Related(analysis.source_map.key(restarted[0]), "the trigger")],
            )


def _events_caused_by(action: Action) -> _Events:
    if isinstance(action, AgentRun):
        return _PUSH_CAUSES if action.pushes else []
    path = action.setting("path")
    rewrites = action.get("input", "title") or action.get("input", "body")
    return [] if path == "github.issues.update" and not rewrites else _CAUSES.get(path or "", [])


def _fires_on(trigger: Trigger, events: _Events) -> bool:
    subs = [sub for event, sub in events if event == trigger.event]
    is_listed = any(not trigger.actions or sub in trigger.actions for sub in subs)
    return is_listed and trigger.enabled and isinstance(trigger, ProviderEvent)


def _lets_through(analysis: Analysis, trigger: Trigger, action: Action) -> bool:
    """Whether the trigger's filters surely pass what the action writes."""
    if _is_elsewhere(trigger, action) or trigger.config.get("scope"):
        return False
    when = analysis.filter_of(trigger)
    if isinstance(action, AgentRun) and (when or trigger.event == "pull_request"):
        if makes_a_branch(told_to(action)):
            return False
        if trigger.event == "pull_request" and not _may_be_the_head(action):
            return False
    return not when or (
        is_known(when.condition)
        and all(
            _is_echoed(action, each) or _holds_again(trigger, action, each) for each in when.tests
        )
    )


def _is_elsewhere(trigger: Trigger, action: Action) -> bool:
    """Whether the action names another repository than the one that the trigger watches."""
    watched = (trigger.setting("repo") or "").lower()
    if cloned := action.setting("source", "repo"):
        return not cloned.lower().endswith(watched)
    written = (action.setting("input", key) for key in ("owner", "repo"))
    pairs = zip(written, watched.split("/"), strict=False)
    return any(mine and theirs and mine.lower() != theirs for mine, theirs in pairs)


def _may_be_the_head(agent: AgentRun) -> bool:
    """Only a push to a pull request's own branch is a `synchronize`."""
    ref = str(agent.get("source", "ref"))
    return "pr" in agent.config["source"] or (ref.startswith("${") and ".base." not in ref)


def _holds_again(trigger: Trigger, action: Action, test: Test) -> bool:
    """Whether a comparison holds again for the event that the action causes."""
    path = f"{test.read.path}.".replace("[", ".")
    branch = action.setting("source", "ref") or _default_branch_in_prompt(action)
    if branch and trigger.event == "push" and path == "trigger.payload.ref.":
        return test.comparison.holds_for(f"refs/heads/{branch}") != test.negated
    parts = _UNCHANGED.get(trigger.event or "", ())
    is_unchanged = any(path.startswith(f"trigger.payload.{part}.") for part in parts)
    return is_unchanged and _writes_back(action)


def _default_branch_in_prompt(action: Action) -> str | None:
    order = r"(?<!not )(?<!ever )(?<!n't )\b[Pp]ush (?:\w+ ){0,3}to `?(main|master)\b"
    found = re.search(order, str(action.get("prompt")))
    return found[1] if found else None


def _writes_back(action: Action) -> bool:
    """Whether the action writes to the very issue, pull request or branch that started the run."""
    return any(
        str(reference.path) in _ORIGINS and str(action.get(*reference.at)).startswith("${")
        for reference in action.references
        if reference.at in _TARGETS
    )


def _is_echoed(action: Action, test: Test) -> bool:
    """Whether a comparison looks for words that the step itself writes."""
    if test.op != "contains" or test.negated:
        return False
    fields = [name for name in test.read.path.segments[-1:] if name in ("body", "text", "title")]
    written = action.get("input", str(fields[0])) if fields else None
    return isinstance(written, str) and str(test.value) in written


def _always_runs(analysis: Analysis, action: Action, trigger: Trigger) -> bool:
    """Whether no pause, and no condition that may break the circle, stands before an action."""
    for guard in filter(None, map(analysis.if_of, {action, action.step.action})):
        holds = (_holds_again(trigger, action, each) for each in guard.tests)
        if not is_known(guard.condition) or not all(holds):
            return False
    if action.placement == "fallback":
        return False
    return not any(map(_may_stop, analysis.graph.route_to(action.step)))


def _may_stop(step: Step) -> bool:
    is_guarded = any(edge.when and not edge.back for edge in step.needs)
    return is_guarded or step.join == "any_failed" or isinstance(step.action, Listener)
