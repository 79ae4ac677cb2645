"""Conditions on an agent's answer that do not match what the agent is asked to write."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.wording import listing, quote
from tangle_lang.checks.agents import spelling
from tangle_lang.checks.agents.prompts import EXPRESSION, has_unseen_role, told_to
from tangle_lang.checks.preconditions import tests_an_answer, when
from tangle_lang.checks.suggestions import offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.facts import conditions_before
from tangle_lang.semantic.sites import Predicate, Read, Test
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import AgentRun, WorkflowRun
from tangle_lang.syntax.editing import respell

UNASKED_VERDICT = Rule(
    "unasked_verdict",
    "warning",
    "logic",
    """A condition or a script looks for a verdict or a JSON key in an agent's text, but neither the
    prompt nor the inline profile spells it that way. It must be exact: `SEV1` is not `SEV: 1`.""",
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
    """A comparison cannot tell an agent's verdicts apart. It looks for text that another verdict
    contains too, as `NOT APPROVED` does `APPROVED`. Or it compares the whole answer with a word,
    though the agent may write more. The latter is a hint if nothing more is asked of the agent.""",
    """
    - agent.run:
        profile: { prompt: { systemPrompt: "End with APPROVED or [-NOT APPROVED-]{+REJECTED+}." } }
        prompt: Review the brief.
    - if: { path: "steps[0].text", op: contains, value: APPROVED }
      wait.timer: { seconds: 60 }
    """,
)

_LONGER_ANSWER = lazy_pattern(
    r"(?i)\b((end|finish|conclude|close|(start|begin)(?! with the (?!word|label|line|verdict)))"
    r"( your \w+)? with|(last|first|final|then a) line"
    r"|(followed by|plus|and) (an?|your) (\w+ )?(reasons?|explanation|summary))\b"
)
_BARE_ANSWER = lazy_pattern(
    r"(?i)\b(nothing else|no other|(one|single)[ -](\w+ )?(word|label|token|digit|number|letter)"
    r"|(?<!use )(only|just|exactly) (with )?(the|one|a|an|this)\b"
    r"|(with|output|return|say|reply|answer"
    r"|respond|print) (only|just|exactly)|\w+ only[.:,]|no (explanation|punctuation|prose))"
)
_DIRECT_ANSWER = lazy_pattern(
    r"(?i)\b(reply|answer|respond|say|output|return|print|write|classify|label)\b"
)
_MORE_THAN_A_WORD = lazy_pattern(
    r"(?i)\b(explain\w*|reason\w*|why|list|summar\w+|describe|justif\w+|followed by|plus|include"
    r"|feedback|report|review|sentences?|paragraphs?|lines?|then)\b"
)
_LONGEST_VERDICT = 200


class _AnswerTest(NamedTuple):
    """A comparison with an agent's answer, and what that agent is told."""

    test: Test
    agent: AgentRun
    told: str
    others: list[Test]
    """The other comparisons with the same answer, in this condition and those before it."""
    elsewhere: list[Test]
    """The comparisons with it in other conditions."""


@when(tests_an_answer)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report conditions that seek a verdict which the agent is not asked for, or is ambiguous."""
    answers: dict[AgentRun, list[Test]] = {}
    conditions: dict[Read, Predicate] = {}
    for predicate in analysis.predicates.values():
        for test in predicate.tests:
            conditions[test.read] = predicate
            if agent := answerer(analysis, test.read):
                answers.setdefault(agent, []).append(test)
    for agent, tests in answers.items():
        told, related = told_to(agent), []
        if agent in analysis.source_map.entries:  # Otherwise it is in a child's file.
            related = [Related(analysis.source_map.key(agent, "prompt"), "the prompt")]
        for test in tests:
            near = _reads_in([conditions[test.read], *_earlier_conditions(analysis, test)])
            others = [each for each in tests if each.read in near and each is not test]
            elsewhere = [each for each in tests if each.read not in near]
            if found := _finding(_AnswerTest(test, agent, told, others, elsewhere)):
                yield found._replace(related=tuple(related))


def _earlier_conditions(analysis: Analysis, test: Test) -> list[Predicate]:
    """Return the conditions that must hold before an `if` test's action runs."""
    scope = test.read.site.scope
    return conditions_before(analysis, scope.action) if scope.action and scope.place == "if" else []


def _reads_in(conditions: list[Predicate]) -> set[Read]:
    """Return the reads that these conditions test."""
    return {test.read for each in conditions for test in each.tests}


def answerer(analysis: Analysis, read: Read) -> AgentRun | None:
    """Return the agent whose answer a path reads: a step, a branch, or a child's step."""
    if not read.step:
        return None
    action, fields = read.step.action, read.fields
    if isinstance(action, WorkflowRun) and len(fields) > 2 and fields[0] == "steps":
        from tangle_lang.semantic.family import child_of

        child = child_of(analysis.environment, action)
        if child and isinstance(fields[1], int) and fields[1] in child.program.step_at:
            action, fields = child.program.step_at[fields[1]].action, fields[2:]
    if len(fields) == 4 and fields[::2] == ("branches", "output"):
        index = fields[1]
        if isinstance(index, int) and index < len(action.children):
            action, fields = action.children[index], fields[3:]
    is_text = fields in (("text",), ("finalMessage",))
    return action if is_text and isinstance(action, AgentRun) else None


