"""The entry point of this package: one workflow's tree, source map, graph and types."""

from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from tangle_lang.base.source import KeyPath
from tangle_lang.expressions.conditions import terms_in
from tangle_lang.schema.language import SHAPE
from tangle_lang.schema.validation import Validation
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.graph import Graph
from tangle_lang.semantic.lowering import Lowering
from tangle_lang.semantic.scope import Scope, scope_at
from tangle_lang.semantic.sites import Predicate, Read, Site, Test
from tangle_lang.semantic.source_map import WrittenCondition
from tangle_lang.semantic.tree import Action, Need, Step, Trigger, UnknownStep
from tangle_lang.semantic.typer import Typer
from tangle_lang.syntax.loader import Document

if TYPE_CHECKING:
    from tangle_lang.semantic.effects import Effect
    from tangle_lang.semantic.tree import Config, Configured

_Kind = TypeVar("_Kind", bound=Action)


class Analysis:
    """All that checks and the editor know of a workflow. It can be made of any document."""

    def __init__(self, document: Document, environment: Environment) -> None:
        self.document = document
        self.source = document.source
        self.root = document.root
        self.environment = environment
        self.validation = Validation(document, SHAPE)
        lowering = Lowering(document, self.validation, environment.rejudge_guards)
        self.diagnostics = [*self.validation.diagnostics, *lowering.diagnostics]
        """The faults of shape, which have become the `Unknown` nodes of the tree."""
        self.program = lowering.program
        self.source_map = lowering.source_map
        self.sites = self.source_map.sites
        self.graph = Graph(self.program.steps)
        self.typer = Typer(self.program, environment)
        self.by_kind: dict[str, list[Action]] = {}
        self.written_keys: set[object] = set()
        """The keys that are written in any action's config, and not just filled in."""
        for action in self.program.actions:
            if type(written := self.source_map.entries[action].config.value) is dict:
                self.written_keys.update(written)
            self.by_kind.setdefault(action.kind, []).append(action)
        self._effects: dict[Action, tuple[Effect, ...]] = {}
        self.reads: list[Read] = []
        self._type_reads()
        conditions = self.source_map.conditions.items()
        self.predicates = {path: self._predicate(path, written) for path, written in conditions}

    def actions(self, kind: type[_Kind]) -> list[_Kind]:
        """Return the actions of a kind that have no fault."""
        return [each for each in self.by_kind.get(kind.kind, ()) if isinstance(each, kind)]

    def written_as(self, kind: type[Action]) -> list[Action]:
        """Return the actions of a kind, `Unknown` ones too. `configs_of` reads those."""
        return self.by_kind.get(kind.kind, [])

    def configs_of(self, kind: "type[Configured[Config]]") -> "list[tuple[Action, Config]]":
        """Return each action written as a kind, with its typed config. See `Entry.config_of`."""
        configs = ((each, each.config_of(kind)) for each in self.by_kind.get(kind.kind, ()))
        return [(action, config) for action, config in configs if config is not None]

    def effects_of(self, action: Action) -> "tuple[Effect, ...]":
        """Return an action's own effects, which are worked out once for all checks."""
        if action not in self._effects:
            from tangle_lang.semantic.effects import effects_of

            self._effects[action] = effects_of(action, self.environment)
        return self._effects[action]

    def scope_at(self, path: KeyPath) -> Scope:
        """Return what may be read at a key path of the workflow."""
        return scope_at(self.program.on, self.program.steps, path)

    def templates_of(self, action: Action) -> list[Site]:
        """Return the templates of an action's own config, without those of nested actions."""
        return self._templates.get(action, [])

    def template_at(self, action: Action, *keys: str | int) -> Site | None:
        """Return the string with expressions at some keys of an action's config, if any."""
        return self.sites.get((*action.path, action.kind, *keys))

    def if_of(self, action: Action) -> Predicate | None:
        """Return an action's `if`, with its typed reads."""
        return self.predicates.get((*action.path, "if"))

    def guard_of(self, need: Need) -> Predicate | None:
        """Return an edge's `when`, with its typed reads."""
        return self.predicates.get((*need.path, "when"))

    def filter_of(self, trigger: Trigger) -> Predicate | None:
        """Return a trigger's `when`, with its typed reads."""
        return self.predicates.get((*trigger.path, trigger.kind, "when"))

    def surely_lacks(self, reference: str | int) -> bool:
        """Tell whether no step has this id or index, even once the other faults are fixed."""
        steps, step_at = self.program.steps, self.program.step_at
        if reference in step_at:
            return False
        if isinstance(reference, int):
            return self.program.has_known_indices
        doubtful = (self.source_map.node(step) for step in steps if self._may_hide_an_id(step))
        return not any(reference in self.source[node.span] for node in doubtful)

    def _may_hide_an_id(self, step: Step) -> bool:
        """Tell whether a faulty step may have an id that could not be read."""
        is_shifted = step.index not in self.program.step_at
        return isinstance(step, UnknownStep) and (is_shifted or not self.source_map.id(step))

    def _type_reads(self) -> None:
        """Resolve the types along every path that the workflow reads."""
        resolve = self.typer.resolve_reference
        for site in self.sites.values():
            scope = site.scope
            for each in site.references:
                path, step = each.path, each.step
                found = resolve(scope, path, step)
                read = Read(site, path, each.offset, each.call, step, found, each.comparison)
                site.reads.append(read)
                self.reads.append(read)

    @cached_property
    def _templates(self) -> dict[Action, list[Site]]:
        """Group the strings that hold expressions by their action."""
        templates: dict[Action, list[Site]] = {}
        for site in self.sites.values():
            if site.scope.action and not site.is_bare:
                templates.setdefault(site.scope.action, []).append(site)
        return templates

    def _predicate(self, path: KeyPath, written: WrittenCondition) -> Predicate:
        """Pair a condition's comparisons with their YAML and their typed reads."""
        terms = zip(terms_in(written.condition), written.comparisons, strict=True)
        tests = [
            Test(*term, node, site.reads[0])
            for term, (where, node) in terms
            if (site := self.sites.get((*where, "path")))
        ]
        return Predicate(path, written.node, written.condition, tests)
