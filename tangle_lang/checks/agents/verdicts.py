"""Conditions on an agent's answer that do not match what the agent is asked to write."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import listing, quote
from tangle_lang.checks.agents import spelling
from tangle_lang.checks.agents.prompts import EXPRESSION, has_unseen_role, instructions
from tangle_lang.checks.suggestions import offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Test
from tangle_lang.semantic.tree import AgentRun
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Scalar

UNASKED_VERDICT = Rule(
    "unasked_verdict",
    "warning",
    "logic",
    """A condition looks for a verdict in an agent's text, but neither the prompt nor the inline
    profile spells it that way. The comparison is exact, so `SEV1` is not `SEV: 1`.""",
    """
    - agent.run:
        profile: { prompt: { systemPrompt: "End with VERDICT: approve or VERDICT: revise." } }
        prompt: Review the brief.
    - if: { path: "steps[0].text", op: contains, value: "VERDICT: [-approved-]{+approve+}" }
      wait.timer: { seconds: 60 }
    """,
)
AMBIGUOUS_VERDICT = Rule(
    "ambiguous_verdict",
    "warning",
    "logic",
    """A condition looks for text that another of the agent's verdicts contains too. `APPROVED` is
    part of `NOT APPROVED`, and `VERDICT` is part of every verdict with that label.""",
    """
    - agent.run:
        profile: { prompt: { systemPrompt: "End with APPROVED or [-NOT APPROVED-]{+REJECTED+}." } }
        prompt: Review the brief.
    - if: { path: "steps[0].text", op: contains, value: APPROVED }
      wait.timer: { seconds: 60 }
    """,
)
EXACT_FREE_TEXT = Rule(
    "exact_free_text",
    "warning",
    "logic",
    """A condition compares an agent's whole answer with a word, though the agent is not told to
    write that word and nothing else. Any other sentence or full stop makes them differ.""",
    """
    - agent.run:
        profile: { prompt: { systemPrompt: "Give your reasons, and end with SHIP or HOLD." } }
        prompt: Review the brief.
    - if: { path: "steps[0].text", op: [-eq-]{+contains+}, value: SHIP }
      wait.timer: { seconds: 60 }
    """,
)

_LONGER_ANSWER = lazy_pattern(
    r"(?i)\b((end|finish|conclude|close|start|begin)( your \w+)? with|(last|first|final) line)\b"
)
_BARE_ANSWER = lazy_pattern(
    r"(?i)\b(nothing else|no other|(one|single)[ -](\w+ )?(word|label|token|digit|number|letter)"
    r"|(only|just|exactly) (with )?(the|one|a|an|this)\b|(with|output|return|say|reply|answer"
    r"|respond|print) (only|just|exactly)|\w+ only[.:,]|no (explanation|punctuation|prose))"
)
_LONGEST_VERDICT = 200


class _Comparison(NamedTuple):
    test: Test
    agent: AgentRun
    told: str
    others: list[Test]
    """The rest of the condition's comparisons with the same answer."""


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    told: dict[AgentRun, str] = {}
    for predicate in analysis.predicates.values():
        answers = [(test, agent) for test in predicate.tests if (agent := _answerer(test))]
        for test, agent in answers:
            if agent not in told:
                told[agent] = "\n".join(each.value for each in instructions(analysis, agent))
            others = [each for each, of in answers if of is agent and each is not test]
            if found := _finding(_Comparison(test, agent, told[agent], others)):
                prompt = Related(analysis.source_map.key(agent, "prompt"), "the prompt")
                yield found._replace(related=(prompt,))


def _answerer(test: Test) -> AgentRun | None:
    """Return the agent whose answer a comparison reads, be it a step or a branch of one."""
    if not test.read.step:
        return None
    action, fields = test.read.step.action, test.read.fields
    if len(fields) == 4 and fields[::2] == ("branches", "output"):
        index = fields[1]
        if isinstance(index, int) and index < len(action.children):
            action, fields = action.children[index], fields[3:]
    is_text = fields in (("text",), ("finalMessage",))
    return action if is_text and isinstance(action, AgentRun) else None


