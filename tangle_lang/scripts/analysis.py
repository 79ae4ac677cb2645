"""The package's entry point. Importing it loads tree-sitter."""

from collections.abc import Iterable
from functools import lru_cache

from tangle_lang.base.source import Span
from tangle_lang.base.types import ANY, Type
from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.expressions.templates import holes_in
from tangle_lang.scripts.assumptions import assumptions_in
from tangle_lang.scripts.calls import Calls
from tangle_lang.scripts.early_errors import early_errors
from tangle_lang.scripts.inference import TypeInference
from tangle_lang.scripts.input_flow import Flow
from tangle_lang.scripts.modules import Module
from tangle_lang.scripts.names import name_problems
from tangle_lang.scripts.parameter import input_uses
from tangle_lang.scripts.plain import is_plain
from tangle_lang.scripts.reach import reach_of
from tangle_lang.scripts.records import Problem, Script, TypedScript
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.stripping import unsupported_syntax
from tangle_lang.scripts.tree import HOLE, ScriptNode, Tree

MAX_LENGTH = 32_768
"""The platform refuses a longer script, and the schema reports that."""
MAX_DEPTH = 500


@lru_cache(maxsize=256)
def analyze_script(text: str) -> Script:
    """Analyze the `source` of a `script.run`, as it is before its `${…}` are expanded."""
    if len(text) > MAX_LENGTH:
        return Script()
    tree = parse(text)
    comments = tuple(span for span in tree.comments if text.startswith("//", span[0]))
    if tree.raw.has_error:
        from tangle_lang.scripts.parse_errors import parse_error

        in_code = [node.span for node in tree.nodes if _is_hole_in_code(node)]
        faulty = [(hole.start, hole.end) for hole in holes_in(text) if hole.fault]
        return Script((parse_error(tree, in_code + faulty),), line_comments=comments)
    if deep := next((node for node in tree.nodes if node.depth > MAX_DEPTH), None):
        message = f"this nests more than {MAX_DEPTH} levels deep, so the script is not checked"
        span = deep.span[0], deep.span[0] + 1
        return Script((Problem("not_checked", span, message, "split the expression"),))
    return _analyze(tree)._replace(line_comments=comments)


def with_input(text: str, given: Type) -> TypedScript | None:
    """Type a script's result and assumptions from its `input`, or return None if it cannot be."""
    if not analyze_script(text).is_parsed:
        return None
    tree = parse(text)
    scopes, module = names_of(tree)
    if not (function := module.entry_point()):
        return None
    flow = Flow(tree, scopes, function, given)
    inference = TypeInference(tree, scopes, function, flow)
    returns = inference.result_of(function)
    # Now that the output is typed, the values that the script makes itself can be followed too.
    flow = Flow(tree, scopes, function, given, inference.type_of)
    return TypedScript(returns if returns.kinds else ANY, (*assumptions_in(tree, scopes, flow),))


@lru_cache(maxsize=32)
def parse(text: str) -> Tree:
    """Parse a script, with each `${…}` replaced by a placeholder of the same length."""
    spans = [(hole.start, hole.end) for hole in holes_in(text) if hole.expression]
    return Tree(apply_edits(text, (Edit(span, HOLE * (span[1] - span[0])) for span in spans)))


@lru_cache(maxsize=32)
def names_of(tree: Tree) -> tuple[Scopes, Module]:
    """Resolve a script's names, imports and exports, once for each tree."""
    scopes = Scopes(tree)
    return scopes, Module(tree, scopes)


def uses_of_global(name: str, code: str) -> list[Span]:
    """Find where a script, whose expressions are already expanded, uses a global."""
    tree = Tree(code)
    free = [] if tree.raw.has_error else Scopes(tree).free
    return [use.span for use in free if use.text == name]


def _analyze(tree: Tree) -> Script:
    """Collect all that is known of a script that tree-sitter parses."""
    scopes, module = names_of(tree)
    if refused := _in_order([*unsupported_syntax(tree), *early_errors(tree, scopes)]):
        return Script(refused)
    function = module.entry_point()
    inference = TypeInference(tree, scopes, function)
    returns = inference.result_of(function) if function else ANY
    calls = Calls(tree, scopes, module, inference)
    return Script(
        _in_order([*module.problems(), *name_problems(tree, scopes), *calls.problems()]),
        returns if returns.kinds else ANY,
        inference.builder.places,
        tuple(input_uses(function, scopes, inference)) if function else (),
        tuple(calls.state_keys()),
        tuple(calls.tool_calls()),
        reach_of(tree, scopes, module, calls),
        tuple(calls.hub_clients()),
        tuple(calls.fetched_hosts()),
        is_plain(tree, scopes, module),
        is_parsed=True,
    )


def _is_hole_in_code(node: ScriptNode) -> bool:
    """Tell whether a `${…}` stands where code does, and not in a string or a comment."""
    return "identifier" in node.type and HOLE in node.text


def _in_order(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Sort problems by their place, and keep one for each place."""
    return tuple({each.span: each for each in sorted(problems, key=lambda p: p.span)}.values())
