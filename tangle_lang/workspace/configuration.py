"""Reads `tangle-lang.toml`, and reports each mistake in it at its place."""

import re
import tomllib
from collections.abc import Iterator

from tangle_lang.base.source import Source
from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.retired import MERGED, RETIRED
from tangle_lang.diagnostics.table import RULES
from tangle_lang.schema.validation import Validation
from tangle_lang.semantic.environment import MANUAL
from tangle_lang.syntax.loader import Document
from tangle_lang.syntax.nodes import Mapping, Node
from tangle_lang.workspace.configuration_shape import SHAPE
from tangle_lang.workspace.rules import INVALID_CONFIGURATION
from tangle_lang.workspace.toml_nodes import load_toml

_ONLY_VALUES = {"push": True, "never": True, "outside-text": False}
_LONG_KEY = re.compile(r"^(?:[^.\n]*\.){100}", re.MULTILINE)
"""The memory that tomllib needs grows with the square of a dotted key's length."""
_COMMENT_OR_STRING = re.compile(r"""#.*|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'""")
_WHERE = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)")


def read_configuration(source: Source) -> tuple[Node, list[Diagnostic]]:
    """Return the settings as nodes. They may be used only if no diagnostic is an error."""
    try:
        if _LONG_KEY.search(_COMMENT_OR_STRING.sub("", source.text)):
            raise RecursionError
        root = load_toml(source.text)
    except tomllib.TOMLDecodeError as error:
        return Mapping(0, False), [_not_toml(source, str(error))]
    except (RecursionError, ValueError):
        message = "a value is too large or too deeply nested to be a setting"
        return Mapping(0, False), [INVALID_CONFIGURATION.at((0, 0), message, path=())]
    faults = Validation(Document(source, root, [], [], []), SHAPE).diagnostics
    faults = faults or [*_payload_faults(root), *_requirement_faults(root)]
    faults += _unknown_codes(root)
    return root, [fault._replace(fix=None, alternatives=()) for fault in faults]  # fixes write YAML


def _not_toml(source: Source, error: str) -> Diagnostic:
    """Report tomllib's error at the place that it names."""
    found = _WHERE.fullmatch(error)
    at = len(source.text)
    if found and found[2]:
        at = source.line_starts[int(found[2]) - 1] + int(found[3]) - 1
    reason = found[1] if found else error
    message = f"this is not valid TOML: {reason[:1].lower()}{reason[1:]}"
    return INVALID_CONFIGURATION.at((at, min(at + 1, len(source.text))), message, path=())


def _unknown_codes(root: Node) -> Iterator[Diagnostic]:
    """Report the codes under `[severity]` that no finding has or had."""
    severities = root.get("severity")
    keys = severities.keys.values() if isinstance(severities, Mapping) else []
    for key in [key for key in keys if key.value not in RULES and key.value not in MERGED][:100]:
        code = quote(key.value)
        if reason := RETIRED.get(key.value):
            message = f"the code {code} is retired, so this line has no effect: {reason}"
            rule = INVALID_CONFIGURATION.with_severity("warning")
            yield rule.at(key.span, message, "remove this line")
        else:
            advice = did_you_mean(
                suggest(key.value, RULES), "`tangle-lang explain` lists the codes"
            )
            yield INVALID_CONFIGURATION.at(key.span, f"there is no code {code}", advice)


def _payload_faults(root: Node) -> Iterator[Diagnostic]:
    """Report entries of `[[payloads]]` whose keys conflict or say nothing."""
    for entry in root.elements("payloads"):
        if entry.get("sample") and (schema := entry.get("schema")):
            yield INVALID_CONFIGURATION.at(
                schema.span, "a payload takes `sample` or `schema`, not both"
            )
        elif entry.value.get("trigger") == MANUAL:
            if event := entry.get("event"):
                yield INVALID_CONFIGURATION.at(event.span, "a manual run has no event", "remove it")
        elif not any(entry.get(key) for key in ("sample", "schema", "trusted")):
            message = "a payload needs `sample`, `schema` or `trusted`"
            yield INVALID_CONFIGURATION.at((entry.get("trigger") or entry).span, message)


def _requirement_faults(root: Node) -> Iterator[Diagnostic]:
    """Report entries of `[[require]]` whose keys conflict or demand nothing."""
    for entry in root.elements("require"):
        for key, wanted in _ONLY_VALUES.items():
            if (node := entry.get(key)) and node.value is not wanted:
                message = f"{quote(key)} can only be `{str(wanted).lower()}`"
                yield INVALID_CONFIGURATION.at(node.span, message, "write that, or remove it")
        demands = [node for key in ("after", "never", "outside-text") if (node := entry.get(key))]
        if entry.get("max-run-cost-usd") and demands:
            message = "a rule on `max-run-cost-usd` is about no call"
            yield INVALID_CONFIGURATION.at(demands[0].span, message, "make this a rule of its own")
        elif not (demands or entry.get("max-run-cost-usd")):
            advice = 'add `after = "decision"`, `never = true` or `outside-text = false`'
            span = (entry.get("name") or entry).span
            yield INVALID_CONFIGURATION.at(span, "this rule demands nothing", advice)
