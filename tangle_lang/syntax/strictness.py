"""What YAML 1.2 forbids, and the C parser lets pass."""

import re

from tangle_lang.base.source import Source, Span
from tangle_lang.diagnostics.findings import Diagnostic, replace
from tangle_lang.syntax.errors import KEY, rest_of_line, unclosed_quote
from tangle_lang.syntax.rules import YAML_SYNTAX, UnreadableError

_CONTINUATION = re.compile(r"\n( *)[ \t]*([^ \t\r\n])")


def check_continuation(source: Source, span: Span, indent: int) -> None:
    """Later lines of a quoted or bracketed value must be indented further than its key."""
    is_bracketed = source.text[span[1] - 1] in "]}"
    for line in _CONTINUATION.finditer(source.text, *span):
        spaces = len(line[1])
        closes = is_bracketed and spaces == indent and line.end() == span[1]
        if spaces > indent or closes or (is_bracketed and line[2] == "#"):
            continue
        if not is_bracketed and KEY.match(source.text, line.start() + 1):
            raise UnreadableError(unclosed_quote(source, span[0]))
        message = "this line continues a value, so it must be indented further than the value's key"
        advice = f"indent it by at least {indent + 1} spaces, or close the value on the line above"
        raise UnreadableError(YAML_SYNTAX.at(rest_of_line(source, line.start(2)), message, advice))


def tight_comment(at: int) -> Diagnostic:
    """A `#` right after a closing quote or bracket."""
    advice = "put a space before a comment, or move the text inside the quotes"
    fix = replace((at, at), " ", "Add a space", safe=False)
    return YAML_SYNTAX.at((at, at + 1), "a `#` cannot follow a value directly", advice, fix)
