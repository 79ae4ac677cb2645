"""Expressions and bare paths: their grammar and their functions."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import has_expression, when
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Related, Rule
from tangle_lang.expressions.faults import ExpressionFault
from tangle_lang.expressions.functions import ABSENT_FUNCTIONS, FUNCTIONS
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.templates import Hole, is_one_expression
from tangle_lang.expressions.tree import Call, Path, paths_in
from tangle_lang.model.markers import Vocabulary
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Site

INVALID_EXPRESSION = Rule(
    "invalid_expression",
    "error",
    "expression",
    """An expression or a condition's path is outside the grammar. There are no operators and no
    nested calls, a path has at most one `[]`, a key with a hyphen is written `["my-key"]`, and a
    condition's `path` is bare, with no `${…}` around it. A function's arguments must fit its
    signature, and the first is always a path.""",
    """
    - id: first-draft
      agent.run: { profile: writer, prompt: Draft the notes. }
    - agent.run:
        profile: editor
        prompt: Edit ${steps[-.first-draft-]{+["first-draft"]+}.text}
    """,
)
TEMPLATE_LITERAL = Rule(
    "template_literal",
    "error",
    "expression",
    """A script uses a JavaScript template literal. The platform takes every `${…}` in `source`
    for an expression of its own before the script runs. Join strings with `+`.""",
    """
    - script.run:
        input: { name: Ada }
        source: |
          export default (input) => [-`Hello ${input.name}`-]{+"Hello " + input.name+};
    """,
)
_FUNCTIONS = Vocabulary(
    "function",
    {name: each.doc for name, each in FUNCTIONS.items()},
    is_closed=True,
    refused=ABSENT_FUNCTIONS,
)


@when(has_expression)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report malformed expressions, wrong function calls and template literals in scripts."""
    for site in analysis.sites.values():
        for hole in site.holes:
            if type(hole.expression) is Path or (site.is_script and is_javascript(site, hole)):
                continue
            if hole.fault:
                yield _malformed(site, hole.fault)
            elif isinstance(hole.expression, Call):
                yield from _call(site, hole.inner, hole.expression)
        if site.is_script:
            yield from _template_literals(site)


def _template_literals(site: Site) -> Iterator[Diagnostic]:
    """Report each JavaScript template literal in a script that holds a `${…}`."""
    by_backtick: dict[int, list[Hole]] = {}
    for hole in site.holes:
        if is_javascript(site, hole):
            by_backtick.setdefault(site.node.value.rfind("`", 0, hole.start), []).append(hole)
    return (_template_literal(site, holes) for holes in by_backtick.values())


def _malformed(site: Site, fault: ExpressionFault) -> Diagnostic:
    """Report an expression that does not parse, with its fixes."""
    if site.is_bare and "${" in site.node.value:
        fault = _needless_braces(site.node.value)
    fixes = [
        site.fix(f"Write {quote(edit.text)}", edit, safe=edit is fault.edit)
        for edit in ([fault.edit] if fault.edit else fault.guesses)
    ]
    span, fix = site.span(fault.span), fixes[0] if fixes else None
    return INVALID_EXPRESSION.at(span, fault.message, fault.help, fix, alternatives=fixes[1:])


def _needless_braces(text: str) -> ExpressionFault:
    """Return the fault of a bare path that is wrapped in `${…}`."""
    message, whole = "this takes a bare path, with no `${…}`", text.strip()
    bare = whole[2:-1].strip()
    if not is_one_expression(whole) or not isinstance(parse_path(bare), Path):
        return ExpressionFault((0, len(text)), message, "write the path alone")
    return ExpressionFault(
        (0, len(text)), message, f"write {quote(bare)}", Edit((0, len(text.rstrip())), bare)
    )


def _call(site: Site, offset: int, call: Call) -> Iterator[Diagnostic]:
    """Report a call of an unknown function, or one whose arguments do not fit."""
    if call.name not in FUNCTIONS:
        from tangle_lang.schema.names import unknown_name

        name = (call.span[0] + offset, call.span[1] + offset)
        yield unknown_name(
            call.name,
            _FUNCTIONS,
            site.span(name),
            lambda meant, safe: site.fix(f"Write {quote(meant)}", Edit(name, meant), safe=safe),
        )
    elif fault := FUNCTIONS[call.name].misfit(call):
        yield INVALID_EXPRESSION.formerly("invalid_call").at(
            site.span(fault.span, offset), fault.message, fault.help
        )


def is_javascript(site: Site, hole: Hole) -> bool:
    """Tell whether a `${…}` in a script cannot be meant for the platform."""
    paths = paths_in(hole.expression) if hole.expression else []
    if paths and all(path.root in site.scope.roots for path in paths):
        return False
    body = site.node.value[hole.inner : hole.end].lstrip()
    after_backtick = "`" in site.node.value[: hole.start]
    return after_backtick and (bool(paths) or not body.startswith(("trigger", "steps")))


def _in_backticks(site: Site, hole: Hole) -> bool:
    """Tell whether an expression follows an odd number of unescaped backticks."""
    text = site.node.value
    return bool((text.count("`", 0, hole.start) - text.count("\\`", 0, hole.start)) % 2)


def _template_literal(site: Site, holes: list[Hole]) -> Diagnostic:
    """Report one template literal, with a fix that joins its parts with `+` if it is simple."""
    bodies = {(hole.start, hole.end): site.node.value[hole.inner : hole.end - 1] for hole in holes}
    fix = None
    is_simple = all(body.strip() and not set(body) & set("{`\n") for body in bodies.values())
    if is_simple and _in_backticks(site, holes[0]):
        changes = (Edit(span, f"` + ({body}) + `") for span, body in bodies.items())
        fix = site.fix("Join the strings with `+`", *changes, safe=False)
    first, *others = map(site.span, bodies)
    message = "the platform expands `${…}` before the script runs, so this is no template literal"
    related = [Related(span, "and this") for span in others]
    return TEMPLATE_LITERAL.at(first, message, "join strings with `+`", fix, related)
