"""Snapshots, and the references that snapshots and trace analyses take."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import resumes_a_sandbox, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.tree import Path, accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import (
    Action,
    AgentRun,
    SandboxSnapshot,
    SandboxSpawn,
    TraceAnalyze,
    Unknown,
)

NO_SNAPSHOT = Rule(
    "resume_without_snapshot",
    "warning",
    "logic",
    """A step has `resume: true`, but no `sandbox.snapshot` names its sandbox. Snapshots are kept
    under the id of the step that made the sandbox, so this one starts cold in every run.""",
    """
    - id: box
      sandbox.spawn: { template: node-22, resume: true }{+
    - sandbox.snapshot: { sandbox: "${steps.box.sandboxId}" }+}
    """,
)
WRONG_REFERENCE = Rule(
    "wrong_reference",
    "warning",
    "data",
    """`trace.analyze` is given something other than an agent's `traceRef.stepsPath`, or
    `sandbox.snapshot` something other than a `sandboxId`.""",
    """
    - id: work
      agent.run: { profile: builder, prompt: Build it. }
    - trace.analyze: { trace: "${steps.work.traceRef{+.stepsPath+}}" }
    """,
)


class _Reference(NamedTuple):
    key: str
    """The key of the config that takes it."""
    giver: type[Action]
    """The kind whose output holds it, at `fields`."""
    fields: tuple[str, ...]
    mistaken: list[tuple[str, ...]]
    """The parts of that output that are given in its place."""


_REFERENCES: dict[type[Action], _Reference] = {
    TraceAnalyze: _Reference(
        key="trace",
        giver=AgentRun,
        fields=("traceRef", "stepsPath"),
        mistaken=[(), ("text",), ("finalMessage",), ("traceRef",)],
    ),
    SandboxSnapshot: _Reference(
        key="sandbox", giver=SandboxSpawn, fields=("sandboxId",), mistaken=[()]
    ),
}


@when(TraceAnalyze, SandboxSnapshot, resumes_a_sandbox)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report wrong trace and sandbox references, and a `resume` that no snapshot serves."""
    for kind, reference in _REFERENCES.items():
        for action in analysis.written_as(kind):
            site = analysis.template_at(action, reference.key)
            for read in site.reads if site else ():
                if _is_wrong(read, reference):
                    yield _wrong_reference(kind.kind, read, reference)
    for action in (*analysis.actions(SandboxSpawn), *analysis.actions(AgentRun)):
        if action.resumes and not _may_be_saved(analysis, action):
            yield _no_snapshot(analysis, action)


def _is_wrong(read: Read, reference: _Reference) -> bool:
    """Tell whether a path reads a part of an output that is often mistaken for the reference."""
    reads_giver = read.step and isinstance(read.step.action, reference.giver)
    return bool(reads_giver) and read.path.root == "steps" and read.fields in reference.mistaken


def _wrong_reference(kind: str, read: Read, reference: _Reference) -> Diagnostic:
    """Report a wrong trace or sandbox reference, with a fix that writes the right path."""
    meant = quote(Path("steps", (read.path.segments[0], *reference.fields)))
    change = read.edit(1, len(read.path.segments), "".join(map(accessor, reference.fields)))
    # A path that only stops short has one reading. One that names `text` may mean another step.
    stops_short = read.fields == reference.fields[: len(read.fields)]
    is_whole = read.site.is_one_expression and not read.call
    fix = read.site.fix(f"Write {meant}", change, safe=stops_short and is_whole)
    return WRONG_REFERENCE.at(read.span, f"`{kind}` cannot use this", f"write {meant}", fix)


def _no_snapshot(analysis: Analysis, action: Action) -> Diagnostic:
    """Report a step that resumes a sandbox of which no snapshot is taken."""
    sandbox = f"${{steps{accessor(action.step.id)}.sandboxId}}"
    return NO_SNAPSHOT.at(
        analysis.source_map.key(action, "resume"),
        f"no snapshot is ever taken of {quote(action.step.id)}, so it always starts cold",
        f"add a `sandbox.snapshot` step whose `sandbox` is `{sandbox}`",
    )


def _may_be_saved(analysis: Analysis, action: Action) -> bool:
    """Tell whether any step may take a snapshot of an action's sandbox."""
    if any(not each.kind for each in analysis.program.actions):
        return True
    for snapshot in analysis.written_as(SandboxSnapshot):
        site = analysis.template_at(snapshot, "sandbox")
        if isinstance(snapshot, Unknown) or (site and not site.reads):
            return True
        if site and any(read.step in (action.step, None) for read in site.reads):
            return True
    return False
