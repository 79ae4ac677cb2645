"""What a workflow must have for a check to be imported and run.

The predicates stand here, apart from their checks, so that judging one imports nothing. Each is
judged for every file, so it must be cheap. It may hold needlessly, but must never miss a finding.
"""

from collections.abc import Callable, Iterable

from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.registry import declare_check
from tangle_lang.expressions.conditions import Combination
from tangle_lang.semantic import tree
from tangle_lang.semantic.analysis import Analysis

Check = Callable[[Analysis], Iterable[Diagnostic]]

_PREDICATES: list["Precondition"] = []
_DATA = ("trigger", "steps", "history")
_SPELT_BY_PROVIDERS = {
    *("ref", "head_branch", "state", "merged", "merged_at", "default_branch", "type", "login"),
    *("conclusion", "closed_at", "state_reason", "labels", "assignees", "requested_reviewers"),
    *("channel", "channel_id", "user", "user_id", "item_user", "reaction"),
}
_OF_SEVERAL_OUTCOMES = (
    *("workflow_run", "workflow_job", "check_run", "check_suite", "deployment_status", "status"),
    *("pull_request_review", "push", "issue_comment"),
)
_RECURRING = ("issues", "pull_request", "issue_comment", "release")
_OFTEN_ABSENT = {"bot_id", "app_id", "subtype", "thread_ts", "body", "assignee", "milestone"}


class Precondition:
    """A named predicate over a workflow."""

    def __init__(self, holds: Callable[[Analysis], bool]) -> None:
        self.name = holds.__name__
        self.holds = holds
        _PREDICATES.append(self)


def when(*preconditions: Precondition | type[tree.Entry]) -> Callable[[Check], Check]:
    """Declare a check for the workflows that meet any of these. A class stands for its kind."""
    names = (each.name if isinstance(each, Precondition) else each.kind for each in preconditions)
    return declare_check(*names)


always = when()


def met_by(analysis: Analysis) -> frozenset[str]:
    """Return the names of the preconditions that a workflow meets."""
    kinds = [each.kind for each in analysis.program.on]
    predicates = [each.name for each in _PREDICATES if each.holds(analysis)]
    return frozenset((*kinds, *analysis.by_kind, *predicates))


@Precondition
def has_expression(analysis: Analysis) -> bool:
    """Tell whether the workflow has any string that holds paths."""
    return bool(analysis.sites)


@Precondition
def has_condition(analysis: Analysis) -> bool:
    """Tell whether the workflow has any condition."""
    return bool(analysis.predicates)


@Precondition
def combines_conditions(analysis: Analysis) -> bool:
    """Tell whether any condition uses `all`, `any` or `not`."""
    return any(isinstance(each.condition, Combination) for each in analysis.predicates.values())


@Precondition
def has_plain_data(analysis: Analysis) -> bool:
    """Tell whether a key or a string could be taken as data, though it is meant as more."""
    return bool(analysis.validation.open_maps or analysis.source_map.unexpanded)


@Precondition
def has_stray_path(analysis: Analysis) -> bool:
    """Tell whether the text begins more paths than the workflow reads."""
    text = analysis.source.text
    written = sum(map(text.count, ("trigger.", "steps.", "steps[", "history.")))
    if analysis.document.aliases or "foreach" in analysis.by_kind or "trigger[" in text:
        return True
    return written > sum(e.path.root in _DATA and bool(e.path.segments) for e in analysis.reads)


@Precondition
def may_leave_an_agent_blind(analysis: Analysis) -> bool:
    """Tell whether a model with no tools reads nothing or a link, or follows a gatherer."""
    for agent in analysis.actions(tree.AgentRun) if "topology" in analysis.written_keys else ():
        prompt = agent.config["prompt"].lower()
        if not agent.texts or "url}" in prompt or "link}" in prompt:
            return True
        for need in agent.step.needs:
            if need.source.action.kind in ("script.run", "integration.invoke"):
                return True
    return False


@Precondition
def may_send_an_answer(analysis: Analysis) -> bool:
    """Tell whether a workflow has several agents and a decision, or an agent and speaks of HTML."""
    agents, text = analysis.by_kind.get("agent.run", ()), analysis.source.text
    if len(agents) > 1 and "decision" in analysis.by_kind:
        return True
    return bool(agents) and "integration.invoke" in analysis.by_kind and " html" in text.lower()


@Precondition
def may_omit_an_amount(analysis: Analysis) -> bool:
    """Tell whether a workflow has a call, and a script that speaks of money."""
    if "script.run" not in analysis.by_kind or "integration.invoke" not in analysis.by_kind:
        return False
    codes = (config["source"].lower() for _, config in analysis.configs_of(tree.ScriptRun))
    return any("amount" in each or "cents" in each for each in codes)


