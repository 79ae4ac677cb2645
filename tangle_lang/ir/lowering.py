"""From the analysis of a valid workflow to its program."""

from collections.abc import Iterator

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import time_zones
from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import Condition, condition_from
from tangle_lang.expressions.tree import Call, Path
from tangle_lang.ir.program import Action, Need, Program, Retry, Step, Template, TriggerRow
from tangle_lang.model.workflow import Workflow
from tangle_lang.schema.shape import shape_of, with_defaults
from tangle_lang.semantic import outline
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Site

_ROUNDS_WITH_SOURCE = 3
_CHILDREN_KEY = {"parallel": "branches", "foreach": "do"}


def lower(analysis: Analysis) -> Program:
    data = with_defaults(shape_of(Workflow), analysis.root)
    triggers = enumerate(analysis.outline.triggers)
    return Program(
        name=data["name"],
        description=data.get("description"),
        enabled=data["enabled"],
        max_node_visits=data["maxNodeVisits"],
        triggers=tuple(row for entry, each in triggers for row in _rows(entry, each, data)),
        steps=tuple(
            Step(step.id, step.join, _needs(step, data), _action(analysis, step.action, data))
            for step in analysis.outline.steps
        ),
    )


def _at(data: Json, path: KeyPath) -> Json:
    for key in path:
        data = data[key]
    return data


def _condition(owner: Json, key: str) -> Condition | None:
    return condition_from(owner[key]) if key in owner else None


def _rows(entry: int, trigger: outline.Trigger, data: Json) -> Iterator[TriggerRow]:
    config = _at(data, trigger.path)[trigger.kind]
    for action in trigger.actions or [None]:
        yield TriggerRow(
            entry=entry,
            kind=trigger.kind,
            enabled=config["enabled"],
            provider=config.get("connection"),
            event=config.get("event"),
            action=action,
            repo=config.get("repo"),
            when=_condition(config, "when"),
            scope=config.get("scope"),
            cron=" ".join(config["cron"].split()) if "cron" in config else None,
            timezone=time_zones()[config["timezone"].lower()] if "timezone" in config else None,
            until=config.get("until"),
        )


def _needs(step: outline.Step, data: Json) -> tuple[Need, ...]:
    return tuple(
        Need(
            id=edge.source.id,
            when=_condition(_at(data, edge.path), "when") if edge.when else None,
            back=edge.back,
            implicit=edge.name is None,
        )
        for edge in step.needs
    )


def _action(analysis: Analysis, action: outline.Action, data: Json) -> Action:
    entry = _at(data, action.path)
    nested = _CHILDREN_KEY.get(action.kind)
    config = {key: value for key, value in entry[action.kind].items() if key != nested}
    if action.kind == "agent.run" and "source" in config and "topology" not in config:
        config["topology"] = {"loop": {}}
    if action.kind == "agent.run" and "source" in config and "loop" in config["topology"]:
        config.setdefault("maxRounds", _ROUNDS_WITH_SOURCE)
    retry = entry.get("retry")
    fallback = action.fallback and _action(analysis, action.fallback, data)
    templates = [Template(site.keys, (*_parts(site),)) for site in analysis.templates_of(action)]
    return Action(
        kind=action.kind,
        config=config,
        templates=tuple(sorted(templates, key=lambda template: repr(template.at))),
        condition=_condition(entry, "if"),
        retry=retry and Retry(retry["maxAttempts"], retry["backoff"], retry["delayMs"]),
        on_error=fallback or entry.get("onError", "fail"),
        children=tuple(_action(analysis, child, data) for child in action.children),
    )


def _parts(site: Site) -> Iterator[str | Path | Call]:
    text, done = site.node.value, 0
    for hole in site.holes:
        yield from filter(None, (text[done : hole.start], hole.expression))
        done = hole.end
    yield from filter(None, [text[done:]])
