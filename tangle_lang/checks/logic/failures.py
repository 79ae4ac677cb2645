"""Steps that report a failure which cannot have happened when they run."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.hub import BUILTIN
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.checks.preconditions import reads_a_failure, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.conditions import terms_in
from tangle_lang.expressions.tree import Literal, paths_in
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.options import EVENTS_OF_SUCCESS
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import (
    IntegrationInvoke,
    Need,
    Notify,
    Reference,
    Step,
    Unknown,
    WaitEvent,
)

ERROR_OF_SUCCESS = Rule(
    "error_of_success",
    "warning",
    "logic",
    """A step reads another's `error`, or tests that it failed, but runs only when that one has not
    failed. The failure that it was meant for ends the run, and is never handled. A wait's timeout
    is such a failure, and so is that of a step above the ones that a handler needs.""",
    """
    - id: draft
      agent.run: { profile: writer, prompt: Draft it. }
    - needs: [draft]{+
      join: any_failed+}
      integration.invoke:
        path: slack.post_message
        input: { channel: "#ops", text: "The draft failed: ${steps.draft.error}" }
    """,
    explains=["fixed outcome"],
)


@when(reads_a_failure)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report steps that read the error of a step which cannot have failed when they run."""
    reported: set[Step] = set()
    for read in analysis.reads:
        if read.path.segments[-1:] not in (("error",), ("status",)) or not analysis.graph.is_known:
            continue
        action, source = read.site.scope.action, read.step
        if not action or not source or not _reads_failure(analysis, read, source):
            continue
        if action.step not in reported and source in _succeeded_before(action.step):
            reported.add(action.step)
            yield _finding(read, action.step, source)
        elif action.step not in reported and _is_alarm_for_any_ending(action.step, read):
            reported.add(action.step)
            message = "under `all_done` this also runs when nothing failed, and has no `error` then"
            advice = "write `join: any_failed`, or give it a fallback with `default(…)`"
            yield ERROR_OF_SUCCESS.at(read.span, message, advice)


def _is_alarm_for_any_ending(step: Step, read: Read) -> bool:
    """Tell whether a step that always runs reads nothing of its needs but their errors."""
    tells = isinstance(step.action, IntegrationInvoke | Notify) and read.fields == ("error",)
    is_always_run = step.join == "all_done" and not _is_guarded(step)
    return tells and is_always_run and not _reports_success_too(step)


def _finding(read: Read, step: Step, failed: Step) -> Diagnostic:
    """Report a read of a failure, in a step that runs only if there was none."""
    source = quote(failed.id)
    advice = f"give {source} `onError: continue`"
    if step.join == "any_failed":
        advice = f"add {source} to `needs`"
    elif any(need.source is failed for need in step.needs):
        join = "all_done" if read.site.is_bare or _reports_success_too(step) else "any_failed"
        advice = f"add `join: {join}` here, or {advice}"
    elif not read.site.is_bare:
        advice = f"add {source} to `needs` with `join: any_failed`, or {advice}"
    if read.site.is_bare:
        message = f"this is judged only if {source} did not fail, so it never finds a failure"
        return ERROR_OF_SUCCESS.at(read.span, message, advice)
    message = f"this runs only if {source} did not fail, so it has no `{read.fields[0]}`"
    if _can_time_out(failed):
        message = f"a timeout of {source} never gets here, so this never shows it"
    return ERROR_OF_SUCCESS.at(read.span, message, advice)


def _reports_success_too(step: Step) -> bool:
    """Tell whether a step reads more of its needs than `error`, or has a fallback for it."""
    needed = {need.source for need in step.needs}
    reads = (each for each in step.action.references if each.step in needed)
    return any(each.fields != ("error",) or _has_literal_fallback(each) for each in reads)


def _has_literal_fallback(read: Read | Reference) -> bool:
    """Tell whether a read is inside a `default()` whose fallback is a literal."""
    call = read.call
    return bool(call and call.name == "default" and isinstance(call.arguments[-1], Literal))


def _picks_an_error(read: Read) -> bool:
    """Tell whether a read is in a `default` that only chooses between errors."""
    paths = paths_in(read.call) if read.call and not _has_literal_fallback(read) else ()
    return bool(paths) and all(each.segments[-1:] == ("error",) for each in paths)


