"""The events that providers other than GitHub deliver. A provider not listed is not checked."""

from typing import NamedTuple


class EventCatalog(NamedTuple):
    prefix: str
    closed: bool
    """Whether the platform refuses an event that is not listed."""
    events: tuple[str, ...]
    """Full ids, prefix included."""


def _catalog(prefix: str, names: str, *, closed: bool = False) -> EventCatalog:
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
