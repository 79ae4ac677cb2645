"""Draws a workflow while it is being edited, from as much of a program as can be read."""

from collections import defaultdict
from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.wording import plural
from tangle_lang.expressions.conditions import Condition, comparisons_in, condition_from
from tangle_lang.graph.drawing import (
    Drawing,
    Mark,
    draw,
    fallback_key,
    marked,
    step_key,
    trigger_key,
)
from tangle_lang.graph.labels import UNREADABLE, setting, text_of
from tangle_lang.ir.compiler import Compilation
from tangle_lang.ir.program import Action, Need, Program, Retry, Step, TriggerRow
from tangle_lang.semantic import outline
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.syntax.nodes import Node


def draw_as_written(compilation: Compilation) -> Drawing:
    """With each error marked on the box that it lies in."""
    entries = {key: entry.node.span for key, entry in _entries(compilation.analysis)}
    errors: dict[str, list[str]] = defaultdict(list)
    for error in compilation.errors:
        owners = [key for key, (start, end) in entries.items() if start <= error.span[0] <= end]
        errors[owners[-1] if owners else ""].append(error.message)
    marks = {
        key: Mark("error", plural(len(messages), "error"), "; ".join(messages))
        for key, messages in errors.items()
    }
    drawing = marked(draw(_sketch(compilation.analysis)), marks)
    return drawing.noting(f"{marks[''].note} outside the steps") if "" in marks else drawing


def places(analysis: Analysis) -> dict[str, Span]:
    """Where each box is written."""
    keys = {key: entry.key.span for key, entry in _entries(analysis)}
    return keys | {step_key(step.index): step.span for step in analysis.outline.steps}


def _entries(analysis: Analysis) -> Iterator[tuple[str, outline.Trigger | outline.Action]]:
    for entry, trigger in enumerate(analysis.outline.triggers):
        yield trigger_key(entry), trigger
    for step in analysis.outline.steps:
        yield step_key(step.index), step.action
        if step.action.fallback:
            yield fallback_key(step.index), step.action.fallback


def _sketch(analysis: Analysis) -> Program:
    """Not fit to run: it has no defaults or templates, and its configs are unchecked."""
    triggers = enumerate(analysis.outline.triggers)
    return Program(
        name=text_of(analysis.root.value, "name"),
        description=None,
        enabled=setting(analysis.root.value, "enabled") is not False,
        max_node_visits=0,
        triggers=tuple(row for entry, trigger in triggers for row in _rows(entry, trigger)),
        steps=tuple(map(_step, analysis.outline.steps)),
    )


def _rows(entry: int, trigger: outline.Trigger) -> Iterator[TriggerRow]:
    for action in trigger.actions or [None]:
        yield TriggerRow(
            entry=entry,
            kind=trigger.kind,
            enabled=trigger.enabled,
            provider=trigger.provider,
            event=trigger.event,
            action=action,
            repo=trigger.setting("repo"),
            when=_condition(trigger.config.get("when")),
            cron=trigger.setting("cron"),
            timezone=trigger.setting("timezone"),
            until=trigger.setting("until"),
        )


def _step(step: outline.Step) -> Step:
    needs = (
        Need(edge.source.id, _condition(edge.when), edge.back, implicit=edge.name is None)
        for edge in step.needs
    )
    return Step(step.id, step.join, tuple(needs), _action(step.action))


def _action(action: outline.Action) -> Action:
    config, attempts = action.config.value, setting(action.node.value, "retry", "maxAttempts")
    continues = text_of(action.node.value, "onError") == "continue"
    fallback = action.fallback and _action(action.fallback)
    return Action(
        kind=action.kind,
        config=config if isinstance(config, dict) else {},
        templates=(),
        condition=_condition(action.node.get("if")),
        retry=Retry(attempts, "fixed", 0) if type(attempts) is int else None,
        on_error=fallback or ("continue" if continues else "fail"),
        children=tuple(map(_action, action.children)),
    )


def _condition(node: Node | None) -> Condition | None:
    if node is None:
        return None
    try:
        condition = condition_from(node.value)
    except (ValueError, LookupError, TypeError, AttributeError):  # the checks say what is wrong
        return UNREADABLE
    has_operators = all(isinstance(each.op, str) for each in comparisons_in(condition))
    return condition if has_operators else UNREADABLE
