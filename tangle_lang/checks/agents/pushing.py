"""Reading from an agent's instructions whether it is told to push its work with Git.

Prompts also use the word for notifications, images and other people's work. Where the sense is in
doubt, it is no order.
"""

import re

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.checks.agents.prompts import EXPRESSION
from tangle_lang.semantic.source_map import Placed

_NEARBY = 200
_IMPERATIVE = lazy_pattern(
    r"(?i)(?:^|[.!;,\n*`-]|:(?=[ `]*git)"
    r"|\b(?:and|then|run|please|must|you should|finally|sure to))[ \t]*`?"
    r"(?P<push>(?P<git>git )?push)(?![\w-])"
)
_SENTENCE_END = lazy_pattern(r"[.!?;](?:\s|$)|\n(?![ \t]*`?[a-z])")
"""The end of a sentence. A line break before lower case is not one."""
_CLAUSE_START = lazy_pattern(r"(?i):|\bthen\b|, and\b")
_THEN = lazy_pattern(r"(?i)\bthen\b")
_NOT_AN_ORDER = lazy_pattern(
    r"(?i)\b(never|not|no|nor|without|avoid|(?<!so )that|which|who|whether|how|they|will|can)\b"
    r"|\b(cannot|we|rather than|instead of)\b|n't"
)
_REPORTED = lazy_pattern(
    r"(?i)\b(ask|tell|remind|advise|suggest|document|describe|forbidden|humans?|maintainers?)\b"
)
_BANNING_HEADING = lazy_pattern(r"(?i)\b(not|never|don't|avoid|forbidden)\b[^\n.]*:\s*\n[^:]*\Z")
_FORBIDS = lazy_pattern(
    r"(?i)\b(not|never|don't) (\w+(,|,? or) ){0,3}push( anything)?\s*([.,;\n]|$)"
)
_OTHER_SENSE = lazy_pattern(
    r"(?i)`? (is|was|will|would|does|fails|won't|can|cannot|(the|your) (author|team|user))\b"
)
_NO_OBJECT = lazy_pattern(
    r"(?i)( (it|them|everything))?( up)?(\W*$|,? (and|then|when|once|if|so|after)\b)"
)
_OBJECT = lazy_pattern(
    r"(?i) (it|them|your|origin|to|the|this|that|these|a|all|directly|straight|only|everything)\b"
)
_OF_GIT = lazy_pattern(
    r"(?i)\b(git|branch|commit|commits|origin|main|master|fix|fixes|changes?|PR|pull request)\b"
)
_NO_OTHER_PLACE = lazy_pattern(r"(?i) (your|the) (\w+ )?(work|results?)\W*$| (it )?to `?\$\{")
_NEW_BRANCH = lazy_pattern(
    r"(?i)\b(create|make(?! sure)|new|fresh|separate) (\w+ ){0,2}branch|checkout -b|switch -c"
)
_OTHER_BRANCH = lazy_pattern(r"(?i)HEAD:|check ?out|git switch")


def order_to_push(texts: list[Placed], in_clone: bool) -> tuple[Placed, tuple[int, int]] | None:
    """Return the first order to push, as a text and the span in its value."""
    texts = [each for each in texts if "push" in each.value.lower()]
    if any(_FORBIDS.search(each.value) for each in texts):
        return None
    for text in texts:
        for found in _IMPERATIVE.finditer(text.value):
            if _is_order(found, in_clone):
                return text, found.span("push")
    return None


def makes_a_branch(told: str) -> bool:
    """Tell whether the instructions say to create a Git branch."""
    return bool(_NEW_BRANCH.search(told))


def picks_a_branch(told: str) -> bool:
    """Tell whether the instructions say to create a branch, or to switch to another."""
    return makes_a_branch(told) or bool(_OTHER_BRANCH.search(told))


def _is_order(found: re.Match[str], in_clone: bool) -> bool:
    """Tell whether a matched "push" tells the agent to push with Git."""
    start, end = found.span("push")
    above = EXPRESSION.sub("", found.string[max(0, start - _NEARBY) : start])
    before = _SENTENCE_END.split(above + found["push"])[-1].removesuffix(found["push"])
    after = _SENTENCE_END.split(found.string[end : end + _NEARBY])[0]
    if _is_mention(above, before) or _OTHER_SENSE.match(after):
        return False
    if found["git"]:
        return True
    is_of_git = bool(_OF_GIT.search(before + after))
    if _NO_OBJECT.match(after) or _NO_OTHER_PLACE.match(after):
        is_listed = after.startswith(",") and before.rstrip().endswith(",")
        return is_of_git or (in_clone and not is_listed)
    return is_of_git and bool(_OBJECT.match(after))


def _is_mention(above: str, before: str) -> bool:
    """Tell whether the words before a "push" forbid it, or give it to someone else."""
    return bool(
        _NOT_AN_ORDER.search(_CLAUSE_START.split(before)[-1])
        or _REPORTED.search(_THEN.split(before)[-1])
        or _BANNING_HEADING.search(above)
    )
