"""Prompts that ask for work on a repository which the step's `source` does not allow."""

import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.wording import quote
from tangle_lang.checks.agents import pushing
from tangle_lang.checks.agents.prompts import placed_instructions, told_to
from tangle_lang.checks.preconditions import has_sandbox_agent, when
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import AgentRun, IntegrationInvoke, literal
from tangle_lang.syntax.editing import insert_entry
from tangle_lang.syntax.nodes import Mapping
from tangle_lang.syntax.offsets import span_in

WORK_NOT_PUSHED = Rule(
    "work_not_pushed",
    "warning",
    "logic",
    """An agent is told to push, but its work does not reach the branch. Its `source` lacks
    `push: true`, or checks out a pull request or a commit, which is a detached HEAD, or the pull
    request after it is opened from another branch.""",
    """
    on:
      schedule: { cron: "0 9 * * 1", timezone: UTC }
    do:
      - agent.run:
          profile: engineer
          source: { repo: acme/api{+, push: true+} }
          prompt: Update the lock file on a new branch, then commit and push.
    """,
)
NOT_CHECKED_OUT = Rule(
    "not_checked_out",
    "warning",
    "logic",
    """An agent is told to work on code that its `source` does not check out. Nothing else puts a
    repository in its sandbox, and without `pr` or `ref` it gets the default branch and not the pull
    request.""",
    """
    - agent.run:
        profile: code-reviewer{+
        source: { repo: acme/api }+}
        prompt: Review the code in the cloned repository.
    """,
)


_COMMIT = lazy_pattern(r"[0-9a-f]{40}|\$\{[^}]*[._](sha|after)\s*\}")

_CLONE = lazy_pattern(
    r"(?i)\b(the|this) (cloned (repo|code|branch)\w*|clone\b"
    r"|checked[ -]out (?!(cart|order|item|book|guest|customer|basket|room|equipment)s?\b)\w+)"
)
_CLONES_ITSELF = lazy_pattern(r"(?i)(?<!the )\bclone\b|git init")
_CHANGE = r"(pull request|PR|changes?|diff)\b(?! log)"
_REVIEWS_CHANGE = lazy_pattern(rf"(?i)\breview (this|the) {_CHANGE}")
_CHECKED_OUT_CHANGE = lazy_pattern(rf"(?i)\b(this|the) checked[ -]out {_CHANGE}")
_FETCHES = lazy_pattern(r"(?i)fetch|check ?out|diff_url|\bgh pr")
_TRUNKS = frozenset(("main", "master"))
_BASE = lazy_pattern(r"\$\{[^}]*\.(base\.(ref|sha)|default_branch)\s*\}")
_ONLY_DESCRIBING = ("title", "body", "number", "login", "full_name", "name")
"""Fields of a payload that tell of a change, and do not bring it."""
_NAMED_BRANCH = lazy_pattern(r"(?i)\bbranch (?:named |called )?[`'\"]?([\w-]+/)")
_OTHER_WAYS_IN = ("skills", "env", "resume", "fromSnapshot", "image")


@when(has_sandbox_agent)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report work on a repository that an agent's `source` does not check out or let it push."""
    for agent in analysis.actions(AgentRun):
        if agent.topology != "inference":
            texts = placed_instructions(analysis, agent)
            judges = (
                (_push, _default_branch) if "source" in agent.config else (_nothing_checked_out,)
            )
            yield from filter(None, (judge(analysis, agent, texts) for judge in judges))
    for call in analysis.actions(IntegrationInvoke):
        if call.config["path"] == "github.pulls.create":
            yield from _unpushed_branch(analysis, call)
            yield from _nothing_pushed(analysis, call)


