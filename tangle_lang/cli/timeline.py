"""Prints a run for people: each visit with its input and output, and the reason for each skip."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import click

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.times import duration_text
from tangle_lang.base.values import Json, compact_json
from tangle_lang.base.wording import listing, plural
from tangle_lang.cli.common import printable, wants_colour
from tangle_lang.runtime.call_ids import CallId
from tangle_lang.runtime.engine.events import RunEvent
from tangle_lang.runtime.inputs import essential_input
from tangle_lang.runtime.results import Call, Run, Visit, dollars

_COLOURS = {"succeeded": "green", "failed": "red", "waiting": "yellow", "not_triggered": "yellow"}
_WIDEST = 160
_MOST_LINES = 8
_INDENT = "    "


class Timeline:
    def __init__(
        self,
        secrets: Secrets | None = None,
        verbose: bool = False,
        write: Callable[[str], None] | None = None,
    ) -> None:
        """Set up a timeline. `write` takes the place of printing."""
        self._write = write or partial(click.echo, color=wants_colour())
        self.is_made_up = False
        self._secrets = secrets or Secrets()
        self._verbose = verbose
        self._listened_to: Run | None = None
        self._has_begun = False
        self._shown = 0

    def show(self, run: Run) -> None:
        """Print a run that has ended, or as much of it as `catch_up` has not."""
        self._show_up_to(run, len(run.timeline))
        self._print(["", *self._ending(run)])
        for number, other in enumerate(run.meanwhile, 2):
            self._print(
                ["", click.style(f"Run {number}, at {duration_text(other.started)}", bold=True)]
            )
            Timeline(self._secrets, self._verbose, self._write).show(other)
        if run.meanwhile:
            self._print(["", click.style("Side by side", bold=True), *self._side_by_side(run)])

    def listen(self, run: Run, _event: RunEvent) -> None:
        """Remember the first run that sends an event."""
        self._listened_to = self._listened_to or run

    def catch_up(self) -> None:
        """Print the visits that have ended so far, in the run that this is listening to."""
        if run := self._listened_to:
            open_visits = (at for at, visit in enumerate(run.timeline) if visit.ended is None)
            self._show_up_to(run, next(open_visits, len(run.timeline)))

    def ending(self, run: Run) -> Iterator[str]:
        """Yield how a run ended, and then how each run that overlapped it did."""
        yield from self._ending(run)
        for number, other in enumerate(run.meanwhile, 2):
            yield f"Run {number}, at {duration_text(other.started)}:"
            yield from _indented(self._ending(other))

    def _side_by_side(self, run: Run) -> Iterator[str]:
        """Yield a row for each turn, in its run's column. Many runs get narrow columns."""
        count = len(run.with_meanwhile)
        rows = [(duration_text(at), number, self._safe(text)) for at, number, text in run.turns]
        margin = max(len(time) for time, _, _ in rows) + 4
        widest = max(len(text) for _, _, text in rows) + 2
        width = min(widest, max(_WIDEST // count - margin, 2))
        if width >= len(f"run {count} "):
            heads = (f"run {number}".ljust(width) for number in range(1, count + 1))
            yield click.style(" " * margin + "".join(heads).rstrip(), dim=True)
        previous = None
        for time, number, text in rows:
            stamp, previous = "" if time == previous else f"[{time}]", time
            label = "" if width == widest else f"{number}: "
            yield f"{stamp:{margin}}{' ' * width * (number - 1)}{label}{self._cut(text)}"

    def _ending(self, run: Run) -> Iterator[str]:
        """Yield the closing lines of a run: its notes, status, duration and cost."""
        if not self._has_begun:
            self._learn(run)
        yield from (f"note: {self._safe(note)}" for note in run.notes)
        if run.status == "not_triggered":
            yield f"The run was {_styled('not triggered', run.status)}."
            return
        calls = plural(sum(len(visit.calls) for visit in run.timeline), "call")
        figures = f"after {duration_text(run.elapsed)} and {calls}"
        if cost := sum(each.cost for each in run.walk()):
            figures += f", at a cost of {dollars(cost)}"
        if run.status == "waiting":
            parked = listing(name for name, step in run.steps.items() if step.status == "waiting")
            yield f"The run is {_styled('waiting')} at {parked} {figures}."
        elif run.error:
            first, *rest = map(printable, self._secrets.hide_text(run.error.message).split("\n"))
            code = "" if f"{run.error.code}: " in first else f" [{self._safe(run.error.code)}]"
            yield f"The run {_styled('failed')} {figures}: {first}{code}"
            yield from _indented(rest)
        else:
            yield f"The run {_styled(run.status)} {figures}."

    def _show_up_to(self, run: Run, count: int) -> None:
        """Print the trigger if not yet shown, then the run's new visits up to a count."""
        self._learn(run)
        if not self._has_begun:
            self._has_begun = True
            head = self._safe(f"Trigger: {run.trigger}{', made up' if self.is_made_up else ''}")
            body = self._field("body", run.trigger.body) if run.trigger.body else ()
            self._print([head, *_indented(body), ""])
        for visit in run.timeline[self._shown : count]:
            self._print(self._visits([visit]))
        self._shown = count

    def _learn(self, run: Run) -> None:
        """Learn a run's credentials first, since a text may hold one before the key
        that names it.
        """
        calls = [call for visit in run.timeline[self._shown :] for call in visit.calls]
        children = [each for call in calls if call.child for each in call.child.walk()]
        calls += [call for each in children for visit in each.timeline for call in visit.calls]
        outputs = [call.output for call in calls if call.origin != "placeholder"]
        self._secrets.learn([run.trigger.body, run.state, outputs, [call.input for call in calls]])

    def _print(self, lines: Iterable[str]) -> None:
        """Write lines to the output."""
        self._write("\n".join(lines))

    def _visits(self, visits: list[Visit]) -> Iterator[str]:
        """Yield a heading and the indented details for each visit of a step."""
        for visit in visits:
            if visit.round:
                yield click.style(f"-- round {visit.round} of the loop at {visit.step}", fg="cyan")
            took = (visit.ended or visit.at) - visit.at
            status = _styled(visit.status) + (f" after {duration_text(took)}" if took else "")
            name = click.style(visit.step, bold=True)
            yield f"[{duration_text(visit.at)}] {name} ({visit.kind}) {status}"
            yield from _indented(self._visit(visit))

    def _visit(self, visit: Visit) -> Iterator[str]:
        """Yield the lines for one visit: why it was skipped, its calls, misses and notes."""
        for reason in visit.skipped_because:
            yield _label("because") + self._safe(str(reason))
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
            yield _label("missed") + click.style(self._safe(path), fg="yellow")
        yield from (_label("note") + self._safe(note) for note in visit.notes)

    def _call(self, call: Call) -> Iterator[str]:
        """Yield the lines for one call: its input, details, child run and result."""
        yield from self._field("input", call.input if self._verbose else essential_input(call))
        yield from self._details(dict(call.details))
        if call.child:
            yield from _indented(self._visits(call.child.timeline))
            yield from (_label("note") + self._safe(note) for note in call.child.notes)
        if call.origin == "live":
            yield _label("live") + ("yes" if call.cost is None else f"for {dollars(call.cost)}")
        if call.error is not None:
            yield from self._text("error", call.error)
            if "file" in call.details:
                yield from self._text("at", f"{call.details['file']}:{call.details['line']}")
        elif call.origin == "placeholder" and not self._verbose:
            yield _label("output") + click.style("a placeholder, since it has no mock", dim=True)
        elif call.status == "succeeded":
            yield from self._field("output", call.output)

    def _details(self, details: dict[str, Json]) -> Iterator[str]:
        """Yield the lines for a call's details and logs."""
        left_out = ["sourceLine", *([] if self._verbose else ["request"])]
        left_out += ["file", "line"] if "file" in details else []
        left_out += ["resolvedVia"] if details.get("resolvedVia") == "answer" else []
        logs, not_sent = details.pop("logs", ""), details.pop("notSent", None)
        for key, value in details.items():
            yield from () if key in left_out else self._field(key, value)
        yield from self._text("logs", logs.rstrip("\n")) if logs else ()
        if not_sent:
            yield _label("live") + click.style(self._safe(f"not sent: {not_sent}"), fg="yellow")

    def _field(self, label: str, value: Json) -> Iterator[str]:
        """Yield a value on one line, or else a mapping with a line for each of its leaves."""
        value = self._secrets.hide(value)
        text = compact_json(value)
        leaves = [text] if len(text) < 80 or not isinstance(value, dict) else list(_leaves(value))
        if not self._verbose and len(leaves) > 2 * _MOST_LINES:
            leaves[2 * _MOST_LINES - 1 :] = [f"... {len(leaves) - 2 * _MOST_LINES + 1} more"]
        for at, leaf in enumerate(leaves):
            yield _label("" if at else label) + self._cut(printable(leaf))

    def _text(self, label: str, text: str) -> Iterator[str]:
        """Yield labelled lines of text, with secrets hidden, abridged unless verbose."""
        lines = self._secrets.hide_text(text).split("\n")
        if not self._verbose and len(lines) > _MOST_LINES + 1:
            lines[1:-_MOST_LINES] = [f"... {plural(len(lines) - _MOST_LINES - 1, 'more line')}"]
        for at, line in enumerate(lines):
            yield _label("" if at else label) + self._cut(printable(line), 2 * _WIDEST)

    def _cut(self, line: str, widest: int = _WIDEST) -> str:
        """Cut the middle out of a long line, unless verbose."""
        if self._verbose or len(line) <= widest:
            return line
        return f"{line[: widest - 45]} ... {line[-40:]}"

    def _safe(self, text: str) -> str:
        """Hide secrets in text, and make it printable."""
        return printable(self._secrets.hide_text(text))


def _leaves(mapping: Json, prefix: str = "") -> Iterator[str]:
    """Yield a `dotted.key: value` line for each leaf of a nested mapping."""
    for key, value in mapping.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}: {compact_json(value)}"


@cache
def _label(text: str) -> str:
    """Pad and dim a label for the timeline's left column."""
    return click.style(f"{text:7} ", dim=True)


@cache
def _styled(text: str, status: str | None = None) -> str:
    """Colour text according to a status."""
    return click.style(text, fg=_COLOURS.get(status or text), dim=text == "skipped")


def _indented(lines: Iterable[str]) -> Iterator[str]:
    """Indent each line by one level."""
    return (_INDENT + line for line in lines)
