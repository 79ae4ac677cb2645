"""`# tangle-lang: file[triage.ts]` comments, which name the file that a script is copied from."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from tangle_lang.base.errors import FileError
from tangle_lang.base.source import Source, Span
from tangle_lang.base.wording import quote
from tangle_lang.diagnostics.findings import Diagnostic, Edit, Fix, Rule
from tangle_lang.diagnostics.reporting import report
from tangle_lang.ir.compiler import Compilation
from tangle_lang.semantic.analysis import Analysis
from tangle_lang.semantic.tree import ScriptRun
from tangle_lang.syntax.nodes import Scalar, key_at
from tangle_lang.syntax.offsets import span_in
from tangle_lang.syntax.scalars import quoted

DRIFT = Rule(
    "script_file_drift",
    "error",
    "tooling",
    """A script differs from the file that its `# tangle-lang: file[PATH]` comment names, or the
    comment leads to no file or to no script. The platform runs only what stands in `source`.
    `--unsafe-fixes` copies the file in, which replaces any change that was made in the YAML.""",
)

Reader = Callable[[str], str]
"""Gives the text of a script's file, by its path from the workflow. Raises `FileError`."""

_COMMENT = re.compile(r"(?<!\S)#[ \t]*tangle-lang:[ \t]*file\[[ \t]*([^\]\n]*?)[ \t]*\]")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def drift(compilation: Compilation, read: Reader) -> list[Diagnostic]:
    """Return a diagnostic for each script that differs from the file that its comment names."""
    analysis = compilation.analysis
    found = list(_findings(analysis, read))
    shown = report(analysis.document, found, analysis.environment.severities, lambda _: False)
    return [each for each in shown if each.code == DRIFT.code]


def file_comments(source: Source) -> list[re.Match[str]]:
    """List the comments that name a file, without parsing the workflow. Group 1 is the path."""
    return [each for each in _COMMENT.finditer(source.text) if each[1] and "\0" not in each[1]]


def _findings(analysis: Analysis, read: Reader) -> Iterator[Diagnostic]:
    """Yield the faults of each `file[…]` comment in a workflow."""
    document = analysis.document
    configs = (analysis.source_map[each].config for each in analysis.written_as(ScriptRun))
    keys = {key: each.get("source") for each in configs if (key := key_at(each, ("source",)))}
    for comment in _COMMENT.finditer(analysis.source.text):
        if not document.can_hold_comment(comment.start()):
            continue
        start, end = document.subject_of_comment(comment.start())
        meant = [key for key in keys if start <= key.start <= end]
        if len(meant) == 1 and isinstance(script := keys[meant[0]], Scalar):
            yield from _compare(analysis.source, comment, meant[0], script, read)
        elif not document.blanked:
            advice = "put it on the line above a script's `source`"
            yield DRIFT.at(comment.span(), "this comment is not about one script", advice)


def _compare(
    source: Source, comment: re.Match[str], key: Scalar, script: Scalar, read: Reader
) -> Iterator[Diagnostic]:
    """Yield a diagnostic if a script differs from its file, or the file cannot be read."""
    name = comment[1]
    try:
        wanted = _normalized(read(name))
    except FileError as error:
        yield DRIFT.at(comment.span(1), str(error), "give its path from the workflow's folder")
        return
    written = script.value if isinstance(script.value, str) else ""
    if _normalized(written) == wanted:
        return
    pairs = zip(written.lstrip("\n"), wanted, strict=False)
    same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    line = wanted.count("\n", 0, same) + 1
    same += len(written) - len(written.lstrip("\n"))
    fix = Fix(f"Copy {quote(name)} in", (_copy(source, key, script, wanted),), safe=False)
    yield DRIFT.at(
        span_in(source, script, *_line_around(written, same)) if written else key.span,
        f"this script differs from {quote(name)}, first at line {line} of that file",
        "copy the file in, or make the same change there",
        fix if key.start < script.start or not written else None,  # An alias has no text here.
    )


def _normalized(text: str) -> str:
    """Return a script without the differences that saving it or writing it as YAML brings."""
    return re.sub(r"\r\n?", "\n", text).lstrip("\n").rstrip()


def _line_around(text: str, offset: int) -> Span:
    """Return the span of the line at an offset, without its indentation."""
    offset = min(offset, len(text.rstrip()))
    start = text.rfind("\n", 0, offset) + 1
    line = text[start:].partition("\n")[0]
    return start + len(line) - len(line.lstrip()), start + len(line)


def _copy(source: Source, key: Scalar, script: Scalar, code: str) -> Edit:
    """Return the edit that writes code as a `|` block, or in quotes where no block will do."""
    is_block = script.style in ("|", ">")
    start = script.start if source[script.span] else source.text.index(":", key.end) + 1
    end = start + len(source[script.span].rstrip())
    line_end = source.line_at(start if is_block else end)[1]
    remark = "".join(re.findall(r"\s#.*", source[start if is_block else end, line_end])[:1])
    lead = "" if source[script.span] else " "
    if script.flow:
        return Edit((start, end), lead + quoted(code))
    span = start, source.line_at(end)[1]
    if _UNPRINTABLE.search(code) or not code:
        return Edit(span, lead + quoted(code) + remark)
    indent = " " * (source.position(key.start).column + 1)
    header = "|2" if code[0] in " \t" else "|"
    lines = (line and indent + line for line in code.split("\n"))
    return Edit(span, source.newline.join([lead + header + remark, *lines]))