def _finding(comparison: _AnswerTest) -> Diagnostic | None:
    """Report what is wrong with one comparison of an agent's answer, if anything is."""
    test = comparison.test
    if test.op == "in" and test.value != [""]:
        return _exact(comparison)
    node = test.node.text("value")
    value = node and Placed(test.value, node)
    if not value or "${" in value.value or not 0 < len(value.value.strip()) <= _LONGEST_VERDICT:
        return None
    if test.op == "contains":
        return _unasked(comparison, value) or _ambiguous(comparison, value)
    return (_unasked(comparison, value) or _exact(comparison)) if test.op in ("eq", "neq") else None


def _unasked(comparison: _AnswerTest, value: Placed) -> Diagnostic | None:
    """Report a compared value that the agent's instructions never ask for."""
    test, agent, told, others, _ = comparison
    sought = value.value
    if spelling.is_asked_in_other_case(sought, told):
        return None
    message = f"the prompt of {quote(agent.step.id)} never asks for {quote(sought)}"
    finding = UNASKED_VERDICT.at(
        value.span, message, "tell the agent to end with exactly that line"
    )
    if meant := spelling.other_spelling(sought, told):
        is_tolerant = any(each.value == meant for each in others)  # It takes either spelling.
        return None if is_tolerant else offer(finding, meant, (), over_value(value.node))
    # A bare word under `not` is a scan for trouble, such as ERROR, rather than a verdict.
    if (test.negated or test.op == "neq") and not spelling.is_no_scan(sought, told):
        return None
    if not spelling.looks_like_a_verdict(sought):
        listed = _list_without(comparison, sought)
        finding = finding._replace(help=f"it asks for {listing(listed, 'or')}")
        return offer(finding, None, listed, over_value(value.node)) if listed else None
    if not spelling.has_words(EXPRESSION.sub("", agent.config["prompt"])):
        return None  # The whole prompt comes from elsewhere.
    absent, offered = spelling.absent_words(sought, told), spelling.unoffered(sought, told)
    close = spelling.with_nearest_word(sought, absent[0], told) if absent else None
    is_proved = close or spelling.has_some_word(sought, told) or not has_unseen_role(agent)
    if not offered and not (absent and is_proved):
        return None
    if offered:
        finding = finding._replace(help=f"it asks for {listing(offered, 'or')}")
    return offer(
        finding, close if close and close in told else None, offered, over_value(value.node)
    )


def _list_without(comparison: _AnswerTest, sought: str) -> list[str]:
    """Return the prompt's list of answers, if other conditions use it and it lacks this word."""
    told, is_word = comparison.told, sought.replace("-", "_").isidentifier()
    if comparison.others or not is_word or sought.lower() in told.lower():
        return []
    if not _DIRECT_ANSWER.search(told) and not _LONGER_ANSWER.search(told):
        return []  # The conditions scan a free answer for topics.
    used = (each.value for each in comparison.elsewhere if isinstance(each.value, str))
    word = next((each for each in used if each in told), None)
    return spelling.alternatives_to(word, told) if word else []


def _ambiguous(comparison: _AnswerTest, value: Placed) -> Diagnostic | None:
    """Report a `contains` whose value is part of other verdicts too."""
    test, _, told, others, _ = comparison
    if any(each.value not in (None, test.value) for each in others):
        return None  # They may tell the verdicts apart.
    sought, label = value.value, value.value.rstrip(": ")
    values = spelling.offered_under(label, told) if label.isupper() else []
    # Under `not`, a label finds the answers that have no verdict at all.
    if len(values) > 1 and not test.negated:
        verdicts = [f"{label}: {each}" for each in values]
        message = f"{quote(sought)} is part of every verdict, so this holds whichever is given"
        finding = AMBIGUOUS_VERDICT.at(value.span, message, f"write {listing(verdicts, 'or')}")
        return offer(finding, None, verdicts, over_value(value.node))
    if longer := spelling.longer_verdicts(sought, told):
        return part_of_longer_verdicts(value.span, sought, longer)
    return None


def part_of_longer_verdicts(span: Span, sought: str, longer: list[str]) -> Diagnostic:
    """Report a search for a verdict that longer verdicts contain too."""
    message = f"{quote(sought)} is part of {listing(longer)}, so this finds either"
    advice = "give the agent verdicts of which neither contains the other"
    return AMBIGUOUS_VERDICT.at(span, message, advice)


def _exact(comparison: _AnswerTest) -> Diagnostic | None:
    """Report an `eq`, `neq` or `in` on the whole of an answer that is free text."""
    test, agent, told, *_ = comparison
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
    finding = AMBIGUOUS_VERDICT.formerly("exact_free_text").at(operator.span, message, advice, fix)
    return finding._replace(severity="hint") if _may_answer_so(comparison) else finding


def _may_answer_so(comparison: _AnswerTest) -> bool:
    """Tell whether the agent is told to answer with the word, and to add nothing in that case."""
    test, agent, told, *_ = comparison
    word = str(test.value[0] if test.op == "in" and test.value else test.value)
    if "source" in agent.config or spelling.is_labelled(word) or _LONGER_ANSWER.search(told):
        return False
    if not _MORE_THAN_A_WORD.search(EXPRESSION.sub("", told)):
        return bool(_DIRECT_ANSWER.search(told))
    # The word may stand in for the longer answer: "If nothing is new, reply NONE."
    stand_in = (
        rf"(?i)\bif\b[^.\n]{{0,200}}\b(reply|answer|say|respond)( with)? \W?{re.escape(word)}"
    )
    return bool(re.search(stand_in + r"\W?(\.|\n|$)", told))
