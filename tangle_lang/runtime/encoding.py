"""Writes a run as the JSON that `run --format json` prints."""

from tangle_lang.base.values import Json, number
from tangle_lang.runtime.results import Call, Clause, Run, StepResult, Visit


def seconds(milliseconds: int) -> int | float:
    """Convert milliseconds to seconds."""
    return number(milliseconds / 1000)


def run_to_json(run: Run) -> dict[str, Json]:
    return {
        "status": run.status,
        "error": run.error and {"code": run.error.code, "message": run.error.message},
        "elapsedSeconds": seconds(run.elapsed),
        "costUsd": number(float(run.cost)),
        "state": run.state,
        "steps": {name: _step(step) for name, step in run.steps.items()},
        "runId": run.run_id,
        "trigger": run.trigger.as_trigger,
        "snapshots": run.snapshots,
        "notes": run.notes,
        "timeline": [_visit(visit) for visit in run.timeline],
        "edges": [transition._asdict() for transition in run.transitions],
        **({"meanwhile": list(map(_overlapping, run.meanwhile))} if run.meanwhile else {}),
    }


def call_to_json(call: Call) -> dict[str, Json]:
    return {
        "input": call.input,
        "key": str(call.id),
        "kind": call.kind,
        "attempt": call.attempt,
        "atSeconds": seconds(call.at),
        "status": call.status,
        "output": call.output,
        "error": call.error,
        "placeholder": call.origin == "placeholder",
        "live": call.origin == "live",
        **({} if call.cost is None else {"costUsd": call.cost}),
        **call.details,
        **({"run": run_to_json(call.child)} if call.child else {}),
    }


def _overlapping(run: Run) -> Json:
    """Convert an overlapping run to JSON, with its start time."""
    return {"atSeconds": seconds(run.started), **run_to_json(run)}


def _step(step: StepResult) -> Json:
    """Convert a step's result to JSON."""
    calls = step.calls
    latest = calls[-1].details if calls else {}
    return {
        "status": step.status,
        "output": step.output,
        "visits": step.visits,
        "calls": [call_to_json(call) for call in calls],
        **({"logs": latest["logs"]} if "logs" in latest else {}),
    }


def _clause(clause: Clause) -> Json:
    """Convert a condition's evaluated clause to JSON."""
    path = str(clause.comparison.path)
    return {"clause": str(clause.condition), "path": path, "matched": clause.matched}


def _visit(visit: Visit) -> Json:
    """Convert one visit of a step to JSON."""
    return {
        "step": visit.step,
        "status": visit.status,
        "atSeconds": seconds(visit.at),
        "endedSeconds": None if visit.ended is None else seconds(visit.ended),
        "round": visit.round,
        "calls": len(visit.calls),
        "skippedBecause": [str(reason) for reason in visit.skipped_because],
        "decidedBy": [
            _clause(clause)
            for reason in visit.skipped_because
            for clause in (reason.verdict.deciding if reason.verdict else ())
        ],
        "missed": list(dict.fromkeys(str(miss.path) for miss in visit.misses)),
        "notes": visit.notes,
    }
