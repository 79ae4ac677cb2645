"""A parent's calls, against the child workflows that `[workflows]` names.

The child's own file is checked by the general rules, with `trigger` typed by its parents.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import getitem

from tangle_lang.base.types import Type
from tangle_lang.base.values import KIND_NAMES, KIND_OF, Json, compact_json
from tangle_lang.base.wording import listing, quote, suggest
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.scripts.inputs import INPUT_NOT_PASSED, WRONG_INPUT_TYPE
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.expressions.conditions import ORDERINGS
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.tree import Path, Segment
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.family import FamilyMember, arrived_as_text, child_of, input_type
from tangle_lang.semantic.operands import suits
from tangle_lang.semantic.resolution import follow
from tangle_lang.semantic.tree import MAX_CHILD_DEPTH, Action, Foreach, Reference, WorkflowRun
from tangle_lang.semantic.typer import Typer
from tangle_lang.syntax.editing import respell
from tangle_lang.syntax.nodes import key_at

CHILD_NESTING = Rule(
    "child_nesting",
    "error",
    "logic",
    """A workflow starts itself, directly or through its children, or starts a chain of more than 8
    of them. The platform fails the step that would close the circle or pass the limit. It is an
    error only for a circle that no condition stands in the way of.""",
    needs="children",
    fails_only_the_call=True,
)
CHILD_TOO_DEEP = CHILD_NESTING.with_severity("warning").formerly("child_too_deep")
UNCHECKED_CHILD = Rule(
    "unchecked_child",
    "hint",
    "data",
    """`[workflows]` in `tangle-lang.toml` gives no file for this id, or one with errors, so the
    child's inputs and outputs are not fully checked.""",
    needs="children",
)

_Chain = tuple[tuple[WorkflowRun, FamilyMember], ...]
"""Calls, each with the workflow that it starts and that makes the next."""


