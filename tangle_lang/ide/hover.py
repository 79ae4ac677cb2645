"""Describes the key, value or part of an expression under the pointer."""

import os
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from tangle_lang.base import cron
from tangle_lang.base.source import KeyPath, Span
from tangle_lang.base.times import duration_text, milliseconds, time_zones
from tangle_lang.base.types import ANY
from tangle_lang.base.wording import listing
from tangle_lang.catalog import github
from tangle_lang.expressions.functions import FUNCTIONS
from tangle_lang.expressions.tree import Path
from tangle_lang.ide.file import File
from tangle_lang.ide.inputs import Passed, input_key_at
from tangle_lang.ide.markdown import code, paragraphs, prose
from tangle_lang.ide.navigation import workflow_named_at
from tangle_lang.ide.origins import origin_of
from tangle_lang.ide.readable import readable_at
from tangle_lang.ide.steps import describe_step, mention_at, read_at, segments_before
from tangle_lang.ide.tokens import function_names
from tangle_lang.ide.tools import describe_tool, input_at, sibling
from tangle_lang.model.kinds import KINDS
from tangle_lang.model.markers import Role
from tangle_lang.schema.reference import value_in_words
from tangle_lang.schema.shape import Field, field_at, shape_at
from tangle_lang.semantic.sites import Read
from tangle_lang.semantic.tree import Webhook
from tangle_lang.syntax.nodes import Node, Scalar, key_at, locate

_FIRE_TIMES = 3


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover(file: File, offset: int, now: datetime) -> Hover | None:
    """Return the hover text for the key or value at an offset, or None."""
    root = file.document.root
    path, node = locate(root, offset)
    if not isinstance(node, Scalar):
        return None
    is_key = node is key_at(root, path)
    if is_key and (passed := input_key_at(file, offset)):
        return Hover(node.span, _describe_input(passed))
    text = _key(file, path) if is_key else None
    if not text and (found := _in_string(file, node, offset)):
        return found
    text = paragraphs(text, _value(file, path, root.find(*path), now))
    return Hover(node.span, text) if text else None


def describe_field(field: Field) -> str:
    """Describe a field in Markdown: its key, allowed values, purpose and any output."""
    model = field.shape.model
    output = KINDS[model.kind].output_in_words() if model and model.kind else None
    return paragraphs(
        f"{code(field.key)}: {value_in_words(field)}", field.doc, output and f"Output: {output}."
    )


def _key(file: File, path: KeyPath) -> str | None:
    """Return the hover text for a schema key or a tool's input key, or None."""
    if field := field_at(file.shape, path):
        return describe_field(field)
    owner, key = input_at(file, path[:-1]), str(path[-1])
    if not owner or key not in owner.type.fields:
        return None
    taken, need = owner.type.fields[key], "; **required**" * (key in owner.required)
    return paragraphs(f"{code(key)}: {code(taken)}{need}", prose(taken.doc))


def _describe_input(passed: Passed) -> str:
    """Describe in Markdown an input passed to a child workflow, and which steps read it."""
    child = code(os.path.basename(passed.child.source.name))
    title = f"{code(Path('trigger', passed.keys).prefix(len(passed.keys)))} in the child, {child}."
    actions = [read.site.scope.action for read in passed.reads]
    if readers := list(dict.fromkeys(code(each.step.id) for each in actions if each)):
        return paragraphs(title, f"Read by {', '.join(readers)}.")
    return paragraphs(title, None if actions else "The child does not read it by name.")


def _value(file: File, path: KeyPath, node: Node | None, now: datetime) -> str | None:
    """Return the hover text for a scalar value, such as a schedule, tool or duration."""
    shape = shape_at(file.shape, path)
    if not shape or not isinstance(node, Scalar):
        return None
    text = str(node.value)
    if shape.vocabulary:
        return shape.vocabulary.names.get(text)
    match shape.role:
        case Role.CRON:
            zone = sibling(file, path[:-1], Role.TIME_ZONE)
            return _schedule(text, zone, now)
        case Role.TOOL if tool := file.environment.tool(text):
            return describe_tool(tool)
        case Role.EVENT if sibling(file, path[:-1], Role.PROVIDER) == "github":
            actions = github.events().get(text)
            return f"Sub-actions: {listing(actions)}." if actions else None
        case Role.DURATION:
            return _duration(milliseconds(node.value) or 0)
    if shape.is_integer and type(node.value) is int:
        key = str(path[-1]).lower()
        return _duration(node.value * (1000 if key.endswith("seconds") else key.endswith("ms")))
    return None


