"""Steps that report a failure which cannot have happened when they run."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Need, Step, Unknown

ERROR_OF_SUCCESS = Rule(
    "error_of_success",
    "warning",
    "logic",
    """A step reads another's `error`, but runs only when that one has not failed. The text is
    always empty, and the failure that it was meant for is never reported.""",
    """
    - id: draft
      agent.run: { profile: writer, prompt: Draft it. }
    - needs: [draft]{+
      join: any_failed+}
      integration.invoke:
        path: slack.post_message
        input: { channel: "#ops", text: "The draft failed: ${steps.draft.error}" }
    """,
)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    reported: set[Step] = set()
    for read in analysis.reads:
        if read.path.segments[-1:] != ("error",) or not analysis.graph.is_known:
            continue
        action, source = read.site.scope.action, read.step
        if not action or not source or not _reads_failure(analysis, read, source):
            continue
        if action.step not in reported and source in _succeeded_before(action.step):
            reported.add(action.step)
            message = f"this runs only if {quote(source.id)} did not fail, so it has no `error`"
            advice = f"add `join: any_failed` here, or give {quote(source.id)} `onError: continue`"
            yield ERROR_OF_SUCCESS.at(read.span, message, advice)


def _reads_failure(analysis: Analysis, read: Read, source: Step) -> bool:
    """Whether only a failure that stops the steps after it could fill the path."""
    is_plain = read.path.root == "steps" and len(read.fields) == 1 and not read.site.is_bare
    if not is_plain or isinstance(source.action, Unknown) or source.action.on_error != "fail":
        return False
    success = analysis.typer.success(source.action)
    if "error" in success.fields or read.expects_a_miss:
        return False
    # A tool may answer with an `error` of its own, which a condition would look for.
    action = read.site.scope.action
    return success.coverage == "complete" or not (action and _is_guarded(action.step))


def _is_guarded(step: Step) -> bool:
    return bool(step.action.condition) or any(need.when for need in step.needs)


def _succeeded_before(step: Step) -> set[Step]:
    """Return the steps whose failure would keep a step from running."""
    found: set[Step] = set()
    waiting = [step]
    while waiting:
        sources = {need.source for need in _required(waiting.pop())} - found
        found |= sources
        waiting += sources
    return found


def _required(step: Step) -> list[Need]:
    needs = [need for need in step.needs if not need.back]
    return needs if step.join == "all" or (step.join == "any" and len(needs) == 1) else []
