"""Mutants of what starts a run and what follows a step: filters, edges, joins and `onError`."""

from collections.abc import Iterator

from tangle_lang.base.values import Json
from tangle_lang.base.wording import listing, quote
from tangle_lang.mutating.conditions import condition_mutants
from tangle_lang.mutating.mutants import REMOVED, Mutant, MutationSite
from tangle_lang.mutating.values import replacement
from tangle_lang.semantic.source_map import SourceMap
from tangle_lang.semantic.tree import Action, Need, Step, Trigger

_OTHER_JOINS = {
    "all": ("any", "all_done"),
    "any": ("all",),
    "any_failed": ("all_done",),
    "all_done": ("all",),
}


def trigger_mutants(trigger: Trigger, places: SourceMap) -> Iterator[Mutant]:
    """Yield the mutants of a trigger's `when` and its filters."""
    config, path, site = (
        places[trigger].config,
        (*trigger.path, trigger.kind),
        MutationSite("trigger"),
    )
    if when := config.get("when"):
        yield from condition_mutants(when, (*path, "when"), site, "the trigger's `when`")
    for key in ("actions", "repo", "scope"):
        if node := config.get(key):
            change = f"the trigger's `{key}`: removed"
            wanted = f"whose delivery `{key}` must refuse, with `status: not_triggered`"
            yield Mutant("filter", change, node.span, {(*path, key): REMOVED}, site, wanted)
    actions = config.elements("actions")
    for at, node in enumerate(actions if actions[1:] else ()):
        change = f"the trigger's `actions`: without {quote(node.value)}"
        wanted = f"whose delivery has the action {quote(node.value)}"
        yield Mutant("filter", change, node.span, {(*path, "actions", at): REMOVED}, site, wanted)


def step_mutants(step: Step, places: SourceMap) -> Iterator[Mutant]:
    """Yield the mutants of a step's edges, guards and join."""
    node, path = places.node(step), step.action.path
    for need in step.needs:
        yield _without_edge(need, places)
        if need.when and (when := node.find(*need.path[len(path) :], "when")):
            name = f"the guard from `{need.id}` to `{step.id}`"
            site = MutationSite("guard", step.action, need)
            yield from condition_mutants(when, (*need.path, "when"), site, name)
    sources = [need.id for need in step.needs if not need.back]
    # With one edge, a join only matters for what it makes of a failure.
    for other in _OTHER_JOINS[step.join] if sources[1:] or step.join not in ("all", "any") else ():
        ends = f"{'is slower than another, ' if other == 'any' else ''}fails or is skipped"
        yield Mutant(
            "join",
            f"the `join` of `{step.id}`: {replacement(step.join, other)}",
            (node.get("join") or node.get("needs") or node).span,
            {(*path, "join"): other},
            MutationSite("graph", step.action),
            f"in which none of {listing(sources)} fails"
            if step.join == "any_failed"
            else f"in which {listing(sources, 'or')} {ends}",
        )


def _without_edge(need: Need, places: SourceMap) -> Mutant:
    """Build the mutant that removes one dependency between steps."""
    step = need.target
    edits: Json = {(*step.action.path, "needs"): []} if need.implicit else {need.path: REMOVED}
    if need.back:
        wanted = f"in which `{need.id}` starts another round"
    elif step.join == "any_failed":
        wanted = f"in which only `{need.id}` fails"
    elif step.join == "any":
        wanted = f"in which only `{need.id}` leads to `{step.id}`"
    else:
        wanted = f"in which `{need.id}` is the last to end, fails or is skipped"
    change = f"`{step.id}` no longer needs `{need.id}`"
    return Mutant(
        "edge", change, places.need(need), edits, MutationSite("graph", step.action, need), wanted
    )


def failure_mutants(action: Action, places: SourceMap, name: str) -> Iterator[Mutant]:
    """Yield the mutants of an action's `onError` and retry settings."""
    syntax, site = places[action], MutationSite("failure", action)
    path = (*action.path, "onError")
    if action.placement == "fallback":
        return
    span, wanted = (syntax.node.get("onError") or syntax.key).span, f"in which {name} fails"
    for other in ("fail", "continue"):
        if other != action.on_error:
            old = "a fallback" if action.fallback else quote(action.on_error)
            change = f"the `onError` of {name}: {old} → `{other}`"
            yield Mutant("onError", change, span, {path: other}, site, wanted)
    if action.retry and (retry := syntax.node.get("retry")):
        most = action.retry.max_attempts
        change = f"the `maxAttempts` of {name}: {replacement(most, most + 1)}"
        edits: Json = {(*action.path, "retry", "maxAttempts"): most + 1}
        yield Mutant("onError", change, retry.span, edits, site, f"{wanted} at every attempt")
