"""Triggers, actions and conditions in a few words.

A config may come from a half-typed file, so nothing here trusts its shape.
"""

import re
from collections.abc import Sequence

from tangle_lang.base import cron
from tangle_lang.base.redaction import redact
from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import plural
from tangle_lang.expressions.conditions import OPERATORS, Combination, Comparison, Condition
from tangle_lang.expressions.tree import Path, accessor
from tangle_lang.ir.program import Action, TriggerRow
from tangle_lang.semantic.effects import pushes

UNREADABLE = Comparison(Path("?", ()), "")
"""Stands for a condition that has an error."""

_WORD = re.compile(r"(?!(true|false|null)$)[A-Za-z][\w-]*")
_HOST = re.compile(r"https://(?:[^/?#]*@)?([^/?#]*)", re.IGNORECASE)
_LONGEST_TEXT = 2000


def shown(text: str, most: int = _LONGEST_TEXT) -> str:
    """A user's text as one line, without credentials or invisible characters."""
    # Redacted before the final cut, which could leave a credential too short to recognise.
    line = redact(text[: most + _LONGEST_TEXT])
    line = line if len(line) <= most else line[: most - 1] + "…"
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in line)


def setting(config: Json, *keys: str) -> Json:
    for key in keys:
        config = config.get(key) if isinstance(config, dict) else None
    return config


def text_of(config: Json, *keys: str) -> str:
    value = setting(config, *keys)
    return value if isinstance(value, str) else ""


def trigger_name(row: TriggerRow) -> str:
    if row.kind == "provider_event":
        return " ".join(filter(None, (row.provider, row.event))) or row.kind
    return row.kind or "?"


def schedule_words(row: TriggerRow) -> str:
    if not row.cron:
        return ""
    words = row.cron if cron.fault_in(row.cron) else cron.in_words(row.cron)
    return f"{words} ({row.timezone})" if row.timezone else words


def action_summary(action: Action) -> str:
    """Its kind, and the one setting that tells it from others of that kind."""
    return " · ".join(filter(None, (action.kind or "?", _subject(action))))


def _subject(action: Action) -> str:
    config = action.config
    match action.kind:
        case "agent.run":
            role = text_of(config, "profile") or text_of(config, "profile", "name")
            return role or _joined(config.get("skills"), ", ")
        case "notify":
            host = _HOST.match(text_of(config, "url"))
            return host[1] if host else ""
        case "decision":
            return _joined(config.get("options"), " / ")
        case "wait.timer":
            seconds = config.get("seconds")
            return duration_text(seconds * 1000) if type(seconds) is int and seconds > 0 else ""
        case "wait.event":
            return text_of(config, "source", "event") or "webhook"
        case "parallel":
            return plural(len(action.children), "branch")
        case "foreach":
            items = config.get("items")
            return plural(len(items), "item") if isinstance(items, list) else _bare(items)
    return text_of(config, "path") or text_of(config, "template") or text_of(config, "workflow")


def _joined(values: Json, separator: str) -> str:
    return separator.join(map(str, values)) if isinstance(values, list) else ""


def _bare(template: Json) -> str:
    text = template if isinstance(template, str) else ""
    return text.removeprefix("${").removesuffix("}").strip().removeprefix("steps.")


def action_traits(action: Action) -> list[str]:
    """What a reviewer should not miss about how it runs."""
    traits = {
        "can push": pushes(action.kind, action.config),
        "resumes": action.config.get("resume") is True,
        f"{action.retry and action.retry.max_attempts} tries": action.retry is not None,
        "continues on error": action.on_error == "continue",
    }
    return [trait for trait, holds in traits.items() if holds]


def condition_words(condition: Condition, ids: Sequence[str], source: str | None = None) -> str:
    """Shorter than `str(condition)`. `ids` are the steps', and `source` is an edge's."""
    if condition is UNREADABLE:
        return "?"
    if isinstance(condition, Comparison):
        path, known = _short_path(condition.path, ids, source), OPERATORS.get(condition.op)
        if known and not known.takes_value:
            return f"{path} {known.symbol}"
        return f"{path} {known.symbol if known else condition.op} {_short_value(condition.value)}"
    if condition.combinator == "not":
        return f"not ({condition_words(condition.conditions[0], ids, source)})"
    parts = []
    for part in condition.conditions:
        words = condition_words(part, ids, source)
        is_nested = isinstance(part, Combination) and part.combinator != "not"
        parts.append(f"({words})" if is_nested else words)
    return (" and " if condition.combinator == "all" else " or ").join(parts)


def _short_path(path: Path, ids: Sequence[str], source: str | None) -> str:
    """The last two names, after the step's id unless the edge already shows it."""
    owner, fields = path.root, path.segments
    if path.root == "steps" and fields:
        step, fields = fields[0], fields[1:]
        owner = ids[step] if isinstance(step, int) and step < len(ids) else str(step)
    elif fields[:1] == ("payload",):
        owner, fields = "payload", fields[1:]
    names = [at for at, field in enumerate(fields) if isinstance(field, str)]
    start = names[-2] if len(names) > 2 else 0
    tail = "".join(map(accessor, fields[start:]))
    is_evident = owner == source if path.root == "steps" else len(names) > 1
    if is_evident and tail:
        return tail.removeprefix(".")
    return f"{owner}…{tail.removeprefix('.')}" if start else owner + tail


def _short_value(value: Json) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_short_value, value))}]"
    return value if isinstance(value, str) and _WORD.fullmatch(value) else compact_json(value)
