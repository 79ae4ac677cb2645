"""The events that providers other than GitHub deliver. A provider not listed is not checked."""

from collections.abc import Collection
from typing import NamedTuple

from tangle_lang.base.wording import near_miss
from tangle_lang.catalog.keys import words


class EventCatalog(NamedTuple):
    prefix: str
    closed: bool
    """Whether the platform refuses an event that is not listed."""
    events: tuple[str, ...]
    """Full ids, prefix included."""


def _catalog(prefix: str, names: str, *, closed: bool = False) -> EventCatalog:
    """Build an event catalog from a prefix and space-separated names."""
    return EventCatalog(prefix, closed, tuple(prefix + name for name in names.split()))


PROVIDERS: dict[str, EventCatalog] = {
    "docuseal": _catalog(
        "docuseal.",
        """form.viewed form.started form.completed form.declined
        submission.created submission.completed submission.expired submission.archived""",
    ),
    "email": _catalog("email.", "received", closed=True),
    "hellosign": _catalog(
        "hellosign.",
        """signature_request_sent signature_request_viewed signature_request_signed
        signature_request_all_signed signature_request_declined signature_request_reassigned
        signature_request_remind signature_request_canceled signature_request_expired""",
    ),
    "slack": _catalog(
        "slack.",
        """message app_mention reaction_added reaction_removed channel_created
        member_joined_channel team_join app_home_opened file_shared""",
    ),
    "stripe": _catalog(
        "",
        """checkout.session.completed checkout.session.expired customer.subscription.created
        customer.subscription.updated customer.subscription.deleted invoice.paid
        invoice.payment_failed payment_intent.succeeded payment_intent.payment_failed
        charge.succeeded charge.refunded""",
    ),
    "telegram": _catalog(
        "telegram.",
        """message edited_message channel_post edited_channel_post business_connection
        business_message edited_business_message deleted_business_messages message_reaction
        message_reaction_count inline_query chosen_inline_result callback_query shipping_query
        pre_checkout_query purchased_paid_media poll poll_answer my_chat_member chat_member
        chat_join_request chat_boost removed_chat_boost""",
        closed=True,
    ),
}

_UNLISTED = {"customer.created", "customer.deleted", "customer.updated"}
"""Stripe sends these too, though each looks like a listed event with a word left out."""
_USUAL_WORD = {"payed": "paid", "canceled": "deleted", "cancelled": "deleted"}


def misspelt_event(name: str, known: Collection[str]) -> str | None:
    """Return the known event that a name misspells, or None.

    Besides a typo, that is another form of its last word, or the same name with words left out.
    Names here have no provider's prefix.
    """
    if name in _UNLISTED or not words(name):
        return None
    alike = [each for each in known if _abbreviates(words(name), words(each))]
    return near_miss(name, known) or (alike[0] if len(alike) == 1 else None)


def _abbreviates(typed: list[str], listed: list[str]) -> bool:
    """Tell whether `typed` is `listed` with words left out, or the last one in another form."""
    last = _USUAL_WORD.get(typed[-1], typed[-1])
    has_same_stem = len(last) > 2 and listed[-1].startswith(last[:4])
    remaining = iter(listed[:-1])
    return has_same_stem and all(word in remaining for word in typed[:-1])
