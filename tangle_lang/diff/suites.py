"""Reports the properties and cases that a revision of a test file deletes or loosens."""

import json
import re
from collections.abc import Callable, Hashable, Iterator, Mapping

from tangle_lang.base.values import Json
from tangle_lang.diff.changes import Change, code, weakening
from tangle_lang.diff.conditions import admits_more
from tangle_lang.expressions.conditions import Combination, Condition, condition_from, conjunction
from tangle_lang.scenarios.records import FURTHER_RUNS


def changes_of_tests(old: Json, new: Json, renames: Mapping[str, str]) -> Iterator[Change]:
    """Compare two valid test files. `renames` gives the new id of each step that was renamed."""
    renamed = _with_renames(old, renames)
    checks: list[tuple[str, str, Callable[[Json, Json], bool]]] = [
        ("properties", "property", _proves_as_much),
        ("cases", "case", _expects_as_much),
    ]
    for key, noun, is_as_strict in checks:
        entries = new.get(key, ())
        by_name = {each["name"]: each for each in entries}
        for written, entry in zip(old.get(key, ()), renamed.get(key, ()), strict=True):
            versions, name = (written, entry), written["name"]
            if now := by_name.get(name, by_name.get(entry["name"])):
                if not any(is_as_strict(now, each) for each in versions):
                    yield weakening(f"the {noun} {code(name)} is loosened", written, now)
            elif not any(_unnamed(a) == _unnamed(b) for a in entries for b in versions):
                yield weakening(f"the {noun} {code(name)} is removed", written)


def _proves_as_much(new: Json, old: Json) -> bool:
    """Tell whether a property provably says all that another did."""
    is_alike = all(new.get(key) == old.get(key) for key in ("before", "step", "after"))
    allows = all(set(new.get(key, ())) <= set(old.get(key, ())) for key in ("ends", "eventually"))
    return (
        is_alike
        and allows
        and ("ends" in new) == ("ends" in old)
        and old.get("possible") in (None, new.get("possible"))
        and new.get("atMost", float("inf")) <= old.get("atMost", float("inf"))
        and not admits_more(_all_of(new, "that"), _all_of(old, "that"))
        and all(each in old.get("given", ()) for each in new.get("given", ()))
    )


def _expects_as_much(new: Json, old: Json) -> bool:
    """Tell whether a case still checks all that it did. An expected value may have changed."""
    before, after = old.get("expect", {}), new.get("expect", {})
    for key in FURTHER_RUNS:
        runs, old_runs = new.get(key, ()), old.get(key, ())
        if len(runs) < len(old_runs) or not all(map(_expects_as_much, runs, old_runs)):
            return False
    return (
        _has_all_keys(after, {k: v for k, v in before.items() if k not in ("missed", "that")})
        and set(after.get("missed", ())) <= set(before.get("missed", ()))
        and _tests_as_much(after, before)
        and bool(new.get("pinned") or not old.get("pinned"))
    )


def _tests_as_much(new: Json, old: Json) -> bool:
    """Tell whether each condition of an old `that` is still implied, or has only another value."""
    now, had = _all_of(new, "that"), [condition_from(each) for each in old.get("that", ())]
    rewritten = (condition_from(each) for each in new.get("that", ()))
    forms = [_form(each) for each in rewritten if each not in had]
    return all(_form(each) in forms or not admits_more(now, each) for each in had)


def _form(condition: Condition) -> Hashable:
    """Return a condition without the values that it expects exactly. A bound keeps its value."""
    if isinstance(condition, Combination):
        return condition.combinator, tuple(map(_form, condition.conditions))
    path, op, value = condition
    return path, op, None if op in ("eq", "contains") else repr(value)


def _has_all_keys(new: Json, old: Json) -> bool:
    """Tell whether the new value has every key of the old, at every depth."""
    if not isinstance(old, dict):
        return True
    return isinstance(new, dict) and all(k in new and _has_all_keys(new[k], old[k]) for k in old)


def _all_of(entry: Json, key: str) -> Condition:
    """Combine the conditions listed under a key into one conjunction."""
    return conjunction(*map(condition_from, entry.get(key, ())))


def _unnamed(entry: Json) -> Json:
    """Return a copy of a test entry with its name blanked."""
    return {**entry, "name": None}


def _with_renames(value: Json, renames: Mapping[str, str]) -> Json:
    """Return a test file's cases and properties with the renamed steps under their new ids."""
    if not renames:
        return value
    names = "|".join(map(re.escape, renames))
    pattern = rf"(?<![\w\\-])(?:{names})(?![\w-])"
    entries = {key: value[key] for key in ("cases", "properties") if key in value}
    return {
        key: [{**json.loads(re.sub(pattern, lambda m: renames[m[0]], json.dumps(e)))} for e in own]
        for key, own in entries.items()
    }
