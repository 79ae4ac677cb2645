"""Paths that read what does not exist at their site."""

from bisect import bisect_left
from collections.abc import Iterator

from tangle_lang.base.wording import listing, near_miss, plural, quote, suggest
from tangle_lang.checks.aliases import used_at
from tangle_lang.checks.expression.grammar import is_javascript
from tangle_lang.checks.preconditions import has_expression, when
from tangle_lang.checks.suggestions import offer, over_segment
from tangle_lang.diagnostics.findings import Diagnostic, Fix, Related, Rule
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.graph import Graph
from tangle_lang.semantic.scope import ROOTS, Scope
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Step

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
    """A path reads something that does not exist at its site. An `if` reads `trigger` and the steps
    that its own is certain to run after: all that it needs, directly or further back, and under
    `join: any` or `any_failed` only those on every route. An edge's guard reads `trigger` and any
    step. A trigger's `when` reads `trigger.payload`, and a `match` reads the delivery. `item` and
    `index` exist in the config of a `foreach` child.""",
    """
    - id: pause
      wait.timer: { seconds: 60 }
    - needs: [{+pause+}]
      if: { path: steps.pause.waited, op: truthy }
      agent.run: { profile: writer, prompt: Announce it. }
    """,
)
IF_ACROSS_ROUNDS = Rule(
    "if_reads_last_round",
    "warning",
    "expression",
    """An `if` reads a step that runs before its own only by way of a loop's back-edge. The platform
    does not say whether that counts as being certain to run after it, so it may refuse the file. In
    the first round there is nothing to read.""",
    """
    - id: pause
      needs: [{ id: ask, when: { path: steps.ask.choice, op: eq, value: later } }][-
      if: { path: steps.ask.choice, op: exists }-]
      wait.timer: { seconds: 3600 }
    - id: ask
      decision: { title: Done yet?, options: [done, later] }
    """,
)

_NO_SECRETS = "workflows have no secrets or variables; grant `connections`, or read `state`"
_HABITS: dict[str, tuple[str, str | None]] = {
    "github": ("GitHub's event is `trigger.payload`", None),
    "payload": ("write `trigger.payload`", "trigger.payload"),
    "event": ("a provider's event is `trigger.payload`", "trigger.payload"),
    "inputs": ("a webhook's body, or a parent's input, is `trigger`", "trigger"),
    "input": ("a webhook's body, or a parent's input, is `trigger`", "trigger"),
    "needs": ("another step's output is `steps.<id>`", "steps"),
    **dict.fromkeys(["secrets", "env", "vars"], (_NO_SECRETS, None)),
}
"""The roots of other tools, each with advice and with what takes its place."""
_HOMES = {
    "item": "the config of a `foreach` child",
    "index": "the config of a `foreach` child",
    "decision": "the `input` of a decision's `notify` target",
    "result": "the `handle` of a decision's `notify` target",
}
_LIMITS = {
    "if": "an `if` reads `trigger` and `steps`",
    "guard": "an edge's guard reads `trigger` and `steps`",
    "filter": "a trigger's `when` reads `trigger.payload`",
    "delivery": "this path reads the delivery, as `trigger`; put the run's data in `value`",
}


@when(has_expression)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report paths that read a root or a step which is out of scope where they stand."""
    for read in analysis.reads:
        scope = read.site.scope
        if scope.place == "config" and read.path.root in scope.roots:
            continue
        if not _is_in_template_literal(read) and (found := _scope(analysis, read)):
            yield used_at(analysis, read.site.path, found)


def _is_in_template_literal(read: Read) -> bool:
    """Tell whether a read is really JavaScript's own `${...}` in a script."""
    holes = read.site.holes
    hole = holes[bisect_left(holes, read.offset, key=lambda each: each.inner)]
    return read.site.is_script and is_javascript(read.site, hole)


