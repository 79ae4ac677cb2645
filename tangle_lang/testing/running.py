"""Turns a scenario as it is written into one that the interpreter takes, and runs it."""

from collections.abc import Mapping
from datetime import datetime

from tangle_lang.base.source import Source
from tangle_lang.base.times import instant, milliseconds
from tangle_lang.base.values import Json
from tangle_lang.runtime.interpreter import interpret
from tangle_lang.runtime.results import Run
from tangle_lang.runtime.scenario import (
    Answer,
    Cast,
    Child,
    Delivery,
    Mock,
    Options,
    Scenario,
    SigningKey,
)
from tangle_lang.runtime.storage import Memory
from tangle_lang.scenarios.default_trigger import carrying, make_up
from tangle_lang.testing.checks import check_scenario
from tangle_lang.testing.references import idle_mocks
from tangle_lang.testing.subjects import Subject, Subjects

_DEFAULTS = Options()


class Runner:
    """Runs one workflow on the scenarios of one file. Raises `RefusedError` if it has errors."""

    def __init__(
        self, subject: Subject, holder: Source, subjects: Subjects, options: Options = _DEFAULTS
    ) -> None:
        self.subject = subject
        self.program = subject.runnable()
        self._holder = holder
        self._subjects = subjects
        self._made_up: dict[tuple[datetime, bool], Delivery] = {}
        environment = subject.environment
        self._options = options._replace(
            rejudge_guards=environment.rejudge_guards, catalog=environment.catalog
        )

    def run(self, data: Json, now: datetime, memory: Memory | None = None) -> Run:
        """`data` is a scenario that has passed its checks, and `now` is when the run starts."""
        children = {name: self._child(each) for name, each in data.get("workflows", {}).items()}
        scenario = Scenario(
            now=now,
            trigger=self._trigger(data.get("trigger"), now),
            cast=_cast(data),
            events=[_delivery(event) for event in data.get("events", ())],
            hub=_mocks(data.get("hub", {})),
            children={name: child for name, (_, child) in children.items()},
            signing_keys={name: _key(key) for name, key in data.get("signingKeys", {}).items()},
        )
        run = interpret(self.program, scenario, self._options, memory)
        run.notes += idle_mocks(self.program, data.get("mocks", {}))
        _locate_script_errors(run, self.subject, {name: of for name, (of, _) in children.items()})
        return run

    def _trigger(self, written: Json, now: datetime) -> Delivery:
        if not written:
            key = now, written is not None
            if key not in self._made_up:
                self._made_up[key] = make_up(self.program, self.subject.environment, *key)
            return self._made_up[key]
        if written.keys() <= {"event", "payload"}:
            return carrying(_body(written, "payload"), written.get("event"), self.program, now)
        return _delivery(written)

    def _child(self, written: Json) -> tuple[Subject, Child]:
        written = {"file": written} if isinstance(written, str) else written
        subject = self._subjects.named_in(self._holder, written["file"])
        return subject, Child(subject.runnable(), _cast(written), subject is self.subject)


def read_scenario(source: Source, subject: Subject, subjects: Subjects) -> Json:
    """Raises `RefusedError` if the workflow or the scenario has errors."""
    subject.runnable()
    checked = check_scenario(source, subject, subjects)
    checked.require_sound()
    return checked.document.root.value


def start_of(data: Json, otherwise: datetime) -> datetime:
    return instant(data.get("now", "")) or otherwise


def run_scenario(
    workflow: Source,
    scenario: Source,
    subjects: Subjects,
    now: datetime,
    options: Options = _DEFAULTS,
) -> Run:
    """One run of a workflow or its IR. `now` serves a scenario that gives none."""
    subject = subjects.add(workflow)
    data = read_scenario(scenario, subject, subjects)
    return Runner(subject, scenario, subjects, options).run(data, start_of(data, now))


def _listed(entries: Json) -> list[Json]:
    return entries if isinstance(entries, list) else [entries]


def _time(entry: Json, key: str) -> int:
    return milliseconds(entry.get(key)) or 0


def _mocks(written: Json) -> dict[str, list[Mock]]:
    return {
        key: [
            Mock("output" in each, each.get("output"), each.get("error"), _time(each, "takes"))
            for each in _listed(entries)
        ]
        for key, entries in written.items()
    }


def _cast(data: Json) -> Cast:
    answers = {
        step: [Answer(a.get("choice"), a.get("note"), _time(a, "after")) for a in _listed(entries)]
        for step, entries in data.get("answers", {}).items()
    }
    mocks = _mocks(data.get("mocks", {}))
    return Cast(mocks, answers, data.get("state", {}), data.get("snapshots", {}))


def _delivery(written: Json) -> Delivery:
    at = _time(written, "at")
    if "provider" in written:
        payload = _body(written, "payload")
        return Delivery("provider_event", payload, written["provider"], written["event"], at)
    if "schedule" in written:
        return Delivery("schedule", {})
    if "line" in written:
        return Delivery("line", written["line"], at=at)
    return Delivery("webhook", _body(written, "webhook"), at=at)


def _body(written: Json, key: str) -> Json:
    return {} if written.get(key) is None else written[key]


def _key(written: Json) -> SigningKey:
    rotated_at = instant(written.get("rotatedAt", ""))
    return SigningKey(written["value"], written.get("previous"), rotated_at)


def _locate_script_errors(run: Run, subject: Subject, children: Mapping[str, Subject]) -> None:
    """The interpreter knows a line of `source`. Only we know where that stands in the file."""
    for visit in run.timeline:
        for call in visit.calls:
            if call.child:
                _locate_script_errors(call.child, children[call.input["workflow"]], children)
            elif line := subject.line_of(call):
                call.details |= {"file": subject.source.name, "line": line}
                if run.error and call.error and run.error.message.endswith(call.error):
                    run.error.message += f" ({subject.source.name}:{line})"
