"""Reads of a step that does not exist, or that has not run."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.expression.scopes import no_such_step
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.old_sites import Read
from tangle_lang.semantic.outline import Step
from tangle_lang.syntax.editing import insert_entry
from tangle_lang.syntax.nodes import Mapping, Sequence
from tangle_lang.syntax.scalars import as_scalar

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
    """A step reads itself or a step that waits for it, and no loop comes back to it. Reading a
    later step inside a loop is fine: it is empty on the first pass.""",
    """
    - id: draft
      agent.run: { profile: writer, prompt: "Draft ${[-steps.edit.text-]{+trigger.brief+}}" }
    - id: edit
      agent.run: { profile: editor, prompt: "Edit ${steps.draft.text}" }
    """,
)
STEP_NOT_AWAITED = Rule(
    "step_not_awaited",
    "warning",
    "data",
    """A step reads another that it does not wait for. Whether the value is there is a race.
    Writing `needs` replaces the implicit edge from the step above.""",
    """
    - id: facts
      agent.run: { profile: researcher, prompt: Gather the facts. }
    - needs: [{+facts+}]
      agent.run: { profile: writer, prompt: "Write up ${steps.facts.text}" }
    """,
)
IMPLICIT_AFTER_HANDLER = Rule(
    "implicit_after_handler",
    "hint",
    "logic",
    """A step with no `needs` stands below a failure handler. It waits for the step above it, so
    it runs only when something has failed.""",
    """
    - id: build
      agent.run: { profile: builder, prompt: Build it. }
    - join: any_failed
      agent.run: { profile: debugger, prompt: Explain the failure. }
    - {+needs: [build]
      +}agent.run: { profile: writer, prompt: Announce the build. }
    """,
)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    yield from _reads(analysis)
    yield from _below_handlers(analysis)


def _reads(analysis: Analysis) -> Iterator[Diagnostic]:
    graph, reported = analysis.graph, set()
    for read in analysis.reads:
        scope, step = read.site.scope, read.step
        if not scope.action or scope.place == "guard":
            continue
        if step is None:
            yield from _unknown(analysis, read)
        elif not scope.awaits(step, graph) and scope.allows(step, graph):
            reader = scope.action.step
            if graph.is_sure_of(reader) and (reader, step) not in reported:
                reported.add((reader, step))
                yield _not_run(analysis, read, reader, step)


def _below_handlers(analysis: Analysis) -> Iterator[Diagnostic]:
    for edge in analysis.graph.edges:
        follows_handler = edge.name is None and edge.source.join == "any_failed"
        if follows_handler and not edge.target.node.get("if"):
            message = f"this waits for {quote(edge.source.id)}, and so runs only after a failure"
            yield IMPLICIT_AFTER_HANDLER.at(edge.target.span, message, "write its `needs`")


def _unknown(analysis: Analysis, read: Read) -> Iterator[Diagnostic]:
    reference = read.path.segments[0] if read.path.segments else None
    reads_step = read.path.root in ("steps", "history") and read.site.scope.place == "config"
    if reads_step and reference is not None and analysis.outline.surely_lacks(reference):
        yield no_such_step(analysis, read, UNKNOWN_STEP)


def _not_run(analysis: Analysis, read: Read, reader: Step, step: Step) -> Diagnostic:
    span, related = read.segment_span(0), [Related(step.span, "the step that is read")]
    if step is reader:
        message = f"{quote(step.id)} reads its own output, which does not exist yet"
        return STEP_NOT_RUN.at(span, message, "read a step that it waits for; indices count from 0")
    if analysis.graph.leads(reader, step):
        message = f"{quote(step.id)} runs after {quote(reader.id)}, so this is empty"
        return STEP_NOT_RUN.at(span, message, "read a step that runs earlier", related=related)
    message = f"{quote(reader.id)} does not wait for {quote(step.id)}, so this may be empty"
    edit = _add_need(analysis, reader, step) if reader.join == "all" else None
    fix = edit and Fix(f"Wait for {quote(step.id)}", (edit,), safe=False)
    return STEP_NOT_AWAITED.at(span, message, f"add {quote(step.id)} to `needs`", fix, related)


def _add_need(analysis: Analysis, reader: Step, step: Step) -> Edit | None:
    source, needs, name = analysis.source, reader.node.get("needs"), as_scalar(step.id, flow=True)
    if needs is None and isinstance(reader.node, Mapping):
        names = [*(as_scalar(edge.source.id, flow=True) for edge in reader.needs), name]
        return insert_entry(source, reader.node, reader.action.kind, f"needs: [{', '.join(names)}]")
    # A list that is an alias, or has an anchor, belongs to other steps too.
    if not isinstance(needs, Sequence) or needs.start < reader.node.start:
        return None
    start = needs.start
    if source.text[start] == "[":
        return Edit((start + 1, start + 1), name + (", " if needs.items else ""))
    if source.text[start] == "-":
        indent = " " * (source.position(start).column - 1)
        return Edit((start, start), f"- {name}{source.newline}{indent}")
    return None
