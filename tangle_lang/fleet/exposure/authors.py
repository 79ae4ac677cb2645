"""Tells which fields of a provider's data are text, and whether a condition limits their author."""

from tangle_lang.base.patterns import matches_any
from tangle_lang.base.types import Type
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.chains.values import Keys
from tangle_lang.expressions.conditions import Comparison
from tangle_lang.semantic.facts import lists_values
from tangle_lang.semantic.sites import Predicate, Read
from tangle_lang.semantic.tree import Trigger

SENDER = "sender"
"""The part of an event that has no author of its own."""


def may_hold_text(found: Type) -> bool:
    """Tell whether a type allows free text, or an object or a list."""
    return bool(found.kinds & {"object", "array"}) or ("string" in found.kinds and not found.values)


def is_written(keys: Keys, found: Type) -> bool:
    """Tell whether a field of a provider's data may hold what anyone typed."""
    facts, names = tool_facts().outside_text, [each for each in keys if isinstance(each, str)]
    if not may_hold_text(found) or (names and matches_any(names[-1], facts.machine_made)):
        return False
    if not names or not set(names).isdisjoint(facts.chosen_by_fork):
        return True
    return set(names).isdisjoint(facts.owned) and not matches_any(names[-1], facts.issued)


def parts_at(keys: Keys, found: Type) -> list[str]:
    """List the parts of an event, each with one author, that a path below `payload` takes in."""
    authored = tool_facts().outside_text.authored
    names = keys[:1] or (found.fields.get("payload") or found).fields
    return [each for each in authored if each in names] or [SENDER]


def lists_author(condition: Predicate, trigger: Trigger, part: str) -> bool:
    """Tell whether a condition holds only if someone that it lists wrote a part of the event."""
    created = tool_facts().outside_text.written_by_sender
    events = [f"{trigger.event}.{each}" for each in trigger.actions or ["*"]]
    parts = {part, SENDER} if all(created.get(each) == part for each in events) else {part}
    lax = {each.comparison.path for each in condition.tests if _admits_outsiders(each.comparison)}
    return lists_values(condition, lambda read: _author_of(read) in parts and read.path not in lax)


def _author_of(read: Read) -> str | None:
    """Return the part of the trigger's event whose author a path reads, if it reads one."""
    facts, keys = tool_facts().outside_text, [str(each) for each in read.path.segments]
    if read.path.root != "trigger" or keys[:1] != ["payload"] or not keys[1:]:
        return None
    if keys[1] in facts.authored:
        return keys[1] if ".".join(keys[2:]) in facts.authors else None
    is_sender = keys[-1] != "type" and not set(keys[-2:]).isdisjoint(facts.senders)
    return SENDER if is_sender and set(keys).isdisjoint(facts.bystanders) else None


def _admits_outsiders(test: Comparison) -> bool:
    """Tell whether a comparison lists a value that anyone can have, such as `CONTRIBUTOR`."""
    listed = test.value if isinstance(test.value, list) else [test.value]
    return any(each in tool_facts().outside_text.outsiders for each in listed)
