"""`notify`: builds and signs the request as the platform does. Only a live host ever sends it."""

import hmac
from datetime import datetime, timedelta

from tangle_lang.base.values import KIND_OF, Json, compact_json
from tangle_lang.runtime.actions.calls import perform
from tangle_lang.runtime.engine.clock import timestamp
from tangle_lang.runtime.engine.context import ActionContext
from tangle_lang.runtime.engine.requests import Process
from tangle_lang.runtime.results import Call, Failure
from tangle_lang.runtime.scenario import SigningKey
from tangle_lang.semantic.tree import Action

DEPLOYMENT = "deployment"
"""Names the key of a `notify` that has no `secret`."""
TEST_KEY = SigningKey("tangle-lang-test-key")
_ROTATION_WINDOW = timedelta(hours=24)


def notify(action: Action, call: Call, context: ActionContext) -> Process[Json]:
    """Run a notify action with a signed request, failing on an HTTP status outside 2xx."""
    call.details["request"] = signed_request(call, context, context.run.clock.moment)
    output = call.output = yield from perform(action, call, context)
    status = output.get("status") if isinstance(output, dict) else None
    if status is not None and KIND_OF[type(status)] == "number" and not 200 <= status < 300:
        raise Failure("NOTIFY_FAILED", f"the receiver answered with HTTP {status}")
    return output


def signed_request(call: Call, context: ActionContext, moment: datetime) -> Json:
    """Return the method, URL, headers and exact body of a delivery that is fired at `moment`."""
    run = context.run
    delivery_id = f"wf_{run.id}_a{context.step_index}"
    body = compact_json(
        {
            "workflowId": run.workflow_id,
            "runId": run.id,
            "deliveryId": delivery_id,
            "payload": call.input.get("payload", {}),
            "firedAt": timestamp(moment),
        }
    )
    headers = {
        "Content-Type": "application/json",
        "X-Tangle-Event": "workflow.notify",
        "X-Tangle-Signature": _signature(body, _secrets(call, context), moment),
        "Idempotency-Key": delivery_id,
    }
    return {"method": "POST", "url": call.input["url"], "headers": headers, "body": body}


def _secrets(call: Call, context: ActionContext) -> list[str]:
    """List the secrets that sign a delivery. A rotated key's old value signs too, for a day."""
    clock = context.run.clock
    key = context.run.scenario.signing_keys.get(call.input.get("secret", DEPLOYMENT), TEST_KEY)
    if key.previous and clock.moment - (key.rotated_at or clock.start) < _ROTATION_WINDOW:
        return [key.value, key.previous]
    return [key.value]


def _signature(body: str, secrets: list[str], moment: datetime) -> str:
    """Build a signature header: a timestamp, and an HMAC-SHA256 of the body per secret."""
    seconds = int(moment.timestamp())
    signed = f"{seconds}.{body}".encode(errors="backslashreplace")
    digests = (hmac.digest(each.encode(errors="replace"), signed, "sha256") for each in secrets)
    return ",".join([f"t={seconds}", *(f"v1={digest.hex()}" for digest in digests)])
