"""Writes a drawing as a Mermaid flowchart.

It sets no text colour and its fills are translucent, so it suits a light page and a dark one.
"""

import re

from tangle_lang.graph import palette
from tangle_lang.graph.drawing import Arrow, Box, Drawing, Family, Link

MOST_EDGES = 500
MOST_CHARACTERS = 50_000
"""These are Mermaid's default `maxEdges` and `maxTextSize`, which a diagram cannot raise."""

_SHAPES: dict[Family, tuple[str, str]] = {
    "trigger": ("([", "])"),
    "decision": ("{{", "}}"),
    "wait": ("[/", "/]"),
    "fan": ("[[", "]]"),
}
_LINES: dict[Link, str] = {
    "start": "-->",
    "implicit": "-.->",
    "declared": "-->",
    "back": "-.->",
    "failure": "-.->",
    "possible": "-.->",
    "endless": "==>",
}
# This matches all that Mermaid, or the Markdown, HTML, icons and formulas in a label, act on.
_ACTIVE = re.compile(
    r"""["#$%&*;<>\\`|~]|:(?! )|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(|^[-+]|(?<=\d)\. """
    r"|(?<=direction) "
)


def to_mermaid(drawing: Drawing) -> str:
    """Render a drawing as a Mermaid flowchart."""
    lines = [*map(_node, drawing.boxes), *map(_edge, drawing.arrows)]
    classes = {_class(box): palette.paint_of(box).line.light for box in drawing.boxes}
    lines += [f"classDef {name} fill:{line}26,stroke:{line}" for name, line in classes.items()]
    styles: dict[str, list[str]] = {}
    for number, arrow in enumerate(drawing.arrows):
        if arrow.taken is not None or arrow.link in ("back", "failure", "endless"):
            width = ",stroke-width:3px" if arrow.taken else ""
            styles.setdefault(palette.colour_of(arrow).light + width, []).append(str(number))
    lines += [f"linkStyle {','.join(which)} stroke:{style}" for style, which in styles.items()]
    direction = "LR" if drawing.is_sideways else "TD"
    return f"flowchart {direction}\n" + "".join(f"  {line}\n" for line in lines)


def why_mermaid_refuses(drawing: Drawing, text: str) -> str | None:
    """Explain which of Mermaid's limits the flowchart of a drawing passes, if any."""
    if (edges := len(drawing.arrows)) > MOST_EDGES:
        return f"this graph has {edges:,} edges, and Mermaid draws at most {MOST_EDGES}"
    if len(text) > MOST_CHARACTERS:
        return f"this graph has {len(text):,} characters, and Mermaid reads {MOST_CHARACTERS:,}"
    return None


def _text(text: str) -> str:
    """Escape the characters that Mermaid treats specially."""
    return _ACTIVE.sub(lambda found: "".join(f"#{ord(c)};" for c in found[0]), text)


def _class(box: Box) -> str:
    """Return the name of a box's Mermaid style class."""
    return f"is_{box.mark.state if box.mark else box.family}"


def _node(box: Box) -> str:
    """Format a box as a Mermaid node."""
    parts = [f"• {' '.join(lines)}" for _, lines in box.parts]
    note = [box.mark.note] if box.mark and box.mark.note else []
    label = "<br/>".join([f"<b>{_text(box.title)}</b>", *map(_text, (*box.lines, *parts, *note))])
    opening, closing = _SHAPES.get(box.family, ("(", ")"))
    return f'{box.key}{opening}"{label}"{closing}:::{_class(box)}'


def _edge(arrow: Arrow) -> str:
    """Format an arrow as a Mermaid edge."""
    label = f'|"{"<br/>".join(map(_text, arrow.lines))}"|' if arrow.lines else ""
    return f"{arrow.source} {_LINES[arrow.link]}{label} {arrow.target}"
