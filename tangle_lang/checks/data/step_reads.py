"""Reads of a step that does not exist, or that has not run."""

from collections.abc import Iterator

from tangle_lang.base.source import Span
from tangle_lang.base.wording import quote
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.expression.scopes import no_such_step
from tangle_lang.checks.preconditions import has_expression, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Step

UNKNOWN_STEP = Rule(
    "unknown_step",
    "warning",
    "data",
    """An expression reads a step that does not exist, and so expands to `""`.""",
    """
    - id: draft
      agent.run: { profile: writer, prompt: Draft it. }
    - agent.run: { profile: editor, prompt: "Edit ${steps.[-drafts-]{+draft+}.text}" }
    """,
)
STEP_NOT_RUN = Rule(
    "step_not_run",
    "warning",
    "data",
    """A path reads an output that cannot be there yet. The step runs later and no loop comes back
    to it, or it lies on a route that excludes this one, or the path reads `history` in a plain
    chain, which keeps none. Reading a later step inside a loop is fine: it is empty on the first
    pass.""",
    """
    - id: draft
      agent.run: { profile: writer, prompt: "Draft ${[-steps.edit.text-]{+trigger.brief+}}" }
    - id: edit
      agent.run: { profile: editor, prompt: "Edit ${steps.draft.text}" }
    """,
    explains=["fixed outcome"],
)
STEP_NOT_AWAITED = Rule(
    "step_not_awaited",
    "warning",
    "data",
    """A step reads another that it does not wait for. Whether the value is there is a race. Writing
    `needs` replaces the implicit edge from the step above. For an edge's guard, which is judged as
    soon as the edge's own source completes, this is a hint.""",
    """
    - id: facts
      agent.run: { profile: researcher, prompt: Gather the facts. }
    - needs: [{+facts+}]
      agent.run: { profile: writer, prompt: "Write up ${steps.facts.text}" }
    """,
    explains=["early read"],
)
GUARD_RACES = STEP_NOT_AWAITED.with_severity("hint").formerly("guard_reads_other_branch")


@when(has_expression)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report reads of a step that does not exist, or that may not have run yet."""
    graph, reported = analysis.graph, set()
    for read in analysis.reads:
        scope, step, root = read.site.scope, read.step, read.path.root
        if root == "trigger" or not scope.action or root not in scope.roots:
            continue
        if step is None and _names_no_step(analysis, read):
            yield no_such_step(analysis, read, UNKNOWN_STEP)
        elif root == "history" and graph.is_known and analysis.program.is_chain:
            yield _history_in_chain(read)
        elif step and not scope.awaits(step, graph) and scope.allows(step, graph):
            reader = scope.edge.source if scope.edge else scope.action.step
            if (reader, step) not in reported and graph.knows_route_to(reader):
                reported.add((reader, step))
                yield used_at(analysis, read.site.path, _not_run(analysis, read, reader, step))


def _names_no_step(analysis: Analysis, read: Read) -> bool:
    """Tell whether a path in a config reads a step that certainly does not exist."""
    reference = read.path.segments[0] if read.path.segments else None
    reads_step = read.path.root in ("steps", "history") and read.site.scope.place == "config"
    return reads_step and reference is not None and analysis.surely_lacks(reference)


def _history_in_chain(read: Read) -> Diagnostic:
    """Report a read of `history` in a workflow with no `needs`, where it is empty."""
    fix = None
    if read.step and read.path.segments[1:2] == (0,):
        changes = read.edit_root("steps"), read.edit(1, 2, "")
        fix = read.site.fix("Read it from `steps`", *changes, safe=False)
    message = "no step has `needs`, and in such a chain `history` is empty"
    return STEP_NOT_RUN.formerly("history_in_chain").at(
        read.root_span, message, "read `steps`: each step runs once", fix
    )


def _not_run(analysis: Analysis, read: Read, reader: Step, step: Step) -> Diagnostic:
    """Report a read of a step that the reader does not wait for, and say why it may be empty.

    For a guard, `reader` is the step on whose completion it is judged.
    """
    span, name = read.segment_span(0), quote(step.id)
    related = [Related(analysis.source_map.step(step), "the step that is read")]
    is_guard = read.site.scope.edge is not None
    if step is reader:
        message = f"{name} reads its own output, which does not exist yet"
        return STEP_NOT_RUN.at(span, message, "read a step that it waits for; indices count from 0")
    if analysis.graph.leads(reader, step):
        place = "when this guard is judged it is missing" if is_guard else "this is empty"
        message = f"{name} runs after {quote(reader.id)}, so {place}"
        return STEP_NOT_RUN.at(span, message, "read a step that runs earlier", related=related)
    if is_guard:  # The platform allows this race, and the author may know which side is slower.
        message = f"this guard is judged when {quote(reader.id)} completes, and {name} may not have"
        advice = f"guard an edge from {name} itself, or test it in an `if`"
        return GUARD_RACES.at(span, message, advice, related=related)
    return _not_awaited(analysis, span, reader, step)._replace(related=tuple(related))


def _not_awaited(analysis: Analysis, span: Span, reader: Step, step: Step) -> Diagnostic:
    """Report a read of a step that runs on another route.

    The fix, to wait for it, is offered only if the reader would still run whenever it does now.
    """
    from tangle_lang.checks.graph.fixes import add_need
    from tangle_lang.semantic.facts import exclusive_pair, requirements

    name, needed = quote(step.id), requirements(analysis) if analysis.graph.is_known else {}
    own, other = needed.get(reader, {}), needed.get(step, {})
    instead = f"write `needs: [{step.id}]`, since with no `needs` this follows the step above it"
    stable = [f for f in (own | other).values() if not (f.step and f.step.may_repeat)]
    if exclusive_pair(stable) and not exclusive_pair(own.values()):
        message = f"{name} is on a route that excludes {quote(reader.id)}, so this is always empty"
        advice = f"read a step on the route to {quote(reader.id)}"
        return STEP_NOT_RUN.at(
            span, message, f"{advice}, or {instead}" if reader.follows_previous else advice
        )
    message = f"{quote(reader.id)} does not wait for {name}, so this may be empty"
    if any(
        key not in own and not fact.comparison.path.root.startswith("fails")
        for key, fact in other.items()
    ):
        advice = f"add {name} to `needs`, with `join: all_done` if this should run without it too"
        return STEP_NOT_AWAITED.at(span, message, advice)
    return STEP_NOT_AWAITED.at(
        span, message, f"add {name} to `needs`", add_need(analysis, reader, step)
    )
