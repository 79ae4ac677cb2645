"""The colours of a drawing. Each has a light and a dark form, and no two light ones are equal."""

from typing import NamedTuple

from tangle_lang.graph.drawing import Arrow, Box, Family, Link, State


class Colour(NamedTuple):
    light: str
    dark: str


class Paint(NamedTuple):
    fill: Colour
    line: Colour


PAPER = Colour("#ffffff", "#16191f")
INK = Colour("#1b2028", "#eef1f5")
SOFT_INK = Colour("#474f5c", "#c0c8d4")
FAINT_INK = Colour("#727a86", "#858e9b")

_GREY = Paint(Colour("#eef0f3", "#272c35"), Colour("#6b7482", "#939dac"))
_FADED = Paint(Colour("#fafbfc", "#1a1e24"), Colour("#c6cbd3", "#444b56"))
_VIOLET = Paint(Colour("#f0eafd", "#2e2548"), Colour("#7a52c9", "#ab8df0"))
_BLUE = Paint(Colour("#e4effd", "#182e4a"), Colour("#2a6bc4", "#6fa9f5"))
_TEAL = Paint(Colour("#def5f3", "#123635"), Colour("#14827b", "#4cc4bb"))
_AMBER = Paint(Colour("#fdf2d6", "#3b2f12"), Colour("#a36f00", "#e0ae3e"))
_PINK = Paint(Colour("#fbe9f4", "#3d2035"), Colour("#b0478b", "#e389c4"))
_GREEN = Paint(Colour("#dff5e1", "#16351e"), Colour("#1f8039", "#57c772"))
_RED = Paint(Colour("#fde5e3", "#471d1d"), Colour("#c9302c", "#f77d77"))

FAMILIES: dict[Family, Paint] = {
    "trigger": _GREY,
    "agent": _VIOLET,
    "code": _BLUE,
    "call": _TEAL,
    "decision": _AMBER,
    "wait": _PINK,
    "fan": _GREY,
    "unknown": _GREY,
}
STATES: dict[State, Paint] = {
    "succeeded": _GREEN,
    "failed": _RED,
    "waiting": _AMBER,
    "idle": _FADED,
    "error": _RED,
}
LINKS: dict[Link, Colour] = {
    "start": _GREY.line,
    "implicit": _GREY.line,
    "declared": _GREY.line,
    "back": _BLUE.line,
    "failure": _RED.line,
    "possible": _GREY.line,
    "endless": _RED.line,
}
COLOURS = sorted(
    {PAPER, INK, SOFT_INK, FAINT_INK}
    | {colour for paint in (*FAMILIES.values(), *STATES.values()) for colour in paint}
)


def paint_of(box: Box) -> Paint:
    """Return a box's colours, by its mark's state or else by its family."""
    return STATES[box.mark.state] if box.mark else FAMILIES[box.family]


def colour_of(arrow: Arrow) -> Colour:
    """Return an arrow's colour, by whether a run took it or else by its kind."""
    if arrow.taken is None:
        return LINKS[arrow.link]
    return _GREEN.line if arrow.taken else _FADED.line
