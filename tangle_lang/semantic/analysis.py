"""One workflow, analysed."""

from collections import defaultdict

from tangle_lang.base.source import KeyPath
from tangle_lang.expressions.faults import Fault
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.templates import Hole, holes_in
from tangle_lang.expressions.tree import Call, paths_in
from tangle_lang.model.markers import Role
from tangle_lang.model.workflow import Workflow
from tangle_lang.schema.validation import Spot, Validation
from tangle_lang.semantic.environment import Environment
from tangle_lang.semantic.old_graph import Graph
from tangle_lang.semantic.old_scope import Scope, scope_at
from tangle_lang.semantic.old_sites import Predicate, Read, Site, predicate
from tangle_lang.semantic.outline import Action, Edge, Outline, Trigger
from tangle_lang.semantic.typer import Typer
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Scalar
from tangle_lang.syntax.rules import INPUT_LIMIT, MAX_EXPRESSIONS


class Analysis:
    def __init__(self, document: Document, environment: Environment) -> None:
        self.document = document
        self.source = document.source
        self.root = document.root
        self.environment = environment
        self.validation = Validation(document, Workflow)
        self.outline = Outline(document, self.validation.faulty)
        self.graph = Graph(self.outline)
        self.typer = Typer(self.outline, environment)
        self.sites: dict[KeyPath, Site] = {}
        self.reads: list[Read] = []
        self.unexpanded: list[Spot] = []
        """Strings that hold `${` where nothing is expanded."""
        self._by_kind: dict[str, list[Action]] = defaultdict(list)
        self._sites_of: dict[Action, list[Site]] = defaultdict(list)
        for action in self.outline.actions:
            self._by_kind[action.kind].append(action)
        conditions = []
        for spot in self._within_limit(self.validation.marked):
            if isinstance(spot.node, Scalar):
                self._add(spot, spot.node)
            else:
                conditions.append(spot)
        self.predicates = {path: predicate(path, node, self.sites) for path, node, _ in conditions}

    def scope_at(self, path: KeyPath) -> Scope:
        return scope_at(self.outline, path)

    def actions(self, kind: str) -> list[Action]:
        return self._by_kind.get(kind, [])

    def templates_of(self, action: Action) -> list[Site]:
        """Those in the action's own config, and not in the actions nested in it."""
        return self._sites_of.get(action, [])

    def template_at(self, action: Action, *keys: str | int) -> Site | None:
        return self.sites.get((*action.path, action.kind, *keys))

    def if_of(self, action: Action) -> Predicate | None:
        return self.predicates.get((*action.path, "if"))

    def guard_of(self, edge: Edge) -> Predicate | None:
        return self.predicates.get((*edge.path, "when"))

    def filter_of(self, trigger: Trigger) -> Predicate | None:
        return self.predicates.get((*trigger.path, "provider_event", "when"))

    def is_sound(self, action: Action, *keys: str | int) -> bool:
        """Whether no fault of shape is reported at this place in an action's config."""
        return (*action.path, action.kind, *keys) not in self.validation.faulty

    def has_fault_within(self, path: KeyPath) -> bool:
        return any(fault[: len(path)] == path for fault in self.validation.faulty)

    def _within_limit(self, spots: list[Spot]) -> list[Spot]:
        total = 0
        for path, node, _ in spots:
            total += node.value.count("${") if type(node) is Scalar else 0
            if total > MAX_EXPRESSIONS:
                message = f"the file holds more than {MAX_EXPRESSIONS:,} expressions"
                refusal = INPUT_LIMIT.at((node.start, node.start), message, "split it", path=path)
                self.validation.diagnostics.append(refusal)
                return []
        return spots

    def _add(self, spot: Spot, node: Scalar) -> None:
        role, text = spot.shape.role, node.value
        if (role is not Role.PATH and "${" not in text) or spot.path in self.validation.faulty:
            return
        if spot.path[0] == "do" and not self.outline.steps:
            return
        scope = self.scope_at(spot.path)
        if role is Role.PATH:
            site = Site(self.source, spot.path, node, scope, [_whole_path(text)], is_bare=True)
        elif scope.place == "config" and scope.action and role is not Role.LITERAL:
            site = Site(self.source, spot.path, node, scope, holes_in(text), is_bare=False)
            self._sites_of[scope.action].append(site)
        else:
            self.unexpanded.append(spot)
            return
        self.sites[spot.path] = site
        for hole in site.holes:
            if hole.expression:
                call = hole.expression if isinstance(hole.expression, Call) else None
                for path in paths_in(hole.expression):
                    step = self.typer.step_read_by(path) if path.root in scope.roots else None
                    resolution = self.typer.resolve(scope, path)
                    site.reads.append(Read(site, path, hole.inner, call, step, resolution))
        self.reads += site.reads


def _whole_path(text: str) -> Hole:
    parsed = parse_path(text)
    if isinstance(parsed, Fault):
        return Hole(0, len(text), 0, None, parsed)
    return Hole(0, len(text), 0, parsed, None)
