"""Converts between the parts of a checked scenario and the records that the interpreter takes."""

from tangle_lang.base.source import KeyPath
from tangle_lang.base.times import instant, milliseconds
from tangle_lang.base.values import Json
from tangle_lang.runtime.engine.clock import NEVER
from tangle_lang.runtime.results import Run
from tangle_lang.runtime.scenario import Answer, Delivery, Fixtures, Mock, SigningKey
from tangle_lang.runtime.triggers import manual_trigger

FURTHER_RUNS = ("then", "meanwhile")
"""The keys under which a scenario lists more runs."""
_MERGED = ("state", "snapshots", "mocks", "hub", "fetch", "answers", "workflows", "signingKeys")
_OF_ONE_RUN = ("now", "runId", "state", "snapshots", "events", "expect", "meanwhile", "then")


def layered(base: Json, own: Json) -> Json:
    """Merge one scenario over another. Their tables merge by key."""
    return base | own | {key: base[key] | own[key] for key in _MERGED if key in base and key in own}


def following(first: Json, own: Json) -> Json:
    """Return the scenario of a further run, which keeps the first's trigger, mocks and answers."""
    return layered({key: value for key, value in first.items() if key not in _OF_ONE_RUN}, own)


def overlaps_of(first: Json) -> list[tuple[KeyPath, Json]]:
    """List the scenarios of the runs that overlap the first, each with where it is written."""
    found: list[tuple[KeyPath, Json]] = [
        (("meanwhile", index), following(first, each))
        for index, each in enumerate(first.get("meanwhile", ()))
    ]
    for index, event in enumerate(first.get("events", ())):
        if event.get("startsRun"):
            trigger = {key: value for key, value in event.items() if key not in ("at", "startsRun")}
            own = {"at": event.get("at", 0), "trigger": trigger}
            found.append((("events", index), following(first, own)))
    return found


def fixtures_from(written: Json) -> Fixtures:
    """Convert a scenario's mocks, answers, state and snapshots to the interpreter's records."""
    answers = {
        step: [_answer(each) for each in _listed(entries)]
        for step, entries in written.get("answers", {}).items()
    }
    mocks = mocks_from(written.get("mocks", {}))
    return Fixtures(mocks, answers, written.get("state", {}), written.get("snapshots", {}))


def mocks_from(written: Json) -> dict[str, list[Mock]]:
    """Parse a scenario's table of mocks into a list of mocks per key."""
    return {key: [_mock(each) for each in _listed(entries)] for key, entries in written.items()}


def responses_from(written: Json) -> dict[str, list[Mock]]:
    """Parse a scenario's HTTP responses into a list of mocks per URL."""
    return {url: list(map(_response, _listed(entries))) for url, entries in written.items()}


def delivery_from(written: Json) -> Delivery:
    """Convert a scenario's trigger or event to the interpreter's record."""
    at = _time(written, "at")
    if "provider" in written:
        payload = body_of(written, "payload")
        return Delivery("provider_event", payload, written["provider"], written["event"], at)
    if "schedule" in written:
        return Delivery("schedule", {})
    if "parent" in written:
        return Delivery("parent", body_of(written, "parent"))
    if "manual" in written:
        return Delivery("manual", manual_trigger(body_of(written, "manual")))
    if "line" in written:
        return Delivery("line", written["line"], at=at)
    return Delivery("webhook", body_of(written, "webhook"), at=at)


def written_delivery(delivery: Delivery) -> Json:
    """Write a trigger as a scenario holds it."""
    if delivery.kind != "provider_event":
        return {delivery.kind: delivery.body}
    return {"provider": delivery.provider, "event": delivery.event, "payload": delivery.body}


def written_events(events: Json, run: Run) -> Json:
    """Return a scenario's events with `taken: false` on those that a run did not take."""
    pairs = zip(events, run.events, strict=True)
    return [
        {key: value for key, value in event.items() if key != "taken"}
        | ({} if result.taken_by or "startsRun" in event else {"taken": False})
        for event, result in pairs
    ]


def body_of(written: Json, key: str) -> Json:
    """Return the value under a key, or an empty mapping if it is missing or null."""
    return {} if written.get(key) is None else written[key]


def signing_key_from(written: Json) -> SigningKey:
    """Parse a scenario's signing key, with its previous value and time of rotation."""
    rotated_at = instant(written.get("rotatedAt", ""))
    return SigningKey(written["value"], written.get("previous"), rotated_at)


def _mock(written: Json) -> Mock:
    """Convert a written mock to the interpreter's record."""
    return Mock(
        has_output="output" in written,
        output=written.get("output"),
        error=written.get("error"),
        takes=NEVER if written.get("hangs") else _time(written, "takes"),
        code=written.get("code"),
        cost=written.get("costUsd"),
        request=written.get("request"),
    )


def _response(written: Json) -> Mock:
    """Convert a scenario's HTTP response or error to a mock."""
    response = {key: written[key] for key in ("status", "headers", "body") if key in written}
    return _mock(written if "error" in written else written | {"output": response})


def _answer(written: Json) -> Answer:
    """Parse a scenario's answer to a decision: its choice, note and delay."""
    return Answer(written.get("choice"), written.get("note"), _time(written, "after"))


def _listed(entries: Json) -> list[Json]:
    """Wrap a value in a list, unless it is one."""
    return entries if isinstance(entries, list) else [entries]


def _time(written: Json, key: str) -> int:
    """Read the duration under a key in milliseconds, or 0 if there is none."""
    return milliseconds(written.get(key)) or 0
