"""Steps whose work is thrown away: nothing waits for them, or reads their latest result."""

import json
from collections.abc import Iterator
from itertools import pairwise

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.diagnostics.findings import Rule
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.explore.events import call_of, ends_of
from tangle_lang.explore.findings.inspection import Inspection, SearchFinding, handles_failure
from tangle_lang.explore.goals import Goal, On
from tangle_lang.expressions.tree import Path
from tangle_lang.runtime.engine.scheduler import is_pause
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import AgentRun, IntegrationInvoke, Parallel, Step, WaitTimer

UNUSED_RESULT = Rule(
    "unused_result",
    "warning",
    "logic",
    """A step changes nothing. No step waits for a timer, a wait, a decision or a read, or none
    reads a query's result or an inference agent's answer. Or a loop revises a text, and a step
    takes that of one fixed round from `history`. The last step is exempt: it ends the run.""",
    """
    - id: draft
      agent.run: { profile: writer, prompt: Write the notice. }
    - id: embargo
      wait.timer: { seconds: 3600 }
    - needs: [[-draft-]{+embargo+}]
      notify: { url: "https://example.com/notices", secret: wns_notices }
    """,
)

_QUERIES = frozenset({"list", "search", "query"})
"""Unlike a `get`, such a call is no check that something exists."""
_OF_A_ROUND = frozenset({"first", "original", "originally", "initial", "second", "earliest"})


@declare_check(rank=3)
def check(inspection: Inspection) -> Iterator[SearchFinding]:
    """Report the steps that change nothing, and reads that pass over a loop's later rounds."""
    for read in inspection.analysis.reads:
        yield from _fixed_round(inspection, read)
    if inspection.problems or inspection.blamed:
        return  # A wrong read or edge that is reported already may be the cause.
    for step in inspection.called:
        if step is not inspection.program.steps[-1] and not _is_read(inspection, step):
            yield from _idle(inspection, step)
        elif isinstance(step.action, Parallel):
            yield from _passed_over(inspection, step)


def _is_read(inspection: Inspection, step: Step) -> bool:
    """Tell whether anything reads a step's output, or all outputs at once."""
    return any(
        each.step is step or (each.path.root in ("steps", "history") and not each.step)
        for each in inspection.program.references()
    )


def _idle(inspection: Inspection, step: Step) -> Iterator[SearchFinding]:
    """Yield a finding if a step that nothing reads has no other use either."""
    action, name = step.action, quote(step.id)
    later = [s for s in inspection.called if s.index > step.index and not handles_failure(s)]
    if not any(map(inspection.writes_in, later)) or inspection.writes_in(step):
        return
    followers = [edge.target for edge in inspection.analysis.graph.edges if edge.source is step]
    if not is_pause(action) and any(handles_failure(s) and len(s.needs) == 1 for s in followers):
        return  # It is a probe: what counts is whether it fails.
    is_awaited = any(not (isinstance(action, WaitTimer) and handles_failure(s)) for s in followers)
    if isinstance(action, AgentRun) and action.topology == "inference":
        message = f"nothing reads the answer of {name}"
        advice = f"read `${{{Path('steps', (step.id, 'text'))}}}` where it is meant, or remove this"
    elif isinstance(action, IntegrationInvoke) and _QUERIES & set(words(action.config["path"])):
        message = f"nothing reads what {name} finds"
        advice = f"read `{Path('steps', (step.id,))}` where it is meant, or remove this"
    elif not is_awaited and (is_pause(action) or isinstance(action, IntegrationInvoke)):
        message = f"no step waits for {name}, so it holds nothing back"
        advice = (
            f"add it to the `needs` of the step that should follow, such as {quote(later[0].id)}"
        )
    else:
        return
    yield SearchFinding(step, UNUSED_RESULT.at(inspection.kind_of(action), message, advice))


def _passed_over(inspection: Inspection, step: Step) -> Iterator[SearchFinding]:
    """Yield a finding if one text quotes a branch's answer twice, and nothing reads another's."""
    reads = [
        e for e in inspection.analysis.reads if e.step is step and e.fields[2:3] != ("status",)
    ]
    indices = {each.fields[1] if each.fields[1:] else None for each in reads}
    branches = enumerate(step.action.children)
    agents = (at for at, e in branches if isinstance(e, AgentRun) and not inspection.writes(e))
    unread = next((at for at in agents if at not in indices), None)
    twice = (b for a, b in pairwise(reads) if a.site is b.site and a.path == b.path)
    if unread is not None and None not in indices and (read := next(twice, None)):
        message = f"this reads branch {read.fields[1]} again, and nothing reads branch {unread}"
        yield SearchFinding(step, UNUSED_RESULT.at(read.span, message, f"read branch {unread}"))


def _fixed_round(inspection: Inspection, read: Read) -> Iterator[SearchFinding]:
    """Yield a finding if a step takes an agent's text of one round, though it has a later one."""
    source, action, visit = read.step, read.site.scope.action, read.path.segments[1:2]
    if read.path.root != "history" or not (source and action and visit and type(visit[0]) is int):
        return
    if not isinstance(source.action, AgentRun) or not inspection.leads(source, action.step):
        return
    versions = {each.path.segments[:2] for each in action.references if each.step is source}
    if len(versions) > 1 or not _OF_A_ROUND.isdisjoint(words(json.dumps(action.config))):
        return  # It compares rounds, or says which one it means.
    answers = [On(ends_of(source, ["output"]))] * (min(visit[0], 2) + 2)
    if witness := inspection.example(Goal(*answers, On([call_of(action)]))):
        found = UNUSED_RESULT.at(
            read.span,
            f"this is always round {visit[0] + 1} of {quote(source.id)}, even after it is revised",
            f"read `{Path('steps', (source.id, *read.fields))}`, which is the latest",
        )
        yield SearchFinding(action.step, found, witness)
