"""The IR as JSON, and the way back from it."""

from itertools import groupby

from tangle_lang.base.values import Json
from tangle_lang.expressions.conditions import OPERATORS, Comparison, Condition
from tangle_lang.expressions.tree import Call, Literal, Path
from tangle_lang.semantic.tree import Action, Program, Step, TriggerRow

IR_VERSION = 1


def to_json(program: Program) -> dict[str, Json]:
    """Encode a program as the IR."""
    # A lone `needs: []` on the first step leaves no trace in the edges, yet it turns `history` on.
    first, *others = program.steps
    is_graph = not (first.follows_previous or first.needs) and all(
        s.follows_previous for s in others
    )
    optional = {"maxRunCostUsd": program.max_run_cost_usd, "isGraph": is_graph or None}
    return {
        "irVersion": IR_VERSION,
        "name": program.name,
        "description": program.description,
        "enabled": program.enabled,
        "maxNodeVisits": program.max_node_visits,
        **_present(optional),
        "triggers": [_row(row) for row in program.triggers],
        "steps": [_step(step) for step in program.steps],
    }


def _row(row: TriggerRow) -> Json:
    """Encode a trigger's row."""
    return _present(row._asdict() | {"when": _condition(row.when)})


def _step(step: Step) -> Json:
    """Encode a step, with its edges and its action."""
    needs = [
        {"id": need.id, "when": _condition(need.when), "back": need.back, "implicit": need.implicit}
        for need in step.needs
    ]
    head = {"id": step.id, "kind": step.action.kind, "join": step.join, "needs": needs}
    return head | _action(step.action)


def _action(action: Action) -> Json:
    """Encode an action, with those nested in it."""
    retry, on_error = action.retry, action.on_error
    return {
        "kind": action.kind,
        "if": _condition(action.condition),
        "retry": retry and dict(zip(("maxAttempts", "backoff", "delayMs"), retry, strict=True)),
        "onError": {"do": _action(on_error)} if isinstance(on_error, Action) else on_error,
        "config": action.config,
        "templates": [
            {"at": list(at), "parts": [_part(part) for part in parts]}
            for at, parts in sorted(action.templates, key=lambda template: repr(template.at))
        ],
        "children": [_action(child) for child in action.children],
    }


def _part(part: str | Path | Literal | Call) -> Json:
    """Encode a piece of a template: text, a path, a literal or a call."""
    if isinstance(part, Path):
        return {"root": part.root, "segments": list(part.segments)}
    if isinstance(part, Call):
        return {"function": part.name, "arguments": [_part(each) for each in part.arguments]}
    return {"literal": part.value} if isinstance(part, Literal) else part


def _condition(condition: Condition | None) -> Json:
    """Encode a condition."""
    if condition is None:
        return None
    if isinstance(condition, Comparison):
        known = OPERATORS.get(condition.op)
        value = {} if known and not known.takes_value else {"value": condition.value}
        return {"path": _part(condition.path), "op": condition.op, **value}
    parts = [_condition(part) for part in condition.conditions]
    return {condition.combinator: parts[0] if condition.combinator == "not" else parts}


def _present(mapping: dict[str, Json]) -> dict[str, Json]:
    """Return a mapping without its None values."""
    return {key: value for key, value in mapping.items() if value is not None}


def to_workflow(ir: Json) -> Json:
    """Rebuild the workflow behind an IR. Loading compiles it, so an IR gets a file's checks.

    Raises LookupError, TypeError or AttributeError on JSON that is not an IR.
    """
    top = {key: ir[key] for key in ("name", "description", "enabled", "maxNodeVisits")}
    top["maxRunCostUsd"] = ir.get("maxRunCostUsd")
    entries = groupby(ir["triggers"], key=lambda row: row["entry"])
    on = [_written_trigger(list(rows)) for _, rows in entries]
    steps = [_written_step(step) for step in ir["steps"]]
    if steps[0].get("needs") == [] and not ir.get("isGraph"):
        del steps[0]["needs"]
    return _present(top) | {"on": on, "do": steps}


def _written_trigger(rows: list[Json]) -> Json:
    """Rebuild one entry of `on` from its rows in the IR."""
    first = rows[0]
    copied = ("enabled", "event", "repo", "scope", "cron", "timezone", "until")
    config = {key: first.get(key) for key in copied} | {
        "connection": first.get("provider"),
        "actions": [row["action"] for row in rows if "action" in row] or None,
        "when": _written_condition(first.get("when")),
    }
    return {first["kind"]: _present(config)}


def _written_step(step: Json) -> Json:
    """Rebuild one entry of `do` from the IR."""
    needs = [
        {"id": need["id"], "when": _written_condition(need["when"])} if need["when"] else need["id"]
        for need in step["needs"]
    ]
    is_implicit = any(need["implicit"] for need in step["needs"])
    head = {"id": step["id"], "join": step["join"], "needs": None if is_implicit else needs}
    return _present(head) | _written_action(step)


def _written_action(action: Json) -> dict[str, Json]:
    """Rebuild an action's keys from the IR."""
    config, on_error = dict(action["config"]), action["onError"]
    if children := [_written_action(child) for child in action["children"]]:
        config |= {"branches": children} if action["kind"] == "parallel" else {"do": children[0]}
    if "source" in config and config.get("topology") == {"loop": {}}:
        del config["topology"]  # It is implied, and written out it would refuse `maxRounds: 1`.
    if isinstance(on_error, dict):
        on_error = {"do": _written_action(on_error["do"])}
    return _present(
        {
            action["kind"]: config,
            "if": _written_condition(action["if"]),
            "retry": action["retry"],
            "onError": None if on_error == "fail" else on_error,
        }
    )


def _written_condition(condition: Json) -> Json:
    """Rebuild a condition from the IR."""
    if isinstance(condition, list):
        return [_written_condition(part) for part in condition]
    if condition and "path" in condition:
        path = condition["path"]
        return condition | {"path": str(Path(path["root"], tuple(path["segments"])))}
    return condition and {key: _written_condition(inner) for key, inner in condition.items()}