@when(WorkflowRun)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report what is wrong between each `workflow.run` and the child that it starts."""
    if analysis.environment.relatives is None:
        return
    for call in analysis.actions(WorkflowRun):
        if child := child_of(analysis.environment, call):
            yield from _chains(analysis, call, child)
            yield from _missing_inputs(analysis, call, child)
            yield from _inputs_as_text(analysis, call, child)
            yield from _unmatched_constants(analysis, call, child)
            if not child.is_whole:
                message = f"{quote(child.name)} has errors, so this call is only partly checked"
                span = analysis.source_map.span(call, "workflow")
                yield UNCHECKED_CHILD.at(span, message, "validate that file, and fix it")
        elif name := call.child_id:
            message = f"no file is known for {quote(name)}, so this call is not checked against it"
            advice = "give its file under `[workflows]` in `tangle-lang.toml`"
            yield UNCHECKED_CHILD.at(analysis.source_map.span(call, "workflow"), message, advice)


def _chains(analysis: Analysis, call: WorkflowRun, child: FamilyMember) -> Iterator[Diagnostic]:
    """Report a call that starts its own workflow again, or nests children too deeply.

    The search goes level by level, with one chain to each workflow, so its work stays linear.
    """
    span = analysis.source_map.span(call, "workflow")
    level: dict[str, _Chain] = {child.name: ((call, child),)}
    for _ in range(MAX_CHILD_DEPTH):
        if cycle := level.get(analysis.source.name):
            message = f"this starts the workflow itself again: {_shown(analysis, cycle)}"
            finding = CHILD_NESTING.formerly("child_cycle").at(
                span, message, "repeat steps with a guarded edge instead"
            )
            is_certain = all(_is_unconditional(*link) for link in _links_below(cycle))
            yield finding if is_certain else finding._replace(severity="warning")
            return
        level = {
            below.name: (*chain, (inner, below))
            for chain in level.values()
            for inner, below in chain[-1][1].children()
            if all(below.name != member.name for _, member in chain)
        }
    for chain in list(level.values())[:1]:
        message = f"this chain is more than {MAX_CHILD_DEPTH} deep: {_shown(analysis, chain)}"
        yield CHILD_TOO_DEEP.at(span, message, "call some of them from a workflow higher up")


def _links_below(chain: _Chain) -> Iterator[tuple[WorkflowRun, FamilyMember]]:
    """Yield each call after the first, with the workflow that makes it."""
    return zip((call for call, _ in chain[1:]), (member for _, member in chain), strict=False)


def _is_unconditional(call: Action, owner: FamilyMember) -> bool:
    """Tell whether an action has no `if`, and its workflow no guard or special `join`."""
    steps = owner.program.steps
    is_routed = any(step.join != "all" or any(need.when for need in step.needs) for step in steps)
    return not call.condition and not is_routed


def _shown(analysis: Analysis, chain: _Chain) -> str:
    """Format a chain of calls as `parent -> child -> …`."""
    return " -> ".join([analysis.program.name, *(member.program.name for _, member in chain)])


def _reads_of_trigger(child: FamilyMember) -> Iterator[Reference]:
    """Yield each path by which a child reads its input."""
    for step in child.program.steps:
        for each in step.references():
            is_own_trigger = each.place != "delivery" and each.path.segments[:1] != ("transport",)
            if each.path.root == "trigger" and is_own_trigger:
                yield each


def _missing_inputs(
    analysis: Analysis, call: WorkflowRun, child: FamilyMember
) -> Iterator[Diagnostic]:
    """Report the inputs that a child reads and that this call does not pass."""
    passed, reads = input_type(call), list(_reads_of_trigger(child))
    missing: dict[tuple[str, ...], None] = {}
    for path in (each.path for each in reads if not each.expects_a_miss):
        types, position, _ = follow(passed, path.segments)
        if position is None or types[position].kinds != {"object"}:
            continue
        keys = path.segments[: position + 1]
        if all(isinstance(key, str) for key in keys):
            missing[tuple(map(str, keys))] = None
    if not missing:
        return
    possible = Typer(child.program, child.environment).trigger
    for keys in list(missing):
        if follow(possible, keys).missing is None and not _is_always_needed(child, keys):
            del missing[keys]  # Another parent passes it, so it may be optional.
        elif finding := _misnamed_input(analysis, call, child, keys, reads):
            del missing[keys]
            yield finding
    if missing:
        names = listing(".".join(keys) for keys in missing)
        message = f"{quote(child.name)} reads {names}, which this call does not pass"
        advice = "add that to `input`, or have the child read it with `default(…)`"
        yield INPUT_NOT_PASSED.at(analysis.source_map.key(call, "input"), message, advice)


def _is_always_needed(child: FamilyMember, keys: tuple[str, ...]) -> bool:
    """Tell whether a step that always runs needs a value for this input."""
    from tangle_lang.semantic.effects.needs import needs_value

    return any(
        parts == (Path("trigger", keys),) and needs_value(action, at, child.environment)
        for action in child.program.actions
        if action.kind and action.placement == "step" and _is_unconditional(action, child)
        for at, parts in action.templates
    )


def _unmatched_constants(
    analysis: Analysis, call: WorkflowRun, child: FamilyMember
) -> Iterator[Diagnostic]:
    """Report a value that this call passes, and that the child tests for in another spelling."""
    tested: dict[tuple[Segment, ...], list[Json]] = {}
    for each in _reads_of_trigger(child):
        if (test := each.comparison) and test.op in ("eq", "neq", "in", *ORDERINGS):
            values = test.value if test.op == "in" else [test.value]
            tested.setdefault(each.path.segments, []).extend(values)
    for path, values in tested.items():
        keys = [each for each in path if isinstance(each, str)]
        node = analysis.source_map.text(call, "input", *keys) if len(keys) == len(path) else None
        passed = _values_at(analysis, call, keys, node.value) if node else ()
        words = [each for each in values if isinstance(each, str)]
        for value in (each for each in passed if each not in words):
            meant = suggest(value, [each for each in words if each not in passed])
            is_quoted = any(value == compact_json(each) for each in values)
            if node and (meant or (is_quoted and "${" not in node.value)):
                message = f"{quote(child.name)} never tests for the text {quote(value)}"
                advice = f"it tests for {quote(meant)}" if meant else "remove the quotes"
                yield rule_named("impossible_comparison").at(node.span, message, advice)


def _values_at(
    analysis: Analysis, call: WorkflowRun, keys: list[str], written: str
) -> Sequence[str]:
    """List the texts that an input can be, if they are known."""
    if not (site := analysis.template_at(call, "input", *keys)):
        return [written]
    is_plain = site.is_one_expression and len(site.reads) == 1 and not site.reads[0].call
    return site.reads[0].resolution.result.values or () if is_plain else ()


def _misnamed_input(
    analysis: Analysis,
    call: WorkflowRun,
    child: FamilyMember,
    keys: tuple[str, ...],
    reads: list[Reference],
) -> Diagnostic | None:
    """Report a missing input at a key that the child never reads and that nearly spells it."""
    *outer, wanted = keys
    read = {each.path.segments[: len(keys)] for each in reads}
    passed = reduce(getitem, outer, call.config.get("input", {}))
    unread = [key for key in passed if (*outer, key) not in read]
    given = suggest(wanted, unread)
    key = given and key_at(analysis.source_map[call].config, ("input", *outer, given))
    if not key:
        return None
    message = f"{quote(child.name)} reads {quote(wanted)}, and never {quote(given)}"
    fix = respell(key, wanted, safe=False)
    return INPUT_NOT_PASSED.at(key.span, message, f"write {quote(wanted)}", fix)


def _inputs_as_text(
    analysis: Analysis, call: WorkflowRun, child: FamilyMember
) -> Iterator[Diagnostic]:
    """Report inputs that arrive as text, but that the child uses as something else."""
    passed, reported = input_type(call), set()
    lists = {
        template.parts[0]
        for loop in child.program.actions
        for template in loop.templates
        if isinstance(loop, Foreach) and template.at == ("items",) and len(template.parts) == 1
    }
    for each in _reads_of_trigger(child):
        types = follow(passed, each.path.segments).types
        keys = each.path.segments[: len(types) - 1]
        if keys in reported or not arrived_as_text(types[-1]):
            continue
        is_looped_over = each.at == ("items",) and each.path in lists
        need = "loops over it" if is_looped_over else _need(each, len(keys), types[-1])
        if need:
            reported.add(keys)
            yield WRONG_INPUT_TYPE.formerly("input_arrives_as_text").at(
                analysis.source_map.span(
                    call, "input", *(0 if key is None else key for key in keys)
                ),
                f"this arrives as text, but {quote(child.name)} {need}",
                "have the child parse it in a `script.run`, and read that step",
            )


def _need(reference: Reference, depth: int, text: Type) -> str | None:
    """Say how the child uses a value as more than text. The text is `depth` segments down."""
    path, comparison, call = reference.path, reference.comparison, reference.call
    if depth < len(path.segments):
        return f"reads {quote(path)} from it"
    if None in path.segments:
        return None
    if comparison:
        values = comparison.value if comparison.op == "in" else [comparison.value]
        if values and not any(suits(comparison.op, text, value) for value in values):
            return f"compares it with {KIND_NAMES[KIND_OF[type(values[0])]]}"
    function = FUNCTIONS.get(call.name) if call and call.arguments[0] == path else None
    return f"gives it to `{function.name}`" if function and function.works_on else None
