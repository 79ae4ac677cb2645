"""The outside text that one effect is known to send, also inside a script."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.wording import quote
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.security.outside_text import notes_on
from tangle_lang.diagnostics.findings import Related
from tangle_lang.fleet.members import FleetWorkflow
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.sites import Read, Site
from tangle_lang.semantic.taint import Route, Taint
from tangle_lang.semantic.tree import ScriptRun

if TYPE_CHECKING:
    from tangle_lang.scripts.records import ToolArgument

_SENT_KEY = {"tool": "input", "child": "input", "notify": "payload"}


class Inflow(NamedTuple):
    """A piece of outside text that reaches an effect, with the way that it takes."""

    way: tuple[Related, ...]
    """From where it comes in to its last use."""
    is_prose: bool = True
    """False for a field of a webhook's body whose name does not mark it as free text."""


def sent(workflow: FleetWorkflow, taint: Taint, effect: Effect, within: KeyPath) -> list[Inflow]:
    """List the outside text `within` one part of an effect's input."""
    if isinstance(effect.action, ScriptRun):
        return list(_in_script(workflow, taint, effect, effect.action, within))
    place = (*effect.at[:-1], _SENT_KEY[effect.via], *within)
    sites = workflow.analysis.templates_of(effect.action)
    sites = [each for each in sites if each.keys[: len(place)] == place]
    return _along(workflow, taint, [read for each in sites for read in each.reads])


def _along(workflow: FleetWorkflow, taint: Taint, reads: list[Read]) -> list[Inflow]:
    """List the outside text that reaches some reads."""
    return [_inflow(workflow, each) for each in taint.routes_to(reads)]


def _inflow(workflow: FleetWorkflow, route: Route) -> Inflow:
    """Describe a route of outside text, with a note for each place on it."""
    first, notes = route.reads[0], notes_on(route)
    notes.append(
        Related(route.reads[-1].span, "it is used here" if notes else "outside text enters")
    )
    way = tuple(each._replace(source=each.source or workflow.source) for each in notes)
    is_named = not set(first.path.segments[-1:]).isdisjoint(tool_facts().outside_text.fields)
    return Inflow(way, is_named or not route.authenticated)


def _in_script(
    workflow: FleetWorkflow, taint: Taint, effect: Effect, script: ScriptRun, within: KeyPath
) -> Iterator[Inflow]:
    """Yield the outside text that a script may pass to one of its calls."""
    from tangle_lang.scripts.analysis import analyze_script
    from tangle_lang.scripts.flow import ingredients_of

    code, sites = script.config["source"], workflow.analysis.templates_of(script)
    calls = analyze_script(code).tool_calls
    own = [each for each in calls if each.span == effect.span and effect.via == "tool"]
    values = [_argument(each.input, within) for each in own]
    parts = [ingredients_of(code, each) for each in values if each]

    def is_used(site: Site, read: Read) -> bool:
        """Tell whether a read feeds the script's parts, in its source or through its input."""
        if site.is_script:
            return any(each.include(read.offset) for each in parts)
        keys = {key for each in parts for key in each.keys}
        return bool(keys) and (None in keys or not site.keys[1:] or site.keys[1] in keys)

    # A call that cannot be followed may send anything that the script has.
    reads = [read for site in sites for read in site.reads if not own or is_used(site, read)]
    yield from _along(workflow, taint, reads)
    for fetch in workflow.effects if not taint.relay else ():
        if fetch.action is script and fetch.brings_outside_text:
            starts = [each.start for each in calls if each.span == fetch.span]
            if not own or any(each.include(start) for each in parts for start in starts):
                words = f"{quote(fetch.tool)} fetches outside text"
                yield Inflow((workflow.note(workflow.span_of(fetch), words),))


def _argument(given: "ToolArgument | None", within: KeyPath) -> Span | None:
    """Find the part of a call's input that holds a key, or all of it if that may."""
    if given and within and given.fields is not None and not given.is_open:
        given = given.fields.get(str(within[0]))
    return given.span if given else None
