"""What the last words of a field's name suggest about its value."""

from typing import Literal

from tangle_lang.catalog.keys import words

Sense = Literal[
    "email", "url", "phone", "sha", "id", "handle", "repository", "branch", "path", "version",
    "currency", "title", "prose", "past", "future", "day", "stamp", "number", "money", "count",
    "share", "flag", "rare flag", "absent", "word",
]  # fmt: skip

_ENDINGS: dict[Sense, str] = {
    "absent": "error errors cursor next nextpagetoken nextlink nextpage continuation",
    "rare flag": "draft archived deleted disabled flagged locked more bot fork blocked dryrun "
    "force unsubscribed cancelled canceled",
    "flag": "ok success enabled active merged mergeable private public verified approved ready "
    "valid passed complete",
    "email": "email emails mail emailaddress recipient recipients to cc bcc",
    "url": "url urls uri link href website permalink",
    "phone": "phone mobile phonenumber",
    "sha": "sha hash commit digest",
    "repository": "fullname",
    "handle": "login username user owner author assignee repo handle slug",
    "branch": "ref branch",
    "path": "path filename file files",
    "version": "version tag tagname",
    "currency": "currency",
    "future": "due dueat duedate dueon deadline expires expiresat expiry start starttime end "
    "endtime endsat startsat",
    "past": "at time timestamp datetime created updated published modified since seen lastrun",
    "day": "date day",
    "stamp": "ts",
    "id": "id ids uuid key sku channel customer subscription charge",
    "number": "number",
    "money": "amount cents price total balance usd cost amountdue revenue mrr arr",
    "count": "count size quantity qty days hours minutes seconds age score priority rating "
    "additions deletions changes seats attempts",
    "share": "rate ratio confidence probability",
    "title": "title subject summary headline reason",
    "prose": "text body message description content comment note notes prompt snippet details",
}
_SENSES = {word: sense for sense, listed in _ENDINGS.items() for word in listed.split()}
_ASKING = ("is", "has", "can", "should", "needs", "was")


def sense_of(name: str) -> Sense:
    """Guess what kind of value a field holds from its name, such as "email" or "money"."""
    parts = list(words(name))
    endings = ("".join(parts[start:]) for start in range(len(parts)))
    sense: Sense = next((_SENSES[each] for each in endings if each in _SENSES), "word")
    is_question = len(parts) > 1 and parts[0] in _ASKING
    return "flag" if is_question and sense != "rare flag" else sense
