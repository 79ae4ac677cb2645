"""`parallel` and `foreach`."""

from collections.abc import Iterator

from tangle_lang.base.wording import quote
from tangle_lang.catalog.keys import words
from tangle_lang.checks.aliases import used_in
from tangle_lang.checks.preconditions import when
from tangle_lang.checks.suggestions import parsing_advice
from tangle_lang.diagnostics.findings import Diagnostic, Rule, replace
from tangle_lang.expressions.parser import parse_path
from tangle_lang.expressions.templates import is_one_expression
from tangle_lang.expressions.tree import Path
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.effects import input_role, outside_writes
from tangle_lang.semantic.lists import items_expression
from tangle_lang.semantic.scope import ROOTS
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.source_map import Placed
from tangle_lang.semantic.tree import (
    Action,
    AgentRun,
    Foreach,
    IntegrationInvoke,
    Notify,
    Parallel,
    Unknown,
)
from tangle_lang.syntax.scalars import quoted

NOT_A_LIST = Rule(
    "items_not_a_list",
    "warning",
    "data",
    """`items` reads something that is never a list. An agent's `text` is text even when it holds
    JSON, so parse it in a `script.run`. It is an error if anything stands around the one `${…}`,
    even the line break of a block.""",
    """
    - id: plan
      [-agent.run: { profile: planner, prompt: List three topics. }-]{+script.run:
        source: 'export default () => ({ text: ["a", "b"] });'+}
    - foreach:
        items: ${steps.plan.text}
        do:
          agent.run: { profile: writer, prompt: "Write about ${item}" }
    """,
    needs="tool types",
)
INVALID_ITEMS = NOT_A_LIST.with_severity("error").formerly("invalid_items")
UNUSED_ITEM = Rule(
    "unused_item",
    "warning",
    "logic",
    """A `foreach` child does the same thing each time, since its data comes from neither `item` nor
    `index`. If it writes nothing, this is a hint. A child that gives a tool `index` for an id,
    knows only the position in a computed list, or always acts on the same element of it is
    reported too.""",
    """
    - foreach:
        items: ${trigger.teams}
        do:
          integration.invoke:
            path: slack.post_message
            input: { channel: "#ops", text: "Welcome ${[-trigger.team-]{+item+}}" }
    """,
)
UNUSED_BY_A_WRITE = UNUSED_ITEM.formerly("same_write_for_each_item")
UNUSED_BY_A_READ = UNUSED_ITEM.with_severity("hint")
UNCHECKED_FAILURE = Rule(
    "unchecked_partial_failure",
    "hint",
    "logic",
    """Later steps read a fan-out's results but never their `status`. A fan-out succeeds while one
    of its actions does, so a failed review just reads as empty text.""",
    """
    - id: reviews
      parallel:
        branches:
          - agent.run: { profile: security, prompt: Review it. }
          - agent.run: { profile: style, prompt: Review it. }
    - agent.run:
        profile: editor
        prompt: Merge ${steps.reviews.branches[].output.text}{+ ${steps.reviews.branches[].status}+}
    """,
)
SHARED_DELIVERY_ID = Rule(
    "shared_delivery_id",
    "hint",
    "logic",
    """A `notify` runs for each element of a list. Its `Idempotency-Key` names only the run and
    the step, so a receiver that drops repeats may keep just the first delivery.""",
    """
    - [-foreach:
        items: [cats, dogs]
        do:
          -]notify: { url: "https://example.com/hook", payload: { topic: "[-${item}-]{+all+}" } }
    """,
)

_COUNTERS = frozenset(
    {"page", "row", "line", "part", "index", "position", "offset", "shard", "sequence", "batch"}
)
"""Words in the name of an input that may well take a position."""


