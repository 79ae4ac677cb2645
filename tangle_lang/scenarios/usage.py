"""Finds the Hub tools, child workflows and signing keys that some workflows can use."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tangle_lang.base.errors import FileError
from tangle_lang.ir.loaded import LoadedWorkflow
from tangle_lang.runtime.actions.notify import DEPLOYMENT
from tangle_lang.scenarios.loader import WorkflowLoader
from tangle_lang.semantic.tree import (
    Action,
    Decision,
    IntegrationInvoke,
    Notify,
    ScriptRun,
    WorkflowRun,
)


class Names:
    """A set of names, in which one with an expression stands for all that begin as it does."""

    def __init__(self) -> None:
        self.literal: dict[str, None] = {}
        self._prefixes: set[str] = set()

    def add(self, name: str) -> None:
        """Record a literal name, or only its prefix if it contains an expression."""
        prefix, expression, _ = name.partition("${")
        if expression:
            self.add_prefix(prefix)
        else:
            self.literal[name] = None

    def add_prefix(self, prefix: str) -> None:
        self._prefixes.add(prefix)

    def __contains__(self, name: str) -> bool:
        return name in self.literal or name.startswith(tuple(self._prefixes))


class Usage:
    """The names that the steps of some workflows use, which is all that a scenario can mock."""

    def __init__(self, workflows: Iterable[LoadedWorkflow]) -> None:
        self.tools = Names()
        self.children = Names()
        self.signing_keys = Names()
        self.fetches = False
        for workflow in workflows:
            if not workflow.program:  # it has errors of its own, and might use anything
                self.fetches = True
                for names in (self.tools, self.children, self.signing_keys):
                    names.add_prefix("")
            for action in _actions_of(workflow):
                self._add(action)

    def _add(self, action: Action) -> None:
        """Add the tool, child or signing key that an action names."""
        match action:
            case IntegrationInvoke():
                self.tools.add(action.config["path"])
            case Decision():
                for post in action.config.get("notify", ()):
                    self.tools.add(post["path"])
            case ScriptRun():
                self._add_script(action)
            case WorkflowRun():
                self.children.add(action.config["workflow"])
            case Notify():
                self.signing_keys.add(action.config.get("secret", DEPLOYMENT))

    def _add_script(self, script: ScriptRun) -> None:
        """Add the tools that a script calls, and note whether it fetches.

        A script that may work out a tool's name can use any tool that it is granted.
        """
        from tangle_lang.scripts.analysis import analyze_script  # its parser is slow to load

        source = script.config["source"]
        self.fetches |= "fetch" in source
        calls = analyze_script(source).tool_calls if "invoke" in source else ()
        for call in calls:
            self.tools.add(call.path)
        if len(calls) == source.count("invoke"):
            return
        for grant in script.config.get("connections", ()):
            self.tools.add_prefix("" if grant.startswith("hubconn_") else f"{grant}.")


def with_descendants(
    workflows: Iterable[LoadedWorkflow], loader: WorkflowLoader
) -> list[LoadedWorkflow]:
    """Return some workflows with all that they start by an id which `[workflows]` maps."""
    family = list(dict.fromkeys(workflows))
    for parent in family:  # it grows on the way
        for action in _actions_of(parent):
            if isinstance(action, WorkflowRun):
                with suppress(FileError):  # a run that reaches the step reports this
                    child = loader.child_workflow(parent, action.config["workflow"])
                    family += [child] if child and child not in family else []
    return family


def mapped_child(
    parents: Iterable[LoadedWorkflow], workflow_id: str, loader: WorkflowLoader
) -> LoadedWorkflow | None:
    """Return the child that the first parent's project to know an id maps it to, or None.

    Raises `FileError`.
    """
    return next(filter(None, (loader.child_workflow(each, workflow_id) for each in parents)), None)


def mapped_children(
    family: Sequence[LoadedWorkflow], loader: WorkflowLoader
) -> Iterator[tuple[str, LoadedWorkflow]]:
    """Yield the id and the workflow of each mapped child that some workflows start."""
    for action in (action for each in family for action in _actions_of(each)):
        if (name := action.child_id) and (child := mapped_child(family, name, loader)):
            yield name, child


def _actions_of(workflow: LoadedWorkflow) -> tuple[Action, ...]:
    """Return a workflow's actions, or none if it has no program."""
    return workflow.program.actions if workflow.program else ()
