"""Fields of an event that are taken for another, such as a message's author for who reacted."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.event_facts import event_facts
from tangle_lang.catalog.formats import Format, format_of_id, id_meant
from tangle_lang.checks.data.comparisons import IMPOSSIBLE
from tangle_lang.checks.data.event_meanings import MISREAD_EVENT
from tangle_lang.checks.formats import misfit, name_of
from tangle_lang.checks.preconditions import may_mistake_a_field, when
from tangle_lang.checks.suggestions import offer, over_segment
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.event_fields import event_field
from tangle_lang.semantic.sites import Read


@when(may_mistake_a_field)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a field that is used where only another field of its event works."""
    for read in analysis.reads:
        if _use_of(read) == "match":
            yield from _other_id(analysis, read)
        field, use = event_field(analysis, read), _use_of(read)
        for each in event_facts().stand_ins if field and use else ():
            is_used_so = field and field.name in each.fields and use in each.uses
            if field and is_used_so and {*each.events} >= {*field.events}:
                count = len(read.path.segments)
                start = count - len(field.name.split("."))
                better = quote(f"{read.path.prefix(start)}.{each.meant}")
                change = read.edit(start, count, f".{each.meant}")
                fix = read.site.fix(f"Write {better}", change, safe=False)
                message = f"{quote(field.name)} is {each.holds}"
                yield MISREAD_EVENT.at(read.span, message, f"write {better}", fix)


def _other_id(analysis: Analysis, read: Read) -> Iterator[Diagnostic]:
    """Report a `match` of an event's id with one of another kind."""
    site = analysis.sites.get((*read.site.path[:-1], "value"))
    format = _id_format(analysis, read)
    for own in site.reads if site and site.is_one_expression and read.path.segments else ():
        if not (count := len(own.path.segments)):
            continue
        name, given = str(read.path.segments[-1]), str(own.path.segments[-1])
        message = f"{quote(given)} is another kind of id than {quote(name)}, so they never match"
        if own.resolution.result.examples and (
            meant := id_meant(name, own.resolution.types[-2], given)
        ):
            yield offer(IMPOSSIBLE.at(own.span, message), meant, (), over_segment(own, count - 1))
        elif format and not own.call and misfit(analysis, format, own.resolution.result, own):
            yield IMPOSSIBLE.at(own.span, message, f"give it {format.wants}")


def _id_format(analysis: Analysis, read: Read) -> Format | None:
    """Return the format of the id that a path reads from a provider's event, if it has one."""
    field = event_field(analysis, read)
    thing = name_of(analysis, read).removeprefix("payload ")
    return format_of_id(field.provider, thing) if field else None


def _use_of(read: Read) -> str | None:
    """Return `match` for a path that ties an event to its run, or else the key that it fills."""
    site, test = read.site, read.comparison
    if test:
        is_tie = site.scope.place == "delivery" and test.op == "eq" and "${" in str(test.value)
        return "match" if is_tie else None
    is_whole = not read.call and (site.is_bare or site.is_one_expression)
    is_input = site.path[-3:-1] == ("integration.invoke", "input")
    return str(site.path[-1]) if is_whole and (is_input or site.is_bare) else None
