"""Snapshots, and the references that snapshots and trace analyses take."""

from collections.abc import Iterator
from typing import NamedTuple

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.tree import Path, accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.old_sites import Read
from tangle_lang.semantic.outline import Action
from tangle_lang.syntax.nodes import key_at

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
    """Of the config that takes it."""
    giver: str
    """The kind whose output holds it, at `fields`."""
    fields: tuple[str, ...]
    mistaken: list[tuple[str, ...]]
    """The parts of that output that are given in its place."""


_REFERENCES = {
    "trace.analyze": _Reference(
        key="trace",
        giver="agent.run",
        fields=("traceRef", "stepsPath"),
        mistaken=[(), ("text",), ("finalMessage",), ("traceRef",)],
    ),
    "sandbox.snapshot": _Reference(
        key="sandbox", giver="sandbox.spawn", fields=("sandboxId",), mistaken=[()]
    ),
}


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for kind, reference in _REFERENCES.items():
        for action in analysis.actions(kind):
            site = analysis.template_at(action, reference.key)
            for read in site.reads if site else ():
                if _is_wrong(read, reference):
                    yield _wrong_reference(kind, read, reference)
    for action in analysis.actions("sandbox.spawn") + analysis.actions("agent.run"):
        resume = action.config.get("resume")
        resumes = resume and resume.value is True and not action.broken
        if resumes and not _may_be_saved(analysis, action):
            yield _no_snapshot(action)


def _is_wrong(read: Read, reference: _Reference) -> bool:
    reads_giver = read.step and read.step.action.kind == reference.giver
    return bool(reads_giver) and read.path.root == "steps" and read.fields in reference.mistaken


def _wrong_reference(kind: str, read: Read, reference: _Reference) -> Diagnostic:
    meant = quote(Path("steps", (read.path.segments[0], *reference.fields)))
    change = read.edit(1, len(read.path.segments), "".join(map(accessor, reference.fields)))
    fix = read.site.fix(f"Write {meant}", change, safe=True)
    return WRONG_REFERENCE.at(read.span, f"`{kind}` cannot use this", f"write {meant}", fix)


def _no_snapshot(action: Action) -> Diagnostic:
    sandbox = f"${{steps{accessor(action.step.id)}.sandboxId}}"
    return NO_SNAPSHOT.at(
        (key_at(action.config, ("resume",)) or action.key).span,
        f"no snapshot is ever taken of {quote(action.step.id)}, so it always starts cold",
        f"add a `sandbox.snapshot` step whose `sandbox` is `{sandbox}`",
    )


def _may_be_saved(analysis: Analysis, action: Action) -> bool:
    if any(not each.kind for each in analysis.outline.actions):
        return True
    for snapshot in analysis.actions("sandbox.snapshot"):
        site = analysis.template_at(snapshot, "sandbox")
        if snapshot.broken or (site and not site.reads):
            return True
        if site and any(read.step in (action.step, None) for read in site.reads):
            return True
    return False
