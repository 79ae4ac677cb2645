"""A decision's options, and the ways in which it is answered."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.wording import listing, quote
from tangle_lang.checks.aliases import used_at, used_in
from tangle_lang.checks.data.comparisons import missing_comma
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.suggestions import not_one_of
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import Action, Decision, is_known

if TYPE_CHECKING:
    from tangle_lang.model.configs import DecisionConfig

INVALID_OPTION = Rule(
    "invalid_option",
    "error",
    "schema",
    """A decision's `default`, or a value in its `answer.map`, is not one of its `options`. Or an
    option that is asked on a `line` cannot be texted back: each is 1 to 32 of `a-z`, `0-9`, `_` and
    `-`. An option that is offered twice is a warning.""",
    """
    - decision:
        title: Ship it?
        options: [ship, hold]
        timeout: 24h
        onTimeout: default
        default: [-wait-]{+hold+}
    """,
)
REPEATED_OPTION = INVALID_OPTION.with_severity("warning").formerly("repeated_option")
INVALID_LINE_OPTION = INVALID_OPTION.formerly("invalid_line_option")
NOT_AN_OPTION = INVALID_OPTION.formerly("not_an_option")
UNTIED_ANSWER = Rule(
    "untied_answer",
    "error",
    "schema",
    """A decision's `resolve.match` does not use `${trigger.transport.handle.…}`, so an answer to
    any other message would settle it.""",
    """
    - decision:
        title: Ship it?
        options: [ship, hold]
        notify:
          - path: slack.post_message
            input: { channel: "#ops", text: "${decision.title}" }
            handle: { ts: ts }
        resolve:
          provider: slack
          event: slack.reaction_added
          match:
            path: trigger.payload.item.ts
            [-op: exists-]{+op: eq
            value: "${trigger.transport.handle.ts}"+}
          answer: { from: trigger.payload.reaction, map: { rocket: ship, x: hold } }
          actor: trigger.payload.user
          approvers: [U01]
    """,
)

_ANSWERS = ("resolve", "answer", "map")
_TEXTABLE = lazy_pattern(r"[a-z0-9][a-z0-9_-]{0,31}")


@when(Decision)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report faults in each decision's options, its default and its `resolve`."""
    for decision, config in analysis.configs_of(Decision):
        options = analysis.source_map.place_each(decision, config["options"], "options")
        if not any("${" in option for option in config["options"]):
            yield from used_in(analysis, decision.path, _options(decision, options))
            if len(options) == len(config["options"]) > 1:
                yield from _choices(analysis, decision, config)
        if "resolve" in config:
            yield from _swapped(analysis, decision, config)
            approvers = analysis.source_map[decision].config.elements("resolve", "approvers")
            yield from filter(None, map(missing_comma, approvers))
        yield from _match(analysis, decision)


def _options(decision: Action, options: list[Placed]) -> Iterator[Diagnostic]:
    """Report options that repeat, or that cannot be texted back on a line."""
    by_line = "line" in decision.config
    seen: dict[str, Placed] = {}
    for option in options:
        first = seen.setdefault(option.value, option)
        if by_line and not _TEXTABLE.fullmatch(option.value):
            message = f"{quote(option.value)} cannot be texted back on a line"
            advice = "use up to 32 of `a-z`, `0-9`, `_` and `-`, starting with a letter or digit"
            yield INVALID_LINE_OPTION.at(option.span, message, advice)
        elif first is not option:
            yield (INVALID_LINE_OPTION if by_line else REPEATED_OPTION).at(
                option.span,
                f"{quote(option.value)} is already an option",
                "remove one",
                related=[Related(first.span, "first given here")],
            )


def _choices(
    analysis: Analysis, decision: Action, config: "DecisionConfig"
) -> Iterator[Diagnostic]:
    """Report a `default` or a mapped answer that is not one of the decision's options."""
    options = config["options"]
    answers = config["resolve"]["answer"].get("map", {}) if "resolve" in config else {}
    mapped = [((*_ANSWERS, key), each) for key, each in answers.items()]
    for keys, chosen in [(("default",), config.get("default")), *mapped]:
        choice = analysis.source_map.place(decision, chosen, *keys)
        if choice and choice.value not in options and "${" not in choice.value:
            message = f"{quote(choice.value)} is not one of this decision's options"
            advice = f"write {listing(options, 'or')}"
            finding = not_one_of(NOT_AN_OPTION, choice, message, options, advice)
            yield used_at(analysis, (*decision.path, decision.kind, *keys), finding)


def _swapped(
    analysis: Analysis, decision: Action, config: "DecisionConfig"
) -> Iterator[Diagnostic]:
    """Report an `answer.map` that takes a yes for the refusal, and a no for the approval."""
    from tangle_lang.semantic.options import swapped_answers

    answers = config["resolve"]["answer"].get("map", {})
    if swapped := swapped_answers(answers, config["title"]):
        yes, no = (f"{quote(each)} chooses {quote(answers[each])}" for each in swapped)
        span, other = (analysis.source_map.span(decision, *_ANSWERS, each) for each in swapped)
        yield rule_named("contradicts_itself").at(
            span, f"{yes}, and {no}", "swap the two", related=[Related(other, "the other answer")]
        )


def _match(analysis: Analysis, decision: Action) -> Iterator[Diagnostic]:
    """Report a `resolve.match` that does not tie the answer to the posted message."""
    match = analysis.predicates.get((*decision.path, decision.kind, *Decision.match_at))
    if not match or not is_known(match.condition):
        return
    sites = [site for site in analysis.templates_of(decision) if site.scope.has_handle]
    if any(hole.fault for site in sites for hole in site.holes):
        return
    paths = [read.path for site in sites for read in site.reads]
    if not any(path.prefix(2) == "trigger.transport.handle" for path in paths):
        message = "this does not tie the answer to the posted message"
        advice = 'compare a field of the event with `value: "${trigger.transport.handle.<name>}"`'
        yield UNTIED_ANSWER.at(
            analysis.source_map.key(decision, *Decision.match_at), message, advice
        )
