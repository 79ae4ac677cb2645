"""Tells whether a script's error is an accident, and whether made-up data could explain it."""

import json
import re

from tangle_lang.base.values import Json
from tangle_lang.runtime.storage import REF_AS_TEXT
from tangle_lang.scripts import node22
from tangle_lang.simulate.guesses import Guess
from tangle_lang.simulate.observing import ObservedScript

_ACCIDENT = re.compile(
    r"(?P<kind>Type|Syntax|Range|Reference|URI|InvalidCharacter)Error: (?!fetch failed).*"
    r"|(?<=^Error: )(?:ARTIFACT_NOT_FOUND|ARTIFACT_LIMIT_EXCEEDED|Digest method not supported).*"
)
_OF_TYPES = re.compile("is not a (function|constructor)|Received an instance of|an artifact's ref")
"""These errors come whatever a text or a number holds."""
_OF_CODE = re.compile(
    "ReferenceError|Assignment to constant|Body already consumed|circular structure"
    f"|serialize a BigInt|Currency code is required|{re.escape(REF_AS_TEXT)}"
)
"""No data gives these errors, or prevents them."""
_REFUSED_VALUE = re.compile(r"(?:Invalid [\w ]+|not supported) ?: '?(.+?)'?$")
_NO_METHOD = re.compile(r"\.(\w+) is not a function$")
_COMMON_METHODS = ("toFixed", "toPrecision", "toExponential", "hasOwnProperty")
"""Those of numbers and objects, which Node's table leaves out."""


def accident_in(script: ObservedScript) -> str | None:
    """Return the first line of a script's error, unless the script meant it or a mock gave it."""
    found = _ACCIDENT.search((script.ending.error or "").partition("\n")[0])
    if not found or (found["kind"] and (found.start() or _is_deliberate(script, found["kind"]))):
        return None
    return found[0]


def may_be_guessed(accident: str, script: ObservedScript, scenario: Json) -> bool:
    """Tell whether a script may have thrown only because we guessed its data wrongly."""
    tolerated = Guess.CONTENT if _OF_TYPES.search(accident) else Guess.NONE
    return script.guess > tolerated and not (
        _OF_CODE.search(accident)
        or _refuses_a_literal(accident, script.source, scenario)
        or _calls_what_no_data_has(accident, script.source)
    )


def _is_deliberate(script: ObservedScript, kind: str) -> bool:
    """Tell whether the script itself made an error of this kind, at the line where it arose."""
    makers = [f"{kind}Error"]
    if re.search(rf"extends {kind}Error\b|name = [\"'`]{kind}Error", script.source):
        makers = [r"\w*Error", "super", *re.findall(r"class (\w+) extends", script.source)]
    return bool(re.search(rf"\b(?:{'|'.join(makers)})\(", script.code_at(script.ending.line)))


def _refuses_a_literal(accident: str, source: str, scenario: Json) -> bool:
    """Tell whether the refused value, such as a time zone, is in the script and not the data."""
    if not (found := _REFUSED_VALUE.search(accident)) or found[1] in json.dumps(scenario):
        return False
    return any(mark + found[1] + mark in source for mark in "\"'`")


def _calls_what_no_data_has(accident: str, source: str) -> bool:
    """Tell whether no JSON value has the missing method, such as `getTime`.

    A script that defines the method, or tests types, may turn the right data into what has it.
    """
    found = _NO_METHOD.search(accident)
    if not found or re.search(rf"typeof|instanceof|(?<!\.)\b{found[1]}\b", source):
        return False
    members = node22.members()
    of_data = (*members["String.prototype"], *members["Array.prototype"], *_COMMON_METHODS)
    return found[1] not in of_data
