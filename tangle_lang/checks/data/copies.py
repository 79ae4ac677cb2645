"""A line that was copied for the next key, and still reads the field of the first."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.preconditions import fills_two_keys_alike, when
from tangle_lang.checks.suggestions import offer, over_segment
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects.calls import plain_name
from tangle_lang.semantic.event_fields import event_field
from tangle_lang.semantic.sites import Read


@when(fills_two_keys_alike)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a key that gets its neighbour's field, though the same object has one of its name."""
    reads = [each for each in analysis.reads if _fills_a_key(each)]
    named = {_place(each) for each in reads if plain_name(_key(each)) == plain_name(_field(each))}
    for read in (each for each in reads if _place(each) in named):
        if meant := _unread_namesake(analysis, read):
            message = f"{quote(_key(read))} gets {quote(_field(read))} too, like the key beside it"
            found = rule_named("mismatched_input").at(read.span, message)
            last = over_segment(read, len(read.path.segments) - 1)
            yield used_at(analysis, read.site.path, offer(found, meant, (), last))


def _unread_namesake(analysis: Analysis, read: Read) -> str | None:
    """Find the field that has the name of the key which a path fills, if nothing reads it.

    A provider's payload has too many fields for that to mean anything.
    """
    fields = () if event_field(analysis, read) else read.resolution.types[-2].fields
    meant = next((each for each in fields if plain_name(each) == plain_name(_key(read))), None)
    # A key such as `url` or `id` may well stand for `html_url` or `number`.
    if not meant or {*words(meant)} <= {*words(_field(read)), "id"}:
        return None
    path = Path(read.path.root, (*read.path.segments[:-1], meant))
    return None if any(each.path == path for each in analysis.reads) else meant


def _fills_a_key(read: Read) -> bool:
    """Tell whether a field that exists is the whole value of a key in an action's config."""
    is_whole = bool(read.site.keys) and not read.call and read.site.is_one_expression
    return is_whole and bool(read.path.segments) and read.resolution.missing is None


def _place(read: Read) -> tuple[object, ...]:
    """Identify a path together with the mapping in which it is read."""
    return read.site.path[:-1], read.path


def _key(read: Read) -> str:
    return str(read.site.path[-1])


def _field(read: Read) -> str:
    return str(read.path.segments[-1])
