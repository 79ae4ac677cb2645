"""Paths that read what does not exist at their site."""

from collections.abc import Iterator

from tangle_lang.base.wording import did_you_mean, listing, near_miss, plural, quote, suggest
from tangle_lang.checks.expression.grammar import is_javascript
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Related, Rule
from tangle_lang.expressions.tree import Path, accessor
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.old_scope import ROOTS, Scope
from tangle_lang.semantic.old_sites import Read

UNKNOWN_ROOT = Rule(
    "unknown_root",
    "error",
    "expression",
    """A path starts with a name that is not a root. Nothing escapes `${`, so a shell's `${HOME}`
    in a prompt is read as a path too: write `$HOME`.""",
    """
    - agent.run:
        profile: writer
        prompt: Sum up ${[-inputs-]{+trigger+}.brief}
    """,
)
OUT_OF_SCOPE = Rule(
    "out_of_scope",
    "error",
    "expression",
    """A path reads something that does not exist at its site. An `if` reads `trigger` and steps
    earlier in the list. An edge's guard reads `trigger` and steps that lead to the edge's source.
    A trigger's `when` reads `trigger.payload`, and a `match` reads the delivery. `item` and
    `index` exist in the config of a `foreach` child.""",
    """
    - wait.timer: { seconds: 60 }
    - wait.timer: { seconds: 3600 }
      if: { path: "steps[[-1-]{+0+}].waited", op: truthy }
    """,
)
STEP_ID_IN_IF = Rule(
    "step_id_in_if",
    "hint",
    "expression",
    """An `if` names a step by id. The platform's own templates do, but its reference promises
    only `steps[N]` there. Raise this to an error to keep to the reference.""",
    """
    - id: pause
      wait.timer: { seconds: 60 }
    - wait.timer: { seconds: 3600 }
      if: { path: "steps[-.pause-]{+[0]+}.waited", op: truthy }
    """,
)

_NO_SECRETS = "workflows have no secrets or variables; grant `connections`, or read `state`"
_HABITS = {
    "github": "GitHub's event is `trigger.payload`",
    "payload": "write `trigger.payload`",
    "event": "a provider's event is `trigger.payload`",
    "inputs": "a webhook's body, or a parent's input, is `trigger`",
    "input": "a webhook's body, or a parent's input, is `trigger`",
    "needs": "another step's output is `steps.<id>`",
    **dict.fromkeys(["secrets", "env", "vars"], _NO_SECRETS),
}
_HOMES = {
    "item": "the config of a `foreach` child",
    "index": "the config of a `foreach` child",
    "decision": "the `input` of a decision's `notify` target",
}
_LIMITS = {
    "if": "an `if` reads `trigger` and earlier `steps`",
    "guard": "an edge's guard reads `trigger` and `steps`",
    "filter": "a trigger's `when` reads `trigger.payload`",
    "delivery": "this path reads the delivery, as `trigger`; put the run's data in `value`",
}


def check(analysis: Analysis) -> Iterator[Diagnostic]:
    for site in analysis.sites.values():
        holes = site.holes if site.is_script else ()
        literals = {hole.inner for hole in holes if is_javascript(site, hole)}
        for read in site.reads:
            if read.offset not in literals and (found := _scope(analysis, read)):
                yield found


def _scope(analysis: Analysis, read: Read) -> Diagnostic | None:
    scope, path = read.site.scope, read.path
    if path.root not in scope.roots:
        return _absent_root(analysis, read)
    if scope.place == "filter" and path.segments[:1] != ("payload",):
        fix = None
        if path.segments and path.segments[0] not in ("event", "provider"):
            fix = read.site.fix("Insert `.payload`", read.edit(0, 0, ".payload"), safe=False)
        return OUT_OF_SCOPE.at(read.span, _LIMITS["filter"], "start the path with it", fix)
    if path.root == "steps" and scope.place != "config" and path.segments:
        return _step_in_condition(analysis, read, scope)
    return None


def _absent_root(analysis: Analysis, read: Read) -> Diagnostic:
    scope, root = read.site.scope, read.path.root
    if root in ROOTS:
        home = f"exists only in {_HOMES[root]}" if root in _HOMES else "cannot be read here"
        where = _LIMITS.get(scope.place, f"here you can read {listing(scope.roots)}")
        return OUT_OF_SCOPE.at(read.root_span, f"{quote(root)} {home}", where)
    meant = near_miss(root, scope.roots)
    if not meant and "steps" in scope.roots and root in analysis.outline.by_id:
        meant = f"steps.{root}"
    otherwise = _HABITS.get(root, f"a path starts with {listing(scope.roots, 'or')}")
    if root.isupper() and not read.site.is_bare:
        otherwise = f"for a shell variable, write `${root}` without the braces"
    start, end = (at + read.offset for at in read.path.spans[0])
    fix = None
    if meant:
        fix = read.site.fix(f"Write {quote(meant)}", Edit((start, end), meant), safe=False)
    message = f"{quote(root)} is not something that a workflow can read"
    return UNKNOWN_ROOT.at(read.root_span, message, did_you_mean(meant, otherwise), fix)


def _step_in_condition(analysis: Analysis, read: Read, scope: Scope) -> Diagnostic | None:
    step, reference = read.step, read.path.segments[0]
    if step is None:
        if reference is None or not analysis.outline.surely_lacks(reference):
            return None
        has_unknown_source = scope.place == "guard" and not scope.edge  # an error already
        return None if has_unknown_source else no_such_step(analysis, read, OUT_OF_SCOPE)
    if scope.allows(step, analysis.graph):
        if scope.place != "if" or not isinstance(reference, str):
            return None
        index = accessor(step.index)
        fix = read.site.fix(f"Write `steps{index}`", read.edit(0, 1, index), safe=True)
        message = "the platform's reference promises only `steps[N]` in an `if`"
        return STEP_ID_IN_IF.at(read.segment_span(0), message, f"write `steps{index}`", fix)
    related = [Related(step.span, "the step that is read")]
    if scope.edge is None:
        message = f"an `if` reads only earlier steps, and {quote(step.id)} is not one"
        advice = "move that step above this one, or test it in the `when` of an edge"
    elif analysis.graph.is_sure_of(scope.edge.source):
        message = f"{quote(step.id)} cannot have run when {quote(scope.edge.source.id)} completes"
        advice = f"read {quote(scope.edge.source.id)}, or a step that leads to it"
    else:
        return None
    return OUT_OF_SCOPE.at(read.segment_span(0), message, advice, related=related)


def no_such_step(analysis: Analysis, read: Read, rule: Rule) -> Diagnostic:
    steps, reference = analysis.outline.by_id, read.path.segments[0]
    if not isinstance(reference, str):
        count = len(analysis.outline.steps)
        message = f"there is no {quote(Path(read.path.root, (reference,)))}"
        advice = f"the workflow has {plural(count, 'step')}, counted from 0 to {count - 1}"
        return rule.at(read.segment_span(0), message, advice)
    reader = read.site.scope.action and read.site.scope.action.step
    meant = suggest(reference, [name for name, step in steps.items() if step is not reader])
    fix = None
    if meant:
        fix = read.site.fix(f"Write {quote(meant)}", read.edit(0, 1, accessor(meant)), safe=False)
    others = did_you_mean(meant, f"the steps are {listing(steps)}")
    return rule.at(read.segment_span(0), f"there is no step {quote(reference)}", others, fix)
