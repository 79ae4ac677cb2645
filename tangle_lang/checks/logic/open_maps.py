"""Keys and text that are taken as plain data, though they were meant as something more."""

from collections.abc import Iterator

from tangle_lang.base.source import KeyPath
from tangle_lang.base.values import Json
from tangle_lang.base.wording import quote
from tangle_lang.checks.preconditions import has_plain_data, when
from tangle_lang.diagnostics.findings import Diagnostic, Rule
from tangle_lang.expressions.conditions import COMBINATORS
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.syntax.nodes import Mapping

ACCIDENTAL_KEY = Rule(
    "accidental_key",
    "warning",
    "logic",
    """An open map such as `payload` or `input` has a key that was not meant as data. It is an `if`,
    `retry` or `onError` that is indented too far, a `<<`, which the platform does not merge, or a
    key that YAML made from text such as `a:1`.""",
    """
    - notify:
        url: https://example.com/hook
        payload:
          text: Shipped
      [-    -]if: { path: trigger.shipped, op: truthy }
    """,
)
NOT_EXPANDED = Rule(
    "not_expanded",
    "warning",
    "logic",
    """This looks like an expression, but it stays as it is. Only `${…}` in the string values of an
    action's config is expanded: not in keys, not in `name`, and not in the `value` of an `if` or a
    `when`. `{{ … }}`, `{…}`, `$steps.…` and a bare path are plain text in a config, and so is a
    path in quotes inside `default(…)`.""",
    """
    - agent.run: { profile: writer, prompt: "Sum up [-{{ trigger.brief }}-]{+${trigger.brief}+}" }
    """,
)


# Each control key, with the keys that show its value to be the real thing.
_CONTROLS = {"if": ("path", *COMBINATORS), "retry": ("maxAttempts",), "onError": ("do",)}


@when(has_plain_data)
def check(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report keys that became data by accident, and expressions that are never expanded."""
    faulty = analysis.validation.faulty
    for path, mapping, _ in analysis.validation.open_maps:
        assert isinstance(mapping, Mapping)
        for name in mapping.keys:
            if (found := _key(analysis, path, mapping, name)) and (*path, name) not in faulty:
                yield found
    for path, node in analysis.source_map.unexpanded:
        if path == ("name",) or "value" in path:
            advice = "write the value itself; to compare two paths, use a `script.run`"
            yield NOT_EXPANDED.at(node.span, "`${…}` is not expanded here", advice)


def _key(analysis: Analysis, path: KeyPath, mapping: Mapping, name: str) -> Diagnostic | None:
    """Report a key of an open map that was not meant as data."""
    key, value = mapping.keys[name], mapping.entries[name]
    if name in _CONTROLS and _is_control(name, value.value):
        owner = next(each for each in reversed(path) if isinstance(each, str))
        message = f"this `{name}` is inside {quote(owner)}, so it is only data"
        return ACCIDENTAL_KEY.formerly("control_key_in_data").at(
            key.span, message, "line it up with the action's kind"
        )
    if name == "<<" and not key.style:
        message = "the platform does not merge mappings, so `<<` is sent as a key"
        return ACCIDENTAL_KEY.at(key.span, message, "repeat the keys, or alias the whole value")
    if "${" in name:
        return NOT_EXPANDED.at(key.span, "`${…}` is not expanded in a key", "move it to the value")
    if value.start == value.end:
        from tangle_lang.syntax.flow import cut_by_comma

        if cut := cut_by_comma(analysis.source, mapping, name):
            return ACCIDENTAL_KEY.at(key.span, *cut)
    return None


def _is_control(name: str, value: Json) -> bool:
    """Tell whether a value looks like a real `if`, `retry` or `onError`."""
    if name == "onError" and value in ("continue", "fail"):
        return True
    return isinstance(value, dict) and any(mark in value for mark in _CONTROLS[name])