def _scope(analysis: Analysis, read: Read) -> Diagnostic | None:
    """Report a path if it is out of scope at its site."""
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
    """Report a path whose root is unknown, or cannot be read at its site."""
    scope, root = read.site.scope, read.path.root
    if root in ROOTS:
        home = f"exists only in {_HOMES[root]}" if root in _HOMES else "cannot be read here"
        where = _LIMITS.get(scope.place, f"here you can read {listing(scope.roots)}")
        return OUT_OF_SCOPE.at(read.root_span, f"{quote(root)} {home}", where)
    meant = near_miss(root, scope.roots)
    if not meant and "steps" in scope.roots and root in analysis.program.step_at:
        meant = f"steps.{root}"
    otherwise, candidates = _advice_on_root(read)
    message = f"{quote(root)} is not something that a workflow can read"

    def write(name: str) -> Fix:
        """Build an unsafe fix that replaces the path's root with a name."""
        return read.site.fix(f"Write {quote(name)}", read.edit_root(name), safe=False)

    return offer(UNKNOWN_ROOT.at(read.root_span, message, otherwise), meant, candidates, write)


def _advice_on_root(read: Read) -> tuple[str, tuple[str, ...]]:
    """Return the help for an unknown root, and the roots that it names."""
    root, roots = read.path.root, read.site.scope.roots
    if root.isupper() and not read.site.is_bare:
        return f"for a shell variable, write `${root}` without the braces", ()
    if root in _HABITS:
        advice, meant = _HABITS[root]
        return advice, (meant,) if meant else ()
    return f"a path starts with {listing(roots, 'or')}", roots


def _step_in_condition(analysis: Analysis, read: Read, scope: Scope) -> Diagnostic | None:
    """Report a step that an `if` or a guard reads, if it does not exist or may not be read."""
    step, reference = read.step, read.path.segments[0]
    if step is None:
        if reference is None or not analysis.surely_lacks(reference):
            return None
        has_unknown_source = scope.place == "guard" and not scope.edge  # That is an error already.
        return None if has_unknown_source else no_such_step(analysis, read, OUT_OF_SCOPE)
    if not scope.action or scope.allows(step, analysis.graph):
        return None
    if step is scope.action.step:
        message = "an `if` cannot read its own step"
        return OUT_OF_SCOPE.at(read.segment_span(0), message, "read a step that this one needs")
    if not analysis.graph.knows_route_to(scope.action.step):
        return None
    return _uncertain_step(analysis, read, scope.action.step, step)


def _uncertain_step(analysis: Analysis, read: Read, reader: Step, step: Step) -> Diagnostic:
    """Report an `if` that reads a step which is not certain to run before it."""
    graph, name = analysis.graph, quote(step.id)
    span, related = (
        read.segment_span(0),
        [Related(analysis.source_map.step(step), "the step that is read")],
    )
    if step in _before_in_some_round(graph, reader):
        message = f"{name} runs first only from the second round, so the platform may refuse this"
        advice = "test it in the `when` of the edge that restarts the loop"
        return IF_ACROSS_ROUNDS.at(span, message, advice, related=related)
    message = f"an `if` reads only steps that are certain to run first, and {name} is not"
    fix = None
    if graph.forward.leads(step.index, reader.index):
        advice = f"a `join` lets the run get here without {name}; test it in the `when` of an edge"
    elif graph.leads(reader, step):
        advice = "read a step that this one needs"
    else:
        from tangle_lang.checks.graph.fixes import add_need

        advice, fix = f"add {name} to `needs`", add_need(analysis, reader, step)
    return OUT_OF_SCOPE.at(span, message, advice, fix, related)


def _before_in_some_round(graph: Graph, reader: Step) -> set[Step]:
    """Return the steps that are certain to run before another, if back-edges count too."""
    found = [reader, *graph.certainly_before(reader)]
    for step in found:  # The list grows on the way.
        for source in (need.source for need in step.needs if need.back):
            found += {source, *graph.certainly_before(source)}.difference(found)
    return set(found)


def no_such_step(analysis: Analysis, read: Read, rule: Rule) -> Diagnostic:
    """Report a path that names a step which does not exist, and suggest the others."""
    reference, span = read.path.segments[0], read.segment_span(0)
    if not isinstance(reference, str):
        count = len(analysis.program.steps)
        message = f"there is no {quote(Path(read.path.root, (reference,)))}"
        advice = f"the workflow has {plural(count, 'step')}, counted from 0 to {count - 1}"
        return rule.at(span, message, advice)
    scope = read.site.scope
    reader = scope.action.step if scope.action and not scope.edge else None
    others = [name for name, step in analysis.program.by_id.items() if step is not reader]
    advice = f"the other steps are {listing(others)}" if others else "there is no other step"
    finding = rule.at(span, f"there is no step {quote(reference)}", advice)
    return offer(finding, suggest(reference, others), others, over_segment(read, 0))
