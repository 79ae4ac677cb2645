"""Finds the paths that the typed tree lacks: those in faulty text, and those in test files."""

import re
from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.types import ANY
from tangle_lang.expressions.parser import MAX_LENGTH, parse_path
from tangle_lang.expressions.templates import Hole, holes_in
from tangle_lang.expressions.tree import Path
from tangle_lang.ide.fixtures import fields_in, holds_paths, strings_in
from tangle_lang.schema.shape import Shape
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.resolution import follow
from tangle_lang.semantic.scope import Scope
from tangle_lang.semantic.sites import Read, Site
from tangle_lang.semantic.tree import Program, Unknown, is_known
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Scalar, descendants

CALL = re.compile(r"\s*(\w+)\s*\(")
STRING = r'"(?:[^"\\]|\\.)*+"'
_PATH = rf"\w++(?:\.[\w$]++|\[\s*+(?:{STRING}|\d*+)\s*+\])*+"
_STRING_OR_PATH = re.compile(rf"{STRING}|({_PATH})")
_UNCLOSED = re.compile(rf"\s*(?:\w+\([^)\n$]{{0,{MAX_LENGTH}}}+|{_PATH})?")


def reads_in(analysis: Analysis, site: Site) -> Iterator[Read]:
    """Yield the tree's reads of a string, and what can be made out in its faulty expressions."""
    yield from site.reads
    for hole in site.holes:
        if hole.fault or site.path not in analysis.sites:
            yield from _reads(analysis, site, hole)


def unchecked_sites(analysis: Analysis) -> Iterator[Site]:
    """Yield the strings that lowering passed over, because a key above them is at fault."""
    seen = {*analysis.sites, *(path for path, _ in analysis.source_map.unexpanded)}
    for step in analysis.program.steps:
        conditions = [each.condition for each in step.action.walk()] + [n.when for n in step.needs]
        is_faulty = isinstance(step.action, Unknown) or not all(map(is_known, conditions))
        whole = analysis.source_map.node(step)
        for path, node in descendants(whole, step.action.path) if is_faulty else ():
            if isinstance(node, Scalar) and node.text() and path not in seen:
                is_bare = path[-1] == "path" and node.value.startswith("steps")
                holes = [Hole(0, len(node.value), 0, None, None)] if is_bare else None
                scope = analysis.scope_at(path)
                yield Site(
                    analysis.source, path, node, scope, holes or holes_in(node.value), is_bare
                )


def reads_in_tests(
    document: Document, shape: Shape, program: Program | None, near: Span | None
) -> Iterator[Read]:
    """Yield the paths of a test file. They are not typed until an editor asks."""
    from tangle_lang.testing.result_types import BY_STEP, ROOTS

    scope = Scope("nowhere", ROOTS)
    for where, field, value in fields_in(document.root, shape, near):
        for node in strings_in(value) if holds_paths(field) else ():
            if isinstance(path := parse_path(node.value), Path):
                reads_step = program and path.root in BY_STEP and path.segments
                step = program.step_at.get(path.segments[0]) if program and reads_step else None
                site = Site(document.source, where, node, scope, [], is_bare=True)
                yield Read(site, path, 0, None, step, follow(ANY, ()))


def _reads(analysis: Analysis, site: Site, hole: Hole) -> Iterator[Read]:
    """Yield the paths that can be picked out of an expression that does not parse."""
    text, end = site.node.value, hole.end
    if hole.inner == end and (rest := _UNCLOSED.match(text, end)):
        end = rest.end()
    roots = site.scope.roots or ("trigger", "steps", "history")  # its key may be misspelt
    for found in _STRING_OR_PATH.finditer(text, hole.inner, end):
        path = found[1] and parse_path(found[1])
        if isinstance(path, Path) and path.root in roots:
            resolution = analysis.typer.resolve(site.scope, path)
            is_cut = len(path.segments) == 1 and text.startswith("-", found.end())  # steps.my-id
            step = None if is_cut else analysis.program.step_read_by(path)
            yield Read(site, path, found.start(), None, step, resolution)
