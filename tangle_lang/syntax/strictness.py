"""What YAML 1.2 forbids, and the C parser lets pass."""

import re
from collections.abc import Iterator
from itertools import islice

from tangle_lang.base.patterns import lazy_pattern
from tangle_lang.base.source import Source
from tangle_lang.diagnostics.findings import Diagnostic, replace
from tangle_lang.syntax.comments import is_outside_values
from tangle_lang.syntax.nodes import Node
from tangle_lang.syntax.rules import YAML_SYNTAX, UnreadableError

_CONTINUATION = lazy_pattern(r"\n( *)[ \t]*([^ \t\r\n])")
_HASH = lazy_pattern(r"""#(?:(?<=\s#)|(?<=^#)|(?P<tight>(?<=[-+|>1-9"',:\[\]{}]#)))""")
_MOST_FAULTS = 100


def check_continuation(source: Source, node: Node, indent: int) -> None:
    """Raise if a later line of a quoted or bracketed value is not indented past its key."""
    is_bracketed = source.text[node.end - 1] in "]}"
    for line in _CONTINUATION.finditer(source.text, node.start, node.end):
        spaces = len(line[1])
        closes = is_bracketed and spaces == indent and line.end() == node.end
        if spaces > indent or closes or (is_bracketed and line[2] == "#"):
            continue
        from tangle_lang.syntax.errors import KEY, rest_of_line, unclosed_quote

        if not is_bracketed and KEY.match(source.text, line.start() + 1):
            raise UnreadableError(unclosed_quote(source, node.start))
        message = "this line continues a value, so it must be indented further than the value's key"
        advice = f"indent it by at least {indent + 1} spaces, or close the value on the line above"
        raise UnreadableError(YAML_SYNTAX.at(rest_of_line(source, line.start(2)), message, advice))


def tight_comments(source: Source, root: Node) -> Iterator[Diagnostic]:
    """Report each comment that has no space before it, as in `|# note` or `"a"# note`."""
    advice = "put a space before a comment, or put text that holds `#` in quotes"
    for at in islice(_tight_hashes(source, root), _MOST_FAULTS):
        fix = replace((at, at), " ", "Add a space", safe=False)
        yield YAML_SYNTAX.at((at, at + 1), "a comment needs a space before its `#`", advice, fix)


def _tight_hashes(source: Source, root: Node) -> Iterator[int]:
    """Yield the offset of each `#` that starts a comment with no space before it."""
    hashes = list(_HASH.finditer(source.text))
    if not any(found.lastgroup for found in hashes):
        return
    comment_end = 0
    for found in hashes:
        at = found.start()
        if at < comment_end or not is_outside_values(source, root, at):
            continue
        if not found.lastgroup:
            comment_end = source.line_at(at)[1]
        elif not re.search(r"[&*!][^\s,\[\]{}\"']*\Z", source.text[max(0, at - 100) : at]):
            comment_end = source.line_at(at)[1]  # It is not part of an anchor's name or a tag.
            yield at


def bare_dash(dash: Node) -> Diagnostic:
    """Report a lone `-` inside `{ }` or `[ ]`, which needs quotes."""
    fix = replace(dash.span, '"-"', "Add quotes", safe=False)
    message = "inside `{ }` or `[ ]`, a lone `-` needs quotes"
    return YAML_SYNTAX.at(dash.span, message, 'write `"-"`', fix)
