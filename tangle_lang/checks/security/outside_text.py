"""Outside text where it can do harm."""

from collections.abc import Iterator

from tangle_lang.base.source import dotted
from tangle_lang.base.wording import quote
from tangle_lang.checks.expression.grammar import is_javascript
from tangle_lang.checks.preconditions import has_computed_url, has_source, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import tool_writes
from tangle_lang.semantic.facts import conditions_before, lists_values, subject_of
from tangle_lang.semantic.sites import Read, Site
from tangle_lang.semantic.taint import Route, Taint
from tangle_lang.semantic.tree import (
    Action,
    AgentRun,
    Decision,
    IntegrationInvoke,
    Notify,
    ScriptRun,
    WorkflowRun,
)

CODE_INJECTION = Rule(
    "expression_in_script",
    "warning",
    "security",
    """An expression stands in a script's `source`, so its value becomes code that runs with the
    step's connections. One quote in it is enough. Pass it through `input`.""",
    """
    - script.run:{+
        input: { name: "${trigger.name}" }+}
        source: |
          export default (input) => ({ hello: [-"${trigger.name}"-]{+input.name+} });
    """,
)
TEXT_REACHES_PUSH = Rule(
    "outside_text_with_push",
    "warning",
    "security",
    """Text or code from outside reaches an agent that has `push: true`. Instructions planted in it
    can write to the repository. Senders count as trusted when the trigger's `when`, the step's
    `if` or a guard before it lists them, by `login` or by `author_association`. A label is not
    enough: the text can be edited later.""",
    """
    on:
      provider_event:
        connection: github
        event: issues{+
        when: { path: trigger.payload.issue.author_association, op: in, value: [OWNER, MEMBER] }+}
    do:
      - agent.run:
          profile: builder
          source: { repo: example/shop, push: true }
          prompt: "Implement this: ${trigger.payload.issue.body}"
    """,
)
OUTSIDE_TARGET = Rule(
    "outside_data_picks_target",
    "warning",
    "security",
    """Outside data chooses a workflow, a repository, a tool or a recipient. Whoever supplies it
    decides where the owner's authority is used. Write the target out, or have an `if` list the
    allowed values with `eq` or `in`. If the sender is your own, set `trusted = true` on its entry
    of `[[payloads]]` in `tangle-lang.toml`. If a script stands between, it may check the data or
    only look it up, so this is a hint.""",
    """
    - workflow.run: { workflow: "${trigger.next}" }{+
      if: { path: trigger.next, op: in, value: [wf_build, wf_deploy] }+}
    """,
)

_TRUST = "if the hook's callers are your own, mark it `trusted` in `tangle-lang.toml`"
_TARGETS = {
    (WorkflowRun.kind, "workflow"): "the workflow to run",
    (AgentRun.kind, "source.repo"): "the repository to clone",
    (Decision.kind, "line.member"): "who is asked",
    (Decision.kind, "line.id"): "the line that asks",
    (IntegrationInvoke.kind, "path"): "the tool to call",
    (Notify.kind, "url"): "where this posts",
}
_TARGET_INPUTS = dict.fromkeys(["owner", "repo"], "the repository") | dict.fromkeys(
    ["to", "cc", "bcc", "channel", "channels", "recipient", "recipients", "chat_id"],
    "the recipient",
)


@when(has_source, has_computed_url, WorkflowRun, Decision, IntegrationInvoke)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    taint = Taint(analysis)
    for action in analysis.program.actions:
        sites = analysis.templates_of(action)
        if isinstance(action, AgentRun) and action.pushes:
            yield from _push(analysis, taint, action, sites)
        for site in sites:
            if site.is_script:
                yield from _code(taint, site)
            elif target := _target(action, site):
                yield from _chosen(analysis, taint, action, site, target)


