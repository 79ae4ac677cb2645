"""A run as people read it: each visit with its input and output, and why each skip happened."""

from collections.abc import Iterable, Iterator
from functools import cache

import click

from tangle_lang.base.redaction import redact, redact_value
from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import listing, plural
from tangle_lang.cli.common import printable, wants_colour
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine.events import Event
from tangle_lang.runtime.results import Call, Run, Visit
from tangle_lang.schema.language import STEP

_COLOURS = {"succeeded": "green", "failed": "red", "waiting": "yellow", "not_triggered": "yellow"}
_WIDEST = 160
_MOST_LINES = 8
_INDENT = "    "
_BULKY = {"script.run": ("source",), "agent.run": ("profile", "topology")}
"""Left out unless asked for, since the workflow shows them better."""


class Timeline:
    def __init__(self, verbose: bool = False) -> None:
        self.is_made_up = False
        self._verbose = verbose
        self._root: Run | None = None
        self._heard: Run | None = None
        self._shown = 0

    def show(self, run: Run) -> None:
        self._start(run)
        for visit in run.timeline[self._shown :]:
            self._print(self._visits([visit]))
        self._print(["", *self.ending(run)])

    def listen(self, run: Run, _event: Event) -> None:
        self._heard = self._heard or run

    def catch_up(self) -> None:
        """Prints the visits that have ended so far."""
        if not (run := self._heard):
            return
        self._start(run)
        while self._shown < len(run.timeline) and run.timeline[self._shown].ended is not None:
            self._print(self._visits([run.timeline[self._shown]]))
            self._shown += 1

    def pose(self, title: str, detail: str, options: Iterable[str]) -> None:
        lines = ["", click.style(_safe(title), bold=True)]
        lines += [_INDENT + _safe(line) for line in redact(detail).splitlines()]
        self._print(
            [*lines, "  ".join(f"{at}) {_safe(option)}" for at, option in enumerate(options, 1))]
        )

    def ending(self, run: Run) -> Iterator[str]:
        yield from (f"note: {_safe(note)}" for note in run.notes)
        if run.status == "not_triggered":
            yield f"The run was {_styled('not triggered', run.status)}."
            return
        calls = plural(sum(len(step.calls) for step in run.steps.values()), "call")
        figures = f"after {duration_text(run.elapsed)} and {calls}"
        if run.status == "waiting":
            parked = listing(name for name, step in run.steps.items() if step.status == "waiting")
            yield f"The run is {_styled('waiting')} at {parked} {figures}."
        else:
            cause = f": {_safe(run.error.message)} [{run.error.code}]" if run.error else "."
            yield f"The run {_styled(run.status)} {figures}{cause}"

    def _start(self, run: Run) -> None:
        if self._root is None:
            self._root = run
            head = _safe(f"Trigger: {run.trigger}{', made up' if self.is_made_up else ''}")
            body = self._field("body", run.trigger.body) if run.trigger.body else ()
            self._print([head, *_indented(body), ""])

    def _print(self, lines: Iterable[str]) -> None:
        click.echo("\n".join(lines), color=wants_colour())

    def _visits(self, visits: list[Visit]) -> Iterator[str]:
        for visit in visits:
            took = (visit.ended or visit.at) - visit.at
            status = _styled(visit.status) + (f" after {duration_text(took)}" if took else "")
            name = click.style(visit.step, bold=True)
            yield f"[{duration_text(visit.at)}] {name} ({visit.kind}) {status}"
            yield from _indented(self._visit(visit))

    def _visit(self, visit: Visit) -> Iterator[str]:
        for reason in visit.skipped_because:
            yield _label("because") + _safe(str(reason))
        for call in visit.calls:
            if len(visit.calls) == 1 and call.id == CallId(visit.step):
                yield from self._call(call)
                continue
            attempt = f", attempt {call.attempt}" if call.attempt > 1 else ""
            head = f"[{duration_text(call.at)}] {call.id} ({call.kind}{attempt})"
            yield f"{head} {_styled(call.status)}"
            yield from _indented(self._call(call))
        if visit.status == "failed" and not visit.calls:
            yield from self._text("error", visit.output["error"])
        for path in dict.fromkeys(str(miss.path) for miss in visit.misses):
            yield _label("missed") + click.style(_safe(path), fg="yellow")
        yield from (_label("note") + _safe(note) for note in visit.notes)

    def _call(self, call: Call) -> Iterator[str]:
        yield from self._field("input", self._essentials(call))
        details = dict(call.details)
        details.pop("sourceLine", None)
        if details.get("resolvedVia") == "answer":
            del details["resolvedVia"]
        logs = details.pop("logs", "")
        place = f"{details.pop('file')}:{details.pop('line')}" if "file" in details else None
        for key, value in details.items():
            if self._verbose or key != "request":
                yield from self._field(key, value)
        yield from self._text("logs", logs.rstrip("\n")) if logs else ()
        if call.child:
            yield from _indented(self._visits(call.child.timeline))
            yield from (_label("note") + _safe(note) for note in call.child.notes)
        if call.error is not None:
            yield from self._text("error", call.error)
            yield from self._text("at", place) if place else ()
        elif call.origin == "placeholder" and not self._verbose:
            yield _label("output") + click.style("a placeholder, since it has no mock", dim=True)
        elif call.status == "succeeded":
            yield from self._field("output", call.output)

    def _essentials(self, call: Call) -> Json:
        if self._verbose:
            return call.input
        defaults, bulky = _defaults(call.kind), _BULKY.get(call.kind, ())
        given = call.input.items()
        return {k: v for k, v in given if k not in bulky and defaults.get(k, defaults) != v}

    def _field(self, label: str, value: Json) -> Iterator[str]:
        """A value on one line, or else a mapping with a line for each of its leaves."""
        value = redact_value(value)
        text = compact_json(value)
        leaves = [text] if len(text) < 80 or not isinstance(value, dict) else list(_leaves(value))
        if not self._verbose and len(leaves) > 2 * _MOST_LINES:
            leaves[2 * _MOST_LINES - 1 :] = [f"... {len(leaves) - 2 * _MOST_LINES + 1} more"]
        for at, leaf in enumerate(leaves):
            yield _label("" if at else label) + self._cut(_safe(leaf))

    def _text(self, label: str, text: str) -> Iterator[str]:
        lines = redact(text).split("\n")
        if not self._verbose and len(lines) > _MOST_LINES:
            lines[:-_MOST_LINES] = [f"... {plural(len(lines) - _MOST_LINES, 'earlier line')}"]
        for at, line in enumerate(lines):
            yield _label("" if at else label) + self._cut(printable(line), 2 * _WIDEST)

    def _cut(self, line: str, widest: int = _WIDEST) -> str:
        if self._verbose or len(line) <= widest:
            return line
        return f"{line[: widest - 45]} ... {line[-40:]}"


def _leaves(mapping: Json, prefix: str = "") -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}: {compact_json(value)}"


@cache
def _defaults(kind: str) -> dict[str, Json]:
    fields = STEP.fields[kind].shape.fields.values()
    return {field.key: field.default for field in fields if field.default is not None}


def _safe(text: str) -> str:
    return printable(redact(text))


def _label(text: str) -> str:
    return click.style(f"{text:7} ", dim=True)


def _styled(text: str, status: str | None = None) -> str:
    return click.style(text, fg=_COLOURS.get(status or text), dim=text == "skipped")


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (_INDENT + line for line in lines)
