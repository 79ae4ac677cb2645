"""Credentials in the file, and outside text where it can do harm."""

from collections.abc import Iterator

from tangle_lang.base.redaction import SIGNING_SECRET, secrets_in
from tangle_lang.base.source import dotted
from tangle_lang.base.wording import quote
from tangle_lang.checks.expression.grammar import is_javascript
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import pushes, tool_writes
from tangle_lang.semantic.facts import conditions_before, lists_values, subject_of
from tangle_lang.semantic.old_sites import Read, Site
from tangle_lang.semantic.outline import Action
from tangle_lang.semantic.taint import Route, Taint

CREDENTIAL = Rule(
    "credential_in_file",
    "warning",
    "security",
    """A token or key is written in the workflow. Everyone who can read the workflow can read it, in
    every revision, so revoke it. Output never repeats it.""",
    """
    - agent.run:
        profile: builder
        prompt: Build it.
        [-env: { AWS_ACCESS_KEY_ID: AKIAIOSFODNN7EXAMPLE }-]{+connections: [aws]+}
    """,
)
SIGNING_SECRET_IN_FILE = Rule(
    "signing_secret_in_file",
    "error",
    "security",
    """A signing key's value, `whsec_…`, is written in the workflow, which the platform refuses.
    Rotate the key. Only the receiver needs the value; the workflow names the key's id.""",
    """
    - notify:
        url: https://example.com/hook
        [-payload: { key: whsec_example123 }-]{+secret: wns_billing+}
    """,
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
    allowed values with `eq` or `in`.""",
    """
    - workflow.run: { workflow: "${trigger.next}" }{+
      if: { path: trigger.next, op: in, value: [wf_build, wf_deploy] }+}
    """,
)

_TARGETS = {
    ("workflow.run", "workflow"): "the workflow to run",
    ("agent.run", "source.repo"): "the repository to clone",
    ("decision", "line.member"): "who is asked",
    ("decision", "line.id"): "the line that asks",
    ("integration.invoke", "path"): "the tool to call",
    ("notify", "url"): "where this posts",
}
_TARGET_INPUTS = dict.fromkeys(["owner", "repo"], "the repository") | dict.fromkeys(
    ["to", "cc", "bcc", "channel", "channels", "recipient", "recipients", "chat_id"],
    "the recipient",
)
_SINKS = ("workflow.run", "decision", "integration.invoke", "script.run")


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    yield from _credentials(analysis)
    exposed = [action for action in analysis.outline.actions if _is_exposed(analysis, action)]
    if not exposed:
        return
    taint = Taint(analysis)
    for action in exposed:
        sites = analysis.templates_of(action)
        if pushes(action.kind, action.config.value):
            yield from _push(taint, action, sites)
        for site in sites:
            if site.is_script:
                yield from _code(taint, site)
            elif target := _target(action, site):
                yield from _chosen(analysis, taint, action, site, target)


def _is_exposed(analysis: Analysis, action: Action) -> bool:
    """A quick test, so that most workflows are spared the tracking."""
    if action.kind in _SINKS:
        return bool(analysis.templates_of(action))
    if action.kind == "notify":
        return analysis.template_at(action, "url") is not None
    return action.config.get("source") is not None


def _credentials(analysis: Analysis) -> Iterator[Diagnostic]:
    reported = [
        each.span for each in analysis.validation.diagnostics if each.code == "invalid_value"
    ]
    for name, span in secrets_in(analysis.source.text):
        if name != SIGNING_SECRET:
            advice = "revoke it, and grant access with `connections`"
            message = f"this {name} is kept in every revision of the workflow"
            yield CREDENTIAL.at(span, message, advice)
        elif not any(start <= span[0] < end for start, end in reported):
            message = "this is a signing key's secret value"
            advice = "rotate the key, and name its `wns_…` id"
            yield SIGNING_SECRET_IN_FILE.at(span, message, advice)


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


def _push(taint: Taint, agent: Action, sites: list[Site]) -> Iterator[Diagnostic]:
    reads = [read for site in sites if site.keys[0] != "source" for read in site.reads]
    routes = sorted(filter(None, map(taint.route_to, reads)), key=lambda route: len(route.reads))
    push = agent.config.find("source", "push") or agent.key
    grant = Related(push.span, "the agent may push")
    advice = "limit the trigger to trusted senders with `when`, or drop `push` and post a patch"
    checkouts = [read for site in sites if site.keys == ("source", "pr") for read in site.reads]
    if routes:
        message = "outside text reaches an agent that can push to the repository"
        related = [*_shown(routes[0]), grant]
        if routes[0].authenticated:
            advice = (
                "drop `push` and post a patch, or ignore this if the hook's callers relay no text"
            )
        yield TEXT_REACHES_PUSH.at(routes[0].reads[-1].span, message, advice, related=related)
    elif checkouts and checkouts[0].path.root == "trigger" and taint.anyone_starts(agent):
        message = "an agent that can push to the repository runs on anyone's pull request"
        yield TEXT_REACHES_PUSH.at(checkouts[0].span, message, advice, related=[grant])


def _target(action: Action, site: Site) -> str | None:
    keys = site.keys
    if action.kind == "integration.invoke" and keys[0] == "input" and len(keys) > 1:
        target = _TARGET_INPUTS.get(str(keys[1]))
        return target if target and tool_writes(action.setting("path") or "") else None
    return _TARGETS.get((action.kind, dotted(keys)))


def _chosen(
    analysis: Analysis, taint: Taint, action: Action, site: Site, target: str
) -> Iterator[Diagnostic]:
    for read in site.reads:
        route = taint.route_to(read)
        # A URL's host is fixed, so a caller who holds the hook's token gains little by its path.
        if not route or (route.authenticated and action.kind == "notify"):
            continue
        if not _is_listed(analysis, action, read):
            message = f"outside data chooses {target}"
            advice = "write it out, or list the allowed values in an `if` with `op: in`"
            yield OUTSIDE_TARGET.at(read.span, message, advice, related=_shown(route))
            return


def _is_listed(analysis: Analysis, action: Action, read: Read) -> bool:
    return any(
        lists_values(condition, lambda tested: subject_of(tested) == subject_of(read))
        for condition in conditions_before(analysis, action)
    )


def _shown(route: Route) -> list[Related]:
    """The reads before the last one, which the finding itself marks."""
    notes: list[Related] = []
    for read in route.reads[:-1]:
        words = "it passes into" if notes else "outside text enters"
        notes.append(Related(read.span, f"{words} {_reader(read)}"))
    return notes


def _reader(read: Read) -> str:
    action = read.site.scope.action
    return quote(action.step.id) if action else "here"
