"""`tangle-lang.toml`: its keys, and positioned errors for mistakes in it."""

import re
import tomllib
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import ConfigDict

from tangle_lang.base.source import Source, Span
from tangle_lang.base.values import KIND_OF, Json
from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.diagnostics.table import RULES
from tangle_lang.model.base import ByKind, Model, optional, required
from tangle_lang.model.common import Text
from tangle_lang.model.markers import Limit
from tangle_lang.schema.validation import Validation
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Mapping, Node, Scalar, Sequence

INVALID_CONFIGURATION = Rule(
    "invalid_configuration",
    "error",
    "tooling",
    """`tangle-lang.toml` is not valid TOML, names a code that does not exist, or names a sample
    or schema that cannot be used. Nothing under it is checked until it is mended.""",
)

_DEEPEST = 8
_MOST_WILDCARDS = 6
"""Matching a pattern takes time to the power of their number."""
_LONG_KEY = re.compile(r"^(?:[^.\n]*\.){100}", re.MULTILINE)
"""tomllib needs memory by the square of a dotted key's length."""
_COMMENT_OR_STRING = re.compile(r"""(#.*)|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'""")
_WHERE = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)")


class _GitIgnorePattern(Limit):
    def allows(self, value: Json) -> bool:
        from pathspec import GitIgnoreSpec

        if _has_too_many_wildcards(value):
            return False
        try:
            GitIgnoreSpec.from_lines([value])
        except (ValueError, re.error):
            return False
        return True

    def complaint(self, value: Json) -> str:
        if _has_too_many_wildcards(value):
            return f"has more than {_MOST_WILDCARDS} wildcards"
        return "is not a valid pattern"


def _has_too_many_wildcards(pattern: str) -> bool:
    return len(re.findall(r"\*+", pattern)) > _MOST_WILDCARDS


Patterns = list[Annotated[str, _GitIgnorePattern()]]


class Payload(Model):
    """Gives a type to what a webhook or a provider delivers."""

    trigger: Text = required("`webhook`, or a provider's name.")
    event: Text = optional("One event of the provider. All, when left out.")
    files: Patterns = optional("Patterns for the workflows that it is for. All, when left out.")
    sample: Text = optional("A JSON file that shows every field.")
    schema_: Text = optional("A JSON Schema file.", key="schema")

    noun = "a payload"
    one_of = ("sample", "schema")


class Configuration(Model):
    """The settings that the command and the language server share."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))

    exclude: Patterns = optional("Patterns, as in `.gitignore`, for files to pass over.")
    rejudge_guards: bool = optional("Judge each edge's guard afresh every round.", True)
    catalog: Text = optional("Where the Hub catalog is kept.")
    severity: dict[str, Literal["error", "warning", "hint", "off"]] = optional("By code.")
    payloads: list[ByKind[Payload]] = optional("Types for webhook bodies and provider events.")

    noun = "the configuration"


def read_configuration(source: Source) -> tuple[Node, list[Diagnostic]]:
    """The settings as positioned nodes, which may be used only if there is no diagnostic."""
    try:
        if _LONG_KEY.search(_COMMENT_OR_STRING.sub("", source.text)):
            raise RecursionError
        root = _Placer(source.text).place(tomllib.loads(source.text), 0, 0)
    except tomllib.TOMLDecodeError as error:
        return Mapping(0, False), [_not_toml(source, str(error))]
    except (RecursionError, ValueError):
        message = "a value is too large or too deeply nested to be a setting"
        return Mapping(0, False), [INVALID_CONFIGURATION.at((0, 0), message, path=())]
    faults = Validation(Document(source, root, [], [], []), Configuration).diagnostics
    # The shared fixes write YAML.
    return root, [fault._replace(fix=None) for fault in [*faults, *_unknown_codes(root)]]


def _not_toml(source: Source, error: str) -> Diagnostic:
    found = _WHERE.fullmatch(error)
    at = len(source.text)
    if found and found[2]:
        at = source.line_starts[int(found[2]) - 1] + int(found[3]) - 1
    reason = found[1] if found else error
    message = f"this is not valid TOML: {reason[:1].lower()}{reason[1:]}"
    return INVALID_CONFIGURATION.at((at, min(at + 1, len(source.text))), message, path=())


def _unknown_codes(root: Node) -> Iterator[Diagnostic]:
    severities = root.get("severity")
    keys = severities.keys.values() if isinstance(severities, Mapping) else []
    for key in [key for key in keys if key.value not in RULES][:100]:
        advice = did_you_mean(suggest(key.value, RULES), "`tangle-lang explain` lists the codes")
        yield INVALID_CONFIGURATION.at(key.span, f"there is no code {quote(key.value)}", advice)


class _Placer:
    """Finds parsed values in the text again, since no TOML library keeps their positions."""

    def __init__(self, text: str) -> None:
        self._text = _COMMENT_OR_STRING.sub(lambda f: " " * len(f[0]) if f[1] else f[0], text)

    def place(self, value: Json, after: int, depth: int) -> Node:
        if depth > _DEEPEST:
            raise RecursionError
        if isinstance(value, dict):
            return self._table(value, after, depth)
        if isinstance(value, list):
            return self._array(value, after, depth)
        span = self._find(r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w.:+-]+""", after)
        known = value if type(value) in KIND_OF else None  # a date is of no use to any setting
        return Scalar(*span, known, '"' if isinstance(value, str) else "", True)

    def _table(self, table: dict[str, Json], after: int, depth: int) -> Mapping:
        mapping = Mapping(after, False)
        for name, value in table.items():
            key = self._find(rf"""(?<![\w-]){re.escape(name)}(?=["']?\s*[=.\]])""", after)
            after = key[1] + (self._text[key[1] : key[1] + 1] in ("'", '"'))
            child = self.place(value, after, depth + 1)
            mapping.keys[name], mapping.entries[name] = Scalar(*key, name, "", False), child
            mapping.value[name], mapping.end = child.value, max(mapping.end, child.end)
        return mapping

    def _array(self, items: list[Json], after: int, depth: int) -> Sequence:
        sequence = Sequence(after, False)
        for item in items:
            child = self.place(item, sequence.end, depth + 1)
            sequence.items.append(child)
            sequence.value.append(child.value)
            sequence.end = child.end
        return sequence

    def _find(self, pattern: str, after: int) -> Span:
        found = re.compile(pattern).search(self._text, after)
        return found.span() if found else (after, after)