def _code(taint: Taint, site: Site) -> Iterator[Diagnostic]:
    reads = {read.offset: read for read in reversed(site.reads)}
    for hole in site.holes:
        read = reads.get(hole.inner)
        if read and read.path.root in site.scope.roots and not is_javascript(site, hole):
            route = taint.route_to(read)
            whose = "outside text" if route else "this value"
            yield CODE_INJECTION.at(
                site.span((hole.start, hole.end)),
                f"{whose} is pasted into the script and runs as code",
                "pass it in `input`, and read it from the function's argument",
                related=_shown(route) if route else [],
            )


def _push(
    analysis: Analysis, taint: Taint, agent: Action, sites: list[Site]
) -> Iterator[Diagnostic]:
    reads = [read for site in sites if site.keys[0] != "source" for read in site.reads]
    routes = sorted(filter(None, map(taint.route_to, reads)), key=lambda route: len(route.reads))
    push = analysis.source_map.value(agent, "source", "push") or analysis.source_map[agent].key
    grant = Related(push.span, "the agent may push")
    advice = "limit the trigger to trusted senders with `when`, or drop `push` and post a patch"
    checkouts = [read for site in sites if site.keys == ("source", "pr") for read in site.reads]
    if routes:
        message = "outside text reaches an agent that can push to the repository"
        related = [*_shown(routes[0]), grant]
        if routes[0].authenticated:
            advice = f"drop `push` and post a patch; {_TRUST}"
        yield TEXT_REACHES_PUSH.at(routes[0].reads[-1].span, message, advice, related=related)
    elif checkouts and checkouts[0].path.root == "trigger" and taint.anyone_starts(agent):
        message = "an agent that can push to the repository runs on anyone's pull request"
        yield TEXT_REACHES_PUSH.at(checkouts[0].span, message, advice, related=[grant])


def _target(action: Action, site: Site) -> str | None:
    keys = site.keys
    if action.is_written_as(IntegrationInvoke) and len(keys) > 1 and keys[0] == "input":
        target = _TARGET_INPUTS.get(str(keys[1]))
        return target if target and tool_writes(action.setting("path") or "") else None
    return _TARGETS.get((action.kind, dotted(keys)))


def _chosen(
    analysis: Analysis, taint: Taint, action: Action, site: Site, target: str
) -> Iterator[Diagnostic]:
    for read in site.reads:
        route = taint.route_to(read)
        # A URL's host is fixed, so a caller who holds the hook's token gains little by its path.
        if not route or (route.authenticated and action.is_written_as(Notify)):
            continue
        if not _is_listed(analysis, action, read) and not _clones_the_fork(action, read):
            message = f"outside data chooses {target}"
            advice = "write it out, or list the allowed values in an `if` with `op: in`"
            if route.authenticated:
                advice += f"; {_TRUST}"
            finding = OUTSIDE_TARGET.at(read.span, message, advice, related=_shown(route))
            sources = (each.step.action for each in route.reads if each.step)
            is_proved = not any(isinstance(each, ScriptRun) for each in sources)
            yield finding if is_proved else finding._replace(severity="hint")
            return


def _clones_the_fork(action: Action, read: Read) -> bool:
    """Reading a pull request's own repository gives its author no more than `source.pr` does."""
    is_fork = read.path.segments[2:4] == ("head", "repo") or "head_repository" in read.path.segments
    return is_fork and isinstance(action, AgentRun) and not action.pushes


def _is_listed(analysis: Analysis, action: Action, read: Read) -> bool:
    return any(
        lists_values(condition, lambda tested: subject_of(tested) == subject_of(read))
        for condition in conditions_before(analysis, action)
    )


def _shown(route: Route) -> list[Related]:
    """Mark the reads before the last one, which the finding itself marks."""
    notes: list[Related] = []
    for read in route.reads[:-1]:
        words = "it passes into" if notes else "outside text enters"
        notes.append(Related(read.span, f"{words} {_reader(read)}"))
    return notes


def _reader(read: Read) -> str:
    action = read.site.scope.action
    return quote(action.step.id) if action else "here"
