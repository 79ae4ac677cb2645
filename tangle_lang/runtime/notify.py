"""The request that a `notify` would send. It is recorded, and never sent."""

import hmac
from datetime import timedelta

from tangle_lang.base.values import KIND_OF, compact_json
from tangle_lang.ir.program import Action
from tangle_lang.runtime.context import Context
from tangle_lang.runtime.engine.clock import Clock
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.scenario import SigningKey

DEPLOYMENT = "deployment"
"""Names the key of a `notify` that has no `secret`."""
TEST_KEY = SigningKey("tangle-lang-test-key")
_ROTATION_WINDOW = timedelta(hours=24)


def record_request(_action: Action, call: Call, context: Context) -> None:
    world = context.world
    delivery_id = f"wf_{world.run_id}_a{context.index}"
    body = compact_json(
        {
            "workflowId": world.lineage[-1],
            "runId": world.run_id,
            "deliveryId": delivery_id,
            "payload": call.input.get("payload", {}),
            "firedAt": world.clock.timestamp,
        }
    )
    key = world.scenario.signing_keys.get(call.input.get("secret", DEPLOYMENT), TEST_KEY)
    headers = {
        "Content-Type": "application/json",
        "X-Tangle-Event": "workflow.notify",
        "X-Tangle-Signature": _signature(body, key, world.clock),
        "Idempotency-Key": delivery_id,
    }
    request = {"method": "POST", "url": call.input["url"], "headers": headers, "body": body}
    call.details["request"] = request


def check_response(_action: Action, call: Call, _context: Context) -> None:
    status = call.output.get("status") if isinstance(call.output, dict) else None
    if status is not None and KIND_OF[type(status)] == "number" and not 200 <= status < 300:
        raise Failure("NOTIFY_FAILED", f"the receiver answered with HTTP {status}")


def _signature(body: str, key: SigningKey, clock: Clock) -> str:
    seconds = int(clock.moment.timestamp())
    secrets = [key.value]
    if key.previous and clock.moment - (key.rotated_at or clock.start) < _ROTATION_WINDOW:
        secrets.append(key.previous)
    signed = f"{seconds}.{body}".encode(errors="backslashreplace")
    digests = (hmac.digest(each.encode(errors="replace"), signed, "sha256") for each in secrets)
    return ",".join([f"t={seconds}", *(f"v1={digest.hex()}" for digest in digests)])
