"""What the names of a decision's options suggest, alone and beside a write."""

from collections.abc import Mapping, Sequence

from tangle_lang.catalog.keys import words
from tangle_lang.semantic.effects import Effect

_REFUSALS = frozenset(
    "no not dont don reject rejected deny denied decline declined refuse refused disapprove veto "  # noqa: SIM905
    "abandon abort cancel stop block hold park skip ignore dismiss discard keep later wait defer "
    "drop nope never halt leave postpone revise rework redo changes shelve withhold "
    "disallow pause scrap".split()
)
_APPROVALS = frozenset(
    "accept allow approve confirm deploy go merge ok proceed publish ship yes".split()  # noqa: SIM905
)
_YES = frozenset(
    "yes y approve approved ok lgtm +1 thumbsup white_check_mark heavy_check_mark "  # noqa: SIM905
    "ballot_box_with_check ok_hand rocket shipit".split()
)
_NO = frozenset(
    "no n reject deny -1 thumbsdown x no_entry no_entry_sign negative_squared_cross_mark "  # noqa: SIM905
    "heavy_multiplication_x octagonal_sign".split()
)
_IDLE = frozenset(
    "none noop nothing ok okay fine good healthy clean clear green normal nominal low minor info "  # noqa: SIM905
    "pass passed safe valid success succeeded done unchanged same duplicate dup seen skipped "
    "ignored empty quiet other noise spam monitor watch ack acknowledge acknowledged snooze "
    "resolved pending already manual trivial benign stable within continue false "
    "medium moderate warn warning notice neutral positive patch".split()
)
EVENTS_OF_SUCCESS = frozenset(
    "paid succeeded signed purchased bought ordered confirmed approved accepted resolved "  # noqa: SIM905
    "recovered acknowledged delivered shipped received replied verified activated booked "
    "renewed converted submitted merged uploaded returned".split()
)
"""An event with one of these as the last word of its name tells of no failure."""


def asks_for_nothing(value: str) -> bool:
    """Tell whether a value's name says that no step need follow it, as `skip` and `ok` do."""
    return not value or is_refusal(value) or not _IDLE.isdisjoint(words(value))


def is_good_news(name: str) -> bool:
    """Tell whether a verdict or a field's name says that all is well."""
    return is_approval(name) or not _IDLE.isdisjoint(words(name))


def is_approval(option: str) -> bool:
    """Tell whether an option's name says that the work should go ahead."""
    return not _APPROVALS.isdisjoint(words(option))


def is_refusal(option: str) -> bool:
    """Tell whether an option's name says that the work should not go ahead."""
    return not _REFUSALS.isdisjoint(words(option))


def swapped_answers(answers: Mapping[str, str], question: str) -> tuple[str, str] | None:
    """Return a plain yes that chooses a refusal, with a plain no that chooses what is no refusal.

    A yes may well choose a refusal that the question proposes, as for "Block this user?".
    """
    yes = next((k for k, v in answers.items() if k.lower() in _YES and is_refusal(v)), None)
    no = next((k for k, v in answers.items() if k.lower() in _NO and not is_refusal(v)), None)
    if not yes or not no or not set(words(answers[yes])).isdisjoint(words(question)):
        return None
    return yes, no


def options_refusing(options: Sequence[str], write: Effect) -> set[str]:
    """Return the options that say no to a write. Its own verb, even `cancel`, is a yes."""
    others = set(options) - options_naming(options, write)
    is_plain_choice = len(options) == 2 and len(others) == 1
    return others if is_plain_choice else set(filter(is_refusal, others))


def options_naming(options: Sequence[str], write: Effect) -> set[str]:
    """Return the options that are the verb of a critical write, such as `merge`."""
    return {each for each in options if each.lower() in write.conduct.verbs}


def may_follow_refusal(write: Effect) -> bool:
    """Tell whether a refusal may be the reason for a write, as for a refund or a deletion.

    A commitment that only a URL's words suggest gets the benefit of the doubt.
    """
    is_guess = write.via in ("notify", "network") and not write.is_known
    return is_guess or "commitment" not in write.traits or "undoing" in write.traits
