"""Describes triggers, actions and conditions in a few words, even if they have faults."""

import re
from collections.abc import Sequence
from typing import assert_never

from tangle_lang.base import cron
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.times import duration_text, milliseconds
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import plural
from tangle_lang.expressions.conditions import (
    OPERATORS,
    Combination,
    Comparison,
    Condition,
    UnknownCondition,
)
from tangle_lang.expressions.tree import Path, accessor
from tangle_lang.schema import language
from tangle_lang.semantic import tree
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.tree import Action, Program, Step, TriggerRow

_WORD = re.compile(r"(?!(true|false|null)$)[A-Za-z][\w-]*")
_HOST = re.compile(r"https://(?:[^/?#]*@)?([^/?#]*)", re.IGNORECASE)
_LONGEST_TEXT = 2000


def one_line(text: str, secrets: Secrets, most: int = _LONGEST_TEXT) -> str:
    """Return a user's text as one line, without credentials or invisible characters."""
    # Credentials are hidden before the final cut, which could leave one too short to recognise.
    line = secrets.hide_text(text[: most + _LONGEST_TEXT])
    line = line if len(line) <= most else line[: most - 1] + "…"
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in line)


def trigger_name(row: TriggerRow) -> str:
    """Name a trigger by its provider and event, or else by its kind."""
    return " ".join(filter(None, (row.provider, row.event))) or row.kind or "?"


def schedule_words(row: TriggerRow) -> str:
    """Describe a trigger's cron schedule in words, with its time zone."""
    if not row.cron:
        return ""
    words = row.cron if cron.fault_in(row.cron) else cron.in_words(row.cron)
    return f"{words} ({row.timezone})" if row.timezone else words


def action_summary(action: Action) -> str:
    """Return an action's kind, and the one setting that tells it from others of that kind."""
    return " · ".join(filter(None, (action.kind or "?", _distinction(action))))


def _distinction(action: Action) -> str:  # noqa: C901  (one case for each kind)
    """Return the one setting that tells an action from others of its kind."""
    match action.variant:
        case tree.AgentRun(config=agent):
            profile = agent.get("profile", "")
            role = profile if isinstance(profile, str) else profile.get("name")
            return role or ", ".join(filter(None, agent.get("skills", ())))
        case tree.Notify(config=notify):
            host = _HOST.match(notify["url"])
            return host[1] if host else ""
        case tree.Decision():
            return " / ".join(action.options)
        case tree.WaitTimer(config=timer):
            return _duration(timer["seconds"], unit=1000)
        case tree.WaitEvent(event_source=source):
            return (source["event"] if source else "") or "webhook"
        case tree.Parallel():
            return plural(len(action.children), "branch")
        case tree.Foreach(config=loop):
            if isinstance(items := loop["items"], list):
                return plural(len(items), "item")
            return items.removeprefix("${").removesuffix("}").strip().removeprefix("steps.")
        case tree.IntegrationInvoke(config=call):
            return call["path"]
        case tree.SandboxSpawn(config=sandbox):
            return sandbox["template"]
        case tree.WorkflowRun(config=child):
            return child["workflow"]
        case tree.ScriptRun() | tree.SandboxSnapshot() | tree.TraceAnalyze() | tree.LineSend():
            return ""
        case tree.Unknown() as faulty:
            repaired = faulty.repaired()
            return _distinction(repaired) if repaired else ""
        case other:
            assert_never(other)


def timeout_words(action: Action) -> str:
    """Say what happens when nothing comes in time. A call's default time limit is left out."""
    match action:
        case tree.Decision(config=asked) if "timeout" in asked and asked["onTimeout"] != "wait":
            ending = asked.get("default") if asked["onTimeout"] == "default" else "the run fails"
            return f"after {_duration(asked['timeout'])}: {ending}"
        case tree.WaitEvent(config=wait) if "timeoutSeconds" in wait:
            return f"after {_duration(wait['timeoutSeconds'], unit=1000)}: the wait fails"
        case tree.Decision() | tree.WaitEvent():
            return "no timeout"
        case tree.AgentRun(config=agent):
            return _time_limit(agent["timeout"], language.AGENT_RUN.fields["timeout"].default)
        case tree.ScriptRun(config=script):
            return _time_limit(script["timeoutMs"], language.SCRIPT_RUN.fields["timeoutMs"].default)
    return ""


def _time_limit(limit: Json, default: Json) -> str:
    """Describe a timeout, or return an empty string if it is the default."""
    return "" if milliseconds(limit) == milliseconds(default) else f"timeout {_duration(limit)}"


def _duration(value: Json, unit: int = 1) -> str:
    """Write a duration for a label. One with a unit stays as its author wrote it."""
    if type(value) is int:
        return duration_text(value * unit) if value > 0 else ""
    return value if isinstance(value, str) else ""


def script_writes(effects: Sequence[Effect]) -> list[str]:
    """List the tools with which a script writes. Any other action's summary shows its tool."""
    return list({e.tool: None for e in effects if e.tool and e.span and e.is_outside_write})


def action_traits(action: Action, effects: Sequence[Effect]) -> list[str]:
    """List what a reviewer should not miss about how an action runs."""
    traits = {
        "can push": any(each.via == "push" for each in effects),
        "critical": any(each.kind == "critical" for each in effects),
        "resumes": action.resumes,
        f"{action.retry and action.retry.max_attempts} tries": action.retry is not None,
        "continues on error": action.on_error == "continue",
    }
    return [trait for trait, holds in traits.items() if holds]


def condition_words(condition: Condition, program: Program, source: Step | None = None) -> str:
    """Return a shorter form of `str(condition)`. For an edge's guard, give the edge's source."""
    if isinstance(condition, UnknownCondition):
        return "?"
    if isinstance(condition, Comparison):
        path, known = _short_path(condition.path, program, source), OPERATORS.get(condition.op)
        if known and not known.takes_value:
            return f"{path} {known.symbol}"
        return f"{path} {known.symbol if known else condition.op} {_short_value(condition.value)}"
    if condition.combinator == "not":
        return f"not ({condition_words(condition.conditions[0], program, source)})"
    parts = []
    for part in condition.conditions:
        words = condition_words(part, program, source)
        is_nested = isinstance(part, Combination) and part.combinator != "not"
        parts.append(f"({words})" if is_nested else words)
    return (" and " if condition.combinator == "all" else " or ").join(parts)


def _short_path(path: Path, program: Program, source: Step | None) -> str:
    """Keep the last two names, after the step's id unless the edge already shows that."""
    owner, fields, step = path.root, path.segments, program.step_read_by(path)
    if path.root == "steps" and fields:
        owner, fields = step.id if step else str(fields[0]), fields[1:]
    elif fields[:1] == ("payload",):
        owner, fields = "payload", fields[1:]
    names = [at for at, field in enumerate(fields) if isinstance(field, str)]
    start = names[-2] if len(names) > 2 else 0
    tail = "".join(map(accessor, fields[start:]))
    is_evident = step and step is source if path.root == "steps" else len(names) > 1
    if is_evident and tail:
        return tail.removeprefix(".")
    return f"{owner}…{tail.removeprefix('.')}" if start else owner + tail


def _short_value(value: Json) -> str:
    """Format a value compactly for a label, leaving plain words unquoted."""
    if isinstance(value, list):
        return f"[{', '.join(map(_short_value, value))}]"
    return value if isinstance(value, str) and _WORD.fullmatch(value) else compact_json(value)
