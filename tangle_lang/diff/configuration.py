"""Reports the edits of `tangle-lang.toml` that make the checks see or refuse less."""

from collections.abc import Iterator
from typing import get_args

from tangle_lang.base.values import Json
from tangle_lang.catalog.conduct import KINDS, Subject
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.diagnostics.retired import MERGED
from tangle_lang.diagnostics.table import RULES
from tangle_lang.diff.changes import Change, code, weakening

_SEVERITIES = ["off", "hint", "warning", "error"]
_LIMITS_OF_A_RULE = ("name", "files", "except", "max-run-cost-usd")


def configuration_changes(old: Json, new: Json) -> Iterator[Change]:
    """Compare the settings of two valid configurations."""
    yield from _weaker_rules(old.get("require", ()), new.get("require", ()))
    yield from _lower_severities(old.get("severity", {}), new.get("severity", {}))
    yield from _lesser_effects(_kinds(old), _kinds(new))
    for pattern in _patterns_gained(old.get("exclude", []), new.get("exclude", [])):
        yield weakening(f"{code('exclude')} passes over more, through {code(pattern)}")
    for entry in new.get("payloads", ()):
        if entry.get("trusted") and entry not in old.get("payloads", ()):
            yield weakening(f"more of what {code(entry['trigger'])} delivers is trusted")
    for key, subject in (("payloads", "trigger"), ("outputs", "tool")):
        for name in sorted(_typed(old, key, subject) - _typed(new, key, subject)):
            yield weakening(f"{code(f'[[{key}]]')} no longer gives a type to {code(name)}")
    for name in (each for each in old.get("workflows", ()) if each not in new.get("workflows", ())):
        yield weakening(f"the child {code(name)} is no longer mapped to a file")
    if old.get("typescript") and not new.get("typescript"):
        yield weakening("TypeScript no longer checks the scripts")
    if "catalog" in old and "catalog" not in new:
        yield weakening(f"{code('catalog')} is removed")
    if old.get("rejudge-guards", True) != new.get("rejudge-guards", True):
        yield weakening(f"{code('rejudge-guards')} is changed, so loops are judged otherwise")


def _weaker_rules(old: list[Json], new: list[Json]) -> Iterator[Change]:
    """Yield a change for each `[[require]]` that is removed or may allow more."""
    for rule in old:
        if not any(_is_as_strict(each, rule) for each in new):
            is_kept = any(each.get("name") == rule.get("name") for each in new)
            yield weakening(f"the rule {code(rule.get('name'))} is {_verb(is_kept)}", rule)


def _is_as_strict(new: Json, old: Json) -> bool:
    """Tell whether a new `[[require]]` demands all that an old one did."""
    demands = [{k: v for k, v in e.items() if k not in _LIMITS_OF_A_RULE} for e in (new, old)]
    covers = "files" not in new or (
        "files" in old and not _patterns_gained(new["files"], old["files"])
    )
    cap, old_cap = (each.get("max-run-cost-usd", float("inf")) for each in (new, old))
    spares = _patterns_gained(old.get("except", []), new.get("except", []))
    return demands[0] == demands[1] and covers and cap <= old_cap and not spares


def _patterns_gained(old: list[str], new: list[str]) -> list[str]:
    """List the patterns through which a `.gitignore`-style list may match more than it did."""
    added = [each for each in new if each not in old and not each.startswith("!")]
    return added + [each for each in old if each not in new and each.startswith("!")]


def _lower_severities(old: dict[str, str], new: dict[str, str]) -> Iterator[Change]:
    """Yield a change for each rule whose severity is lowered."""
    for name in (each for each in old | new if each in RULES or each in MERGED):
        rule = rule_named(MERGED.get(name, name))
        before, after = (each.get(name, each.get(rule.code, rule.severity)) for each in (old, new))
        if _SEVERITIES.index(after) < _SEVERITIES.index(before):
            message = f"the severity of {code(name)} is lowered from {before} to {after}"
            yield weakening(message, before, after)


def _lesser_effects(old: dict[str, int], new: dict[str, int]) -> Iterator[Change]:
    """Yield a change for each `[[effects]]` pattern that now counts as less serious.

    Without an entry, a call may count as anything, so the worst is assumed of either side.
    """
    for pattern in old | new:
        if (after := new.get(pattern, 0)) < old.get(pattern, len(KINDS) - 1):
            now = f"now counts as {code(KINDS[after])}" if pattern in new else "is not declared"
            yield weakening(f"in {code('[[effects]]')}, {code(pattern)} {now}")


def _kinds(settings: Json) -> dict[str, int]:
    """Map each pattern of `[[effects]]` to the rank of its kind."""
    entries = settings.get("effects", ())
    return {
        e[key]: KINDS.index(e["kind"]) for e in entries for key in get_args(Subject) if key in e
    }


def _typed(settings: Json, key: str, subject: str) -> set[str]:
    """Return the triggers or tools to which `[[payloads]]` or `[[outputs]]` gives a type."""
    entries = (each for each in settings.get(key, ()) if "sample" in each or "schema" in each)
    return {" ".join(filter(None, (each[subject], each.get("event")))) for each in entries}


def _verb(is_kept: bool) -> str:
    """Return the words for a setting that was changed or removed."""
    return "changed, and may allow more" if is_kept else "removed"
