"""Answers to a decision that Slack's events can never carry."""

import re
from collections.abc import Iterable, Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.data.comparisons import IMPOSSIBLE
from tangle_lang.checks.preconditions import resolves_by_event, when
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import Decision
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Node, Scalar, key_at


@when(resolves_by_event)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report reactions and approvers that are not written as Slack sends them."""
    for decision in analysis.actions(Decision):
        resolve, source_map = decision.config.get("resolve"), analysis.source_map
        if not resolve or resolve["provider"] != "slack":
            continue
        if resolve["answer"]["from"].endswith(".reaction"):
            answers = source_map[decision].config.find("resolve", "answer", "map")
            yield from _reactions(resolve["answer"].get("map", {}), answers)
        if resolve["actor"].endswith(".user"):
            approvers = resolve["approvers"]
            yield from _members(source_map.place_each(decision, approvers, "resolve", "approvers"))


def _reactions(names: Iterable[str], answers: Node | None) -> Iterator[Diagnostic]:
    """Report reactions that are written with colons or as emoji, and not by name."""
    for name in names:
        if not isinstance(key := answers and key_at(answers, (name,)), Scalar):
            continue
        if found := re.fullmatch(r":([\w+-]+):", name):
            message = f"Slack calls this reaction {quote(found[1])}"
            fix = respell(key, found[1], safe=False)
            yield IMPOSSIBLE.at(key.span, message, "leave out the colons", fix)
        elif not name.isascii() and not any(each.isalnum() for each in name):
            message = "Slack gives a reaction's name, and not the emoji itself"
            yield IMPOSSIBLE.at(key.span, message, "write its name, such as `white_check_mark`")


def _members(approvers: list[Placed]) -> Iterator[Diagnostic]:
    """Report approvers that are written as names, and not as Slack member ids."""
    for approver in approvers:
        if "@" in approver.value or approver.value.islower():
            message = f"Slack names a user by member id, and never as {quote(approver.value)}"
            advice = "copy the member id from the user's profile in Slack"
            yield IMPOSSIBLE.at(approver.span, message, advice)
