"""Answers to a decision that Slack's events can never carry."""

import re
from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import resolves_by_event, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Decision
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Mapping, Node

NOT_FROM_SLACK = Rule(
    "not_from_slack",
    "warning",
    "data",
    """A decision waits for something that Slack spells differently, so no answer ever counts. Its
    events name a reaction without colons, and a user by a member id such as `U0123ABCDEF`.""",
    """
    - decision:
        title: Ship it?
        options: [ship, hold]
        notify:
          - path: slack.post_message
            input: { channel: C0123, text: "${decision.title}" }
            handle: { ts: ts }
        resolve:
          provider: slack
          event: slack.reaction_added
          match: { path: trigger.payload.item.ts, op: eq, value: "${trigger.transport.handle.ts}" }
          answer:
            from: trigger.payload.reaction
            map: { "[-:rocket:-]{+rocket+}": ship, x: hold }
          actor: trigger.payload.user
          approvers: [U0123ABCDEF]
    """,
    needs="catalog",
)


@when(resolves_by_event)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for decision in analysis.actions(Decision):
        resolve = analysis.source_map.value(decision, "resolve")
        if not resolve or decision.setting("resolve", "provider") != "slack":
            continue
        if str(decision.get("resolve", "answer", "from")).endswith(".reaction"):
            yield from _reactions(resolve.find("answer", "map"))
        if str(decision.get("resolve", "actor")).endswith(".user"):
            yield from _members(resolve)


def _reactions(answers: Node | None) -> Iterator[Diagnostic]:
    for name, key in answers.keys.items() if isinstance(answers, Mapping) else ():
        if found := re.fullmatch(r":([\w+-]+):", name):
            message = f"Slack calls this reaction {quote(found[1])}"
            fix = respell(key, found[1], safe=False)
            yield NOT_FROM_SLACK.at(key.span, message, "leave out the colons", fix)
        elif not name.isascii() and not any(each.isalnum() for each in name):
            message = "Slack gives a reaction's name, and not the emoji itself"
            yield NOT_FROM_SLACK.at(key.span, message, "write its name, such as `white_check_mark`")


def _members(resolve: Node) -> Iterator[Diagnostic]:
    for approver in resolve.texts("approvers"):
        if "@" in approver.value or approver.value.islower():
            message = f"Slack names a user by member id, and never as {quote(approver.value)}"
            advice = "copy the member id from the user's profile in Slack"
            yield NOT_FROM_SLACK.at(approver.span, message, advice)
