"""Lists all the mutants of a workflow."""

from collections.abc import Iterator

from tangle_lang.base.errors import FileError
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.mutating.conditions import condition_mutants
from tangle_lang.mutating.flow import failure_mutants, step_mutants, trigger_mutants
from tangle_lang.mutating.mutants import Mutant, MutationSite
from tangle_lang.mutating.requests import Requests
from tangle_lang.mutating.scripts import script_mutants
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import SourceMap
from tangle_lang.semantic.tree import Action, Listener


def analysis_of(workflow: LoadedWorkflow) -> Analysis:
    """Return a workflow's analysis.

    Raises `FileError` for an IR, which has no lines to report on.
    """
    if not workflow.compilation:
        raise FileError(f"{workflow.source.name} is an IR; mutate its workflow instead")
    return workflow.compilation.analysis


def mutants_of(workflow: LoadedWorkflow) -> list[Mutant]:
    """List a workflow's mutants in the order of its text."""
    program, places = workflow.runnable(), analysis_of(workflow).source_map
    found = [
        *(each for trigger in program.on for each in trigger_mutants(trigger, places)),
        *(each for step in program.steps for each in step_mutants(step, places)),
        *(each for action in program.actions for each in _action_mutants(action, places)),
    ]
    return sorted(found, key=lambda each: each.span[0])


def name_of(action: Action) -> str:
    """Name an action for a message."""
    if not action.parent:
        return f"`{action.step.id}`"
    owner = name_of(action.parent)
    if action.placement == "item":
        return f"the items of {owner}"
    if action.placement == "branch":
        return f"branch {action.parent.children.index(action)} of {owner}"
    return f"the fallback of {owner}"


def _action_mutants(action: Action, places: SourceMap) -> Iterator[Mutant]:
    """Yield an action's mutants: of its conditions, error handling, requests and script."""
    name, syntax = name_of(action), places[action]
    if node := syntax.node.get("if"):
        site = MutationSite("if", action)
        yield from condition_mutants(node, (*action.path, "if"), site, f"the `if` of {name}")
    if isinstance(action, Listener) and (node := syntax.config.find(*action.match_at)):
        path, site = (*action.path, action.kind, *action.match_at), MutationSite("call", action)
        for each in condition_mutants(node, path, site, f"the `match` of {name}"):
            # Its values may be expressions, so the solver cannot compare the two conditions.
            wanted = "with an event that only one of the two matches takes"
            yield each._replace(conditions=None, hint=None, wanted=wanted)
    yield from failure_mutants(action, places, name)
    yield from Requests(action, places, name).mutants()
    yield from script_mutants(action, places, name)
