"""Calls that use the number of an issue or a pull request on another repository than its own."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.checks.catalog.expressions import MISMATCHED_INPUT
from tangle_lang.checks.preconditions import may_mix_repositories, when
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import Effect
from tangle_lang.semantic.event_fields import event_field
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Action, IntegrationInvoke, ProviderEvent

_OF_THE_EVENT = (
    "`${trigger.payload.repository.owner.login}` and `${trigger.payload.repository.name}`"
)


@when(may_mix_repositories)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a call on one repository with a number, or an owner, that belongs to another."""
    found = list(_findings(analysis))
    # One trigger with no `repo` is one fault, however many calls it misleads.
    yield from {each.message: each for each in reversed(found)}.values()


def _findings(analysis: Analysis) -> Iterator[Diagnostic]:
    """Yield a finding for each call."""
    for action in analysis.actions(IntegrationInvoke):
        for call in analysis.effects_of(action):
            number = _input(analysis, action, "issue_number") or _input(
                analysis, action, "pull_number"
            )
            if number and (target := _repository(call)):
                yield from _foreign_number(analysis, call, number, target)
            yield from _person_as_owner(analysis, action)


def _input(analysis: Analysis, action: Action, *keys: str) -> Read | None:
    """Return the path that alone fills an input."""
    site = analysis.template_at(action, "input", *keys)
    return site.reads[0] if site and site.is_one_expression and len(site.reads) == 1 else None


def _repository(call: Effect) -> str | None:
    """Return the `owner/name` that a call of GitHub spells out."""
    name = "/".join(str(call.inputs.get(key, "${")) for key in ("owner", "repo")).lower()
    is_plain = "${" not in name and name.count("/") == 1
    return name if is_plain and (call.tool or "").startswith("github.") else None


def _foreign_number(
    analysis: Analysis, call: Effect, number: Read, target: str
) -> Iterator[Diagnostic]:
    """Report a number that comes, or may come, from another repository than the call's."""
    span = analysis.source_map.span(call.action, "input", "repo")
    origins = _origins(analysis, number)
    if len(origins) == 1 and (origin := origins.pop()) and origin != target:
        message = f"{quote(number.path)} is a number in {quote(origin)}, not in {quote(target)}"
        yield MISMATCHED_INPUT.at(span, message, f"call it on {quote(origin)}")
    elif _is_of_any_repository(analysis, number, target):
        message = (
            f"the trigger fires for every repository, and its number is used on {quote(target)}"
        )
        yield MISMATCHED_INPUT.at(
            span, message, f"write {_OF_THE_EVENT}, or give the trigger a `repo`"
        )


def _origins(analysis: Analysis, number: Read) -> set[str | None]:
    """Return the repositories that a number may come from, with None for an unknown one."""
    if field := event_field(analysis, number):
        configs = (each.config_of(ProviderEvent) for each in field.triggers)
        is_own = field.name in ("number", "issue.number", "pull_request.number")
        return {
            each["repo"].lower() if is_own and each and "repo" in each else None for each in configs
        }
    action, step = number.site.scope.action, number.step
    if number.path.root == "item" and action and action.loop:
        items = analysis.template_at(action.loop, "items")
        step = items.reads[0].step if items and len(items.reads) == 1 else None
    if not step or number.path.segments[-1:] != ("number",):
        return set()
    if analysis.templates_of(step.action) and not isinstance(step.action, IntegrationInvoke):
        return set()  # The number may be one that it was given.
    return {_repository(each) for each in analysis.effects_of(step.action) if each.via != "state"}


def _is_of_any_repository(analysis: Analysis, number: Read, target: str) -> bool:
    """Tell whether a number is an event's, in a workflow that is written for any repository.

    With no other read of the event's repository, the connection may have only one. A merge or a
    closing is too critical to rest on that.
    """
    field = event_field(analysis, number)
    configs = [each.config_of(ProviderEvent) for each in field.triggers] if field else []
    if not configs or any(not each or "repo" in each or "scope" in each for each in configs):
        return False
    reads = [each for each in analysis.reads if each.path.segments[:2] == ("payload", "repository")]
    calls = (e for action in analysis.program.actions for e in analysis.effects_of(action))
    is_grave = any(e.traits & {"commitment", "removal"} and _repository(e) == target for e in calls)
    return bool(reads or is_grave) and not any(each.comparison for each in reads)


def _person_as_owner(analysis: Analysis, action: Action) -> Iterator[Diagnostic]:
    """Report the event's repository's name under the login of someone who acted."""
    owner, repo = (_input(analysis, action, key) for key in ("owner", "repo"))
    if not owner or not repo or repo.path.segments != ("payload", "repository", "name"):
        return
    is_person = owner.path.segments[-2:] in (("sender", "login"), ("user", "login"))
    if is_person and event_field(analysis, owner) and "head" not in owner.path.segments:
        count, better = len(owner.path.segments), "`trigger.payload.repository.owner.login`"
        change = owner.edit(1, count, ".repository.owner.login")
        fix = owner.site.fix(f"Write {better}", change, safe=False)
        message = f"{quote(owner.path)} is whoever acted, who need not own the repository"
        yield MISMATCHED_INPUT.at(owner.span, message, f"write {better}", fix)
