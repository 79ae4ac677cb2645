"""The picture of a fleet: a box for each workflow, and an arrow where one starts another."""

from collections.abc import Sequence
from itertools import count

from tangle_lang.base.redaction import Secrets
from tangle_lang.base.wording import plural
from tangle_lang.fleet import links
from tangle_lang.fleet.members import Fleet, FleetWorkflow
from tangle_lang.graph import labels
from tangle_lang.graph.drawing import Arrow, Box, Drawing, Family, Link
from tangle_lang.semantic.tree import AgentRun, Decision

_WIDTH = 36
_MOST_LINES = 2


def draw_fleets(title: str, fleets: Sequence[Fleet], secrets: Secrets) -> Drawing:
    """Draw the chosen workflows, and the others that they are linked to."""
    boxes: dict[FleetWorkflow, Box] = {}
    arrows, numbers = [], count()
    for fleet in fleets:
        pairs: dict[tuple[FleetWorkflow, FleetWorkflow], list[links.WorkflowLink]] = {}
        listed = links.listed_links(fleet)
        cut_short = {workflow for workflow, _ in listed.cut_short}
        for link in listed.links:
            pairs.setdefault((link.source, link.target), []).append(link)
        for each in dict.fromkeys([*fleet.chosen, *(end for pair in pairs for end in pair)]):
            boxes[each] = _box(f"w{next(numbers)}", each, secrets, each in cut_short)
        looping = {link for loop in links.loops_in(fleet) for link in links.links_of(fleet, loop)}
        for (source, target), own in pairs.items():
            lines = _lines([each.via for each in own], secrets)
            steps = ", ".join(dict.fromkeys(each.step for each in own))
            tooltip = labels.one_line(f"{source.file} ({steps}) → {target.file}", secrets)
            style = _style(own, looping)
            arrows.append(Arrow(boxes[source].key, boxes[target].key, style, lines, tooltip))
    notes = (f"{plural(len(boxes), 'workflow')}, {plural(len(arrows), 'link')}",)
    title = labels.one_line(title, secrets, 100)
    return Drawing(title, tuple(boxes.values()), tuple(arrows), notes, is_sideways=True)


def _style(own: list[links.WorkflowLink], looping: set[links.WorkflowLink]) -> Link:
    """Choose the arrow style for a group of links: endless, declared or possible."""
    if looping.intersection(own):
        return "endless"
    return "declared" if any(each.is_certain for each in own) else "possible"


def _box(key: str, workflow: FleetWorkflow, secrets: Secrets, has_more_links: bool) -> Box:
    """Build a workflow's overview box, with its triggers and critical writes."""
    rows = [row for row in workflow.program.triggers if row.enabled and workflow.program.enabled]
    idle = "only as a child" if workflow.program.enabled else "switched off"
    starts = _lines([labels.trigger_name(row) for row in rows] or [idle], secrets)
    critical = [e.tool or e.via for e in workflow.effects if e.kind == "critical" and not e.inner]
    lines = (*starts, *_lines([f"critical: {each}" for each in critical], secrets))
    lines += ("starts more than are drawn",) * has_more_links
    title = labels.one_line(workflow.program.name, secrets, _WIDTH)
    return Box(
        key, _family(workflow), title, lines, tooltip=labels.one_line(workflow.file, secrets)
    )


def _family(workflow: FleetWorkflow) -> Family:
    """Colour a workflow as a decision if it asks a person, or else as an agent if it has one."""
    if workflow.analysis.actions(Decision):
        return "decision"
    return "agent" if workflow.analysis.actions(AgentRun) else "call"


def _lines(texts: list[str], secrets: Secrets) -> tuple[str, ...]:
    """Return the distinct texts as short lines, replacing any excess with a count."""
    distinct = list(dict.fromkeys(texts))
    if len(distinct) > _MOST_LINES + 1:
        distinct[_MOST_LINES:] = [f"and {len(distinct) - _MOST_LINES} more"]
    return tuple(labels.one_line(each, secrets, _WIDTH) for each in distinct)
