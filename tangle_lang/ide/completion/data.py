"""The keys of the data in a test or a scenario: payloads, mocked outputs and expected inputs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.types import ANY, Type, union
from tangle_lang.catalog.inference import type_of_value
from tangle_lang.expressions.tree import Segment
from tangle_lang.ide.completion.items import Name
from tangle_lang.ide.file import File
from tangle_lang.ide.inputs import trigger_reads
from tangle_lang.ide.markdown import prose
from tangle_lang.schema.shape import field_at
from tangle_lang.semantic.script_outputs import state_keys
from tangle_lang.semantic.tree import Action, IntegrationInvoke, WaitEvent, literal

_ENVELOPE = ("provider", "event", "action", "payload")


class Data(NamedTuple):
    """What is known of a value: its type, and the paths into it that the workflow reads."""

    type: Type = ANY
    reads: tuple[tuple[Segment, ...], ...] = ()

    def below(self, key: str | int) -> "Data":
        """Return the type and the reads of the data under a key or index."""
        if isinstance(key, int):
            inner = self.type.element(key)
            reads = (each for each in self.reads if each and not isinstance(each[0], str))
        else:
            inner = self.type.fields.get(key)
            reads = (each for each in self.reads if each[:1] == (key,))
        return Data(inner or ANY, tuple(each[1:] for each in reads))

    @property
    def keys(self) -> list[str]:
        """List the value's keys, first those that the workflow reads."""
        read = [each[0] for each in self.reads if each and isinstance(each[0], str)]
        return list(dict.fromkeys([*read, *self.type.fields]))

    @property
    def opening(self) -> str | None:
        """Return how the first line below its key starts, if it is a mapping or a list of them."""
        return "" if self.keys else "- " if self.below(0).keys else None

    def names(self) -> Iterator[Name]:
        """Yield a completion name for each key, with its type and description."""
        for key in self.keys:
            inner = self.below(key)
            detail = "the workflow reads it" if inner.type is ANY else str(inner.type)
            yield Name(key, detail, prose(inner.type.doc), inner.opening)


def data_at(file: File, path: KeyPath) -> Data:
    """Describe the value at a place in a test file or a scenario, below the format's own keys."""
    depths = range(len(path), 0, -1)
    depth = next((each for each in depths if field_at(file.shape, path[:each])), 0)
    if not depth or not (workflow := file.workflow_at(path)):
        return Data()
    data = _whole(workflow, [key for key in path[:depth] if isinstance(key, str)])
    inner = path[depth:]
    if path[depth - 1] == "inputs":  # one for each call
        data, inner = data if inner else Data(), inner[1:]
    for key in inner:
        data = data.below(key)
    return data


def _whole(workflow: File, keys: list[str]) -> Data:
    """Describe the whole value under one of the format's keys, such as a mock's `output`."""
    actions = workflow.program.actions
    match keys:
        case [*_, "expect", "steps", step, ("input" | "inputs" | "output") as key]:
            return _expected(workflow, step, is_output=key == "output")
        case [*_, "mocks", call, "output"]:
            return _output(workflow, _callers(workflow, call))
        case [*_, "hub", tool, "output"]:
            calls = workflow.analysis.configs_of(IntegrationInvoke)
            return _output(
                workflow, (call for call, each in calls if literal(each["path"]) == tool)
            )
        case [*_, "trigger", "payload"]:
            return _trigger(workflow).below("payload")
        case [*_, "trigger", "webhook" | "parent" | "manual"]:
            return _body(workflow)
        case [*_, "events", "payload" | "webhook"]:
            return _output(workflow, (each for each in actions if each.is_written_as(WaitEvent)))
        case [*_, "state"]:
            found = state_keys(workflow.program)
            return Data(ANY, tuple((key.name,) for _, key in found if not key.is_prefix))
    return Data()


def _trigger(workflow: File) -> Data:
    """Return the type of a workflow's trigger, and the paths that it reads there."""
    reads = tuple(each.path.segments for each in trigger_reads(workflow))
    return Data(workflow.typer.trigger, reads)


def _body(workflow: File) -> Data:
    """Describe what a webhook, a parent or a person sends, which has no provider's envelope."""
    data = _trigger(workflow)
    if not any(each.provider for each in workflow.program.on):
        return data
    return Data(ANY, tuple(each for each in data.reads if each and each[0] not in _ENVELOPE))


def _callers(workflow: File, key: str) -> list[Action]:
    """Return the actions that a mock with this call id would answer."""
    from tangle_lang.runtime.call_ids import CallId, served_actions

    call = CallId.parse(key)
    step = workflow.program.step_at.get(call.step) if call else None
    return served_actions(step, call) if call and step else []


def _output(workflow: File, actions: Iterable[Action]) -> Data:
    """Return the output type of the actions, and the paths that the workflow reads in it."""
    if not (chosen := list(actions)):
        return Data()
    reads = (
        read.path.segments[read.first_field :]
        for read in workflow.reads
        if read.step and read.step.action in chosen and read.first_field is not None
    )
    return Data(union(map(workflow.typer.success, chosen)), tuple(reads))


def _expected(workflow: File, name: str, is_output: bool) -> Data:
    """Describe a step's output, or the config that its calls get."""
    if not (step := workflow.program.step_at.get(name)):
        return Data()
    if is_output:
        return _output(workflow, [step.action])._replace(type=workflow.typer.output(step.action))
    configs = (each.config for each in step.action.walk() if not each.children)
    return Data(union(map(type_of_value, configs)))
