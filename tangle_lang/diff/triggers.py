"""What a revision changes in when a workflow starts. The order of `on` does not count."""

from collections.abc import Hashable, Iterator

from tangle_lang.base.times import instant
from tangle_lang.diff.changes import Change, code, kind_of
from tangle_lang.diff.normal_form import Revision, Setting, frozen
from tangle_lang.graph.labels import trigger_name
from tangle_lang.ir.program import Program, TriggerRow


def trigger_changes(old: Program, new: Program) -> Iterator[Change]:
    before, after = ({_name(row): row for row in each.triggers} for each in (old, new))
    for name in before | after:
        if name not in after:
            yield Change("trigger", "removed", code(name), old=name)
        elif name not in before:
            row = after[name]
            notes = [f" when {code(row.when)}" if row.when else "", "" if row.enabled else " (off)"]
            yield Change("trigger", "added", code(name) + "".join(notes), new=name)
        else:
            was, now = _settings(before[name], old), _settings(after[name], new)
            for key in (key for key in was if was[key].meant != now[key].meant):
                values = was[key].written, now[key].written
                message = f"{code(name)} {code(key)}"
                yield Change("trigger", kind_of(*values), message, None, *values, True)


def _name(row: TriggerRow) -> str:
    """All that tells one row from another."""
    parts = (trigger_name(row), row.action, row.repo and f"in {row.repo}", row.cron, row.timezone)
    return " ".join(filter(None, parts))


def _settings(row: TriggerRow, program: Program) -> dict[str, Setting]:
    until: Hashable = row.until and instant(row.until)
    return {
        "enabled": Setting(row.enabled, row.enabled),
        "when": Revision(program, {}, {}).condition(row.when) if row.when else Setting(None, None),
        "scope": Setting(row.scope, frozen(row.scope)),
        "until": Setting(row.until, until or row.until),
    }
