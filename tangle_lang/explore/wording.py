"""What the names of options and tools say about them."""

# ruff: noqa: SIM905

from collections.abc import Sequence

from tangle_lang.catalog.keys import words
from tangle_lang.semantic.effects import tool_reads, writes
from tangle_lang.semantic.tree import Action, IntegrationInvoke, Notify, WorkflowRun

_REFUSALS = frozenset(
    "no not dont don reject rejected deny denied decline declined refuse refused disapprove veto "
    "abandon abort cancel stop block hold park skip ignore dismiss discard keep later wait defer "
    "drop nope never halt leave postpone revise rework redo changes shelve withhold "
    "disallow pause scrap".split()
)
_COMMITMENTS = frozenset(
    "merge approve pay charge capture refund transfer deploy rollout publish promote ship".split()
)
_REMOVALS = frozenset(
    "delete destroy purge drop remove revoke terminate erase archive ban suspend close cancel "
    "rollback revert".split()
)
_COSTLY_THINGS = frozenset(
    "refund refunds charge charges payment payments payout payouts transfer transfers invoice "
    "invoices order orders release releases deployment deployments".split()
)
_MESSAGES = frozenset(
    "message messages comment comments reaction label labels mail email sms reply thread".split()
)
_UNDOINGS = ("refund", "refunds", "void", "reject", "update", "credit", "transfer", "transfers")
_MAILERS = ("gmail", "sendgrid", "resend", "postmark", "mailgun")


def is_refusal(option: str) -> bool:
    """Whether an option's name says that the work should not go ahead."""
    return not _REFUSALS.isdisjoint(words(option))


def refusals(options: Sequence[str], write: Action) -> set[str]:
    """The options that say no to a write. One that names its verb, as `cancel` may, is a yes."""
    others = set(options) - naming(options, write)
    is_plain_choice = len(options) == 2 and len(others) == 1
    return others if is_plain_choice else set(filter(is_refusal, others))


def naming(options: Sequence[str], write: Action) -> set[str]:
    """The options that are the very verb of a grave write."""
    return {each for each in options if each.lower() in _verbs(write) & (_COMMITMENTS | _REMOVALS)}


def can_follow_a_no(write: Action) -> bool:
    """Whether a refusal may be the reason for a grave write, as for a refund or a deletion."""
    is_tool = isinstance(write, IntegrationInvoke)
    return not is_tool or not is_commitment(write) or not _verbs(write).isdisjoint(_UNDOINGS)


def is_message(action: Action) -> bool:
    """Whether a write only tells people something."""
    if not isinstance(action, IntegrationInvoke):
        return action.kind == "line.send"
    return is_mail(action) or not _MESSAGES.isdisjoint(
        words(action.config["path"].partition(".")[2])
    )


def is_mail(action: Action) -> bool:
    path = action.config["path"] if isinstance(action, IntegrationInvoke) else ""
    provider, _, tool = path.partition(".")
    return provider in _MAILERS and "send" in words(tool)


def is_commitment(action: Action) -> bool:
    """Whether a write merges, pays, deploys or publishes."""
    verbs = _verbs(action)
    is_costly = isinstance(action, IntegrationInvoke) and writes(action) and verbs & _COSTLY_THINGS
    return bool(verbs & _COMMITMENTS or is_costly) and not verbs & _REMOVALS


def is_grave(action: Action) -> bool:
    """Whether a write is hard to undo: a commitment, or a removal such as a deletion."""
    return is_commitment(action) or bool(_verbs(action) & _REMOVALS)


def creates(action: Action) -> bool:
    """Whether each call makes a new thing other than a message, such as an issue."""
    return isinstance(action, IntegrationInvoke) and "create" in _verbs(action)


def _verbs(action: Action) -> set[str]:
    """The words that say what a write does. Only its author's names say so of a hook or a child."""
    if isinstance(action, Notify | WorkflowRun):
        address = (action.setting("url") or "").partition("//")[2].partition("/")[2]
        named = words(action.step.id)[:1] if action.placement == "step" else []
        return {*named, *words(address)[-1:]}
    if not isinstance(action, IntegrationInvoke) or is_message(action):
        return set()
    path = action.config["path"]
    found = set() if tool_reads(path) else set(words(path.partition(".")[2]))
    found |= {"close"} if action.get("input", "state") == "closed" else set()
    return found | {"approve"} if action.get("input", "event") == "APPROVE" else found
