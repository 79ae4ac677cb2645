"""Writes a drawing in Graphviz's DOT language."""

from collections.abc import Iterable
from html import escape

from tangle_lang.graph import palette
from tangle_lang.graph.drawing import Arrow, Box, Drawing, Link
from tangle_lang.graph.palette import FAINT_INK, INK, PAPER, SOFT_INK, Colour

_FONT = 'fontname="Arial"'
_TABLE = 'border="0" cellborder="0" cellspacing="0" cellpadding="1"'
_STYLES: dict[Link, str] = {
    "start": "solid",
    "implicit": "solid",
    "declared": "solid",
    "back": "dashed",
    "failure": "dashed",
    "possible": "dotted",
    "endless": "solid",
}
_LEGEND: dict[Link, str] = {
    "implicit": "hollow arrow: follows the step above",
    "back": "blue: loops back",
    "failure": "red: on failure",
    "possible": "dotted: may start it",
    "endless": "red: a loop that never ends",
}


def to_dot(drawing: Drawing, turn_loops: bool = False) -> str:
    """Write a drawing as DOT.

    `turn_loops` writes a back-edge from its target, with the arrowhead at that end.

    It looks the same and keeps the steps in order, but would mislead a program that reads edges.
    """
    joined = {(arrow.source, arrow.target) for arrow in drawing.arrows}
    lines = [
        f'graph [{_FONT}, bgcolor="{PAPER.light}", pad=0.25, nodesep=0.3, ranksep=0.35,'
        f" labelloc=t, label={_heading(drawing)}]",
        *["graph [rankdir=LR]"] * drawing.is_sideways,
        f'node [{_FONT}, fontsize=11, shape=box, style="rounded,filled", margin="0.14,0.07"]',
        f"edge [{_FONT}, fontsize=11, arrowsize=0.7]",
        *map(_node, drawing.boxes),
        *(_edge(at, arrow, joined, turn_loops) for at, arrow in enumerate(drawing.arrows)),
    ]
    return "digraph workflow {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _text(text: str, colour: Colour, size: int = 11, bold: bool = False) -> str:
    """Format text as escaped Graphviz HTML in a colour and size."""
    # Graphviz expands `\N` and the like even in a label of markup, and refuses an empty one.
    markup = escape(text.replace("\\", "\\\\"), quote=False).replace("]", "&#93;") or " "
    markup = f"<b>{markup}</b>" if bold else markup
    return f'<font color="{colour.light}" point-size="{size}">{markup}</font>'


def _table(cells: Iterable[str], attributes: str = _TABLE) -> str:
    """Build a Graphviz HTML table with one cell per row."""
    return f"<table {attributes}>{''.join(f'<tr><td>{cell}</td></tr>' for cell in cells)}</table>"


def _padded(cells: Iterable[str], room: int) -> str:
    """Build a Graphviz HTML label of stacked cells, with a margin around them."""
    attributes = f'border="0" cellspacing="{room}" cellpadding="0"'
    return f"<{_table([_table(cells)], attributes)}>"


def _heading(drawing: Drawing) -> str:
    """Build the graph's label: its title, notes and legend."""
    links = {arrow.link for arrow in drawing.arrows if arrow.taken is None}
    legend = "  ·  ".join(words for link, words in _LEGEND.items() if link in links)
    notes = [_text(note, FAINT_INK) for note in (*drawing.notes, legend) if note]
    return _padded([_text(drawing.title, INK, 16, bold=True), *notes], 8)


def _node(box: Box) -> str:
    """Format a box as a DOT node statement."""
    paint, is_idle = palette.paint_of(box), bool(box.mark and box.mark.state == "idle")
    ink, soft_ink = (FAINT_INK, FAINT_INK) if is_idle else (INK, SOFT_INK)
    cells = [_text(box.title, ink, 14, bold=True), *(_text(line, soft_ink) for line in box.lines)]
    for family, lines in box.parts:
        fill, edge = paint if box.mark else palette.FAMILIES[family]
        frame = f'bgcolor="{fill.light}" color="{edge.light}" cellborder="0" cellspacing="1"'
        cells.append(_table((_text(line, soft_ink) for line in lines), frame))
    if box.mark and box.mark.note:
        cells.append(_text(box.mark.note, FAINT_INK if is_idle else paint.line, bold=True))
    attributes = [
        f'id="{box.key}"',
        f'fillcolor="{paint.fill.light}"',
        f'color="{paint.line.light}"',
        f"penwidth={2 if box.mark and not is_idle else 1.2}",
        *(["style=filled"] if box.family == "trigger" else []),
        *(["peripheries=2"] if box.family == "decision" else []),
        f"label=<{_table(cells)}>",
    ]
    return f"{box.key} [{', '.join(attributes)}]"


def _edge(number: int, arrow: Arrow, joined: set[tuple[str, str]], turn_loops: bool) -> str:
    """Format an arrow as a DOT edge statement."""
    colour = palette.colour_of(arrow)
    width = 2.2 if arrow.taken else 0.8 if arrow.link == "failure" else 1.3
    attributes = [
        f'id="e{number}"',
        f'color="{colour.light}"',
        f"style={_STYLES[arrow.link]}",
        f"penwidth={width}",
    ]
    if arrow.lines:
        ink = colour if arrow.link in ("back", "failure") else SOFT_INK
        ink = FAINT_INK if arrow.taken is False else ink
        attributes.append(f"label={_padded((_text(line, ink) for line in arrow.lines), 3)}")
    if arrow.link == "implicit":
        attributes.append("arrowhead=empty, arrowsize=0.9")
    if arrow.link == "back" and (arrow.target, arrow.source) in joined:
        attributes.append("weight=0")  # or it would lie on the arrow that goes the other way
    elif arrow.link != "failure":
        attributes.append("weight=4")  # keeps the main path straight
    if arrow.link == "back" and turn_loops:
        return f"{arrow.target} -> {arrow.source} [dir=back, {', '.join(attributes)}]"
    return f"{arrow.source} -> {arrow.target} [{', '.join(attributes)}]"
