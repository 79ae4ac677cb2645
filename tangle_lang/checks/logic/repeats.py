"""Writes that `retry` can send twice."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import retries, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.repeats import adds_each_time, without_keys
from tangle_lang.semantic.hub_uses import span_of
from tangle_lang.syntax.nodes import key_at

REPEATED_WRITE = Rule(
    "repeated_write",
    "warning",
    "logic",
    """`retry` can pay, mail or create something twice. A call may go through though its reply is
    lost, and a script starts again from its first line. A call with an idempotency key is safe, and
    so are a `notify`, a merge and a deletion. For a chat message, or in a script that consults the
    state, this is a hint.""",
    """
    - [-retry: { maxAttempts: 3 }
      -]integration.invoke:
        path: gmail.send
        input: { to: team@example.com, subject: Report, body: All is well. }
    """,
)


@when(retries)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report writes that an action's `retry` can send twice."""
    for action in (each for each in analysis.program.actions if each.retry):
        effects = analysis.effects_of(action)
        repeated = [each for each in effects if _is_unsafe(each)]
        serious = [each for each in repeated if "mail" in each.traits or not _is_message(each)]
        key = key_at(analysis.source_map[action].node, ("retry",))
        if not repeated or not key:
            continue
        write = (serious or repeated)[0]
        may_remember = any(each.via == "state" and each.span for each in effects)
        rule = (
            REPEATED_WRITE if serious and not may_remember else REPEATED_WRITE.with_severity("hint")
        )
        if write.span:
            message = f"each attempt of this script calls {quote(write.tool)} again"
            advice = "move that call to a step of its own, with no `retry`"
        else:
            message = f"if a reply is lost, this calls {quote(write.tool)} a second time"
            advice = "remove `retry`, or pass an idempotency key if the tool takes one"
        yield rule.at(
            key.span, message, advice, related=[Related(span_of(analysis, write), "the write")]
        )


def _is_unsafe(effect: Effect) -> bool:
    """Tell whether repeating a tool call adds something again, with no idempotency key."""
    has_a_key = without_keys(effect.inputs) != effect.inputs
    return effect.via == "tool" and adds_each_time(effect) and not has_a_key


def _is_message(effect: Effect) -> bool:
    """Tell whether a write is only a message or an approval."""
    return "message" in effect.traits or "approve" in effect.conduct.verbs
