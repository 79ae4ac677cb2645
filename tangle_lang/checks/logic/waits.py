"""Waits for events."""

from collections.abc import Iterator

from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.outline import Action
from tangle_lang.syntax.nodes import Mapping, key_at

NO_HOOK = Rule(
    "wait_without_webhook",
    "error",
    "schema",
    """A `wait.event` with no `source` waits on the workflow's own hook, which exists only if the
    workflow has a `webhook` trigger.""",
    """
    on:
      - schedule: { cron: "0 9 * * *", timezone: UTC }{+
      - webhook: {}+}
    do:
      - wait.event:
          match: { path: trigger.job, op: eq, value: "${state.job}" }
    """,
)
UNCORRELATED = Rule(
    "uncorrelated_wait",
    "warning",
    "logic",
    """A `wait.event` matches on nothing that belongs to this run. When two runs are parked, a
    delivery meant for one resumes the other.""",
    """
    - wait.event:
        source: { provider: stripe, event: invoice.paid }{+
        match: { path: trigger.payload.id, op: eq, value: "${trigger.invoice}" }+}
    """,
)
FIXED_MATCH = Rule(
    "fixed_hook_match",
    "hint",
    "logic",
    """A wait on the workflow's own hook matches fixed values only. That is right only while one
    run is parked at a time.""",
    """
    - wait.event:
        match: { path: trigger.job, op: eq, value: [-nightly-]{+"${trigger.job}"+} }
    """,
)
UNDOCUMENTED_KIND = Rule(
    "undocumented_kind",
    "hint",
    "schema",
    """The platform names `line.send` but does not document its keys, so they are not checked.""",
    """
    - [-line.send: { text: Deployed }-]{+wait.timer: { seconds: 1 }+}
    """,
)


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for wait in analysis.actions("wait.event"):
        if wait.parent or not isinstance(wait.config, Mapping):
            continue
        kinds = {trigger.kind for trigger in analysis.outline.triggers}
        has_source = wait.config.get("source") or not analysis.is_sound(wait, "source")
        if not has_source and not kinds & {"webhook", ""}:
            message = "this waits on the workflow's own hook, but there is no `webhook` trigger"
            advice = "add `webhook: {}` to `on`, or give a `source`"
            yield NO_HOOK.at(wait.key.span, message, advice)
        elif not wait.broken:
            yield from _uncorrelated(analysis, wait)
    for action in analysis.actions("line.send"):
        message = "the keys of `line.send` are not documented, so they are not checked"
        advice = "confirm them with `tangle workflows validate`"
        yield UNDOCUMENTED_KIND.at(action.key.span, message, advice)


def _uncorrelated(analysis: Analysis, wait: Action) -> Iterator[Diagnostic]:
    if not any(site.keys[0] == "match" for site in analysis.templates_of(wait)):
        match = key_at(wait.config, ("match",))
        # The reference itself matches a hook's delivery on a fixed value.
        rule = FIXED_MATCH if match and not wait.config.get("source") else UNCORRELATED
        yield rule.at(
            (match or wait.key).span,
            "this matches no value of this run, so it can take another run's delivery",
            'compare an id in the delivery with one of this run: `value: "${steps.<id>.…}"`',
        )
