"""Thins out a drawing whose arrows are too many to follow, or to lay out in good time."""

from collections import defaultdict

from tangle_lang.base.wording import plural
from tangle_lang.graph.drawing import Arrow, Box, Drawing

MOST_ARROWS = 120
_LONGEST_LINE = 120


def thinned(drawing: Drawing) -> Drawing:
    """Cut a crowded drawing down to the arrows that fix the order of the steps.

    A box lists the others that end at it.
    """
    if len(drawing.arrows) <= MOST_ARROWS:
        return drawing
    ordering = _ordering(drawing)
    ranked = sorted(
        drawing.arrows,
        key=lambda arrow: ((arrow.source, arrow.target) not in ordering, arrow.link != "back"),
    )
    kept: dict[tuple[str, str], Arrow] = {}
    left_out: dict[str, list[Arrow]] = defaultdict(list)
    reached: set[tuple[str, bool]] = set()
    for arrow in ranked:
        ends, entry = (arrow.source, arrow.target), (arrow.target, arrow.link == "back")
        is_first = entry not in reached  # every box keeps a way in, and every loop an arrow
        if is_first or (ends in ordering and ends not in kept and len(kept) < MOST_ARROWS):
            kept[ends] = arrow
            reached.add(entry)
        else:
            left_out[arrow.target].append(arrow)
    count = len(drawing.arrows) - len(kept)
    notice = f"{plural(count, 'edge')} not drawn: hover over a step to list them"
    return drawing.with_note(notice)._replace(
        boxes=tuple(_listing(box, left_out[box.key]) for box in drawing.boxes),
        arrows=tuple(kept.values()),
    )


def _ordering(drawing: Drawing) -> set[tuple[str, str]]:
    """Return the transitive reduction of the forward arrows."""
    import networkx as nx

    forward: nx.DiGraph[str] = nx.DiGraph()
    forward.add_edges_from((a.source, a.target) for a in drawing.arrows if a.link != "back")
    is_sound = nx.is_directed_acyclic_graph(forward)  # a file being edited may not be
    return set((nx.transitive_reduction(forward) if is_sound else forward).edges)


def _shortened(arrow: Arrow) -> str:
    """Return an arrow's tooltip, truncated to one line's length."""
    text = arrow.tooltip
    return text if len(text) <= _LONGEST_LINE else text[: _LONGEST_LINE - 1] + "…"


def _listing(box: Box, arrows: list[Arrow]) -> Box:
    """Return a box that lists the incoming arrows that are not drawn."""
    if not arrows:
        return box
    tooltip = "\n".join(filter(None, [box.tooltip, *map(_shortened, arrows)]))
    more = f"+ {plural(len(arrows), 'edge')} in"
    return box._replace(lines=(*box.lines, more), tooltip=tooltip)
