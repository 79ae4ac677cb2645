"""Prompts that ask for work on a repository which the step's `source` does not allow."""

import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.checks.agents.prompts import EXPRESSION, instructions
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import AgentRun
from tangle_lang.syntax.editing import insert_entry
from tangle_lang.syntax.nodes import Mapping, Scalar
from tangle_lang.syntax.offsets import span_in

PUSH_WITHOUT_RIGHT = Rule(
    "push_without_right",
    "warning",
    "logic",
    """The prompt tells the agent to push, but its `source` lacks `push: true`. The push is
    refused, the work is lost with the sandbox, and the step may still succeed.""",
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
PUSH_FROM_DETACHED_HEAD = Rule(
    "push_from_detached_head",
    "warning",
    "logic",
    """The prompt tells the agent to push, but `source` checks out a pull request or a commit.
    That is a detached HEAD, with no branch for `git push` to update.""",
    """
    on:
      schedule: { cron: "0 9 * * 1", timezone: UTC }
    do:
      - agent.run:
          profile: engineer
          source: { repo: acme/api, [-pr: "12"-]{+ref: lock-file+}, push: true }
          prompt: Update the lock file, then commit and push.
    """,
)
NOTHING_CHECKED_OUT = Rule(
    "nothing_checked_out",
    "hint",
    "logic",
    """The prompt tells the agent to work on a repository or a pull request, but the step gives it
    no way to see one. Only `source` clones a repository, so the agent can only guess.""",
    """
    - agent.run:
        profile: code-reviewer{+
        source: { repo: acme/api }+}
        prompt: Review the code in this repository.
    """,
)

_PUSH = lazy_pattern(
    r"(?i)(?:^|[.!;:,\n*`-]|\b(?:and|then|run|please|must|finally|sure to))[ \t]*`?"
    r"(?P<push>(?:git )?push)"
    r"(?=`|[ \t]*(?:[.,;\n]|$)| (?:it|them|your|origin|-u|to (?:origin|\$\{))"
    r"| (?:to )?(?:the|this|that|these|a) (?:[\w'-]+ ){0,3}"
    r"(?:branch|changes?|fix|fixes|commits?|results?|work|PR|pull request)\b)"
)
_NOT_AN_ORDER = lazy_pattern(
    r"(?i)\b(never|not|no|nor|without|avoid|that|which|who|whether|how|they|will|can)\b|n't"
)
_CLAUSE_END = lazy_pattern(r"(?i)[.!;:\n]|\b(?:then|and then)\b|, and\b")
_FORBIDS_PUSH = lazy_pattern(r"(?i)\b(not|never|don't) (commit or )?push( anything)?\s*([.,;\n]|$)")
_LEAVES_HEAD = lazy_pattern(r"(?i)HEAD:|check ?out|git switch|(create|new|make) (\w+ ){0,2}branch")
_COMMIT = lazy_pattern(r"[0-9a-f]{40}|\$\{[^}]*[._](sha|after)\s*\}")

_WORKS_ON_CODE = lazy_pattern(
    r"(?i)(?:^|[.!\n] *)(?P<order>(?:review|audit|read|fix|inspect|run the tests in) "
    r"(?:the code in )?(?:(?:this|the) (?:\$\{[^}]{1,200}\} )?"
    r"(?:pull request|PR|repository|repo|codebase|changed files)|PR|pull request))\b"
    r"(?!'s| (?:title|description|summary|body|template|name|below))"
)
_CODE_WORDS = ("repo", "pull request", "PR", "codebase", "changed files")
_OTHER_WAYS_IN = ("source", "connections", "skills", "env", "resume", "fromSnapshot", "image")
_LONGEST_BARE_PROMPT = 1000
"""A longer prompt may hold the code itself."""


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for agent in analysis.actions(AgentRun):
        if "source" in agent.config:
            found = _push(analysis, agent)
        else:
            prompt = agent.config["prompt"]
            mentions_code = any(word in prompt for word in _CODE_WORDS)
            found = _nothing_checked_out(analysis, agent) if mentions_code else None
        if found:
            yield found


def _push(analysis: Analysis, agent: AgentRun) -> Diagnostic | None:
    texts = [each for each in instructions(analysis, agent) if "push" in each.value.lower()]
    order = next((span for each in texts if (span := _order_to_push(analysis, each))), None)
    if not order or any(_FORBIDS_PUSH.search(each.value) for each in texts):
        return None
    source_map = analysis.source_map
    related = [Related(order, "the agent is told to push here")]
    key = "pr" if agent.get("source", "pr") is not None else "ref"
    is_detached = key == "pr" or _COMMIT.fullmatch(str(agent.get("source", "ref")))
    told = (each.value for each in instructions(analysis, agent))
    if is_detached and not any(map(_LEAVES_HEAD.search, told)):
        message = "this checks out a detached HEAD, so the agent has no branch to push"
        advice = "name the branch with `ref`" + ("" if agent.pushes else ", and add `push: true`")
        place = source_map.key(agent, "source", key)
        return PUSH_FROM_DETACHED_HEAD.at(place, message, advice, related=related)
    if agent.pushes or any("TOKEN" in name for name in agent.config.get("env", ())):
        return None
    message = "the agent is told to push, but its `source` gives it no right to"
    advice = "add `push: true`, or have the agent return its patch as text"
    place = source_map.key(agent, "source")
    return PUSH_WITHOUT_RIGHT.at(place, message, advice, _grant_push(analysis, agent), related)


def _order_to_push(analysis: Analysis, text: Scalar) -> Span | None:
    for found in _PUSH.finditer(text.value):
        start, end = found.span("push")
        clause = _CLAUSE_END.split(EXPRESSION.sub("", text.value[max(0, start - 200) : start]))[-1]
        if not _NOT_AN_ORDER.search(clause):
            return span_in(analysis.source, text, start, end)
    return None


def _grant_push(analysis: Analysis, agent: AgentRun) -> Fix | None:
    source = analysis.source_map.value(agent, "source")
    if not isinstance(source, Mapping) or "push" in source.keys:
        return None
    edit = insert_entry(analysis.source, source, "repo", "push: true")
    return Fix("Add `push: true`", (edit,), safe=False)


def _nothing_checked_out(analysis: Analysis, agent: AgentRun) -> Diagnostic | None:
    prompt = analysis.source_map.text(agent, "prompt")
    if not prompt or any(key in agent.config for key in _OTHER_WAYS_IN):
        return None
    order = _WORKS_ON_CODE.search(prompt.value)
    names_a_place = re.search(r"\w/\w", prompt.value)  # The agent can clone a public repository.
    if not order or names_a_place or len(prompt.value) > _LONGEST_BARE_PROMPT:
        return None
    for site in analysis.templates_of(agent):
        for read in site.reads:
            is_number = read.resolution.result.kinds <= {"number", "null"}
            if not is_number and read.path.segments[-1:] not in (("title",), ("number",)):
                return None  # It may bring the code, or its address.
    advice = "add `source: { repo: … }`, with `pr` for a pull request"
    if agent.topology == "inference":
        advice = "put the code in the prompt, or use a sandbox with `source`"
    span = span_in(analysis.source, prompt, *order.span("order"))
    return NOTHING_CHECKED_OUT.at(span, "the agent has no checkout to do this in", advice)
