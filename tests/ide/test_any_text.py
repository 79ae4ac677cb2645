"""No request raises, and every answer lies within the text, wherever typing has got to."""

import gc
import weakref
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from ide.cursors import at, steps
from support import EXAMPLES, NOW
from tangle_lang.ide.actions import quick_fixes, rewrites
from tangle_lang.ide.completion import complete
from tangle_lang.ide.hints import hints
from tangle_lang.ide.hover import hover
from tangle_lang.ide.rename import RenameError, rename
from tangle_lang.ide.signature import signature_at
from tangle_lang.ide.steps import definition, occurrences
from tangle_lang.ide.symbols import folds, symbols
from tangle_lang.ide.tokens import tokens

TEXTS = [path.read_text() for path in EXAMPLES]
KEYSTROKES = [*"\"'{}[],:-#&*!|>?\\.( \t\n\r\0é😀\u2028\ud800", "${", "steps.", "&a ", "*a", "- "]


def ask_everything(text, offset):
    file, _ = at(text)
    source = file.source
    offset = min(offset, len(source.text))
    for item in complete(file, offset).items:
        start, end = source.line_at(offset)
        assert start <= item.span[0] <= offset <= item.span[1] <= end
    signature_at(file, offset)
    here = offset, offset
    shown = hover(file, offset, NOW)
    actions = [*quick_fixes(file, here, file.compilation.diagnostics), *rewrites(file, here)]
    spans = [shown and shown.span, definition(file, offset), *folds(file)]
    spans += [each.span for each in (*occurrences(file, offset), *symbols(file), *tokens(file))]
    spans += [edit.span for action in actions for edit in action.edits]
    spans += [(each.offset, each.offset) for each in hints(file)]
    with suppress(RenameError):
        spans += [edit.span for edit in rename(file, offset, "new-name")]
    last = len(source.text) + 1  # the parser implies a final line break
    assert all(0 <= start <= end <= last for start, end in filter(None, spans))


@settings(max_examples=400)
@given(st.randoms(use_true_random=False))
def test_any_offset_of_any_prefix(random):
    text = random.choice(TEXTS)
    size = random.randint(0, len(text))
    ask_everything(text[:size], size)
    ask_everything(text[:size], random.randint(0, size))


@settings(max_examples=400)
@given(st.randoms(use_true_random=False), st.lists(st.sampled_from(KEYSTROKES), max_size=4))
def test_any_keystrokes_anywhere(random, keys):
    text = random.choice(TEXTS).replace("\n", random.choice(["\n", "\r\n"]))
    start = random.randint(0, len(text))
    head = text[:start] + "".join(keys)
    ask_everything(head + text[start + random.randint(0, 12) :], len(head))


def test_nothing_keeps_an_old_version_alive():
    text = steps("- notify: { url: 'https://a.example/${steps.typo.text} ${steps[1].note}' }")
    file, _ = at(text)
    assert file.compilation.diagnostics
    complete(file, text.index("typo"))
    hover(file, text.index("note"), NOW)
    source = weakref.ref(file.source)
    del file
    gc.collect()
    assert source() is None
