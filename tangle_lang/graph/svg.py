"""Writes a drawing as one self-contained SVG, laid out by the Graphviz inside pygraphviz."""

import subprocess
import sys
from functools import lru_cache
from importlib.util import find_spec
from typing import Literal
from xml.etree import ElementTree

from tangle_lang.graph.dot import to_dot
from tangle_lang.graph.drawing import Drawing
from tangle_lang.graph.palette import COLOURS
from tangle_lang.graph.reduction import thinned

Theme = Literal["auto", "light", "dark"]

_SVG = "http://www.w3.org/2000/svg"
_PAINTED = ("fill", "stroke")
_MOST_SECONDS = 20
_LAYOUT = (
    "import sys, pygraphviz;"
    "graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode());"
    "sys.stdout.buffer.write(graph.draw(format='svg', prog='dot'))"
)


class LayoutError(Exception):
    """No picture can be made. The message says what to do."""


def to_svg(drawing: Drawing, theme: Theme = "auto") -> str:
    """Write a drawing as SVG.

    The theme `auto` follows the viewer's colour scheme. The others need no style sheet.
    """
    drawing = thinned(drawing)
    ElementTree.register_namespace("", _SVG)
    picture = ElementTree.fromstring(_laid_out(to_dot(drawing, turn_loops=True)))
    _add_tooltips(picture, drawing)
    _add_gists(picture, drawing)
    if theme == "dark":
        _darken(picture)
    elif theme == "auto":
        ElementTree.SubElement(picture, f"{{{_SVG}}}style").text = _dark_style()
    markup: bytes = ElementTree.tostring(picture, encoding="us-ascii")  # right in any locale
    return markup.decode() + "\n"


@lru_cache(maxsize=8)  # most edits leave the picture as it was
def _laid_out(dot: str) -> bytes:
    """Run Graphviz in a process of its own, since it holds the GIL and cannot be interrupted."""
    if not find_spec("pygraphviz"):
        raise LayoutError("drawing SVG needs the `svg` extra, which is `pip install pygraphviz`")
    command = [sys.executable, "-P", "-c", _LAYOUT]  # -P: import nothing from the current folder
    try:
        return subprocess.run(
            command, input=dot.encode(), capture_output=True, timeout=_MOST_SECONDS, check=True
        ).stdout
    except (subprocess.SubprocessError, OSError):
        raise LayoutError("Graphviz could not lay this graph out; try the Mermaid format") from None


def _add_tooltips(picture: ElementTree.Element, drawing: Drawing) -> None:
    """Replace Graphviz's title of each shape, which is only its key, with a tooltip."""
    tooltips = {f"e{number}": arrow.tooltip for number, arrow in enumerate(drawing.arrows)}
    for box in drawing.boxes:
        lines = (box.title, box.tooltip, box.mark and box.mark.detail)
        tooltips[box.key] = "\n".join(filter(None, lines))
    for group in picture.iter(f"{{{_SVG}}}g"):
        if (title := group.find(f"{{{_SVG}}}title")) is not None:
            title.text = tooltips.get(group.get("id", ""), drawing.title)


def _add_gists(picture: ElementTree.Element, drawing: Drawing) -> None:
    """Put each box's state and short note in attributes, for an editor that has zoomed out."""
    marks = {box.key: box.mark for box in drawing.boxes}
    for group in picture.iter(f"{{{_SVG}}}g"):
        if mark := marks.get(group.get("id", "")):
            group.attrib.update({"data-state": mark.state, "data-gist": mark.gist})


def _darken(picture: ElementTree.Element) -> None:
    """Replace an SVG's light colours with their dark equivalents, in place."""
    dark = dict(COLOURS)
    for element in picture.iter():
        for name in _PAINTED:
            if (colour := element.get(name)) in dark:
                element.set(name, dark[colour])


def _dark_style() -> str:
    """Return the CSS that recolours the SVG when the viewer prefers a dark scheme."""
    rules = (f'[{name}="{light}"]{{{name}:{dark}}}' for light, dark in COLOURS for name in _PAINTED)
    return f"@media (prefers-color-scheme:dark){{{''.join(rules)}}}"
