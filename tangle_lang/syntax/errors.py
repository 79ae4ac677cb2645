"""Says what a YAML syntax error is in the author's terms, at the line that caused it.

A parser stops where it can go no further, which is often after the mistake. The last scalar that
it read and the text at the stop tell the common mistakes apart.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ruamel.yaml.error import MarkedYAMLError

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source, Span
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, replace
from tangle_lang.syntax.nodes import Scalar
from tangle_lang.syntax.rules import TAB_INDENTATION, YAML_SYNTAX
from tangle_lang.syntax.scalars import escaped, quoted
from tangle_lang.syntax.stream import Stream

_LINE_LEAD = lazy_pattern(r"[ \t]*(?:-[ \t]+)*")
_LEADING_TABS = lazy_pattern(r"^\t+", re.MULTILINE)
KEY = lazy_pattern(r"[ \t]*(?:- +)*(?:[\w.$-]+|\"[^\"]*\"|'[^']*'):[ \t]+")
TIGHT_KEY = lazy_pattern(r"(?!\d+:\d)[\w.$-]+:(?!//)")
"""A key with no space after its colon, which a time of day or a URL is not."""
_WORD = lazy_pattern(r"\S*")
_FENCE = lazy_pattern(r"^```.*\n?", re.MULTILINE)
_NEXT_KEY = lazy_pattern(r""",\s*(?:\}|["']?[\w.$-]+["']?\s*:\s)""")
_TIGHT_DASH = lazy_pattern(r"[ ]*(-)[A-Za-z][\w.]*:")
_CLOSERS = {"[": "]", "{": "}"}


class _Stop(NamedTuple):
    """What is known where the parser stopped."""

    source: Source
    at: int
    problem: str
    context: str
    opened: int
    """Where the construct that was being read began."""
    last: Span
    """The span of the last scalar that was read."""

    @property
    def character(self) -> str:
        """Return the character at which the parser stopped."""
        return self.source.text[self.at : self.at + 1]

    @property
    def in_flow(self) -> bool:
        """Tell whether the parser stopped inside `{ }` or `[ ]`."""
        return "flow" in self.context

    @property
    def in_key(self) -> bool:
        """Tell whether the parser stopped while it was reading a key."""
        return "simple key" in self.context

    @property
    def last_is_quoted(self) -> bool:
        """Tell whether the last token before the syntax error starts with a quote."""
        return self.source[self.last].startswith(("'", '"'))

    def same_line(self, offset: int) -> bool:
        """Tell whether an earlier offset is on the line where the parser stopped."""
        return "\n" not in self.source.text[offset : self.at]


def explain(error: MarkedYAMLError, source: Source, stream: Stream) -> Diagnostic:
    """Turn the parser's error into a finding that names the author's mistake."""
    last = (0, 0)
    with suppress(MarkedYAMLError):
        for event in stream.events():
            node = event[0] if isinstance(event, tuple) else event
            last = node.span if isinstance(node, Scalar) else last
    at = min(stream.offset(error.problem_mark.index), len(source.text))
    opened = stream.offset(error.context_mark.index) if error.context_mark else at
    stop = _Stop(source, at, error.problem or "", error.context or "", opened, last)
    fault = next(filter(None, (reading(stop) for reading in _READINGS)), None) or _unexpected(stop)
    if fault.fix and source[last].startswith(("|", ">")) and len(fault.fix.edits) == 1:
        # The line may be one of that text's, which has lost its indentation.
        return fault._replace(fix=fault.fix._replace(safe=False))
    return fault


def _tab(stop: _Stop) -> Diagnostic | None:
    """Explain a line that is indented with a tab."""
    source = stop.source
    start, end = source.line_at(stop.at)
    line = source.text[start:end]
    lead = (start, end - len(line.lstrip(" \t")))
    if stop.character != "\t" or stop.at > lead[1]:
        return None
    if "\n " in source.text:
        above = source.text[:start].rstrip().rpartition("\n")[2]
        width = _lead_end(above, 0) + (2 if above.endswith((":", "|", ">")) else 0)
        edits = [Edit(lead, " " * width)]
    else:
        edits = [Edit(f.span(), "  " * len(f[0])) for f in _LEADING_TABS.finditer(source.text)]
    fix = Fix("Indent with spaces", tuple(edits), safe=False)
    message = "a tab cannot indent a line"
    return TAB_INDENTATION.at((stop.at, lead[1]), message, "indent with spaces", fix)


def _stopped_line(stop: _Stop) -> Span:
    """Return the line at fault. For a key with no colon, the parser stops on a later one."""
    return stop.source.line_at(min(stop.at, stop.opened) if stop.in_key else stop.at)


def _fence(stop: _Stop) -> Diagnostic | None:
    """Explain a Markdown fence, as comes with text from a chat or escapes from a prompt."""
    line = _stopped_line(stop)
    if not stop.source.text.startswith("```", line[0]):
        return None
    text = stop.source.text
    fences = list(_FENCE.finditer(text))
    is_outside = not text[: fences[0].start()].strip() and not text[fences[-1].end() :].strip()
    if len(fences) > 2 or not is_outside:
        advice = "indent it with the text that it belongs to, or else remove it"
        return YAML_SYNTAX.at(line, "this Markdown fence stands outside every value", advice)
    fix = Fix("Remove the fences", tuple(Edit(found.span(), "") for found in fences), safe=True)
    return YAML_SYNTAX.at(line, "a Markdown fence is not part of the YAML", "remove this line", fix)


def _no_break_space(stop: _Stop) -> Diagnostic | None:
    """Explain a no-break space after a colon, as comes with text from a web page."""
    source, (start, end) = stop.source, _stopped_line(stop)
    if source[stop.last].startswith(("'", '"', "|", ">")):
        start = stop.last[1]  # inside such a string it is only text
    else:
        start = source.line_at(min(start, stop.last[0]))[0]
    colon = source.text.find(":\xa0", start, end)
    if colon < 0:
        return None
    span = (colon + 1, colon + 2)
    fix = replace(span, " ", "Write a space", safe=True)
    message = "this is a no-break space, so the colon before it does not end a key"
    return YAML_SYNTAX.at(span, message, "write a plain space", fix)


def _tight_dash(stop: _Stop) -> Diagnostic | None:
    """Explain a `-` with no space after it.

    `-id: a` is a key, so the parser stops only at the next line.
    """
    for offset in (stop.last[0], stop.at):
        if found := _TIGHT_DASH.match(stop.source.text, stop.source.line_at(offset)[0]):
            fix = replace(found.span(1), "- ", "Add a space", safe=True)
            message = "a `-` starts a list entry only when a space follows it"
            return YAML_SYNTAX.at(found.span(1), message, "write `- `", fix)
    return None


def _open_quote(stop: _Stop) -> Diagnostic | None:
    """Explain a quote that is never closed."""
    if "found unexpected" in stop.problem and "quoted scalar" in stop.context:
        return unclosed_quote(stop.source, stop.opened)
    swallowed_lines = stop.last_is_quoted and "\n" in stop.source[stop.last]
    if swallowed_lines and stop.same_line(stop.last[1]):
        return unclosed_quote(stop.source, stop.last[0])
    return None


def _bad_escape(stop: _Stop) -> Diagnostic | None:
    """Explain an invalid escape in double quotes."""
    if "quoted scalar" not in stop.context:
        return None
    start = stop.source.text.rfind("\\", 0, stop.at + 1)
    span = (start, start + 2)
    fix = replace((start, start + 1), "\\\\", "Escape the backslash", safe=False)
    message = f"{quote(stop.source[span])} is not a valid escape in double quotes"
    return YAML_SYNTAX.at(span, message, "write `\\\\` for a backslash, or use single quotes", fix)


def _inner_quote(stop: _Stop) -> Diagnostic | None:
    """Explain a quote that ends its string early, as in `"${steps["a"].text}"` or `'it's'`."""
    if not stop.last_is_quoted or not stop.same_line(stop.last[1]) or not stop.character.strip():
        return None
    start, mark = stop.last[0], stop.source.text[stop.last[0]]
    if stop.in_flow and stop.at > stop.last[1]:
        return None
    line = stop.source[rest_of_line(stop.source, start)]
    fix = None
    if not stop.in_flow and "\\" not in line:
        text = line[1:-1] if line.endswith(mark) else line
        fix = replace((start, start + len(line)), quoted(text), "Quote the whole value", safe=False)
    escape = escaped(mark, style=mark)
    advice = f"use the other kind of quotes around the value, or write this one as `{escape}`"
    span = (stop.last[1] - 1, stop.last[1])
    return YAML_SYNTAX.at(span, "this quote ends the string, but the value goes on", advice, fix)


def _missing_colon(stop: _Stop) -> Diagnostic | None:
    """Explain a key with no colon, or with no space after its colon."""
    source = stop.source
    if stop.in_key:
        start = stop.opened
    elif _ran_into_key(stop) and _content_start(source, stop.last[0]) == stop.last[0]:
        start = stop.last[0]
    else:
        return None
    if tight := TIGHT_KEY.match(source.text, start):
        fix = replace((tight.end() - 1, tight.end()), ": ", "Add a space", safe=True)
        message = "a colon ends a key only when a space follows it"
        return YAML_SYNTAX.at(tight.span(), message, f"write {quote(tight[0] + ' ')}", fix)
    word = _WORD.match(source.text, start)
    span = word.span() if word else (start, start)
    message = f"{quote(source[span])} stands where a key belongs, but no colon follows it"
    advice = "write `key: value`; if the line continues the text above, indent it further"
    return YAML_SYNTAX.at(span, message, advice)


def _ran_into_key(stop: _Stop) -> bool:
    """Tell whether a plain scalar went on into the next line and met that line's colon."""
    return stop.problem.startswith("mapping values") and "\n" in stop.source[stop.last]


def _over_indented(stop: _Stop) -> Diagnostic | None:
    """Explain a key that is indented under one which already has a value."""
    if not _ran_into_key(stop):
        return None
    start = _content_start(stop.source, stop.at)
    message = "this key is indented under a key that already has a value"
    advice = "line it up with the keys above; if it is part of a text, start the text with `|`"
    return YAML_SYNTAX.at((min(start, stop.at), stop.at), message, advice)


def _unquoted_in_flow(stop: _Stop) -> Diagnostic | None:
    """Explain an unquoted value with a bracket or `${…}` inside `{ }` or `[ ]`."""
    text = stop.source.text
    if not stop.in_flow or stop.character not in _CLOSERS or stop.last_is_quoted:
        return None
    if text[stop.last[1] : stop.at].strip(" ") or not stop.same_line(stop.last[0]):
        return None
    if not stop.source[stop.last]:  # the bracket is in a key, whose value the parser left empty
        return None
    start, in_mapping = stop.last[0], "mapping" in stop.context
    line_end = stop.source.line_at(start)[1]
    end = _entry_end(text, (stop.at, line_end), in_mapping)
    what = "`${…}`" if text[stop.at - 1 : stop.at + 1] == "${" else "a bracket"
    span = (start, start + len(text[start:end].rstrip()))
    message = f"inside `{{ }}` or `[ ]`, a value that holds {what} needs quotes"
    is_whole = not in_mapping or text[max(0, start - 80) : start].rstrip().endswith(":")
    return _needs_quotes(stop.source, span, message, safe=is_whole and end < line_end)


def _entry_end(text: str, within: Span, in_mapping: bool) -> int:
    """Return where the author takes an entry of `{ }` or `[ ]` to end, pairing its brackets."""
    depth = 0
    for at in range(*within):
        depth += (text[at] in "[{") - (text[at] in "]}")
        separates = depth == 0 and text[at] == "," and (not in_mapping or _NEXT_KEY.match(text, at))
        if depth < 0 or separates:
            return at
    return within[1]


def _unclosed_bracket(stop: _Stop) -> Diagnostic | None:
    """Explain a bracket that is never closed, or a missing comma inside one."""
    if stop.in_flow and stop.character == "-" and stop.opened == stop.at:
        stop = stop._replace(opened=_left_open(stop.source, stop.at))  # met the next list entry
    bracket = stop.source.text[stop.opened : stop.opened + 1]
    if not stop.in_flow or bracket not in _CLOSERS:
        return None
    closer = _CLOSERS[bracket]
    is_inside = _indent_at(stop.source, stop.at) > _indent_at(stop.source, stop.opened)
    spans_lines = rest_of_line(stop.source, stop.opened)[1] == stop.opened + 1
    if stop.character and (stop.same_line(stop.opened) or (spans_lines and is_inside)):
        message = f"a comma or `{closer}` is missing before {quote(stop.character)}"
        advice = "separate entries with commas, and quote text that holds `: `, `,` or brackets"
        return YAML_SYNTAX.at((stop.at, stop.at + 1), message, advice)
    span = (stop.opened, stop.opened + 1)
    return YAML_SYNTAX.at(span, f"this `{bracket}` is never closed", f"close it with `{closer}`")


def _left_open(source: Source, at: int) -> int:
    """Return the last bracket that the line above an offset leaves open; else the offset."""
    start, end = source.line_at(len(source.text[: source.line_at(at)[0]].rstrip()))
    depth = 0
    for before in range(min(end, at) - 1, start - 1, -1):
        depth += (source.text[before] in "]}") - (source.text[before] in "[{")
        if depth < 0:
            return before
    return at


def _unquoted_value(stop: _Stop) -> Diagnostic | None:
    """Explain a value that needs quotes, since it holds `: ` or starts with an indicator."""
    source = stop.source
    start = source.line_at(stop.at)[0]
    key = KEY.match(source.text, start, stop.at)
    content = _content_start(source, stop.at)
    begins = key.end() if key else content
    if stop.in_flow or not (key or stop.character in ("@", "`", "%") or "alias" in stop.context):
        return None
    span = rest_of_line(source, begins)
    if stop.problem.startswith("mapping values"):
        fault = _needs_quotes(source, span, "a value that holds `: ` needs quotes", safe=False)
        below = min(len(source.text), source.line_at(begins)[1] + len(source.newline))
        goes_on = _indent_at(source, below) > content - start
        return fault._replace(fix=None, help="start the text with `|`") if goes_on else fault
    message = f"a value that starts with {quote(source.text[begins : begins + 1])} needs quotes"
    return _needs_quotes(source, span, message, safe=False)


def _misaligned(stop: _Stop) -> Diagnostic | None:
    """Explain a line that does not line up with the entries above it."""
    if stop.source.text[stop.source.line_at(stop.at)[0] : stop.at].strip() or not stop.character:
        return None
    message = "this line does not line up with the entries above it"
    advice = "give the keys of a mapping one indentation, and each entry of a list its own `- `"
    return YAML_SYNTAX.at(rest_of_line(stop.source, stop.at), message, advice)


def _unexpected(stop: _Stop) -> Diagnostic:
    """Report the character at which the parser stopped, when no known mistake fits."""
    if not stop.character:
        end = len(stop.source.text.rstrip())
        advice = "close the brackets and quotes that are open"
        return YAML_SYNTAX.at((max(0, end - 1), end), "the file ends inside a value", advice)
    message = f"YAML does not allow {quote(stop.character)} here"
    return YAML_SYNTAX.at((stop.at, stop.at + 1), message, "if it is text, put it in quotes")


_READINGS: list[Callable[[_Stop], Diagnostic | None]] = [
    _tab,
    _fence,
    _no_break_space,
    _tight_dash,
    _open_quote,
    _bad_escape,
    _missing_colon,
    _inner_quote,
    _over_indented,
    _unquoted_in_flow,
    _unclosed_bracket,
    _unquoted_value,
    _misaligned,
]


def unclosed_quote(source: Source, start: int) -> Diagnostic:
    """Report that the quote at an offset is never closed."""
    mark = source.text[start]
    return YAML_SYNTAX.at((start, start + 1), "this quote is never closed", f"end it with `{mark}`")


def _needs_quotes(source: Source, span: Span, message: str, *, safe: bool) -> Diagnostic:
    """Report a value that needs quotes, with the fix that adds them."""
    text = quoted(source[span])
    return YAML_SYNTAX.at(
        span, message, f"write {quote(text)}", replace(span, text, "Add quotes", safe=safe)
    )


def _lead_end(text: str, line_start: int) -> int:
    """Return where a line's content starts, after its indentation and dashes."""
    lead = _LINE_LEAD.match(text, line_start)
    return lead.end() if lead else line_start


def _content_start(source: Source, offset: int) -> int:
    """Return where the content starts on the line that holds an offset."""
    return _lead_end(source.text, source.line_at(offset)[0])


def _indent_at(source: Source, offset: int) -> int:
    """Return the indentation of the line that contains an offset."""
    line = source[source.line_at(offset)]
    return len(line) - len(line.lstrip())


def rest_of_line(source: Source, start: int) -> Span:
    """Return the span from an offset up to a comment or the end of the line."""
    text = source.text[start : source.line_at(start)[1]].rstrip()
    return start, start + len(text.partition(" # ")[0].rstrip())
