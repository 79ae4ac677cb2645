"""The way between the YAML, a script and the module that TypeScript reads."""

from contextlib import suppress

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from support import compiled
from tangle_lang.ide.file import File
from tangle_lang.ide.rename import RenameError
from tangle_lang.ide.script_fields import field_at, rename_field
from tangle_lang.ide.scripts import script_at
from tangle_lang.typescript.modules import ScriptModule

CODE = (
    "export default async (input: { a: string }, b?) => { const r = { n: '😀é' + input.a };"
    " r.n += [1].map((x) => ({ x })).length; return { ...r, m: [r.n] }; };"
)
PLACES = st.integers(0, len(CODE))


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(PLACES, st.integers(0, 40), PLACES)
def test_a_place_comes_back_whatever_is_cut_from_the_script(start, length, cursor):
    code = "/**/" + CODE[:start] + CODE[start + length :] + "/**/"
    compilation = compiled(f"- script.run:\n    input: {{ a: b }}\n    source: |\n      {code}\n")
    file = File(compilation.source, compilation.analysis.environment, "workflow")
    cursor = min(cursor, len(code))
    offset = file.source.text.index(code) + cursor
    module = ScriptModule(script_at(file, offset))
    assert module.offset_of(offset) == cursor
    position = module.position(cursor)
    assert module.span({"start": position, "end": position}) == (cursor, cursor)
    if field := field_at(file, offset):
        with suppress(RenameError):
            assert rename_field(file, field, "other")
