"""What the names of options and tools say about them."""

# ruff: noqa: SIM905

import re

from tangle_lang.semantic.effects import writes
from tangle_lang.semantic.tree import Action, IntegrationInvoke, Notify, WorkflowRun

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_REFUSALS = frozenset(
    "no not dont don reject rejected deny denied decline declined refuse refused disapprove veto "
    "abandon abort cancel stop block hold park skip ignore dismiss discard keep later wait defer "
    "postpone revise rework redo changes".split()
)
_GRAVE_VERBS = frozenset(
    "merge delete destroy purge drop remove revoke terminate erase archive ban suspend close "
    "cancel pay charge capture refund transfer deploy rollout rollback revert publish "
    "promote".split()
)
_MONEY = frozenset(
    "refund refunds charge charges payment payments payout payouts transfer transfers "
    "invoice invoices order orders release releases deployment deployments".split()
)
_MESSAGES = frozenset(
    "message messages comment comments reaction label labels mail email sms reply".split()
)


def words_in(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def is_refusal(option: str) -> bool:
    """Whether an option's name says that the work should not go ahead."""
    return not _REFUSALS.isdisjoint(words_in(option))


def is_message(action: Action) -> bool:
    """Whether a write only tells people something."""
    if not isinstance(action, IntegrationInvoke):
        return action.kind == "line.send"
    provider, _, tool = action.config["path"].partition(".")
    return not _MESSAGES.isdisjoint(words_in(tool)) or provider in ("gmail", "sendgrid", "resend")


def is_grave(action: Action) -> bool:
    """Whether a write merges, pays, deletes, deploys or is otherwise hard to undo."""
    if isinstance(action, Notify):
        address = action.config["url"].partition("//")[2].partition("/")[2]
        return not _GRAVE_VERBS.isdisjoint(words_in(action.step.id)[:1] + words_in(address)[-1:])
    if isinstance(action, WorkflowRun):
        return not _GRAVE_VERBS.isdisjoint(words_in(action.step.id)[:1])
    if not isinstance(action, IntegrationInvoke) or is_message(action):
        return False
    words = words_in(action.config["path"].partition(".")[2])
    if action.get("input", "state") == "closed" or action.get("input", "event") == "APPROVE":
        return True
    return writes(action) and not (_GRAVE_VERBS.isdisjoint(words) and _MONEY.isdisjoint(words))
