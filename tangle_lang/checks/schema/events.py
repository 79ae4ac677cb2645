"""Events and sub-actions, against each provider's catalog."""

from collections.abc import Iterator

from tangle_lang.base.wording import did_you_mean, listing, near_miss, quote, suggest
from tangle_lang.catalog import github
from tangle_lang.catalog.providers import PROVIDERS
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import Node, Scalar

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
    """An event nearly spells one in its provider's catalog. That catalog is open, so the
    platform accepts the name, and the trigger or wait never fires.""",
    """
    on:
      provider_event: { connection: stripe, event: [-invoice.piad-]{+invoice.paid+} }
    """,
)
UNKNOWN_SUB_ACTION = Rule(
    "unknown_sub_action",
    "warning",
    "schema",
    """GitHub never sends this event with this sub-action, so that trigger row never fires.""",
    """
    on:
      provider_event:
        connection: github
        event: pull_request
        actions: [opened, [-synchronise-]{+synchronize+}]
    """,
)

_ANY_SUB_ACTION = {"repository_dispatch"}


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for trigger in analysis.outline.triggers:
        if trigger.kind == "provider_event":
            yield from _event(trigger.provider, trigger.config)
            if trigger.provider == "github" and trigger.event in github.events():
                yield from _sub_actions(str(trigger.event), trigger.config.texts("actions"))
    for kind, section in (("wait.event", "source"), ("decision", "resolve")):
        for action in analysis.actions(kind):
            config = action.config.get(section)
            if config and analysis.is_sound(action, section, "provider"):
                yield from _event(action.setting(section, "provider"), config)


def _event(provider: str | None, config: Node) -> Iterator[Diagnostic]:
    event = config.text("event")
    if not event or not event.value or "${" in event.value:
        return
    if provider == "github":
        if event.value not in github.events():
            yield _unknown_to_github(event)
    elif provider in PROVIDERS and event.value not in PROVIDERS[provider].events:
        yield from _unlisted(provider, event)


def _unknown_to_github(event: Scalar) -> Diagnostic:
    message = f"GitHub has no event {quote(event.value)}"
    name = event.value.removeprefix("github.")
    base, _, action = name.partition(".")
    if action and base in github.events():
        apart = f"write `event: {base}` and `actions: [{action}]`"
        return UNKNOWN_EVENT.at(event.span, message, apart)
    meant = name if name in github.events() else suggest(name, github.events())
    advice = did_you_mean(meant, "use the name in the delivery's `X-GitHub-Event` header")
    return UNKNOWN_EVENT.at(event.span, message, advice, respell(event, meant, safe=False))


def _unlisted(provider: str, event: Scalar) -> Iterator[Diagnostic]:
    prefix, closed, known = PROVIDERS[provider]
    bare = event.value.removeprefix(f"{provider}.")
    names = [name.removeprefix(prefix) for name in known]
    guess = suggest if closed else near_miss  # only a closed catalog proves the name wrong
    close = bare if bare in names else guess(bare, names)
    meant = close and prefix + close
    fix = respell(event, meant, safe=close == bare)
    if not event.value.startswith(prefix):
        message = f"{provider}'s events start with {quote(prefix)}"
        advice = did_you_mean(meant, f"its events include {listing(known)}")
        yield UNKNOWN_EVENT.at(event.span, message, advice, fix)
    elif closed or meant:
        message = f"{provider}'s catalog has no event {quote(event.value)}"
        advice = did_you_mean(meant, f"it sends {listing(known)}")
        yield (UNKNOWN_EVENT if closed else SUSPECT_EVENT).at(event.span, message, advice, fix)


def _sub_actions(event: str, actions: list[Scalar]) -> Iterator[Diagnostic]:
    known = github.events()[event]
    for action in actions:
        if action.value and action.value not in known and event not in _ANY_SUB_ACTION:
            meant = suggest(action.value, known)
            otherwise = f"it has {listing(known)}" if known else "it has none, so remove `actions`"
            yield UNKNOWN_SUB_ACTION.at(
                action.span,
                f"{quote(event)} has no sub-action {quote(action.value)}",
                did_you_mean(meant, otherwise),
                respell(action, meant, safe=False),
            )
