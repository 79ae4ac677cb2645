"""Answers to a decision that Slack's events can never carry."""

from collections.abc import Iterable, Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.formats import Format, format_named
from tangle_lang.checks.data.comparisons import IMPOSSIBLE
from tangle_lang.checks.preconditions import resolves_by_event, when
from tangle_lang.checks.suggestions import offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import Decision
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
            names = resolve["answer"].get("map", {})
            keys = [answers and key_at(answers, (name,)) for name in names]
            yield from _misformatted(format_named("emoji"), keys)
        if resolve["actor"].endswith(".user"):
            placed = source_map.place_each(decision, resolve["approvers"], "resolve", "approvers")
            members = [each.node for each in placed if "${" not in each.value]
            yield from _misformatted(format_named("slack-member"), members)


def _misformatted(format: Format, texts: Iterable[Node | None]) -> Iterator[Diagnostic]:
    """Report each text that Slack never writes so."""
    for node in texts:
        if isinstance(node, Scalar) and format.refuses(value := str(node.value)):
            message = f"Slack sends {format.wants}, and never {quote(value)}"
            finding = IMPOSSIBLE.formerly("not_from_slack").at(node.span, message, format.advice)
            yield offer(finding, format.meant_by(value), (), over_value(node))
