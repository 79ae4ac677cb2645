import hashlib
import hmac
import json
import time

import pytest

from stand_ins import Server, call_of
from tangle_lang.platform import deliveries
from tangle_lang.runtime.results import Failure

STEPS = """
    - wait.timer: { seconds: 3600 }
    - id: s
      notify: { url: "https://receiver.invalid/hook", secret: wns_1, payload: { text: "né" } }
    """


def verifies(raw_body, header, secret):
    """A receiver's check, as the platform's reference describes it."""
    fields = [field.strip().partition("=") for field in header.split(",")]
    (seconds,) = (value for name, _, value in fields if name == "t")
    expected = hmac.new(secret.encode(), seconds.encode() + b"." + raw_body, hashlib.sha256)
    is_signed = ("v1", "=", expected.hexdigest()) in fields
    return is_signed and abs(time.time() - int(seconds)) <= 300


def test_a_receiver_can_verify_a_delivery(platform):
    platform.server.replies = [(204, {}, "")]
    keys = {"wns_1": {"value": "new value", "previous": "old value"}}
    done = platform.run(STEPS, "--deliver-to", f"{platform.server.url}/hook", signingKeys=keys)
    ((path, headers, body),) = platform.server.requests
    header = headers["X-Tangle-Signature"]
    assert [verifies(body, header, key) for key in ("new value", "old value", "x")] == [1, 1, 0]
    assert (path, headers["X-Tangle-Event"]) == ("/hook", "workflow.notify")
    sent = json.loads(body)
    assert (sent["payload"], sent["deliveryId"]) == ({"text": "né"}, headers["Idempotency-Key"])
    assert (call_of(done)["output"], headers["Authorization"]) == ({"status": 204}, None)


def test_each_run_has_a_delivery_id_of_its_own_and_a_retry_keeps_it(platform):
    platform.server.replies = [(500, {}, ""), (204, {}, "")]
    steps = "- { notify: { url: 'https://receiver.invalid/' }, retry: { maxAttempts: 2 } }"
    address = "--deliver-to", platform.server.url
    first = platform.run(steps, *address, "--record", "r.yml").json["runId"]
    second = platform.run(steps, *address).json["runId"]
    platform.run(steps, *address, runId="mine")
    keys = [headers["Idempotency-Key"] for _, headers, _ in platform.server.requests]
    assert keys == [f"wf_{run}_a0" for run in (first, first, second, "mine")]
    replay = platform.command("run", "w.yml", "--scenario", "r.yml", "--format", "json")
    assert replay.json["runId"] == first != second


def test_nothing_is_posted_without_an_address(platform):
    call = call_of(platform.run(STEPS))
    assert (call["live"], "--deliver-to" in call["notSent"]) == (False, True)


def test_a_redirect_fails_the_step(platform):
    platform.server.replies = [(307, {"Location": "/elsewhere"}, "")]
    done = platform.run(STEPS, "--deliver-to", platform.server.url)
    assert (done.json["error"]["code"], len(platform.server.requests)) == ("NOTIFY_FAILED", 1)


def test_a_receiver_that_hangs_or_is_gone(monkeypatch):
    request = {"body": "{}", "headers": {}}
    with Server() as server, monkeypatch.context() as patch:
        server.replies = [None]
        patch.setattr(deliveries, "TIMEOUT_SECONDS", 0.1)
        with pytest.raises(Failure, match="gave no answer"):
            deliveries.deliver(server.url, request)
    with pytest.raises(Failure, match="cannot reach"):
        deliveries.deliver(server.url, request)
