"""The formats of values that types cannot tell apart: ids, names and sums of money.

The facts are under `formats` in `tool_facts.json`.
"""

import re
from collections.abc import Sequence
from functools import cache

from tangle_lang.base.patterns import matches_wildcard
from tangle_lang.base.source import KeyPath
from tangle_lang.base.types import Type
from tangle_lang.base.values import Json
from tangle_lang.catalog.fact_files import FactTable
from tangle_lang.catalog.hub import Tool, provider_of
from tangle_lang.catalog.keys import words
from tangle_lang.catalog.schemas import keyword, type_names
from tangle_lang.catalog.tool_facts import tool_facts


class Format(FactTable):
    """How a value is written."""

    wants: str
    """What it is, in words that can follow "takes"."""
    never: str
    """The pattern of text that is surely something else. A group holds what was meant."""
    advice: str
    other_names: Sequence[str]
    """The last words in the names of values that are something else."""

    def refuses(self, text: str) -> bool:
        """Tell whether a text matches the pattern of values that this format never takes."""
        return re.fullmatch(self.never, text) is not None

    def meant_by(self, text: str) -> str | None:
        """Return refused text as it should be written, if that can be told."""
        found = re.fullmatch(self.never, text)
        return found[1] if found and found.lastindex else None


@cache
def format_named(name: str) -> Format:
    """Look up a value format by name in the built-in facts about tools."""
    return Format(**{"other_names": (), **tool_facts().formats.kinds[name]})


def format_of_field(provider: str, field: str) -> Format | None:
    """Return the format of a field of a provider's events, if it has one."""
    fields = tool_facts().formats.fields.get(provider, {})
    return next((format_named(fields[key]) for key in fields if matches_wildcard(field, key)), None)


def format_of_input(path: str, keys: KeyPath) -> Format | None:
    """Return the format that the facts give for a tool's input."""
    facts, name = tool_facts().formats, str(keys[-1])
    for tools, inputs in facts.inputs.items():
        if name in inputs and matches_wildcard(path, tools) and "metadata" not in keys:
            return format_named(inputs[name])
    provider = provider_of(path).partition("-")[0]
    return format_of_id(provider, thing_named(name)) if len(keys) == 1 else None


def described_format(tool: Tool, keys: KeyPath) -> Format | None:
    """Return the format of a number that a tool's own schema describes."""
    schema = tool.input_schema
    for key in keys:
        is_index = isinstance(key, int)
        below = keyword(schema, "items" if is_index else "properties", dict)
        schema = below if is_index else below.get(key)
    kinds = set(type_names(schema)) - {"null"}
    if not kinds or not kinds <= {"integer", "number"}:
        return None
    description = f"{' '.join(words(str(keys[-1])))} {keyword(schema, 'description', str)}"
    if re.search(tool_facts().formats.said_of_cents, description):
        return format_named("cents")
    return format_named("integer" if kinds == {"integer"} else "number")


def thing_named(*names: Json) -> str:
    """Return the words of a path without a last `id`, as `order charge` for `order.charge_id`."""
    return " ".join(word for name in names for word in words(str(name))).removesuffix(" id")


def format_of_id(provider: str, thing: str) -> Format | None:
    """Make the format of one kind of id, which refuses the provider's other kinds."""
    prefixes = tool_facts().formats.id_prefixes.get(provider, {})
    if thing not in prefixes:
        return None
    others = [name for name in prefixes if name != thing]
    return Format(
        wants=f"the {thing}'s id, which begins with `{prefixes[thing][0]}`",
        never=f"(?:{'|'.join(prefix for name in others for prefix in prefixes[name])}).+",
        advice="give it that id, or use the input that takes this kind",
        other_names=others,
    )


def id_meant(name: str, owner: Type, given: str) -> str | None:
    """Return the field of a sample that has an id's own name, if the given one is of another kind.

    Two ids are of one kind if they have the same prefix, or none: `user_id` may take `manager_id`.
    """
    if words(name)[-1:] != ["id"] or given not in owner.fields:
        return None
    for meant in (each for each in owner.fields if each != given and words(each) == words(name)):
        ours, theirs = ({*map(_prefix, owner.fields[key].examples)} for key in (meant, given))
        if ours and theirs and ours.isdisjoint(theirs):
            return meant
    return None


def _prefix(id: str) -> str:
    found = re.match(r"[A-Za-z]+[_-]", id)
    return found[0] if found else ""
