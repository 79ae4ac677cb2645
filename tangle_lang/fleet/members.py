"""A project's workflows, each analysed once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tangle_lang.base.source import Source, Span
from tangle_lang.base.values import Json
from tangle_lang.checks.chains.hops import ActiveTrigger, GuardedWrite, Hop, hops_from, starts_of
from tangle_lang.checks.chains.loops import Loops
from tangle_lang.diagnostics.findings import Diagnostic, Related
from tangle_lang.diagnostics.records import finding
from tangle_lang.diagnostics.reporting import report
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.effects.actions import effects_of
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.family import FamilyMember
from tangle_lang.semantic.hub_uses import span_of
from tangle_lang.semantic.taint import Taint
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import Node


class FleetWorkflow:
    """One file of a fleet. It may have faults, and is then known as far as it can be read."""

    def __init__(self, source: Source, environment: Environment) -> None:
        self.source = source
        self.file = source.name
        self.environment = environment
        self.analysis = Analysis(load(source), environment)
        self.program = self.analysis.program
        member = FamilyMember(source.name, self.program, environment)
        self.starts = list(starts_of(member)) if self.program.enabled else []

    @cached_property
    def effects(self) -> list[Effect]:
        """List the effects of all the workflow's actions."""
        return [e for action in self.program.actions for e in effects_of(action, self.environment)]

    @cached_property
    def hops(self) -> list[Hop]:
        """List the hops, from a trigger to a write, for every way the workflow starts."""
        return [hop for start in self.starts for hop in hops_from(start)]

    @cached_property
    def taint(self) -> Taint:
        """Return the analysis of where untrusted text flows in the workflow."""
        return Taint(self.analysis)

    def span_of(self, effect: Effect) -> Span:
        """Return an effect's span, even if it is from the copy of this file that a parent read."""
        action = next(each for each in self.program.actions if each.path == effect.action.path)
        return span_of(self.analysis, effect._replace(action=action))

    def note(self, span: Span, message: str) -> Related:
        """Build a related note that points at a span of this workflow."""
        return Related(span, message, self.source)

    def shown(self, found: Diagnostic) -> Diagnostic | None:
        """Apply the ignore comments and the configured severities to a finding in this file."""
        own = found._replace(related=self.localised(found.related))
        kept = report(self.analysis.document, [own], self.environment.severities, lambda _: False)
        return next((each for each in kept if each.code == found.code), None)

    def localised(self, notes: Sequence[Related]) -> tuple[Related, ...]:
        """Drop the file from each note that points into this workflow's own file."""
        return tuple(n._replace(source=None) if n.source is self.source else n for n in notes)


class ProjectRule(NamedTuple):
    """An entry of `[[require]]`."""

    node: Node
    is_for: Callable[[str], bool]
    """Tells from a file's path whether `files` and `except` take it in."""

    def get(self, key: str) -> Json:
        """Return the value of one of the rule's keys, or None."""
        return self.node.value.get(key)


class FleetSettings(NamedTuple):
    """What the configuration says of a whole project."""

    source: Source
    requirements: Sequence[ProjectRule]
    files_by_id: Mapping[str, str]
    is_deployed: Callable[[str], bool]
    """Tells whether a file is marked as part of a project, and does not just lie beside others."""
    unread: Sequence[str]
    """The project's files that could not be read."""
    outer_rules: Sequence[tuple[Source, ProjectRule]]
    """The rules of the configurations further up, each with its file. They do not apply here."""

    @property
    def has_rules(self) -> bool:
        """Tell whether this configuration, or one further up, has a `[[require]]`."""
        return bool(self.requirements or self.outer_rules)


class ProjectFinding(NamedTuple):
    source: Source
    diagnostic: Diagnostic
    scenario: Json = None
    """A run that shows it."""

    def to_json(self) -> dict[str, Json]:
        shown = finding(self.source, self.diagnostic).to_json()
        return shown | ({"scenario": self.scenario} if self.scenario else {})


class Fleet:
    """The workflows of one project. `chosen` are those that the user asked about."""

    def __init__(
        self,
        chosen: Sequence[FleetWorkflow],
        others: Sequence[FleetWorkflow],
        settings: FleetSettings,
        real_path: Callable[[str], str],
    ) -> None:
        self.chosen = chosen
        self.workflows = [*chosen, *others]
        self.settings = settings
        self._real_path = real_path
        self._by_file = {each.file: each for each in self.workflows}
        self._by_real_path = {real_path(each.file): each for each in self.workflows}

    def at(self, file: str) -> FleetWorkflow | None:
        """Return the workflow in a file, by its name or its real path, or None."""
        return self._by_file.get(file) or self._by_real_path.get(self._real_path(file))

    def owner_of(self, start: ActiveTrigger) -> FleetWorkflow:
        """Return the workflow that a start belongs to."""
        return self._by_file[start.member.name]

    def child_of(self, parent: FleetWorkflow, call: Effect) -> FleetWorkflow | None:
        """Return the workflow that an effect runs as a child, if that is mapped."""
        relatives, name = parent.environment.relatives, call.action.child_id
        child = relatives.child(name) if relatives and name and call.via == "child" else None
        return self.at(child.source.name) if child else None

    def children_of(self, parent: FleetWorkflow) -> Iterator[tuple[Effect, FleetWorkflow]]:
        """Yield each child workflow that a parent runs, with the effect that runs it."""
        for effect in parent.effects:
            if child := self.child_of(parent, effect):
                yield effect, child

    def place_of(self, start: ActiveTrigger, write: GuardedWrite) -> tuple[FleetWorkflow, Effect]:
        """Return where a write stands: in a child's file, or else in the started workflow's."""
        holder = self.at(write.member.name)
        return (
            (holder, write.effect) if holder else (self.owner_of(start), write.call or write.effect)
        )

    @cached_property
    def loops(self) -> Loops:
        """Return the analysis of loops in which workflows trigger one another."""
        return Loops([hop for each in self.workflows for hop in each.hops])
