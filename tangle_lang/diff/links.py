"""The links and loops between workflows that a revision makes."""

from collections.abc import Iterator, Mapping, Sequence

from tangle_lang.base.wording import series
from tangle_lang.checks.chains.loops import files_of
from tangle_lang.diff.changes import Change, code
from tangle_lang.diff.files import FileChanges
from tangle_lang.fleet.links import links_in, loops_in
from tangle_lang.fleet.members import Fleet

_MOST_NAMED = 8


def with_new_links(
    files: list[FileChanges], old: Sequence[Fleet], new: Sequence[Fleet]
) -> list[FileChanges]:
    """Add each new link and loop to a changed file that takes part in it."""
    moves = {each.moved_from: each.file for each in files if each.moved_from}
    added: dict[str, list[Change]] = {}
    for file, change in (*_new_loops(old, new, moves), *_new_links(old, new, moves)):
        added.setdefault(file, []).append(change)
    return [each._replace(changes=[*added.get(each.file, ()), *each.changes]) for each in files]


def _new_links(
    old: Sequence[Fleet], new: Sequence[Fleet], moves: Mapping[str, str]
) -> Iterator[tuple[str, Change]]:
    """Yield each link that only the new revision has, with the file to show it in."""
    known = set()
    for link in (link for fleet in old for link in links_in(fleet)):
        ends = tuple(moves.get(each.file, each.file) for each in (link.source, link.target))
        known |= {(ends, link.via, is_certain) for is_certain in (False, link.is_certain)}
    for fleet in new:
        changed = set(fleet.chosen)
        for link in links_in(fleet):
            source, step, target, via, is_certain = link
            key = (source.file, target.file), via, is_certain
            # A new call of a child is a change of the parent's own steps.
            if key not in known and not link.is_call:
                known.add(key)
                starts = f"{'now starts' if is_certain else 'may now start'} {code(target.file)}"
                message = f"the step {code(step)} of {code(source.file)} {starts}, by {code(via)}"
                here = source if source in changed else target
                yield (
                    here.file,
                    _attention(message, step if here is source else None, link.to_json()),
                )


def _new_loops(
    old: Sequence[Fleet], new: Sequence[Fleet], moves: Mapping[str, str]
) -> Iterator[tuple[str, Change]]:
    """Yield each loop that only the new revision has, with the file to show it in."""
    before = (files_of(loop) for fleet in old for loop in loops_in(fleet))
    known = {frozenset(moves.get(each, each) for each in files) for files in before}
    for loop in (loop for fleet in new for loop in loops_in(fleet)):
        files = files_of(loop)
        if files[1:] and frozenset(files) not in known:
            known.add(frozenset(files))
            names = [*map(code, files[:_MOST_NAMED]), *["others"] * (len(files) > _MOST_NAMED)]
            message = f"a new loop: {series(names)} start each other for ever"
            yield files[0], _attention(message, loop[0].effect.action.step.id, files)


def _attention(message: str, step: str | None, new: object) -> Change:
    """Build a change for an added trigger, flagged as needing attention."""
    return Change("trigger", "added", message, step, new=new, needs_attention=True)
