"""Messages and records that tell of something which did not happen."""

import re
from collections.abc import Collection, Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.tool_facts import tool_facts
from tangle_lang.diagnostics.findings import Related, Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import ModelEvent, call_of, ends_of
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.findings.news import claims_in, message_of, news_of, statements_in, tone_of
from tangle_lang.explore.findings.sources import passes_a_failure
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.conditions import Comparison
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.endings import FAILURES, SUCCESSES
from tangle_lang.semantic.tree import AgentRun, Step

FALSE_REPORT = Rule(
    "false_report",
    "warning",
    "logic",
    """A message tells of a write that was skipped or failed, of a failure when all went well, or of
    what an `if` above it found to be false. Or it gives the wrong outcome of a decision or a wait.
    An `if` skips only its own step, while an edge's `when` stops all that follows. A write that
    failed and is then stored as done is reported too.""",
    """
    - id: merge
      if: { path: trigger.ready, op: truthy }
      integration.invoke:
        path: github.pulls.merge
        input: { owner: acme, repo: api, pull_number: 7 }
    - {+if: { path: steps.merge, op: exists }
      +}integration.invoke:
        path: slack.post_message
        input: { channel: "#ops", text: The change was merged. }
    """,
)

_MADE = frozenset({"created", "opened", "filed", "raised"})
_FAILS = frozenset({"fail", "failed", "failure", "error"})
_THE_RUN = "run job workflow step something it this"
_FAILURE = re.compile(
    r"(\w+)(?: (?:of|for) [^,:]+?| …)? (?:has )?failed\b(?! to)"
    r"|(?:could not|couldn't|unable to|failed to) (?:\w+ly |be )?(\w+)",
    re.IGNORECASE,
)
"""A statement of failure, with the word for what failed."""


@declare_check(rank=2)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report the first step of each route that tells of something which may not have happened."""
    told = inspection.blamed
    reported: list[Step] = []
    for step in inspection.called:
        is_told = step in told or inspection.follows(step, reported)
        if is_told or handles_failure(step):
            continue
        ways = (_undone, _untrue, _unfailed, _unsent)
        if found := next((each for way in ways for each in way(inspection, step)), None):
            reported.append(step)
            yield found


def _tells_of(inspection: Inspection, message: str, write: Effect) -> bool:
    """Tell whether a message states that a write was made, and not just what started the run."""
    if write.is_conditional or "message" in write.traits:
        return False
    subject, done = _subject_words(inspection), _past_tenses(write)
    if _affirms(message, done if write.kind == "critical" else done - subject):
        return True
    things = _names(write) - subject if "creates" in write.traits else set()
    return any(things & {*words(e)} and _affirms(e, _MADE) for e in statements_in(message))


def _affirms(message: str, facts: Collection[str]) -> bool:
    return any(each.is_affirmed for each in claims_in(message, facts))


def _names(write: Effect) -> set[str]:
    """Return the words of a write's tool or target, in the singular and without the provider."""
    return {each.removesuffix("s") for each in words(write.tool or write.target or "")[1:]}


def _past_tenses(write: Effect) -> set[str]:
    """Return the past tenses of a critical write's verbs, or else of its step's first word."""
    verbs = write.conduct.verbs | (_names(write) & tool_facts().words.commitment)
    stems = verbs if write.kind == "critical" else words(write.action.step.id)[:1]
    return {form for each in stems for form in (f"{each}d", f"{each}ed", f"{each}{each[-1]}ed")}


