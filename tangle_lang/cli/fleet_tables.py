"""Lays the inventory of a fleet out as tables, for a terminal or in Markdown."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from wcwidth import wcswidth

from tangle_lang.base.values import Json
from tangle_lang.cli.printing import printable
from tangle_lang.diff.changes import code

_WIDEST = 48


class Said(str):
    """Our own words in a cell. All else there is the user's text."""

    __slots__ = ()


Cell = list[str]


class FleetTable(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: list[list[Cell]]


def text(inventory: Json) -> Iterator[str]:
    """Yield the lines of the inventory's tables as aligned plain text."""
    for at, (title, headings, rows) in enumerate(_tables(inventory)):
        yield from ["", title] if at else [title]
        lines = [
            [_shortened(printable(each)) for each in line]
            for row in ([[each] for each in headings], *rows)
            for line in zip_longest(*row, fillvalue="")
        ]
        widths = [max(map(wcswidth, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        for line in lines if rows else [["none"]]:
            padded = (
                each + " " * (w - wcswidth(each)) for each, w in zip(line, widths, strict=False)
            )
            yield f"  {'  '.join(padded)}".rstrip()


def markdown(inventory: Json) -> Iterator[str]:
    """Write the inventory as Markdown tables.

    All of the user's text goes in code spans, where it cannot link or mention.
    """
    for at, (title, headings, rows) in enumerate(_tables(inventory)):
        yield from [*[""] * bool(at), f"## {title}", ""]
        cells = [["<br>".join(map(_marked_up, cell)) for cell in row] for row in rows]
        lines = [headings, ["---"] * len(headings), *cells]
        yield from (f"| {' | '.join(line)} |" for line in lines) if rows else ["None."]


def _marked_up(text: str) -> str:
    """Format a Markdown table cell, putting the user's text in an escaped code span."""
    if isinstance(text, Said):
        return text
    return code(printable(text)).replace("\\|", "\\\u200b|").replace("|", "\\|")


def _shortened(text: str) -> str:
    """Truncate text to the widest allowed cell, with an ellipsis."""
    return text if len(text) <= _WIDEST else text[: _WIDEST - 1] + "…"


def _tables(inventory: Json) -> Iterator[FleetTable]:
    """Yield the tables of a fleet's inventory, such as its workflows, writes and links."""
    workflows = inventory["workflows"]
    yield FleetTable(
        "Workflows, in the order to deploy them",
        ("File", "Starts on", "Runs a month", "Agent calls", "Cap", "Most a run", "Most a month"),
        list(map(_workflow, workflows)),
    )
    yield FleetTable(
        "Writes",
        ("Workflow", "Step", "Kind", "Tool", "Target", "Gates", "Started by", "Outside text"),
        [_write(each, effect) for each in workflows for effect in each["effects"]],
    )
    in_loops = {str(link) for loop in inventory["loops"] for link in loop}
    links = [_link(each, str(each) in in_loops) for each in inventory["links"]]
    yield FleetTable("Links", ("From", "Step", "Via", "To", "Starts it"), links)


def _workflow(entry: Json) -> list[Cell]:
    """Build a workflow's table row: its triggers, runs, agent calls and costs."""
    runs, calls, per_run = entry["runsPerMonth"], entry["mostAgentCalls"], entry["mostUsdPerRun"]
    no_cap = "no cap" if entry["maxRunCostUsd"] is None else "no cap on a child"
    return [
        [entry["file"]],
        entry["triggers"] or [Said("only as a child" if entry["enabled"] else "switched off")],
        [Said("-" if runs is None else f"{runs:,}")],
        [Said("unknown" if calls is None else f"{calls:,}")],
        _dollars(entry["maxRunCostUsd"], "none"),
        _dollars(per_run, no_cap),
        _dollars(0 if per_run == 0 else entry["mostUsdPerMonth"], "no limit"),
    ]


def _dollars(amount: float | None, otherwise: str) -> Cell:
    """Build a table cell with a dollar amount, or with the fallback text for None."""
    return [Said(otherwise if amount is None else f"${amount:,.2f}".removesuffix(".00"))]


def _write(entry: Json, effect: Json) -> list[Cell]:
    """Build the table row for one write that a workflow makes."""
    return [
        [entry["name"]],
        [effect["step"]],
        [Said(effect["kind"])],
        [effect["tool"] or Said(effect["via"])],
        [(effect["target"] or "").replace("${trigger.payload.", "${…") or Said("-")],
        effect["gates"] or [Said("none")],
        [*effect["startedBy"], *entry["startedByWorkflows"]] or [Said("nobody")],
        effect["outsideText"] or [Said("none")],
    ]


def _link(link: Json, is_in_loop: bool) -> list[Cell]:
    """Build the table row for a link between two workflows."""
    how = "in a loop" if is_in_loop else "yes" if link["certain"] else "possibly"
    return [[link["from"]], [link["step"]], [link["via"]], [link["to"]], [Said(how)]]
