"""What holds for every editor request on any text. The seeded tests and the fuzzer share it."""

from collections import Counter
from contextlib import suppress

from ide.cursors import at
from support import NOW
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.ide.actions import fix_everything, quick_fixes, rewrites
from tangle_lang.ide.completion import complete
from tangle_lang.ide.file import File
from tangle_lang.ide.hints import hints
from tangle_lang.ide.hover import hover
from tangle_lang.ide.navigation import definitions, references
from tangle_lang.ide.rename import RenameError, rename
from tangle_lang.ide.signature import signature_at
from tangle_lang.ide.symbols import folds, symbols
from tangle_lang.ide.tokens import tokens


def ask_everything(text, offset):
    file, _ = at(text)
    source = file.source
    offset = min(offset, len(source.text))
    for each in (file, File(source, file.environment, "test")):
        for item in complete(each, offset).items:
            start, end = source.line_at(offset)
            assert start <= item.span[0] <= offset <= item.span[1] <= end
        hover(each, offset, NOW)
        definitions(each, offset)
    signature_at(file, offset)
    whole = 0, len(source.text)
    shown = hover(file, offset, NOW)
    by_id = [action.edits for action in rewrites(file, (offset, offset))]
    refactorings = [] if _errors(text) else by_id  # an error may keep an index from being judged
    with suppress(RenameError):
        refactorings += [each.edits for each in rename(file, offset, "new-name")]
    fixes = [*quick_fixes(file, whole, _check(source)), *fix_everything(file, _check)]
    spans = [shown and shown.span, *folds(file), *(each.span for each in definitions(file, offset))]
    spans += [each.span for each in (*references(file, offset), *symbols(file), *tokens(file))]
    spans += [edit.span for edits in (*refactorings, *(f.edits for f in fixes)) for edit in edits]
    spans += [(each.offset, each.offset) for each in hints(file)]
    last = len(source.text) + 1  # the parser implies a final line break
    assert all(0 <= start <= end <= last for start, end in filter(None, spans))
    for edits in refactorings:
        assert not _errors(apply_edits(source.text, edits)) - _errors(source.text)


def _check(source):
    return at(source.text)[0].compilation.diagnostics


def _errors(text):
    found = at(text)[0].compilation.diagnostics
    return Counter(each.code for each in found if each.severity == "error")
