"""What a test file or a scenario may name of its workflow: steps, calls, tools and options."""

import os
from collections.abc import Iterable, Iterator

from tangle_lang.base.paths import portable
from tangle_lang.base.source import KeyPath
from tangle_lang.ide.completion.data import data_at
from tangle_lang.ide.completion.items import Name
from tangle_lang.ide.file import File
from tangle_lang.ide.fixtures import KEYED_BY_STEP, field_holding, names_a_workflow, names_steps
from tangle_lang.ide.steps import describe_step
from tangle_lang.schema.shape import field_at
from tangle_lang.semantic.tree import Decision, IntegrationInvoke, Step, literal


def keys_under(file: File, path: KeyPath) -> list[Name]:
    """List the keys of a mapping that the workflow decides, such as those of `mocks`."""
    if names := list(data_at(file, path).names()):
        return names
    field, workflow = field_at(file.shape, path), file.workflow_at(path)
    if not field or not workflow:
        return []
    steps = workflow.program.steps
    match field.key:
        case "mocks":
            return [name for step in steps for name in _calls(step)]
        case "answers":
            return [name_of(step) for step in steps if step.action.is_written_as(Decision)]
        case "hub":
            calls = workflow.analysis.configs_of(IntegrationInvoke)
            return _names(literal(each["path"]) for _, each in calls)
        case "workflows":
            return _names(each.child_id for each in workflow.program.actions)
    return list(map(name_of, steps)) if field.key in KEYED_BY_STEP else []


def values_at(file: File, path: KeyPath) -> list[Name]:
    """List the values to suggest at a path in a test or scenario file."""
    if names_a_workflow(file.shape, path):
        return _workflow_files(file)
    if choices := data_at(file, path).type.values:
        return _names(choices)
    field, workflow = field_holding(file.shape, path), file.workflow_at(path)
    if not field or not workflow:
        return []
    program = workflow.program
    if names_steps(field):
        return list(map(name_of, program.steps))
    if field.key == "choice":
        asker = program.step_at.get(path[-3] if isinstance(path[-2], int) else path[-2])
        return list(map(Name, asker.action.options)) if asker else []
    return _sources(workflow, field.key) if field.key in ("provider", "event") else []


def name_of(step: Step) -> Name:
    """Build the completion name for a step, with its kind and description."""
    return Name(step.id, step.action.kind, describe_step(step))


def _workflow_files(file: File) -> list[Name]:
    """List the project's workflows from a file's folder: its namesake, then the nearest."""
    folder, own = os.path.split(file.source.name)
    stem = own.partition(".")[0] + "."
    paths = [portable(each, folder) for each in file.neighbours()]
    return _names(
        sorted(paths, key=lambda each: (f"/{stem}" not in f"/{each}", each.count("/"), each))
    )


def _calls(step: Step) -> Iterator[Name]:
    """Yield a completion name for each call id by which a step can be mocked."""
    from tangle_lang.runtime.call_ids import mockable_calls

    calls = ((key, each) for call, each in mockable_calls(step) for key in reversed(call.mock_ids))
    for key, action in dict(calls).items():
        shown = step.action if str(key) == step.id else action
        yield Name(str(key), shown.kind, describe_step(step))


def _names(values: Iterable[str | None]) -> list[Name]:
    """Wrap the distinct, non-empty values as completion names."""
    return [Name(value) for value in dict.fromkeys(values) if value]


def _sources(workflow: File, key: str) -> list[Name]:
    """List the providers, or the events, that start or resume a workflow."""
    program = workflow.program
    names = [each.provider if key == "provider" else each.event for each in program.on]
    sources = filter(None, (each.event_source for each in program.actions))
    names += [literal(each["provider"] if key == "provider" else each["event"]) for each in sources]
    return _names(names)