@Precondition
def parses_filtered_text(analysis: Analysis) -> bool:
    """Tell whether a workflow has a script, and a trigger with a `when`."""
    return "script.run" in analysis.by_kind and any(each.when for each in analysis.program.on)


@Precondition
def tests_an_answer(analysis: Analysis) -> bool:
    """Tell whether a condition reads what may be an agent's answer."""
    reads = (test.read for each in analysis.predicates.values() for test in each.tests)
    return any(read.step and read.path.segments[-1] in ("text", "finalMessage") for read in reads)


@Precondition
def tests_a_spelling(analysis: Analysis) -> bool:
    """Tell whether a condition reads a field that a provider or a sample spells in a fixed way."""
    for read in (test.read for each in analysis.predicates.values() for test in each.tests):
        found = read.resolution.types[-1]
        if (found.item or found).examples or _SPELT_BY_PROVIDERS.intersection(
            read.path.segments[-1:]
        ):
            return True
    return False


@Precondition
def may_show_money(analysis: Analysis) -> bool:
    """Tell whether a path may read cents."""
    text = analysis.source.text
    return (
        "cents" in text
        or "Cents" in text
        or ("stripe" in text and ("amount" in text or "total}" in text))
    )


@Precondition
def shows_a_whole_step(analysis: Analysis) -> bool:
    """Tell whether a `notify` may hold all of a step's output."""
    sites = (e for post in analysis.written_as(tree.Notify) for e in analysis.templates_of(post))
    return any(not read.fields for site in sites for read in site.reads if read.step)


@Precondition
def reads_a_failure(analysis: Analysis) -> bool:
    """Tell whether a path reads a step's `error` or `status`."""
    fields = [read.path.segments[-1] for read in analysis.reads if read.step]
    return "error" in fields or "status" in fields


@Precondition
def has_loop(analysis: Analysis) -> bool:
    """Tell whether the workflow's steps form a loop."""
    return analysis.graph.has_loops


@Precondition
def has_faulty_graph(analysis: Analysis) -> bool:
    """Tell whether faults leave the graph of steps unknown."""
    return not analysis.graph.is_known


@Precondition
def has_branching(analysis: Analysis) -> bool:
    """Tell whether any step departs from a plain sequence, by its needs or its join."""
    return any(not step.follows_previous or step.join != "all" for step in analysis.program.steps)


@Precondition
def has_several_trigger_rows(analysis: Analysis) -> bool:
    """Tell whether the workflow's triggers expand to more than one row."""
    return len(analysis.program.triggers) > 1


@Precondition
def repeats_work(analysis: Analysis) -> bool:
    """Tell whether an action has a `retry` or fans out."""
    return any(each.retry or each.children for each in analysis.program.actions)


@Precondition
def has_provider_to_check(analysis: Analysis) -> bool:
    """Tell whether the user has a catalog, or a trigger names a provider other than GitHub."""
    if not analysis.environment.catalog.builtin:
        return True
    return any(each.provider not in (None, "github") for each in analysis.program.on)


@Precondition
def has_sandbox_agent(analysis: Analysis) -> bool:
    """Tell whether any agent uses a topology other than plain inference."""
    return any(each.topology != "inference" for each in analysis.actions(tree.AgentRun))


@Precondition
def prompts_for_the_hub(analysis: Analysis) -> bool:
    """Tell whether an agent's prompt mentions `hub exec`."""
    return any(
        "hub exec" in each.config["prompt"].lower() for each in analysis.actions(tree.AgentRun)
    )


@Precondition
def may_call_from_a_script(analysis: Analysis) -> bool:
    """Tell whether a script may call a Hub tool."""
    return any("invoke" in config["source"] for _, config in analysis.configs_of(tree.ScriptRun))


@Precondition
def has_computed_url(analysis: Analysis) -> bool:
    """Tell whether any notify action's URL contains an expression."""
    return any(at == ("url",) for each in analysis.written_as(tree.Notify) for at, *_ in each.texts)


@Precondition
def may_post_to_its_hook(analysis: Analysis) -> bool:
    """Tell whether a workflow has a `notify`, in a project that maps the ids of workflows."""
    return bool(analysis.environment.relatives and analysis.written_as(tree.Notify))


@Precondition
def has_placement_keys(analysis: Analysis) -> bool:
    """Tell whether the workflow has a `placement`, `objects` or `http` key."""
    return any(key in analysis.written_keys for key in ("placement", "objects", "http"))


@Precondition
def has_profile_or_line(analysis: Analysis) -> bool:
    """Tell whether the workflow has a `profile` or `line` key."""
    return "profile" in analysis.written_keys or "line" in analysis.written_keys


