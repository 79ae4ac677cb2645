"""Snapshots, and the references that snapshots and trace analyses take."""

from collections.abc import Iterator

from tangle_lang.analysis.outline import Action
from tangle_lang.analysis.sites import Read
from tangle_lang.analysis.workflow import Analysis
from tangle_lang.diagnostics import Diagnostic, Rule
from tangle_lang.expressions.tree import Path, accessor
from tangle_lang.syntax.nodes import key_at
from tangle_lang.wording import quote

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

# The kind that takes a reference: its key, the kind that gives one, and where.
_REFERENCES = {
    "trace.analyze": ("trace", "agent.run", ("traceRef", "stepsPath")),
    "sandbox.snapshot": ("sandbox", "sandbox.spawn", ("sandboxId",)),
}
_PLAINLY_WRONG = [(), ("text",), ("finalMessage",), ("traceRef",)]


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for kind, (key, giver, fields) in _REFERENCES.items():
        for read in (
            read for action in analysis.actions(kind) for read in _reads(analysis, action, key)
        ):
            gives = read.step and read.step.action.kind == giver and read.path.root == "steps"
            if gives and (
                not read.fields or (giver == "agent.run" and read.fields in _PLAINLY_WRONG)
            ):
                meant = quote(Path("steps", (read.path.segments[0], *fields)))
                change = read.edit(1, len(read.path.segments), "".join(map(accessor, fields)))
                fix = read.site.fix(f"Write {meant}", change, safe=True)
                yield WRONG_REFERENCE.at(
                    read.span, f"`{kind}` cannot use this", f"write {meant}", fix
                )
    for action in (*analysis.actions("sandbox.spawn"), *analysis.actions("agent.run")):
        resume = action.config.get("resume")
        if (
            resume
            and resume.value is True
            and not action.broken
            and not _may_be_saved(analysis, action)
        ):
            sandbox = f"${{steps{accessor(action.step.id)}.sandboxId}}"
            yield NO_SNAPSHOT.at(
                (key_at(action.config, ("resume",)) or resume).span,
                f"no snapshot is ever taken of {quote(action.step.id)}, so it always starts cold",
                f"add a `sandbox.snapshot` step whose `sandbox` is `{sandbox}`",
            )


def _reads(analysis: Analysis, action: Action, key: str) -> list[Read]:
    site = analysis.template_at(action, key)
    return site.reads if site else []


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