@when(Parallel, Foreach)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report faults of `foreach` and `parallel`: in `items`, the child, or an unread `status`."""
    for loop, config in analysis.configs_of(Foreach):
        text = config["items"] if isinstance(config["items"], str) else None
        if items := analysis.source_map.place(loop, text, "items"):
            faults = _items(analysis, loop, items)
            yield from used_in(analysis, (*loop.path, loop.kind, "items"), faults)
        for child in loop.children:
            if not isinstance(child, Unknown):
                yield from _child(analysis, child)
    for fan_out in (*analysis.actions(Parallel), *analysis.actions(Foreach)):
        reads = [read.fields for read in analysis.reads if read.step is fan_out.step]
        if reads and all(fields[2:3] == ("output",) for fields in reads):
            yield UNCHECKED_FAILURE.at(
                analysis.source_map.key(fan_out),
                "this succeeds even if some of its actions fail, and no step reads their `status`",
                "test `status` before you rely on `output`",
            )


def _items(analysis: Analysis, loop: Action, items: Placed) -> Iterator[Diagnostic]:
    """Report `items` that is not one expression, or whose value is never a list."""
    site = analysis.template_at(loop, "items")
    if site and any(hole.fault for hole in site.holes):
        return
    if not site or not is_one_expression(items.value):
        yield _invalid_items(analysis, items)
    elif expression := site.holes[0].expression:
        found = analysis.typer.type_of(site.scope, expression)
        if "array" not in found.kinds:
            message = f"{quote(expression)} is of type {quote(found)}, and never a list"
            advice = parsing_advice(analysis, found) or "read a list, or make one in a `script.run`"
            yield NOT_A_LIST.at(items.span, message, advice)


def _invalid_items(analysis: Analysis, items: Placed) -> Diagnostic:
    """Report `items` that is text other than one `${…}`, with a fix if one is clear."""
    message = "`items` must be a list, or one `${…}` with nothing around it"
    meant = items.value.strip()
    path = parse_path(meant)
    if isinstance(path, Path) and path.root in ("steps", "trigger", "state"):
        meant = "${" + meant + "}"
    if not is_one_expression(meant):
        return INVALID_ITEMS.at(items.span, message, "build the list in a `script.run`")
    loses_comment = "#" in analysis.source[items.span]
    fix = replace(items.span, quoted(meant), f"Write {quote(meant)}", safe=not loses_comment)
    return INVALID_ITEMS.at(items.span, message, f"write {quote(quoted(meant))}", fix)


def _repeats_a_write(analysis: Analysis, child: Action) -> bool:
    """Tell whether a call that writes takes its input from data, though not from the list's."""
    writes = outside_writes(child, analysis.environment) if child.references else ()
    return any(each.via == "tool" and not each.is_conditional for each in writes)


def _index_for_item(analysis: Analysis, child: Action) -> Read | None:
    """Find a read of `index` that stands where the element, or its id, is needed."""
    reads = [read for site in analysis.templates_of(child) for read in site.reads]
    positions = [each for each in reads if each.path.root == "index"]
    if not positions or not isinstance(child, IntegrationInvoke | Notify | AgentRun):
        return None  # A script or a child workflow may look the element up.
    for read in positions if isinstance(child, IntegrationInvoke) else ():
        if read.site.is_one_expression and _names_a_thing(str(read.site.keys[-1])):
            return read
    is_computed = child.parent and isinstance(child.parent.config["items"], str)
    has_element = any(each.path.root in ("item", "steps") for each in child.references)
    is_counter = any(_COUNTERS.intersection(words(str(each.site.keys[-1]))) for each in positions)
    return positions[0] if is_computed and not has_element and not is_counter else None


def _fixed_element(analysis: Analysis, child: Action) -> Read | None:
    """Find a fixed element of the loop's own list, where it says whom or what a tool acts on."""
    items = items_expression(child.parent) if isinstance(child.parent, Foreach) else None
    if not isinstance(items, Path) or not isinstance(child, IntegrationInvoke):
        return None
    size, sites = len(items.segments), analysis.templates_of(child)
    targets = (e for e in sites if e.is_one_expression and _names_a_thing(str(e.keys[-1])))
    reads = [read for site in targets for read in site.reads]
    if any(each.path.root == "item" for each in reads):
        return None  # Each element may be tied to the first one.
    own = (e for e in reads if Path(e.path.root, e.path.segments[:size]) == items)
    return next((e for e in own if any(type(s) is int for s in e.path.segments[size:][:1])), None)


def _names_a_thing(key: str) -> bool:
    """Tell whether a tool's input says which thing to act on, as `repo` and `pull_number` do."""
    is_id = words(key)[-1:] in (["id"], ["number"]) and _COUNTERS.isdisjoint(words(key))
    return is_id or input_role(key) is not None


def _child(analysis: Analysis, child: Action) -> Iterator[Diagnostic]:
    """Report a `foreach` child that ignores its item, or whose deliveries share one key."""
    roots = {each.path.root for each in child.references}
    is_garbled = any(hole.fault for site in analysis.templates_of(child) for hole in site.holes)
    if not is_garbled and roots <= ROOTS.keys() - {"item", "index"}:
        message = "this action reads neither `item` nor `index`"
        rule = UNUSED_BY_A_WRITE if _repeats_a_write(analysis, child) else UNUSED_BY_A_READ
        yield rule.at(analysis.source_map.key(child), message, "read `${item}` in its config")
    elif not is_garbled and (position := _index_for_item(analysis, child)):
        message = "`index` is only the position in the list: 0, 1, 2 and so on"
        yield UNUSED_ITEM.at(position.span, message, "read `item`, or one of its fields")
    elif fixed := _fixed_element(analysis, child):
        message = "this is the same element of the list each time"
        yield UNUSED_ITEM.at(fixed.span, message, "read `item`, or one of its fields")
    if isinstance(child, Notify):
        message = "the deliveries for all elements may share one `Idempotency-Key`"
        advice = "have the receiver tell them apart by their payload, or post the list at once"
        yield SHARED_DELIVERY_ID.at(analysis.source_map.key(child), message, advice)