@Precondition
def has_timeout(analysis: Analysis) -> bool:
    """Tell whether the workflow has a key for a timeout, or for what follows one."""
    return not analysis.written_keys.isdisjoint(("timeout", "timeoutMs", "onTimeout", "default"))


@Precondition
def may_state_a_threshold(analysis: Analysis) -> bool:
    """Tell whether a workflow has a description, and a condition that orders values."""
    tests = (test for each in analysis.predicates.values() for test in each.tests)
    return bool(analysis.program.description) and any(t.op[:2] in ("gt", "lt") for t in tests)


@Precondition
def has_source(analysis: Analysis) -> bool:
    """Tell whether an action has a `source`: a repository, a script's code or an event's sender."""
    return "source" in analysis.written_keys


@Precondition
def grants_connections(analysis: Analysis) -> bool:
    """Tell whether the workflow has a `connections` key."""
    return "connections" in analysis.written_keys


@Precondition
def resumes_a_sandbox(analysis: Analysis) -> bool:
    """Tell whether the workflow has a `resume` key."""
    return "resume" in analysis.written_keys


@Precondition
def resolves_by_event(analysis: Analysis) -> bool:
    """Tell whether a decision has `resolve`, and so is answered by an event."""
    return "resolve" in analysis.written_keys


@Precondition
def chooses_execution(analysis: Analysis) -> bool:
    """Tell whether an action has the key `execution`."""
    return "execution" in analysis.written_keys


@Precondition
def retries(analysis: Analysis) -> bool:
    """Tell whether a tool call or a script has a `retry`."""
    calls = (tree.IntegrationInvoke, tree.ScriptRun)
    return any(each.retry and isinstance(each, calls) for each in analysis.program.actions)


@Precondition
def uses_state(analysis: Analysis) -> bool:
    """Tell whether the workflow reads `state` or mentions the state module."""
    is_imported = "state.mjs" in analysis.source.text
    return is_imported or any(read.path.root == "state" for read in analysis.reads)


@Precondition
def may_misread_an_event(analysis: Analysis) -> bool:
    """Tell whether an event or a field is used that `catalog/event_facts.json` tells more of."""
    if any(e.event in _OF_SEVERAL_OUTCOMES or "closed" in e.actions for e in analysis.program.on):
        return True
    return any(
        read.comparison.op == "neq" if read.comparison else read.site.is_one_expression
        for read in analysis.reads
        if not _OFTEN_ABSENT.isdisjoint(read.path.segments[1:3])
    )


@Precondition
def may_pass_a_limit(analysis: Analysis) -> bool:
    """Tell whether a script calls a tool, or a call has a page's size or a text from elsewhere."""
    scripts = analysis.actions(tree.ScriptRun)
    if any("invoke" in each.config["source"] for each in scripts):
        return True
    return any(
        not {"per_page", "maxResults"}.isdisjoint(each.config.get("input", ()))
        or any("truncate" in text or ".text}" in text for _, text, _ in each.texts)
        for each in analysis.actions(tree.IntegrationInvoke)
    )


@Precondition
def fills_two_keys_alike(analysis: Analysis) -> bool:
    """Tell whether two keys of one mapping read data with the same text."""
    values = [(at[:-1], site.node.value) for at, site in analysis.sites.items()]
    return len(set(values)) < len(values)


@Precondition
def may_mistake_a_field(analysis: Analysis) -> bool:
    """Tell whether a workflow awaits a provider's event, or reads the time of one."""
    is_awaited = "resolve" in analysis.written_keys or "wait.event" in analysis.by_kind
    return is_awaited or "event_ts" in analysis.source.text


@Precondition
def may_fire_repeatedly(analysis: Analysis) -> bool:
    """Tell whether a trigger has no `actions`, or several of a release."""
    return any(
        (each.event in _RECURRING and not each.actions)
        or (each.event == "release" and len(each.actions) > 1)
        for each in analysis.program.on
    )


@Precondition
def may_mix_repositories(analysis: Analysis) -> bool:
    """Tell whether a call has a computed number, and an owner or a name that is not the event's."""
    inputs = (each.config.get("input", {}) for each in analysis.actions(tree.IntegrationInvoke))
    return any(
        "${" in str(each.get("issue_number") or each.get("pull_number") or each.get("owner"))
        and ".repository.owner" not in str(each.get("owner"))
        for each in inputs
    )


@Precondition
def starts_on_a_comment(analysis: Analysis) -> bool:
    """Tell whether any trigger listens for a comment event."""
    return any((each.event or "").endswith("_comment") for each in analysis.program.on)


@Precondition
def computes_a_profile(analysis: Analysis) -> bool:
    """Tell whether any agent's profile contains an expression."""
    return any(at[0] == "profile" for e in analysis.actions(tree.AgentRun) for at, *_ in e.texts)
