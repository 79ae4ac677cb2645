"""Compares two revisions of a whole set of workflow files."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from tangle_lang.diff.changes import Change, code
from tangle_lang.diff.matching import pair_workflows
from tangle_lang.diff.review import review
from tangle_lang.diff.sides import Version

Status = Literal["changed", "added", "removed", "moved", "broken"]


class BrokenWorkflow(NamedTuple):
    """A workflow that cannot be compared, because it is malformed."""

    reason: str


class FileChanges(NamedTuple):
    file: str
    status: Status
    changes: list[Change]
    moved_from: str | None = None
    kind: Literal["workflow", "test", "configuration"] = "workflow"

    @property
    def needs_attention(self) -> bool:
        return any(change.needs_attention for change in self.changes)


Files = Mapping[str, Version | BrokenWorkflow]
Spread = Callable[[Callable[[str], FileChanges], list[str]], Iterable[FileChanges]]
"""Maps a function over paths in their order, perhaps on several cores."""


def diff_files(old: Files, new: Files, spread: Spread = map) -> list[FileChanges]:
    """Return the files whose meaning or path differs, with those that need attention first."""
    origins = _origins(old, new)
    found = [*spread(lambda path: _compared(path, origins.get(path), old, new[path]), [*new])]
    found += [_removed(path, old[path]) for path in old if path not in origins.values()]
    return by_urgency([each for each in found if each.changes])


def by_urgency(files: list[FileChanges]) -> list[FileChanges]:
    """Sort files by name, with those that need attention first."""
    return sorted(files, key=lambda each: (not each.needs_attention, each.file))


def _origins(old: Files, new: Files) -> dict[str, str]:
    """Map each new path to the old one that it continues."""
    lost, found = (
        {
            path: each.program
            for path, each in side.items()
            if path not in other and isinstance(each, Version)
        }
        for side, other in ((old, new), (new, old))
    )
    pairs = pair_workflows(list(lost.items()), list(found.items()))
    old_paths, new_paths = list(lost), list(found)
    moves = {new_paths[b]: old_paths[a] for a, b in pairs.items()}
    return {path: path for path in new if path in old} | moves


def _compared(
    path: str, origin: str | None, old: Files, new: Version | BrokenWorkflow
) -> FileChanges:
    """Compare a new file with the old one that it continues, or with nothing."""
    if isinstance(new, BrokenWorkflow):
        message = f"it has errors, so it was not compared: {code(new.reason)}"
        return FileChanges(
            path, "broken", [Change("workflow", "changed", message, needs_attention=True)]
        )
    was = old[origin] if origin else None
    if not isinstance(was, Version):
        message = "it had errors, so all of it is shown as new" if was else "this workflow is new"
        changes = [
            Change("workflow", "added", message, new=new.program.name),
            *review(_emptied(new), new, with_ignores=True),
        ]
        return FileChanges(path, "changed" if was else "added", changes)
    changes = review(was, new, with_ignores=True)
    if origin == path:
        return FileChanges(path, "changed", changes)
    move = Change("workflow", "moved", f"the file moved from {code(origin)}", None, origin, path)
    return FileChanges(path, "moved", [move, *changes], origin)


def _removed(path: str, old: Version | BrokenWorkflow) -> FileChanges:
    """Describe a workflow's file that is gone."""
    name = old.program.name if isinstance(old, Version) else None
    return FileChanges(
        path, "removed", [Change("workflow", "removed", "this workflow is gone", old=name)]
    )


def _emptied(version: Version) -> Version:
    """Return a version without triggers or steps, to compare a new workflow with."""
    program = version.program._replace(on=(), triggers=(), steps=(), actions=(), step_at={})
    return Version(program, None)