def _can_time_out(step: Step) -> bool:
    """Tell whether a step waits for an event and sets `timeoutSeconds`."""
    return isinstance(step.action, WaitEvent) and "timeoutSeconds" in step.action.config


def _is_handled(analysis: Analysis, step: Step) -> bool:
    """Tell whether an edge takes a step's failure to a handler."""
    leaving = (edge for edge in analysis.graph.edges if edge.source is step)
    return any(edge.target.join in ("any_failed", "all_done") for edge in leaving)


def _reads_failure(analysis: Analysis, read: Read, source: Step) -> bool:
    """Tell whether only a failure that stops the steps after it could fill the path."""
    is_plain = read.path.root == "steps" and len(read.fields) == 1
    if not is_plain or isinstance(source.action, Unknown) or source.action.on_error != "fail":
        return False
    if read.site.is_bare:
        return _tests_for_failure(analysis, read) and _never_looks_failed(source)
    success = analysis.typer.success(source.action)
    if read.fields[0] in success.fields:
        return False
    if read.fields == ("error",) and read.expects_a_miss and _can_time_out(source):
        return not _is_handled(analysis, source)
    if read.fields == ("status",) or (read.expects_a_miss and not _picks_an_error(read)):
        return success.coverage == "complete" and (not read.call or _has_literal_fallback(read))
    # A tool may answer with an `error` of its own, which a step looks for or shows with the rest.
    action = read.site.scope.action
    if success.coverage == "complete" or not action:
        return True
    fields = {each.fields for each in action.references if each.step is source}
    return len(fields) == 1 and not _is_guarded(action.step)


def _tests_for_failure(analysis: Analysis, read: Read) -> bool:
    """Tell whether a read is a test that its step failed.

    A test that it did not fail is needless here, but does no harm.
    """
    tests = (test for each in analysis.predicates.values() for test in each.tests)
    test = next((each for each in tests if each.read is read and not each.negated), None)
    if test and read.fields == ("status",):
        return test.op == "eq" and test.value == "failed"
    return bool(test) and read.expects_a_miss


def _never_looks_failed(step: Step) -> bool:
    """Tell whether an untyped output is sure not to tell of a failure.

    `explore` judges typed ones.
    """
    action = step.action
    if isinstance(action, IntegrationInvoke):
        tool = BUILTIN.tool(action.config["path"])
        return tool is not None and tool.provider not in tool_facts().errors_in_replies
    if not isinstance(action, WaitEvent) or "timeoutSeconds" not in action.config:
        return False
    terms = (each for each in terms_in(action.match) if each.decisive and not each.negated)
    pinned = [each.comparison for each in terms if each.comparison.op == "eq"]
    event = action.config["source"]["event"] if "source" in action.config else ""
    names = [event, *(str(each.value) for each in pinned if "${" not in str(each.value))]
    return (
        event.endswith(".completed")
        or any(EVENTS_OF_SUCCESS.intersection(words(each)[-1:]) for each in names)
        or any(each.path.segments[-1:] == ("status",) and each.value != "failed" for each in pinned)
    )


def _is_guarded(step: Step) -> bool:
    """Tell whether a step has an `if`, or a guard on one of its edges."""
    return bool(step.action.condition) or any(need.when for need in step.needs)


def _succeeded_before(step: Step) -> set[Step]:
    """Return the steps whose failure would keep a step from running."""
    watched = {need.source for need in step.needs if not need.back}
    if step.join == "any_failed" and watched:
        return set.intersection(*map(_required_above, watched)) - watched
    return _required_above(step)


def _required_above(step: Step) -> set[Step]:
    """Return the steps that lead to a step along edges which only a success satisfies."""
    found: set[Step] = set()
    waiting = [step]
    while waiting:
        sources = {need.source for need in _required(waiting.pop())} - found
        found |= sources
        waiting += sources
    return found


def _required(step: Step) -> list[Need]:
    """List the forward edges whose source must succeed for a step to run."""
    needs = [need for need in step.needs if not need.back]
    return needs if step.join == "all" or (step.join == "any" and len(needs) == 1) else []