def _undone(inspection: Inspection, step: Step) -> Iterator[SearchFinding]:
    """Yield a finding if a step can tell of a write that was skipped or failed."""
    text = message_of(inspection, step)
    writes = (each for other in inspection.called for each in inspection.writes(other.action))
    meant = [each for each in writes if text and _tells_of(inspection, text, each)]
    writers = [each.action.step for each in meant if inspection.leads(each.action.step, step)]
    if not writers:
        yield from _premature(inspection, step, meant)
        return
    writer = writers[-1]
    telling = {each.step for each in writer.references() if each.place == "if"} | {writer}
    own = (each for each in step.action.references if not passes_a_failure(each, writer))
    if any(each.step in telling - {None} for each in own):
        return  # It says how things went, or the check of empty inputs covers it.
    done = [event for each in writers for event in ends_of(each, SUCCESSES)]
    for fate, ways in (("was skipped", ["skipped"]), ("failed", FAILURES)):
        goal = Goal(On([call_of(step.action)], after=[ends_of(writer, ways)], unless=done))
        message = f"this message tells of the work of {quote(writer.id)} even when that {fate}"
        yield from _finding(inspection, step, goal, message, writer, fate)


def _premature(inspection: Inspection, step: Step, meant: list[Effect]) -> Iterator[SearchFinding]:
    """Yield a finding if a message tells of a critical write on a branch that runs beside it."""
    for write in (each for each in meant if each.kind == "critical"):
        writer, done = write.action.step, _past_tenses(write) - _subject_words(inspection)
        if inspection.are_concurrent(writer, step) and _affirms(message_of(inspection, step), done):
            goal, name = _despite_failure(step, writer), quote(writer.id)
            message = f"this message tells of the work of {name}, but does not wait for it"
            advice = f"add {name} to its `needs`"
            yield from _finding(inspection, step, goal, message, writer, "failed", advice)


def _despite_failure(step: Step, other: Step) -> Goal:
    """Make the goal that a step is called and another fails, in either order."""
    call, failures = [call_of(step.action)], ends_of(other, FAILURES)
    return Goal(On([*call, *failures], after=[call, failures]))


def _untrue(inspection: Inspection, step: Step) -> Iterator[SearchFinding]:
    """Yield a finding if a message opens with the very value that an `if` above did not find."""
    headline = words("".join(statements_in(message_of(inspection, step))[:1]))
    opening = headline[1:] if headline[:1] in (["a"], ["an"], ["new"]) else headline
    read = {each.path for each in step.references()}
    for source in (need.source for need in step.needs if not need.back):
        test = source.action.condition
        if not isinstance(test, Comparison) or test.op not in ("eq", "contains"):
            continue
        value = words(test.value.rpartition(":")[2]) if isinstance(test.value, str) else []
        is_new = set(value).difference(words(inspection.program.name))
        if is_new and opening[: len(value)] == value and test.path not in read:
            skipped = ModelEvent("if", source.index, False)
            goal = Goal(On([call_of(step.action)], after=[[skipped]]))
            text = f"this message states what the `if` of {quote(source.id)} tests, even when false"
            advice = "give this the same `if`, or move that one into an edge's `when`"
            yield from _finding(inspection, step, goal, text, source, "was skipped", advice)


def _unfailed(inspection: Inspection, step: Step) -> Iterator[SearchFinding]:
    """Yield a finding if a step that is written as a handler tells of a failure after a success."""
    text = message_of(inspection, step).replace(" or ", " and ")  # Either of two steps failed.
    sentences = [e for e in statements_in(text) if " failed" not in e or tone_of(e) is False]
    # What failed for the reader, such as a payment, is news that the run passes on.
    found = [m for each in sentences if "your" not in words(each) for m in _FAILURE.finditer(each)]
    failed = [_stem(m[1] or m[2]) for m in found]
    sources = [need.source for need in step.needs if not need.back]
    reads = [each for each in step.references() if each.step in sources or each.place != "config"]
    is_plain = step.follows_previous and step.join == "all"
    if not failed or not sources or reads or is_plain or _follows_bad_news(inspection, step):
        return
    last = max(sources, key=lambda each: each.index)
    workers = [s for s in sources if inspection.writes_in(s) or isinstance(s.action, AgentRun)]
    is_named = any(_stem(s.id) in failed for s in workers)
    # Only a handler has a reason to list a step that another of its needs already follows.
    is_handler = step.join == "all_done" or any(inspection.leads(s, last) for s in sources)
    is_handler = is_handler and any(not m[1] or _is_own_work(inspection, m[1]) for m in found)
    if (is_named or is_handler) and _FAILS.isdisjoint(_subject_words(inspection)):
        worked = [event for each in sources for event in ends_of(each, SUCCESSES)]
        failures = [event for each in sources for event in ends_of(each, FAILURES)]
        goal = Goal(On([call_of(step.action)], after=[worked], unless=failures))
        message = "this message tells of a failure, but is sent when nothing that it needs fails"
        advice = "write `join: any_failed`"
        if any(each.action.on_error == "continue" for each in sources):
            advice = "run it only if the `status` of the step that may fail is `failed`"
        yield from _finding(inspection, step, goal, message, last, "succeeded", advice)


