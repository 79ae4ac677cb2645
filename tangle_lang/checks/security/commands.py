"""Critical writes that anyone can start with a comment."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import starts_on_a_comment, when
from tangle_lang.diagnostics.findings import Diagnostic, Related, Rule
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import Effect, outside_writes
from tangle_lang.semantic.facts import conditions_before, lists_values
from tangle_lang.semantic.hub_uses import span_of
from tangle_lang.semantic.sites import Read, Test
from tangle_lang.semantic.tree import Action, IntegrationInvoke, Listener, Notify, Trigger

OPEN_COMMAND = Rule(
    "anyone_can_command",
    "warning",
    "security",
    """A comment on GitHub starts a merge, a payment, a deployment or a release, and nothing checks
    who wrote it. `issue.author_association` is of whoever opened the issue, and a test under `any`
    can be passed by. A decision before the write counts as a check, and so does a step that is
    given the commenter. If only your own people can comment, set `trusted = true` on the event's
    entry of `[[payloads]]` in `tangle-lang.toml`.""",
    """
    on:
      provider_event:
        connection: github
        event: pull_request_review_comment
        actions: [created]
        when:
          all:
            - { path: trigger.payload.comment.body, op: eq, value: /merge }{+
            - { path: trigger.payload.comment.author_association, op: in, value: [OWNER, MEMBER] }+}
    do:
      - integration.invoke:
          path: github.pulls.merge
          input:
            owner: ${trigger.payload.repository.owner.login}
            repo: ${trigger.payload.repository.name}
            pull_number: ${trigger.payload.pull_request.number}
    """,
)

_TEST = "{ path: trigger.payload.comment.author_association, op: in, value: [OWNER, MEMBER] }"
_COMMENTER = (
    ("payload", "sender"),
    ("payload", "comment", "user"),
    ("payload", "comment", "author_association"),
)


@when(starts_on_a_comment)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a trigger by which any commenter starts a commitment."""
    for trigger in (each for each in analysis.program.on if _is_open(analysis, each)):
        if write := next(_unchecked_commitments(analysis), None):
            what = f"calls {quote(write.tool)}" if write.tool else write.text
            yield OPEN_COMMAND.at(
                analysis.source_map.span(trigger, "when" if trigger.when else "event"),
                f"anyone who can comment starts a step that {what}",
                f"make the trigger's `when` an `all` that has `{_TEST}`",
                related=[Related(span_of(analysis, write), "the write")],
            )


def _is_open(analysis: Analysis, trigger: Trigger) -> bool:
    """Tell whether a trigger fires for comments, whoever writes them."""
    is_comment = trigger.provider == "github" and (trigger.event or "").endswith("_comment")
    is_trusted = {("github", trigger.event), ("github", None)} & {*analysis.environment.trusted}
    if not is_comment or is_trusted or not trigger.enabled:
        return False
    condition = analysis.filter_of(trigger)
    if not condition:
        return True
    return not (
        lists_values(condition, _reads_commenter) or any(map(_bars_strangers, condition.tests))
    )


def _bars_strangers(test: Test) -> bool:
    """Tell whether a test requires a private repository, or rules out the standing `NONE`."""
    field, values = test.read.path.segments[1:], [each for each, _ in test.operands]
    if field == ("repository", "private"):
        is_required = test.op == "truthy" or (test.op, test.value) == ("eq", True)
        return test.decisive and is_required and not test.negated
    excludes = test.op in ("eq", "in") if test.negated else test.op == "neq"
    is_standing = field == ("comment", "author_association")
    return test.decisive and is_standing and excludes and "NONE" in values


def _unchecked_commitments(analysis: Analysis) -> Iterator[Effect]:
    """Yield the writes that commit to something, with no check of the commenter before them."""
    for action in analysis.program.actions:
        for write in outside_writes(action, analysis.environment):
            if "commitment" in write.traits and not _is_checked(analysis, action):
                yield write


def _is_checked(analysis: Analysis, action: Action) -> bool:
    """Tell whether a person, a condition or a step may stop an action for its commenter."""
    earlier = [each for each in analysis.program.steps if analysis.graph.leads(each, action.step)]
    if any(isinstance(each.action, Listener) for each in earlier):
        return True
    if any(lists_values(each, _reads_commenter) for each in conditions_before(analysis, action)):
        return True
    told = {read.site.scope.action for read in analysis.reads if _reads_commenter(read)}
    return any(
        each.step in (*earlier, action.step) and _may_check(analysis, each)
        for each in filter(None, told)
    )


def _may_check(analysis: Analysis, action: Action) -> bool:
    """Tell whether an action may judge what it is given, and does not just write it somewhere."""
    is_call = isinstance(action, IntegrationInvoke | Notify)
    return not is_call or not any(each.traits for each in analysis.effects_of(action))


def _reads_commenter(read: Read) -> bool:
    """Tell whether a path reads who commented, or an object that holds that."""
    segments = read.path.segments
    is_who = any(segments[: len(each)] == each[: len(segments)] for each in _COMMENTER)
    return read.path.root == "trigger" and is_who and segments[-1:] != ("type",)
