"""Reports the loops through several workflows. `validate` reports those within one."""

from collections.abc import Iterator
from itertools import pairwise

from tangle_lang.base.wording import listing, quote
from tangle_lang.checks.chains.hops import Hop
from tangle_lang.checks.chains.loops import Loop, files_of, remedy
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.fleet.links import loops_in
from tangle_lang.fleet.members import Fleet, ProjectFinding

WORKFLOW_LOOP = Rule(
    "workflows_start_each_other",
    "warning",
    "security",
    """A write causes an event that starts another workflow, whose writes lead back to this one.
    Each event passes the next trigger's filters and the guards before the next write, so the runs
    never stop. One filter on any of the triggers ends the loop. `explore` and `validate
    --dependents` report it, and a comment that ignores it at any of its writes silences it.""",
)

_MOST_SHOWN_HOPS = 12


def loop_findings(fleet: Fleet) -> Iterator[ProjectFinding]:
    """Yield a finding for each loop in which several workflows start each other."""
    reported = set()
    for loop in loops_in(fleet):
        places = frozenset((hop.start.member.name, hop.effect.action) for hop in loop)
        if len(files_of(loop)) > 1 and places not in reported:
            reported.add(places)
            yield from _finding(fleet, loop)


def _finding(fleet: Fleet, loop: Loop) -> Iterator[ProjectFinding]:
    """Yield the finding for a loop, unless a comment ignores it at one of its writes."""
    if any(_is_ignored(fleet, hop) for hop in loop):
        return
    first, here = loop[0], fleet.owner_of(loop[0].start)
    names = list(dict.fromkeys(hop.start.member.program.name for hop in loop))
    pairs = list(pairwise((*loop, first)))
    notes = [note for pair in pairs[:_MOST_SHOWN_HOPS] for note in _notes(fleet, *pair)]
    # A write that goes out as a bot is the easiest to leave out.
    hop, after = max(pairs, key=lambda pair: pair[0].write.effect.as_app)
    finding = WORKFLOW_LOOP.at(
        here.span_of(first.effect),
        f"this causes {quote(first.echo)}, so {listing(names)} start each other for ever",
        f"to keep {quote(hop.start.member.program.name)} from starting "
        f"{quote(after.start.member.program.name)}, {remedy(hop, after)}",
        related=notes if first.write.call else notes[1:],
    )
    if shown := here.shown(finding):
        yield ProjectFinding(here.source, shown)


def _notes(fleet: Fleet, hop: Hop, after: Hop) -> list[Related]:
    """Return the notes on one step of a loop: the write, and the trigger that it fires."""
    writer, effect = fleet.place_of(hop.start, hop.write)
    started = fleet.owner_of(after.start)
    trigger = started.analysis.source_map.key(after.start.trigger)
    return [
        writer.note(
            writer.span_of(effect), f"{quote(effect.action.step.id)} causes {quote(hop.echo)}"
        ),
        started.note(trigger, f"that starts {quote(started.program.name)}"),
    ]


def _is_ignored(fleet: Fleet, hop: Hop) -> bool:
    """Tell whether the workflow loop finding is silenced at this hop."""
    owner = fleet.owner_of(hop.start)
    return not owner.shown(WORKFLOW_LOOP.at(owner.span_of(hop.effect), ""))
