"""Each expected value is what npm `yaml` 2 gives."""

import pytest

from support import compiled, found
from tangle_lang.base.source import Source
from tangle_lang.syntax.loader import load


def read(text):
    document = load(Source(text))
    return document.root.value, [document.source[each.span] for each in document.diagnostics]


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("a: |# note\n  x\n", "#"),
        ("a: >-# note\n  x\n", "#"),
        ("a: [x,# note\n  y]\n", "#"),
        ("a: {# note\n  b: c}\n", "#"),
        ('a: "x"# note\n', "#"),
        ("a: [x]# one,# two\n", "#"),
        ("a: [+, -]\n", "-"),
        ("a: {b: -}\n", "-"),
    ],
)
def test_refused(text, marked):
    assert read(text)[1] == [marked]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: x,#y # see [1,#2]\n", "x,#y"),
        ('a: ["-", -x, "[#"]\n', ["-", "-x", "[#"]),
        ("a: |\n  x,# y\n", "x,# y\n"),
        ("a: >\n  \tx\n  y\n  z\n", "\tx\ny z\n"),
        ("a: >\n  \tx\n\n  y\n", "\tx\n\ny\n"),
        ("a: |\n  x\n    ", "x\n  \n"),
        ("a: |-\n  x\n    ", "x\n  "),
        ("a:\n  \tx\n", "x"),
        ("a:\n  \t[x]\n", ["x"]),
        ("a:\n  |\n  \tx\n", "\tx\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_read(text, value, newline):
    assert read(text.replace("\n", newline)) == ({"a": value}, [])


def test_a_wrong_value_is_reported_at_the_alias_that_uses_it():
    result = compiled("""
        - decision: { title: &word soon, options: [a, b] }
        - wait.timer: { seconds: *word }
        - wait.timer: { seconds: *word }
    """)
    errors = [(result.source[each.span], each.path) for each in result.errors]
    assert errors == [("*word", ("do", at, "wait.timer", "seconds")) for at in (1, 2)]
    assert result.source[result.errors[0].related[0].span] == "soon"


def test_a_value_that_is_wrong_at_its_anchor_too_is_reported_there_once():
    steps = "- wait.timer: &wait { seconds: 0 }\n- wait.timer: *wait"
    assert found(steps) == [("invalid_value", "0")]


def test_a_wrong_key_before_an_alias_is_reported_at_the_key():
    steps = "- wait.timer: &wait { seconds: 1 }\n- wait.timer: { <<: *wait }"
    assert found(steps) == [("unknown_key", "<<")]