def _is_own_work(inspection: Inspection, word: str) -> bool:
    """Tell whether a word names the run or a part of it, and not something that it reports on."""
    program = inspection.program
    names = " ".join([_THE_RUN, program.name, *(each.id for each in program.steps)])
    return word.endswith("ing") or _stem(word) in map(_stem, words(names))


def _stem(word: str) -> str:
    """Lower-case a word, and strip a common English suffix."""
    return re.sub(r"(ing|ment|ed|e|s)$", "", word.lower())


def _follows_bad_news(inspection: Inspection, step: Step) -> bool:
    """Tell whether a handler, or a condition that holds on bad news, leads to a step."""
    above = inspection.before(step)
    conditions = (c for s in above for c in (s.action.condition, *(n.when for n in s.needs)))
    return any(map(handles_failure, above)) or any(news_of(each) is False for each in conditions)


def _subject_words(inspection: Inspection) -> set[str]:
    """Return the words for what starts a workflow: its name, triggers and the trigger's fields."""
    program = inspection.program
    fields = [each.path.segments for each in program.references() if each.path.root == "trigger"]
    text = f"{program.name} {[each.config for each in program.on]} {fields}"
    return {each.removesuffix("s") for each in words(text)}


def _unsent(inspection: Inspection, step: Step) -> Iterator[SearchFinding]:
    """Yield a finding if state records a write that failed, and keeps later runs from it."""
    if not _uses_state(inspection, step, "write"):
        return
    others = (s for s in inspection.called if not (inspection.leads(step, s) or handles_failure(s)))
    writers = [each for each in others if inspection.writes_in(each)]
    writers = [each for each in writers if inspection.leads(each, step)] or writers
    if len(writers) != 1 or inspection.writes_in(step):
        return  # The record may be about the other write.
    (writer,) = writers
    gates = {each.step for each in writer.references() if each.place != "config"}
    read = {each.step for each in step.action.references if each.place == "config"}
    if is_beside := inspection.are_concurrent(writer, step):
        gates &= read  # Or else it may keep a record of something else.
    if writer not in read and any(each and _uses_state(inspection, each, "read") for each in gates):
        goal = _despite_failure(step, writer)
        advice = f"add {quote(writer.id)} to its `needs`" if is_beside else None
        message = f"this stores the work of {quote(writer.id)} as done even when that failed"
        yield from _finding(inspection, step, goal, message, writer, "failed", advice)


def _uses_state(inspection: Inspection, step: Step, kind: str) -> bool:
    """Tell whether a step has this kind of effect on the state, other than a removal."""
    effects = inspection.analysis.effects_of(step.action)
    return any(e.via == "state" and e.kind == kind and "removal" not in e.traits for e in effects)


def _finding(
    inspection: Inspection,
    step: Step,
    goal: Goal,
    message: str,
    source: Step,
    fate: str,
    advice: str | None = None,
) -> Iterator[SearchFinding]:
    """Yield a finding if a run meets the goal. By default, the help is to test the source."""
    if witness := inspection.example(goal):
        output = Path("steps", (source.id,))
        test = f"`{output}` exists" if fate != "failed" else f"`{output}.status` is not `failed`"
        found = FALSE_REPORT.at(
            inspection.kind_of(step.action),
            message,
            advice or f"run this only if {test}",
            related=[Related(inspection.source_map.step(source), f"this {fate}")],
        )
        yield SearchFinding(step, found, witness)
