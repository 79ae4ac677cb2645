"""What a test file may name of its workflow: steps, and the options of decisions."""

from tangle_lang.base.source import KeyPath
from tangle_lang.ide.file import File
from tangle_lang.schema.shape import field_at
from tangle_lang.semantic.tree import Step

_BY_STEP = ("mocks", "answers", "snapshots", "steps", "ran")


def steps_under(file: File, path: KeyPath) -> list[Step]:
    """Those that may be the keys of the mapping, or the entries of the list, at a path."""
    if not (field := field_at(file.shape, path)) or field.key not in _BY_STEP:
        return []
    return [step for step in _steps(file, path) if _belongs(step, field.key)]


def choices_at(file: File, path: KeyPath) -> list[str]:
    if path[-1] != "choice" or not field_at(file.shape, path):
        return []
    asker = path[-3] if isinstance(path[-2], int) else path[-2]
    actions = (step.action for step in _steps(file, path) if step.id == asker)
    return [option for action in actions for option in action.strings("options")]


def _steps(file: File, path: KeyPath) -> list[Step]:
    """Under `workflows`, the steps are a child's."""
    if not file.subject or "workflows" in path:
        return []
    return list(file.subject.analysis.program.steps)


def _belongs(step: Step, key: str) -> bool:
    kind = step.action.kind
    if key == "mocks":
        return (
            bool(step.action.config.get("notify")) if kind == "decision" else kind != "wait.timer"
        )
    return key != "answers" or kind == "decision"
