"""Validates a document against a model, and lists the places that later checks look at."""

from typing import NamedTuple

from tangle_lang.base.source import KeyPath
from tangle_lang.base.wording import listing, quote
from tangle_lang.diagnostics.findings import Diagnostic, Related
from tangle_lang.diagnostics.reporting import at_aliases
from tangle_lang.model.cross_field import Never
from tangle_lang.model.markers import Vocabulary
from tangle_lang.schema.place import DocumentPlace
from tangle_lang.schema.rules import CONFLICTING_KEYS, MISSING_KEY
from tangle_lang.schema.shape import ModelInfo, Shape
from tangle_lang.schema.validator import problems_in
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Mapping, Node, Scalar, Sequence
from tangle_lang.syntax.rules import MULTIPLE_DOCUMENTS

_MOST_ERRORS = 1000
_NO_SHAPES: dict[str | int, Shape] = {}


class Spot(NamedTuple):
    """A node, with its path and its shape."""

    path: KeyPath
    node: Node
    shape: Shape


class Validation:
    """The faults of a document against a shape, and the places that later checks look at.

    Pydantic judges keys, types and values. A walk of the tree then applies the models' other rules,
    which must hold even in a mapping that has a fault elsewhere.
    """

    def __init__(self, document: Document, shape: Shape) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.marked: list[Spot] = []
        """The values that have a role, and the strings that hold `${`."""
        self.open_maps: list[Spot] = []
        """The mappings whose keys are the author's own."""
        self._top = DocumentPlace(document.source, document.root, shape, ())
        self._document = document
        self.faulty: set[KeyPath] = set()
        """The paths at which a fault is reported or explained."""
        self.misspelt: dict[KeyPath, str] = {}
        """The key that was meant, by the path of each near miss. Its value is not validated."""
        self._unsure: set[KeyPath] = set()
        """The mappings with a key that may stand for any other."""
        is_split = any(each.code == MULTIPLE_DOCUMENTS.code for each in document.diagnostics)
        if document.blanked or is_split:  # a key that seems to be missing may be in the rest
            self._unsure.add(())
        if problems := problems_in(document.root.value, shape, _MOST_ERRORS):
            from tangle_lang.schema.faults import Faults

            faults = Faults(self._top, self.faulty, self._unsure, self.misspelt)
            self.diagnostics += (self._placed(*each) for each in faults.explain(problems))
        self._walk((), document.root, shape)
        if document.aliases:
            self.diagnostics = list(at_aliases(document, self.diagnostics))

    def _walk(self, path: KeyPath, node: Node, shape: Shape) -> None:
        """Apply the rules that pydantic leaves out to a node and all below it."""
        if shape.options:
            shape = shape.choose(node.value)
        if type(node) is Mapping:
            if (shape.kind == "object" or shape.is_anything) and len(
                self.diagnostics
            ) <= _MOST_ERRORS:
                self._mapping(path, node, shape)
        elif type(node) is Sequence:
            if shape.kind == "array" or shape.is_anything:
                self._count(path, node, shape)
                for index, item in enumerate(node.items):
                    self._walk((*path, index), item, shape.item)
        elif type(node) is Scalar and type(node.value) is str and shape.kind in ("string", None):
            names, is_computed = shape.vocabulary, "${" in node.value
            if names and node.value and (names.is_closed or not is_computed):
                self._name(path, node, names)
            elif shape.role or is_computed:
                self.marked.append(Spot(path, node, shape))

    def _mapping(self, path: KeyPath, mapping: Mapping, shape: Shape) -> None:
        """Apply a model's `one_of` and cross-field rules to a mapping, and walk its values."""
        if shape.role:
            self.marked.append(Spot(path, mapping, shape))
        data, shapes = mapping.value, _NO_SHAPES
        if model := shape.model:
            shapes = model.shapes
            if model.one_of and len(model.alternatives.intersection(data)) != 1:
                self._exactly_one(path, mapping, model)
            for rule in model.rules and model.rules_for(tuple(data)):
                if rule.applies_to(data):
                    self._break(path, mapping, rule)
        else:
            self.open_maps.append(Spot(path, mapping, shape))
            self._count(path, mapping, shape)
        # This loop meets every key of every file, so it calls on only where there can be work.
        for key, value in data.items():
            if (inner := shapes.get(key) or shape.other_keys) is None:
                continue
            if type(value) is str:
                if inner.is_marked or "${" in value:
                    self._walk((*path, key), mapping.entries[key], inner)
            elif type(value) is dict and inner.kind == "object":
                self._mapping((*path, key), mapping.entries[key], inner)  # type: ignore[arg-type]
            elif type(value) is dict or type(value) is list:
                self._walk((*path, key), mapping.entries[key], inner)

    def _count(self, path: KeyPath, node: Node, shape: Shape) -> None:
        """Report a list or mapping with too few or too many entries."""
        for limit in shape.limits:
            if not limit.allows(node.value) and path not in self.faulty:
                from tangle_lang.schema.faults import past_limit

                self._report(path, past_limit(self._top.child(*path), limit))

    def _name(self, path: KeyPath, node: Scalar, vocabulary: Vocabulary) -> None:
        """Report a string that its vocabulary lacks."""
        if node.value not in vocabulary.names and len(self.diagnostics) < _MOST_ERRORS:
            from tangle_lang.schema.names import unknown_name
            from tangle_lang.syntax.editing import respell

            found = unknown_name(
                str(node.value),
                vocabulary,
                node.span,
                lambda meant, safe: respell(node, meant, safe=safe),
            )
            self._report(path, found)

    def _exactly_one(self, path: KeyPath, mapping: Mapping, model: ModelInfo) -> None:
        """Report a mapping that has none, or several, of the keys of which it takes one."""
        given = [key for key in mapping.keys if key in model.one_of]
        if len(given) > 1 and self._ran_together(mapping):
            self.faulty.add(path)
        elif len(given) > 1:
            first, second = (mapping.keys[key] for key in given[:2])
            name = model.noun or self._top.child(*path).name
            message = f"{name} takes only one of {listing(given)}"
            advice = f"remove one, or give {quote(given[1])} a list entry of its own"
            related = [Related(first.span, "the first is here")]
            self._report(path, CONFLICTING_KEYS.at(second.span, message, advice, related=related))
        elif not given and not self._is_excused(path, set(model.one_of)):
            place = self._top.child(*path)
            message = f"{model.noun or place.name} needs one of {listing(model.one_of, 'or')}"
            self._report(path, MISSING_KEY.at(place.head, message, "add one", path=path))

    def _ran_together(self, mapping: Mapping) -> bool:
        """Tell whether a mapping has a duplicate key, as when a list entry lacks its `-`."""
        keys = {key.span for key in mapping.keys.values()}
        return any(
            note.span in keys for each in self._document.diagnostics for note in each.related
        )

    def _break(self, path: KeyPath, mapping: Mapping, rule: Never) -> None:
        """Report a cross-field rule that a mapping breaks, unless another fault explains it."""
        if self._is_excused(path, rule.keys):
            return
        place = self._top.child(*path)
        if rule.key is None:
            self._report(path, MISSING_KEY.at(place.head, rule.message, rule.help, path=path))
        else:
            key = mapping.keys[rule.key]
            span = place.child(*rule.blames).value_span if rule.blames else key.span
            self._report((*path, rule.key), CONFLICTING_KEYS.at(span, rule.message, rule.help))

    def _is_excused(self, path: KeyPath, keys: set[str]) -> bool:
        """Tell whether a fault that is already reported touches one of these keys of a mapping."""
        if path in self._unsure:
            return True
        depth = len(path)
        below = (fault for fault in self.faulty if len(fault) > depth and fault[:depth] == path)
        return any(fault[depth] in keys for fault in below)

    def _placed(self, path: KeyPath, diagnostic: Diagnostic) -> Diagnostic:
        """Give a diagnostic its path if that goes through an alias.

        The span alone would lead to the path of the anchor.
        """
        return diagnostic._replace(path=path) if self._document.alias_on(path) else diagnostic

    def _report(self, path: KeyPath, diagnostic: Diagnostic) -> None:
        """Record a diagnostic at a path, and mark the path faulty if it is an error."""
        self.diagnostics.append(self._placed(path, diagnostic))
        if diagnostic.severity == "error":
            self.faulty.add(path)
