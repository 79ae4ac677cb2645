"""Guards that look for words which the agent was never asked to write."""

import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import did_you_mean, near_miss, quote
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Test
from tangle_lang.semantic.tree import AgentRun
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Node, Scalar, descendants

UNASKED_VERDICT = Rule(
    "unasked_verdict",
    "warning",
    "logic",
    """A condition looks for a verdict in an agent's text, but neither the prompt nor the inline
    profile spells that verdict. The comparison is exact, case included.""",
    """
    - agent.run:
        profile: { prompt: { systemPrompt: "End with VERDICT: approve or VERDICT: revise." } }
        prompt: Review the brief.
    - if: { path: "steps[0].text", op: contains, value: "VERDICT: [-approved-]{+approve+}" }
      wait.timer: { seconds: 60 }
    """,
)

_WORD = lazy_pattern(r"[^\W\d]+")
_LABELLED = lazy_pattern(r"\W*[^\W\d][\w ]{1,30}:(?!//)[ \t]*\S.*", re.DOTALL)
_VERDICT = lazy_pattern(r"[A-Z][A-Z_ ]{2,}:?|(?i:approved?|reject(ed)?|revise|lgtm|pass|fail)")


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for predicate in analysis.predicates.values():
        for test in predicate.tests:
            read, value = test.read, test.node.text("value")
            if not (read.step and value) or test.op not in ("contains", "eq"):
                continue
            agent = read.step.action
            is_text = read.fields in (("text",), ("finalMessage",)) and "${" not in value.value
            if is_text and isinstance(agent, AgentRun):
                yield from _unasked(analysis, agent, test, value)


def _unasked(
    analysis: Analysis, agent: AgentRun, test: Test, value: Scalar
) -> Iterator[Diagnostic]:
    sought, instructions = value.value, _instructions(analysis.source_map[agent].config)
    is_labelled = _LABELLED.fullmatch(sought)
    # A bare word under `not` is a scan for trouble, such as ERROR, rather than a verdict.
    if not is_labelled and (test.negated or not _VERDICT.fullmatch(sought)):
        return
    words = _WORD.findall(instructions)
    absent = [word for word in _WORD.findall(sought) if word not in instructions]
    if not absent or not _WORD.search(re.sub(r"\$\{.*?\}", "", agent.config["prompt"])):
        return
    close = near_miss(absent[0], dict.fromkeys(words))
    asks_otherwise = close or len(absent) < len(_WORD.findall(sought))
    if _has_unseen_role(agent) and not asks_otherwise:
        return
    meant = sought.replace(absent[0], close) if close else None
    meant = meant if meant and meant in instructions else None
    yield UNASKED_VERDICT.at(
        value.span,
        f"the prompt of {quote(agent.step.id)} never asks for {quote(sought)}",
        did_you_mean(meant, "tell the agent to end with exactly that line"),
        respell(value, meant, safe=False),
        [Related(analysis.source_map.key(agent, "prompt"), "the prompt")],
    )


def _has_unseen_role(agent: AgentRun) -> bool:
    """A catalog's profile or skill may ask for the verdict. The built-in reviewer asks for none."""
    profile = agent.config.get("profile")
    return bool(
        agent.config.get("skills") or (isinstance(profile, str) and profile != "code-reviewer")
    )


def _instructions(config: Node) -> str:
    parts = filter(None, (config.get(key) for key in ("prompt", "profile")))
    texts = (node.text() for part in parts for _, node in descendants(part))
    return "\n".join(text.value for text in texts if text)
