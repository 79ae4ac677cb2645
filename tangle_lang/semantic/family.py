"""The workflows that one workflow runs and is run by, and the types that cross between them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tangle_lang.base.source import Source
from tangle_lang.base.types import OPEN_OBJECT, STRING, Type, array, record, union
from tangle_lang.base.values import Json
from tangle_lang.catalog.inference import type_of_value
from tangle_lang.schema.language import SHAPE
from tangle_lang.schema.validation import Validation
from tangle_lang.semantic.environment import Environment, Relative
from tangle_lang.semantic.lowering import Lowering
from tangle_lang.semantic.tree import Action, Program, Unknown, WorkflowRun
from tangle_lang.syntax.loader import load

_EXPANDED = STRING.documented("The parent passes this through `${…}`, so it arrives as text.")


class FamilyMember(NamedTuple):
    """A parent or a child."""

    name: str
    program: Program
    environment: Environment

    @property
    def is_whole(self) -> bool:
        """Tell whether all of the workflow's steps could be read."""
        has_unknown = any(isinstance(action, Unknown) for action in self.program.actions)
        return self.program.has_known_indices and not has_unknown

    def children(self) -> Iterator[tuple[WorkflowRun, "FamilyMember"]]:
        """Yield each `workflow.run` whose child is known, with that child."""
        for call in self.program.actions:
            if isinstance(call, WorkflowRun) and (child := child_of(self.environment, call)):
                yield call, child


def child_of(environment: Environment, call: Action) -> FamilyMember | None:
    """Return the workflow that a `workflow.run` starts, if the project says which that is."""
    workflow_id = call.child_id
    found = environment.relatives and workflow_id and environment.relatives.child(workflow_id)
    return _member(found) if found else None


def inputs_from_parents(environment: Environment) -> list[Type]:
    """Return the type of the `input` of each call that starts a workflow."""
    relatives = environment.relatives
    if not relatives or not (ids := tuple(relatives.ids())):
        return []
    return _inputs(ids, tuple(parent.source.text for parent in relatives.parents()))


@lru_cache(maxsize=64)
def _inputs(ids: tuple[str, ...], parents: tuple[str, ...]) -> list[Type]:
    """List the type of `input` for each call of these ids in the parents' texts."""
    inputs = []
    for text in parents:
        for call in _lowered(text).actions:
            may_be_call = call.kind in (WorkflowRun.kind, "")
            if isinstance(call, WorkflowRun) and call.config["workflow"] in ids:
                inputs.append(input_type(call))
            elif isinstance(call, Unknown) and may_be_call:
                inputs.append(OPEN_OBJECT)  # It may pass anything, once its fault is fixed.
    return inputs


def may_be_started_by_computed_id(environment: Environment) -> bool:
    """Tell whether some `workflow.run` computes an id that may be this workflow's."""
    relatives = environment.relatives
    if not relatives or not (ids := relatives.ids()):
        return False
    actions = (each for own in relatives.parents() for each in _lowered(own.source.text).actions)
    computed = (each for each in actions if isinstance(each, WorkflowRun) and not each.child_id)
    prefixes = tuple(each.config["workflow"].partition("${")[0] for each in computed)
    return any(each.startswith(prefixes) for each in ids)


def input_type(call: WorkflowRun) -> Type:
    """Return the type of the child's `trigger` when this call starts it.

    It is only likely, since others can call the child's hook.
    """
    return _passed(call.config.get("input", {})).with_sure(OPEN_OBJECT, "the parent's `input`")


def arrived_as_text(found: Type) -> bool:
    """Tell whether a value is text only because a parent passed it through an expression."""
    return found.doc == _EXPANDED.doc and found.kinds == _EXPANDED.kinds


def _passed(value: Json) -> Type:
    """Return the type that a value of a call's `input` has when it reaches the child."""
    if isinstance(value, dict):
        return record({key: _passed(each) for key, each in value.items()})
    if isinstance(value, list) and value:
        return array(union(map(_passed, value)))
    return _EXPANDED if isinstance(value, str) and "${" in value else type_of_value(value)


def _member(relative: Relative) -> FamilyMember:
    """Lower a related workflow's source to a `FamilyMember`."""
    source, environment = relative
    program = _lowered(source.text)._replace(rejudges_guards=environment.rejudge_guards)
    return FamilyMember(source.name, program, environment)


@lru_cache(maxsize=256)
def _lowered(text: str) -> Program:
    """Lower a workflow's text to its tree. This is cached, since parents may share a child."""
    document = load(Source(text))
    return Lowering(document, Validation(document, SHAPE)).program
