"""No request raises, and every answer lies within the text, wherever typing has got to."""

import gc
import weakref

from hypothesis import given, settings
from hypothesis import strategies as st

from ide.any_text import ask_everything
from ide.cursors import at, steps
from support import EXAMPLES, NOW
from tangle_lang.ide.completion import complete
from tangle_lang.ide.hover import hover

TEXTS = [path.read_text() for path in EXAMPLES]
KEYSTROKES = [*"\"'{}[],:-#&*!|>?\\.( \t\n\r\0é😀\u2028\ud800", "${", "steps.", "&a ", "*a", "- "]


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
