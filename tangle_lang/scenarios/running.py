"""Turns a scenario as it is written into one that the interpreter takes, and runs it."""

from collections.abc import Sequence
from datetime import datetime

from tangle_lang.base.source import Source
from tangle_lang.base.times import instant, milliseconds
from tangle_lang.base.values import Json
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.engine.events import Listener
from tangle_lang.runtime.engine.requests import Host
from tangle_lang.runtime.interpreter import interpret
from tangle_lang.runtime.results import Run
from tangle_lang.runtime.scenario import (
    Answer,
    Child,
    Delivery,
    Fixtures,
    Mock,
    Options,
    Scenario,
    SigningKey,
)
from tangle_lang.runtime.storage import Memory
from tangle_lang.scenarios.checking import check_scenario
from tangle_lang.scenarios.default_trigger import carrying, make_up
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.scenarios.script_errors import locate_script_errors
from tangle_lang.scenarios.usage import Usage, with_descendants

_DEFAULTS = Options()


class Runner:
    """Runs one workflow on the scenarios of one file, the `holder`.

    Raises `RefusedError` if the workflow has errors.
    """

    def __init__(
        self,
        workflow: LoadedWorkflow,
        holder: Source,
        loader: WorkflowLoader,
        options: Options = _DEFAULTS,
    ) -> None:
        self.workflow = workflow
        self.program = workflow.runnable()
        self._holder = holder
        self._loader = loader
        self._made_up: dict[tuple[datetime, bool], Delivery] = {}
        self._warnings: list[str] = []
        environment = workflow.environment
        self._options = options._replace(
            rejudge_guards=environment.rejudge_guards, catalog=environment.catalog
        )

    def read_scenario(self) -> Json:
        """Reads the holder as one scenario, whose warnings become notes. Raises `RefusedError`."""
        checked = check_scenario(self._holder, self.workflow, self._loader)
        checked.require_valid()
        self._warnings = [
            f"{each.message}; {each.help}" if each.help else each.message
            for each in checked.diagnostics
        ]
        return checked.document.root.value

    def run(
        self,
        data: Json,
        now: datetime,
        memory: Memory | None = None,
        host: Host | None = None,
        listeners: Sequence[Listener] = (),
    ) -> Run:
        """`data` is a scenario that has passed its checks, and `now` is when the run starts."""
        written = data.get("workflows", {})
        children = self.children(data)
        scenario = Scenario(
            now=now,
            trigger=self._trigger(data.get("trigger"), now),
            fixtures=_fixtures(data),
            events=[_delivery(event) for event in data.get("events", ())],
            hub=_mocks(data.get("hub", {})),
            children={
                name: Child(
                    each.runnable(),
                    _fixtures(_as_child(written.get(name, {}))),
                    each is self.workflow,
                )
                for name, each in children.items()
            },
            signing_keys={name: _key(key) for name, key in data.get("signingKeys", {}).items()},
        )
        run = interpret(self.program, scenario, self._options, memory, host, listeners)
        run.notes += self._warnings
        locate_script_errors(run, self.workflow, children)
        return run

    def children(self, data: Json) -> dict[str, LoadedWorkflow]:
        written = {name: _as_child(each) for name, each in data.get("workflows", {}).items()}
        found = {
            name: self._loader.workflow_named(self._holder, each["file"])
            for name, each in written.items()
            if "file" in each
        }
        family = with_descendants([self.workflow, *found.values()], self._loader)
        for name in [*Usage(family).children.literal, *written]:
            for parent in family:
                if name not in found and (child := self._loader.child_workflow(parent, name)):
                    found[name] = child
        return found

    def _trigger(self, written: Json, now: datetime) -> Delivery:
        if not written:
            key = now, written is not None
            if key not in self._made_up:
                self._made_up[key] = make_up(self.program, self.workflow.environment, *key)
            return self._made_up[key]
        if written.keys() <= {"event", "payload"}:
            return carrying(_body(written, "payload"), written.get("event"), self.program, now)
        return _delivery(written)


def start_of(data: Json, otherwise: datetime) -> datetime:
    return instant(data.get("now", "")) or otherwise


def run_scenario(
    workflow: LoadedWorkflow,
    scenario: Source,
    loader: WorkflowLoader,
    now: datetime,
    options: Options = _DEFAULTS,
) -> Run:
    """Runs a workflow once. `now` serves a scenario that gives none. Raises `RefusedError`."""
    runner = Runner(workflow, scenario, loader, options)
    data = runner.read_scenario()
    return runner.run(data, start_of(data, now))


def _as_child(written: Json) -> Json:
    return {"file": written} if isinstance(written, str) else written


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


def _fixtures(data: Json) -> Fixtures:
    answers = {
        step: [Answer(a.get("choice"), a.get("note"), _time(a, "after")) for a in _listed(entries)]
        for step, entries in data.get("answers", {}).items()
    }
    mocks = _mocks(data.get("mocks", {}))
    return Fixtures(mocks, answers, data.get("state", {}), data.get("snapshots", {}))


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
