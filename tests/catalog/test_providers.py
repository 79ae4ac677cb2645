import pytest

from tangle_lang.catalog.providers import PROVIDERS, misspelt_event


def meant(provider, name):
    prefix, _, events = PROVIDERS[provider]
    return misspelt_event(name, [event.removeprefix(prefix) for event in events])


@pytest.mark.parametrize(
    ("provider", "name", "event"),
    [
        ("stripe", "invoice.payed", "invoice.paid"),
        ("stripe", "invoice.failed", "invoice.payment_failed"),
        ("stripe", "payment_intent.success", "payment_intent.succeeded"),
        ("stripe", "checkout.completed", "checkout.session.completed"),
        ("stripe", "subscription.canceled", "customer.subscription.deleted"),
        ("slack", "reaction_add", "reaction_added"),
        ("slack", "mention", "app_mention"),
        ("docuseal", "submission.complete", "submission.completed"),
    ],
)
def test_a_near_miss_names_its_event(provider, name, event):
    assert meant(provider, name) == event


@pytest.mark.parametrize(
    ("provider", "names"),
    [
        (
            "stripe",
            """invoice.created invoice.sent invoice.voided invoice.payment_succeeded charge.failed
            invoice_payment.paid customer.created customer.updated customer.deleted refund.created
            customer.subscription.paused charge.refund.updated payment_intent.canceled payout.paid
            checkout.session.async_payment_failed subscription_schedule.canceled payout.failed""",
        ),
        ("slack", "file_unshared file_created channel_deleted member_left_channel link_shared"),
        ("hellosign", "signature_request_invalid signature_request_downloadable"),
        ("docuseal", "template.created template.updated"),
    ],
)
def test_real_events_that_the_catalog_omits_are_left_alone(provider, names):
    assert {meant(provider, name) for name in names.split()} == {None}