def _finding(comparison: _Comparison) -> Diagnostic | None:
    test = comparison.test
    if test.op == "in" and test.value != [""]:
        return _exact(comparison)
    value = test.node.text("value")
    if not value or "${" in value.value or not 0 < len(value.value.strip()) <= _LONGEST_VERDICT:
        return None
    if test.op == "contains":
        return _unasked(comparison, value) or _ambiguous(comparison, value)
    return (_unasked(comparison, value) or _exact(comparison)) if test.op in ("eq", "neq") else None


def _unasked(comparison: _Comparison, value: Scalar) -> Diagnostic | None:
    test, agent, told, others = comparison
    sought = value.value
    message = f"the prompt of {quote(agent.step.id)} never asks for {quote(sought)}"
    finding = UNASKED_VERDICT.at(
        value.span, message, "tell the agent to end with exactly that line"
    )
    if meant := spelling.other_spelling(sought, told):
        is_tolerant = any(each.value == meant for each in others)  # It takes either spelling.
        return None if is_tolerant else offer(finding, meant, (), over_value(value))
    # A bare word under `not` is a scan for trouble, such as ERROR, rather than a verdict.
    is_scan = (test.negated or test.op == "neq") and not spelling.is_labelled(sought)
    if is_scan or not spelling.looks_like_a_verdict(sought):
        return None
    if not spelling.has_words(EXPRESSION.sub("", agent.config["prompt"])):
        return None  # The whole prompt comes from elsewhere.
    absent, offered = spelling.absent_words(sought, told), spelling.unoffered(sought, told)
    close = spelling.with_nearest_word(sought, absent[0], told) if absent else None
    is_proved = close or spelling.has_some_word(sought, told) or not has_unseen_role(agent)
    if not offered and not (absent and is_proved):
        return None
    if offered:
        finding = finding._replace(help=f"it asks for {listing(offered, 'or')}")
    return offer(finding, close if close and close in told else None, offered, over_value(value))


def _ambiguous(comparison: _Comparison, value: Scalar) -> Diagnostic | None:
    test, _, told, others = comparison
    if others:
        return None  # They may tell the verdicts apart.
    sought, label = value.value, value.value.rstrip(": ")
    values = spelling.offered_under(label, told) if label.isupper() else []
    # Under `not`, a label finds the answers that have no verdict at all.
    if len(values) > 1 and not test.negated:
        verdicts = [f"{label}: {each}" for each in values]
        message = f"{quote(sought)} is part of every verdict, so this holds whichever is given"
        finding = AMBIGUOUS_VERDICT.at(value.span, message, f"write {listing(verdicts, 'or')}")
        return offer(finding, None, verdicts, over_value(value))
    if longer := spelling.longer_verdicts(sought, told):
        message = f"{quote(sought)} is part of {listing(longer)}, so this finds either"
        advice = "give the agent verdicts of which neither contains the other"
        return AMBIGUOUS_VERDICT.at(value.span, message, advice)
    return None


def _exact(comparison: _Comparison) -> Diagnostic | None:
    test, agent, told, _ = comparison
    operator = test.node.text("op")
    may_be_bare = has_unseen_role(agent) or _BARE_ANSWER.search(told)
    is_unseen = not spelling.has_words(EXPRESSION.sub("", told))
    if not operator or is_unseen or (may_be_bare and not _LONGER_ANSWER.search(told)):
        return None
    message = (
        f"{quote(test.op)} compares the whole answer of {quote(agent.step.id)}, which is free text"
    )
    advice = {"eq": "`contains`", "neq": "`contains` under `not`"}.get(
        test.op, "`contains` under `any`"
    )
    advice = f"use {advice}, or tell the agent to write one word and nothing else"
    fix = respell(operator, "contains", safe=False) if test.op == "eq" else None
    return EXACT_FREE_TEXT.at(operator.span, message, advice, fix)
