"""Which parts of a step's output the workflow reads."""

from collections.abc import Iterator

from tangle_lang.base.types import Type
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.script_outputs import script_of
from tangle_lang.semantic.tree import ScriptRun, Step


def is_read(analysis: Analysis, step: Step, *fields: str) -> bool:
    """Tell whether any path reads a part of a step's output, or something that holds it."""
    for read in analysis.reads:
        reads_all = read.path.root in ("steps", "history") and not read.step  # or is misspelt
        is_unsure = read.step is step and read.resolution.missing is not None
        shared = zip(read.fields, fields, strict=False)
        if reads_all or is_unsure or (read.step is step and all(a == b for a, b in shared)):
            return True
    return any(hole.fault for site in analysis.sites.values() for hole in site.holes)


def unread_fields(analysis: Analysis, action: ScriptRun) -> Iterator[tuple[str, Type]]:
    """Yield the fields that a step's script returns and no path reads, with their types."""
    script = analysis.typer.typed_script(action) or script_of(action)
    for name, kind in script.returns.fields.items() if script else ():
        if not is_read(analysis, action.step, name):
            yield name, kind