def _duration(length: int) -> str | None:
    """Describe a duration in milliseconds in a sentence, or return None if not positive."""
    return f"Lasts {duration_text(length)} ({length:,} ms)." if length > 0 else None


def _schedule(fields: str, zone_name: str | None, now: datetime) -> str | None:
    """Describe a cron expression in Markdown, with its next fire times."""
    if cron.fault_in(fields):
        return None
    zone = time_zones().get((zone_name or "").lower())
    if not zone:
        return prose(cron.in_words(fields))
    times = islice(cron.fire_times(fields, zone, now), _FIRE_TIMES)
    rows = "\n".join(f"- {time:%a %Y-%m-%d %H:%M %Z}" for time in times)
    upcoming = f"Next, in {code(zone)}:\n\n{rows}" if rows else "It never fires."
    return paragraphs(prose(cron.in_words(fields)), upcoming)


def _in_string(file: File, node: Scalar, offset: int) -> Hover | None:
    """Return the hover for the step, workflow, path or function named at an offset."""
    if mention := mention_at(file, offset):
        return Hover(mention.span(file), describe_step(mention.target.step))
    if workflow := workflow_named_at(file, offset):
        return Hover(node.span, _describe_workflow(workflow))
    if read := read_at(file, offset):
        return _segment(file, read, offset)
    for site in file.sites:
        for name, span in function_names(site) if site.node is node else ():
            if span[0] <= offset <= span[1] and (function := FUNCTIONS.get(name)):
                return Hover(span, paragraphs(code(function.signature), function.doc))
    return None


def _describe_workflow(workflow: File) -> str:
    """Describe a workflow in Markdown: its name, file, description and steps."""
    program, name = workflow.program, os.path.basename(workflow.source.name)
    steps = "\n".join(f"- `steps[{step.index}]` is {code(step.id)}" for step in program.steps)
    title = f"Workflow {code(program.name)}, in {code(name)}"
    return paragraphs(title, prose(program.description or ""), steps)


def _segment(file: File, read: Read, offset: int) -> Hover | None:
    """Return the hover for the path segment at an offset, with its type and origin."""
    path, readable = read.path, readable_at(file, read.site.path)
    count, types = segments_before(read, offset), readable.resolve(path).types
    if path.root not in readable.roots or count >= len(types):
        return None
    found = types[count]
    is_every_step = not count and path.root in readable.by_step
    title = code(path.prefix(count)) + ("" if is_every_step else f": {code(found)}")
    fields = f"Fields: {prose(listing(found.fields))}." if found.fields and found is not ANY else ""
    if not count:
        return Hover(read.root_span, paragraphs(title, readable.roots[path.root], fields))
    origin = " or ".join(dict.fromkeys(_sources(file, read, count - 1)))
    text = paragraphs(title, prose(found.doc), fields, origin and f"From {origin}.")
    return Hover(read.segment_span(count - 1), text)


def _sources(file: File, read: Read, position: int) -> Iterator[str]:
    """Say where the value of a segment comes from."""
    scope, workflow = read.site.scope, file.subject or file
    origin = origin_of(file, read, position)
    if action := origin.action if origin else read.step and read.step.action:
        is_child = origin and origin.workflow is not workflow
        whose = "the child's " if is_child else ""
        yield f"{whose}step {code(action.step.id)}" + f" (`{action.kind}`)" * bool(action.kind)
    elif read.path.root != "trigger":
        yield f"`{read.path.root}`"
    elif scope.place == "delivery":
        yield "the delivery that this step waits for"
    elif workflow.kind == "workflow":
        for trigger in [scope.trigger] if scope.trigger else workflow.program.on:
            if trigger.provider and trigger.event:
                yield f"the {code(trigger.event)} event of {code(trigger.provider)}"
            elif trigger.is_written_as(Webhook) and workflow.typer.inputs:
                yield "the `input` of a parent"
            elif trigger.is_written_as(Webhook):
                yield "the body that is posted to the webhook"
