"""What a script reads from a match, against the groups of its regular expression."""

import re
from collections.abc import Iterator

from tangle_lang.base.wording import did_you_mean, quote, suggest
from tangle_lang.checks.scripts.code import TO_NUMBER, ScriptCode, script_codes
from tangle_lang.checks.scripts.misuses import SCRIPT_MISTAKE
from tangle_lang.diagnostics.findings import Diagnostic
from tangle_lang.diagnostics.registry import rule_named
from tangle_lang.scripts.tree import HOLE, ScriptNode, callee_taking, member_around
from tangle_lang.semantic.analysis import Analysis

_GROUP = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|(\((?:\?<([\w$]+)>|(?!\?)))")
_WORDED_START = re.compile(r"(?:\^|\\b)*((?:[A-Za-z#@`_ ]|\\[$/])+)(?![?*{])")


def findings(analysis: Analysis) -> Iterator[Diagnostic]:
    """Report a group that a pattern lacks, and a whole match that is taken for its group."""
    for code in script_codes(analysis):
        for call, owner, name, given in code.method_calls("match", "exec"):
            regex = code.origin(given[0] if given and name.text == "match" else owner)
            if regex.type == "regex" and HOLE not in regex.text:
                flags = regex.get("flags")
                lists_all = bool(name.text == "match" and flags and "g" in flags.text)
                yield from _misreads(code, call, regex["pattern"].text, lists_all)


def _misreads(
    code: ScriptCode, call: ScriptNode, pattern: str, lists_all: bool
) -> Iterator[Diagnostic]:
    """Report the first wrong read of one match. With the flag `g`, `match` lists whole matches."""
    groups = [each[2] for each in _GROUP.finditer(pattern) if each[1]]
    start = _WORDED_START.match(pattern)
    is_worded = bool(groups and start and start[1].strip() and "|" not in pattern)
    elements = list(_elements(code, call))
    for node, index in elements:
        parser = next(filter(None, map(callee_taking, code.uses(node))), None)
        if lists_all and index == 1 and is_worded and all(at for _, at in elements):
            message = "with the flag `g`, `match` gives each whole match, and no groups"
            yield code.report(SCRIPT_MISTAKE, node, message, "remove the flag, or use `matchAll`")
        elif not lists_all and index > len(groups):
            advice = f"read {quote(f'[{len(groups)}]')}, or put the part in parentheses"
            message = f"the pattern has no group {index}, so this is `undefined`"
            yield code.report(rule_named("unknown_field"), node, message, advice)
        elif not lists_all and index == 0 and is_worded and parser and parser.text in TO_NUMBER:
            message = "this is the whole match, words included, so its number is `NaN`"
            yield code.report(SCRIPT_MISTAKE, node, message, "read the group, as `[1]`")
        else:
            continue
        return
    tables = [
        e for name, uses in code.scopes.members_read([call]) for e in uses if name.value == "groups"
    ]
    for name, _ in code.scopes.members_read(tables):
        if name.value not in groups:
            meant = suggest(name.value, [each for each in groups if each])
            yield rule_named("unknown_field").at(
                code.parsed.in_file(name.span),
                f"the pattern has no group named {quote(name.value)}",
                did_you_mean(meant, f"name one, as {quote(f'(?<{name.value}>…)')}"),
            )


def _elements(code: ScriptCode, match: ScriptNode) -> Iterator[tuple[ScriptNode, int]]:
    """Yield each read of a match's element by a number, with that number."""
    for member in filter(None, map(member_around, code.uses(match))):
        index = member.get("index")
        if index and index.text.isdecimal():
            yield member, int(index.text[:9])