def _push(analysis: Analysis, agent: AgentRun, texts: list[Placed]) -> Diagnostic | None:
    """Report an agent that is told to push, but has a detached HEAD or no right to push."""
    if not (order := _order_to_push(analysis, agent, texts)):
        return None
    source_map = analysis.source_map
    related = [Related(order, "the agent is told to push here")]
    key = "pr" if "pr" in agent.config["source"] else "ref"
    is_detached = key == "pr" or _COMMIT.fullmatch(agent.ref or "")
    if is_detached and not pushing.picks_a_branch(told_to(agent)):
        message = "this checks out a detached HEAD, so the agent has no branch to push"
        advice = "name the branch with `ref`" + ("" if agent.pushes else ", and add `push: true`")
        place = source_map.key(agent, "source", key)
        return WORK_NOT_PUSHED.formerly("push_from_detached_head").at(
            place, message, advice, related=related
        )
    if agent.pushes or any("TOKEN" in name for name in agent.config.get("env", ())):
        return None
    message = "the agent is told to push, but its `source` gives it no right to"
    advice = "add `push: true`, or have the agent return its patch as text"
    place = source_map.key(agent, "source")
    return WORK_NOT_PUSHED.formerly("push_without_right").at(
        place, message, advice, _grant_push(analysis, agent), related
    )


def _order_to_push(analysis: Analysis, agent: AgentRun, texts: list[Placed]) -> Span | None:
    """Return the span of the words that tell an agent to push, if there are any."""
    order = pushing.order_to_push(texts, in_clone="source" in agent.config)
    return order and span_in(analysis.source, order[0].node, *order[1])


def _grant_push(analysis: Analysis, agent: AgentRun) -> Fix | None:
    """Return the fix that adds `push: true` to an agent's `source`."""
    source = analysis.source_map.value(agent, "source")
    if not isinstance(source, Mapping) or "push" in source.keys:
        return None
    edit = insert_entry(analysis.source, source, "repo", "push: true")
    return Fix("Add `push: true`", (edit,), safe=False)


def _default_branch(analysis: Analysis, agent: AgentRun, texts: list[Placed]) -> Diagnostic | None:
    """Report an agent that is to review a pull request, but checks out the default branch."""
    source = agent.config["source"]
    is_own = "${" in source["repo"] and ".head." not in source["repo"]
    is_base = not agent.ref or _BASE.fullmatch(agent.ref) or (is_own and agent.ref in _TRUNKS)
    has_a_way = "pr" in source or not is_base or agent.config.get("connections")
    is_open_pull = [
        each.event == "pull_request" and "closed" not in each.actions
        for each in analysis.program.on
    ]
    is_told_so = any(is_open_pull) and _CHECKED_OUT_CHANGE.search(agent.config["prompt"])
    if has_a_way or not (is_told_so or (all(is_open_pull) and _needs_the_change(analysis, agent))):
        return None
    if any(_FETCHES.search(e.value) for e in texts):
        return None
    branch = "base" if agent.ref else "default"
    message = f"this checks out the {branch} branch, and not the pull request to review"
    advice = 'add `pr: "${trigger.payload.pull_request.number}"`'
    advice = advice if all(is_open_pull) else "add `pr`, with the number that each trigger gives"
    advice += " in place of `ref`" if agent.ref else ""
    return NOT_CHECKED_OUT.formerly("pull_request_not_checked_out").at(
        analysis.source_map.key(agent, "source"), message, advice
    )


def _needs_the_change(analysis: Analysis, agent: AgentRun) -> bool:
    """Tell whether an agent works on a pull request's code, which its prompt does not bring."""
    prompt = agent.config["prompt"]
    given = [each.path for each in agent.references if each.at[:1] == ("prompt",)]
    describes = all(
        (p.root == "trigger" and p.segments[-1:] and p.segments[-1] in _ONLY_DESCRIBING)
        or _BASE.fullmatch(f"${{{p}}}")
        for p in given
    )
    return describes and (_judges(analysis, agent) or bool(_REVIEWS_CHANGE.search(prompt)))


def _judges(analysis: Analysis, agent: AgentRun) -> bool:
    """Tell whether an agent's answer decides a condition, or is posted as a review."""
    for read in (each for each in analysis.reads if each.step is agent.step):
        call = read.site.scope.action and read.site.scope.action.config_of(IntegrationInvoke)
        if read.site.is_bare or (call and call["path"] == "github.pulls.reviews.create"):
            return agent.placement == "step"
    return False


