"""Events and sub-actions, against each provider's catalog."""

from collections.abc import Iterator

from tangle_lang.base.wording import did_you_mean, listing, quote, suggest
from tangle_lang.catalog import github
from tangle_lang.catalog.providers import PROVIDERS, misspelt_event
from tangle_lang.checks.aliases import used_in
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.suggestions import not_one_of, offer, over_value
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import Action, Decision, ProviderEvent, WaitEvent
from tangle_lang.syntax.editing import respell

UNKNOWN_EVENT = Rule(
    "unknown_event",
    "error",
    "schema",
    """The provider never sends this event. Events carry their provider's prefix, as in
    `slack.message`, except those of GitHub and Stripe.""",
    """
    on:
      provider_event: { connection: slack, event: [-message-]{+slack.message+} }
    """,
)
SUSPECT_EVENT = Rule(
    "suspect_event",
    "warning",
    "schema",
    """An event nearly spells one in its provider's catalog, or GitHub never sends it with this
    sub-action. The platform accepts the name, and it never fires.""",
    """
    on:
      provider_event: { connection: stripe, event: [-invoice.piad-]{+invoice.paid+} }
    """,
)

_ANY_SUB_ACTION = {"repository_dispatch"}
_SECTIONS: dict[type[Action], str] = {WaitEvent: "source", Decision: "resolve"}


@when(ProviderEvent, WaitEvent, Decision)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report events and sub-actions that their provider never sends."""
    source_map = analysis.source_map
    for trigger in analysis.program.on:
        if config := trigger.config_of(ProviderEvent):
            event = source_map.place(trigger, config["event"], "event")
            yield from used_in(analysis, trigger.path, _event(trigger.provider, event))
            if trigger.provider == "github" and config["event"] in github.events():
                actions = source_map.place_each(trigger, config.get("actions", ()), "actions")
                faults = _sub_actions(config["event"], actions)
                yield from used_in(analysis, trigger.path, faults)
    for kind, section in _SECTIONS.items():
        for action in analysis.written_as(kind):
            if source := action.event_source:
                event = source_map.place(action, source["event"], section, "event")
                yield from used_in(analysis, action.path, _event(source["provider"], event))


def _event(provider: str | None, event: Placed | None) -> Iterator[Diagnostic]:
    """Report an event's name if its provider's catalog lacks it."""
    if not event or not event.value or "${" in event.value:
        return
    if provider == "github":
        if event.value not in github.events():
            yield _unknown_to_github(event)
    elif provider in PROVIDERS and event.value not in PROVIDERS[provider].events:
        yield from _unlisted(provider, event)


def _unknown_to_github(event: Placed) -> Diagnostic:
    """Report an event that GitHub does not have, and suggest the right name."""
    message = f"GitHub has no event {quote(event.value)}"
    name = event.value.removeprefix("github.")
    base, _, action = name.partition(".")
    if action and base in github.events():
        apart = f"write `event: {base}` and `actions: [{action}]`"
        return UNKNOWN_EVENT.at(event.span, message, apart)
    meant = name if name in github.events() else suggest(name, github.events())
    advice = did_you_mean(meant, "use the name in the delivery's `X-GitHub-Event` header")
    return UNKNOWN_EVENT.at(event.span, message, advice, respell(event.node, meant, safe=False))


def _unlisted(provider: str, event: Placed) -> Iterator[Diagnostic]:
    """Report an event missing from the catalog of a provider other than GitHub, if it is wrong."""
    prefix, closed, known = PROVIDERS[provider]
    bare = event.value.removeprefix(f"{provider}.")
    names = [name.removeprefix(prefix) for name in known]
    guess = suggest if closed else misspelt_event  # Only a closed catalog proves the name wrong.
    close = bare if bare in names else guess(bare, names)
    meant = close and prefix + close
    if not event.value.startswith(prefix):
        message = f"{provider}'s events start with {quote(prefix)}"
        finding = UNKNOWN_EVENT.at(event.span, message, f"its events include {listing(known)}")
    elif closed or meant:
        message = f"{provider}'s catalog has no event {quote(event.value)}"
        rule = UNKNOWN_EVENT if closed else SUSPECT_EVENT
        finding = rule.at(event.span, message, f"it sends {listing(known)}")
    else:
        return
    finding = offer(finding, meant, known, over_value(event.node))
    # If only the prefix is at fault, the provider and the event agree on what was meant.
    yield finding._replace(fix=respell(event.node, meant, safe=True)) if close == bare else finding


def _sub_actions(event: str, actions: list[Placed]) -> Iterator[Diagnostic]:
    """Report the `actions` that GitHub never sends with an event."""
    known = github.events()[event]
    for action in actions:
        if action.value and action.value not in known and event not in _ANY_SUB_ACTION:
            message = f"{quote(event)} has no sub-action {quote(action.value)}"
            advice = f"it has {listing(known)}" if known else "it has none, so remove `actions`"
            rule = SUSPECT_EVENT.formerly("unknown_sub_action")
            yield not_one_of(rule, action, message, known, advice)
