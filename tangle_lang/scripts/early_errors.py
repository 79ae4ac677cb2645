"""Finds what tree-sitter parses and JavaScript still refuses before it runs a module.

The language's specification calls these early errors. These are the ones that people make.
"""

import re
from collections.abc import Iterator

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Span
from tangle_lang.base.wording import quote
from tangle_lang.scripts.records import Problem
from tangle_lang.scripts.scopes import Scopes
from tangle_lang.scripts.tree import (
    FUNCTIONS,
    HOLE,
    LOOPS,
    ScriptNode,
    Tree,
    function_around,
    is_assigned,
)

_Error = tuple[Span, str, str]
"""The place, the message and the advice."""

_RESERVED = frozenset(
    """await break case catch class const continue debugger default delete do else enum export
    extends false finally for function if implements import in instanceof interface let new null
    package private protected public return static super switch this throw true try typeof var void
    while with yield""".split()  # noqa: SIM905
)
_ESCAPE_OR_CLASS = lazy_pattern(r"\\.|\[(?:\\.|[^\]\\])*\]")
_LEGACY_OCTAL = lazy_pattern(r"0\d|\\(?:[1-9]|0\d)")


def early_errors(tree: Tree, scopes: Scopes) -> Iterator[Problem]:
    """Report what JavaScript refuses before it runs a module."""
    errors = (
        *_names(tree, scopes),
        *_declarations(tree),
        *_function_keywords(tree),
        *_jumps(tree),
        *_operators(tree),
        *_literals(tree),
        *_punctuation(tree),
    )
    return (Problem("syntax", *error) for error in errors)


def _names(tree: Tree, scopes: Scopes) -> Iterator[_Error]:
    """Yield errors for names that are declared twice or are reserved words."""
    for name in scopes.redeclared:
        if HOLE not in name.text:
            yield name.span, f"{quote(name.text)} is already declared", "rename one of the two"
    seen: set[str] = set()
    for name in tree.nodes:
        is_variable = scopes.binding(name) is not None
        if is_variable and name.text in _RESERVED and name.text not in seen:
            seen.add(name.text)
            yield name.span, f"`{name.text}` is a reserved word", "choose another name"
    for name in scopes.free:
        if name.text in _RESERVED and name.text not in seen:
            message = f"the script does not parse: unexpected `{name.text}`"
            yield name.span, message, "look for a missing value or bracket near it"


def _declarations(tree: Tree) -> Iterator[_Error]:
    """Yield errors for a `const` with no value, a misplaced import, and a lone `try`."""
    for node in tree.all("variable_declarator"):
        if "const" in node.parent.tokens and not node.is_erased and not node.get("value"):
            yield node["name"].span, "a `const` needs a value", "give it one, or write `let`"
    for node in tree.all("import_statement", "export_statement"):
        in_namespace = node.parent.parent.type in ("internal_module", "module")
        if node.depth > 1 and not node.is_erased and not in_namespace:
            message = f"`{node.operator}` is allowed only at the top of the script"
            yield node.tokens[node.operator], message, "move it, or close the block above it"
    for node in tree.all("import_attribute"):
        if "assert" in node.tokens:
            yield node.tokens["assert"], "Node 22 has no import assertions", "write `with`"
    for node in tree.all("try_statement"):
        if len(node.children) == 1:
            yield node.tokens["try"], "this `try` has no `catch` or `finally`", "add one"


def _function_keywords(tree: Tree) -> Iterator[_Error]:
    """Yield errors for `await`, `yield` and `return` outside a function that allows them."""
    for node in tree.all("await_expression", "for_in_statement"):
        function = function_around(node) if "await" in node.tokens else None
        if function and "async" not in function.tokens:
            message = "`await` is used in a function that is not `async`"
            yield node.tokens["await"], message, "mark the function around it `async`"
    for node in tree.all("yield_expression"):
        function = function_around(node)
        if not function or "*" not in function.tokens:
            yield node.tokens["yield"], "`yield` is used outside a generator", "write `function*`"
    for node in tree.all("return_statement"):
        if not function_around(node):
            advice = "put the code in `export default async function run(input) { … }`"
            yield node.tokens["return"], "`return` is used outside a function", advice


def _jumps(tree: Tree) -> Iterator[_Error]:
    """Yield errors for a `break` or `continue` with no target, and for `with`."""
    for node in tree.all("break_statement", "continue_statement"):
        if not _has_target(node):
            advice = "to leave a callback, such as that of `forEach`, use `return`"
            yield node.tokens[node.operator], f"this `{node.operator}` has no loop to leave", advice
    for node in tree.all("with_statement"):
        yield node.tokens["with"], "a module cannot use `with`", "destructure the object"


def _has_target(jump: ScriptNode) -> bool:
    """Tell whether a `break` or `continue` has a loop, switch or label to jump to."""
    label = jump.get("label")
    if label and not re.match(r"\w+ +\w", jump.text):  # The name may be on a line of its own.
        return True
    targets = (*LOOPS, "switch_statement") if jump.operator == "break" else LOOPS
    for around in jump.ancestors():
        if around.type in FUNCTIONS:
            break
        if not label and around.type in targets:
            return True
        if label and around.type == "labeled_statement" and around["label"].text == label.text:
            return True
    return False


def _operators(tree: Tree) -> Iterator[_Error]:
    """Yield errors for `??` or `**` without parentheses, and an assignment through `?.`."""
    for node in tree.all("binary_expression"):
        around = node.parent
        pair = {node.operator, around.operator if around.type == node.type else ""}
        if "??" in pair and pair & {"||", "&&"}:
            span = (node if node.operator == "??" else around).tokens["??"]
            yield span, "`??` cannot be mixed with `||` or `&&`", "put one side in parentheses"
        if node.operator == "**" and node["left"].type == "unary_expression":
            yield node["left"].span, "this is ambiguous before `**`", "put it in parentheses"
    for node in tree.all("optional_chain"):
        member = node.parent
        if member.role == "left" and is_assigned(member):
            yield node.span, "a chain with `?.` cannot be assigned to", "test the object first"


def _literals(tree: Tree) -> Iterator[_Error]:
    """Yield errors for legacy octal numbers and malformed regular expressions."""
    for node in tree.all("number", "escape_sequence"):
        if node.parent.type != "template_string" and _LEGACY_OCTAL.match(node.text):
            advice = "drop the leading zero, or write an octal number as `0o644`"
            yield node.span, f"a module cannot use the octal form {quote(node.text)}", advice
    for node in tree.all("regex_flags"):
        if len(set(node.text) & set("dgimsuvy")) < len(node.text):
            message = f"{quote(node.text)} are not flags of a regular expression"
            yield node.span, message, "write a `/` inside the pattern as `\\/`"
    for node in tree.all("regex_pattern"):
        bare = _ESCAPE_OR_CLASS.sub("", node.text)
        if bare.count("(") != bare.count(")") and "]" not in bare and HOLE not in bare:
            message = "the parentheses of this regular expression do not pair up"
            yield node.span, message, "write a literal one as `\\(` or `\\)`"


def _punctuation(tree: Tree) -> Iterator[_Error]:
    """Yield errors for stray commas, and for an object after `=>` with no parentheses."""
    for span in tree.stray_commas:
        yield span, "the script does not parse: unexpected `,`", "remove it"
    for node in tree.all("object"):
        is_block = (node.parent.type, node.role) == ("arrow_function", "body")
        if is_block and any(each.type in ("pair", "spread_element") for each in node.children[1:]):
            message = "after `=>`, this `{` starts a block and not an object"
            yield node.tokens["{"], message, "put the object in parentheses: `=> ({ … })`"
