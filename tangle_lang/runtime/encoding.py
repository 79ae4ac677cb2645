"""A run as JSON."""

from tangle_lang.base.values import Json, number
from tangle_lang.runtime.results import Call, Run, StepResult, Visit


def seconds(milliseconds: int) -> int | float:
    return number(milliseconds / 1000)


def run_to_json(run: Run) -> dict[str, Json]:
    return {
        "status": run.status,
        "error": run.error and {"code": run.error.code, "message": run.error.message},
        "elapsedSeconds": seconds(run.elapsed),
        "state": run.state,
        "steps": {name: _step(step) for name, step in run.steps.items()},
        "runId": run.run_id,
        "trigger": run.trigger.as_trigger,
        "snapshots": run.snapshots,
        "notes": run.notes,
        "timeline": [_visit(visit) for visit in run.timeline],
        "edges": [crossing._asdict() for crossing in run.crossings],
    }


def call_to_json(call: Call) -> dict[str, Json]:
    return {
        "input": call.input,
        "key": call.key,
        "kind": call.kind,
        "attempt": call.attempt,
        "atSeconds": seconds(call.at),
        "status": call.status,
        "output": call.output,
        "error": call.error,
        "placeholder": call.placeholder,
        **call.details,
        **({"run": run_to_json(call.child)} if call.child else {}),
    }


def _step(step: StepResult) -> Json:
    latest = step.calls[-1].details if step.calls else {}
    return {
        "status": step.status,
        "output": step.output,
        "visits": step.visits,
        "calls": [call_to_json(call) for call in step.calls],
        **({"logs": latest["logs"]} if "logs" in latest else {}),
    }


def _visit(visit: Visit) -> Json:
    return {
        "step": visit.step,
        "status": visit.status,
        "atSeconds": seconds(visit.at),
        "endedSeconds": None if visit.ended is None else seconds(visit.ended),
        "calls": len(visit.calls),
        "skippedBecause": [str(reason) for reason in visit.skipped_because],
        "missed": list(dict.fromkeys(map(str, visit.missed))),
        "notes": visit.notes,
    }
