"""What a stored IR may hold, though a workflow no longer may.

An IR may hold whatever an earlier release compiled and today's tree can represent. Whoever
tightens a rule of the language adds it here, by its code and its place.
"""

from tangle_lang.base.source import KeyPath
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.tree import Call
from tangle_lang.semantic.analysis import Analysis

_TIGHTER_LIMITS = {
    ("decision", "timeout"),
    ("wait.event", "timeoutSeconds"),
    ("resolve", "approvers"),
}


def was_allowed(code: str, path: KeyPath, analysis: Analysis) -> bool:
    """Tell whether an earlier release let the error with this code stand at this place."""
    match code:
        case "invalid_value":
            return path[-2:] in _TIGHTER_LIMITS or _calls_unknown_function(path, analysis)
        case "misspelt_name":  # A name becomes a near miss when a list gains one like it.
            return path[-1:] == ("harness",) or _calls_unknown_function(path, analysis)
        case "unknown_key":
            return "topology" in path[-3:-1]
        case "conflicting_keys":  # The rules of topologies, and of the values of `in`.
            owner = analysis.document.root.find(*path[:-1])
            return bool(owner and (owner.get("topology") or owner.elements("value")))
        case "out_of_scope":
            return _tests_existing_step(path, analysis)
    return code == "refused_placement"


def _calls_unknown_function(path: KeyPath, analysis: Analysis) -> bool:
    """Tell whether an expression at a document path calls an unknown function."""
    site = analysis.sites.get(path)
    expressions = (hole.expression for hole in site.holes) if site else ()
    return any(isinstance(each, Call) and each.name not in FUNCTIONS for each in expressions)


def _tests_existing_step(path: KeyPath, analysis: Analysis) -> bool:
    """Tell whether the value at a document path is part of an `if` that reads a step."""
    site = analysis.sites.get(path)
    return bool(site and any(each.place == "if" and each.step for each in site.references))
