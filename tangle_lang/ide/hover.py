"""What to say of the key, value or part of an expression under the pointer."""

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
from tangle_lang.ide.file import File
from tangle_lang.ide.markdown import code, paragraphs, prose
from tangle_lang.ide.steps import describe_step, mention_at, read_at
from tangle_lang.ide.tokens import function_names
from tangle_lang.ide.tools import describe_tool, input_at, sibling
from tangle_lang.model.kinds import KINDS
from tangle_lang.model.markers import Role
from tangle_lang.schema.reference import value_in_words
from tangle_lang.schema.shape import Field, field_at, shape_at
from tangle_lang.semantic.scope import ROOTS
from tangle_lang.semantic.sites import Read
from tangle_lang.syntax.nodes import Node, Scalar, key_at, locate

_FIRE_TIMES = 3


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover(file: File, offset: int, now: datetime) -> Hover | None:
    root = file.document.root
    path, node = locate(root, offset)
    if not isinstance(node, Scalar):
        return None
    if node is key_at(root, path):
        text = paragraphs(_key(file, path), _value(file, path, root.find(*path), now))
    elif file.kind == "workflow" and (found := _in_string(file, node, offset)):
        return found
    else:
        text = _value(file, path, node, now) or ""
    return Hover(node.span, text) if text else None


def describe_field(field: Field) -> str:
    model = field.shape.model
    output = KINDS[model.kind].output_in_words() if model and model.kind else None
    return paragraphs(
        f"{code(field.key)}: {value_in_words(field)}", field.doc, output and f"Output: {output}."
    )


def _key(file: File, path: KeyPath) -> str | None:
    if field := field_at(file.shape, path):
        return describe_field(field)
    owner, key = input_at(file, path[:-1]), str(path[-1])
    if not owner or key not in owner.type.fields:
        return None
    taken, need = owner.type.fields[key], "; **required**" * (key in owner.required)
    return paragraphs(f"{code(key)}: {code(taken)}{need}", prose(taken.doc))


def _value(file: File, path: KeyPath, node: Node | None, now: datetime) -> str | None:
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
    return f"Lasts {duration_text(length)} ({length:,} ms)." if length > 0 else None


def _schedule(fields: str, zone_name: str | None, now: datetime) -> str | None:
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
    if mention := mention_at(file, offset):
        return Hover(mention.span(file), describe_step(mention.step))
    if read := read_at(file, offset):
        return _segment(file, read, offset)
    for site in file.sites:
        for name, span in function_names(site) if site.node is node else ():
            if span[0] <= offset <= span[1] and (function := FUNCTIONS.get(name)):
                return Hover(span, paragraphs(code(function.signature), function.doc))
    return None


def _segment(file: File, read: Read, offset: int) -> Hover | None:
    path, scope = read.path, read.site.scope
    starts = [read.site.span(span, read.offset)[0] for span in path.spans[1:]]
    count = sum(start <= offset for start in starts)
    types = file.typer.resolve(scope, path).types
    if path.root not in scope.roots or count >= len(types):
        return None
    found = types[count]
    is_every_step = not count and path.root in ("steps", "history")
    title = code(path.prefix(count)) + ("" if is_every_step else f": {code(found)}")
    fields = f"Fields: {prose(listing(found.fields))}." if found.fields and found is not ANY else ""
    if not count:
        return Hover(read.root_span, paragraphs(title, ROOTS[path.root], fields))
    origin = " or ".join(dict.fromkeys(_origins(file, read)))
    text = paragraphs(title, prose(found.doc), fields, origin and f"From {origin}.")
    return Hover(read.segment_span(count - 1), text)


def _origins(file: File, read: Read) -> Iterator[str]:
    scope = read.site.scope
    if read.step:
        kind = read.step.action.kind
        yield f"step {code(read.step.id)}" + f" (`{kind}`)" * bool(kind)
    elif read.path.root != "trigger":
        yield f"`{read.path.root}`"
    elif scope.place == "delivery":
        yield "the delivery that this step waits for"
    else:
        for trigger in [scope.trigger] if scope.trigger else file.analysis.program.on:
            if trigger.provider and trigger.event:
                yield f"the {code(trigger.event)} event of {code(trigger.provider)}"
            elif trigger.kind == "webhook":
                yield "the body that is posted to the webhook"
