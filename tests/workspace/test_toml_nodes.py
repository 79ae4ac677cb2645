"""Each key and value of a TOML text is found at the characters that spell it."""

import tomllib

import pytest

from tangle_lang.syntax.nodes import Mapping, Scalar, descendants
from tangle_lang.workspace.toml_nodes import load_toml

TEXT = """\
# a = "comment"
exclude = ["catalog.yml", 'b = 1', [ ], [ # it's "odd
  1.5e+3, -inf , ], { a.b = 1, "c" = { } } ]
catalog = "a # \\" b"
long = \"""
[not.a.table] \\
  x = ""1\""\"""
raw = '''it's
'''''
"" = true
'a.b' . "\\u0063" = 0x1f
[[rule]]
name = "files"
[other]
when = 1979-05-27 07:32:00.5Z
[[ rule ]]
files = ["name"]
[rule.inner]
name = 2
[[rule.list]]
[[rule.list]]
1.2 = 3
[other.late]
x = 'end'"""


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n"), ""])
def test_each_span_spells_its_key_or_value(text):
    root, wanted = load_toml(text), tomllib.loads(text)
    if text:
        assert text[slice(*root.find("other", "when").span)] == "1979-05-27 07:32:00.5Z"
        wanted["other"]["when"] = None
    assert root.value == wanted
    for _, node in descendants(root):
        if isinstance(node, Scalar) and node.value is not None:
            assert tomllib.loads(f"a = {text[slice(*node.span)]}")["a"] == node.value
        for name, key in node.keys.items() if isinstance(node, Mapping) else ():
            assert tomllib.loads(f'a = "{text[slice(*key.span)]}"')["a"] == name


def test_a_repeated_key_is_found_in_its_own_table():
    root = load_toml(TEXT)
    assert root.find("rule", 1, "inner", "name").start == TEXT.index("name = 2") + 7
    assert root.find("rule", 1).start == TEXT.index("rule ]]")