def _nothing_pushed(analysis: Analysis, call: IntegrationInvoke) -> Iterator[Diagnostic]:
    """Report a pull request of an agent's work, when no step before it can make a branch."""
    from tangle_lang.semantic.effects import outside_writes

    before = [
        a for s in analysis.graph.route_to(call.step) for a in s.action.walk() if a is not call
    ]
    writes = (each for a in before for each in outside_writes(a, analysis.environment))
    workers = [a for a in before if isinstance(a, AgentRun) and "source" in a.config]
    head = str(call.config.get("input", {}).get("head"))
    if len(workers) != 1 or any("message" not in each.traits for each in writes):
        return
    agent = workers[0]
    texts = placed_instructions(analysis, agent)
    is_told = _order_to_push(analysis, agent, texts)  # That has a finding of its own.
    if not is_told and "env" not in agent.config and "/" in head and head in told_to(agent):
        message = f"{quote(call.step.id)} opens a pull request of this work, which cannot be pushed"
        place, fix = analysis.source_map.key(agent, "source"), _grant_push(analysis, agent)
        yield WORK_NOT_PUSHED.at(place, message, "add `push: true`", fix)


def _unpushed_branch(analysis: Analysis, call: IntegrationInvoke) -> Iterator[Diagnostic]:
    """Report a pull request whose `head` is not the branch that the agent is told to push."""
    branch = call.config.get("input", {}).get("head")
    head = analysis.source_map.place(call, branch, "input", "head")
    agents = [each for each in analysis.actions(AgentRun) if each.pushes]
    if head and agents and (pushed := _other_branch(head.value, agents)):
        message = f"the agent is told to push to {quote(pushed)}, and not to this branch"
        yield WORK_NOT_PUSHED.formerly("unpushed_branch").at(
            head.span, message, "name the same branch in both places"
        )


def _other_branch(head: str, agents: list[AgentRun]) -> str | None:
    """Return the branch that the agents are told to push, if it is clearly not `head`.

    Of a branch that a prompt names, only the part before a `/` is compared, since the prompt may
    describe the rest in words.
    """
    refs = [literal(each.ref) for each in agents]
    told = "\n".join(f"{told_to(each)}\n{each.ref or ''}" for each in agents)
    prefix, named = re.match(r"[\w-]+/", head), _NAMED_BRANCH.search(told)
    if prefix and named:
        return None if re.search(rf"(?<![\w-]){prefix[0]}", told) else named[1] + "…"
    is_told_ref = all(ref and ref in told_to(each) for ref, each in zip(refs, agents, strict=True))
    if not is_told_ref or _TRUNKS & {*refs} or pushing.picks_a_branch(told):
        return None
    return None if "${" in head or ":" in head or head in told else refs[0]


def _nothing_checked_out(
    analysis: Analysis, agent: AgentRun, texts: list[Placed]
) -> Diagnostic | None:
    """Report an agent that is told to use a repository, but has no `source`."""
    span = _order_to_push(analysis, agent, texts) or _mention_of_clone(analysis, texts)
    if not span or any(key in agent.config for key in _OTHER_WAYS_IN):
        return None
    if any(_CLONES_ITSELF.search(each.value) for each in texts):
        return None
    message = "the step has no `source`, so the agent has no repository"
    return NOT_CHECKED_OUT.formerly("nothing_checked_out").at(
        span, message, "add `source: { repo: owner/name }`"
    )


def _mention_of_clone(analysis: Analysis, texts: list[Placed]) -> Span | None:
    """Return the span of words such as "the cloned repository" in the instructions."""
    for text in texts:
        if ("clone" in text.value or "checked" in text.value) and (
            found := _CLONE.search(text.value)
        ):
            return span_in(analysis.source, text.node, *found.span())
    return None
