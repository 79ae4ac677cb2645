import pytest

from ide.cursors import at, offered, steps
from support import NOW
from tangle_lang.ide.hover import hover
from tangle_lang.ide.navigation import definitions

SOURCE = (
    "import * as state from '../state.mjs'; export default async function (input) { "
    "await state.set('seen', 1); if (input.a) return { total: 0 }; "
    "return { total: 2, rows: [{ cell: 'x' }] }; }"
)
SCRIPT = f'script.run: {{ source: "{SOURCE}" }}'
PLAIN = f"- id: sum\n  {SCRIPT}\n"
BRANCH = f"- id: sum\n  parallel: {{ branches: [{{ {SCRIPT} }}] }}\n"
ITEM = f"- id: sum\n  foreach: {{ items: [1], do: {{ {SCRIPT} }} }}\n"


def reading(script, path):
    return steps(f"{script}- notify:\n    url: ${{{path}}}")


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        ("steps.sum.$0", {"total", "rows"}),
        ("steps.sum.rows[0].$0", {"cell"}),
        ("state.$0", {"seen"}),
    ],
)
def test_completion(path, wanted):
    assert set(offered(reading(PLAIN, path))) - {"logs", "status", "error"} == wanted


def test_hover_gives_the_inferred_type():
    shown = hover(*at(reading(PLAIN, "steps.sum.to$0tal")), NOW).markdown
    assert shown.startswith("`steps.sum.total`: `number`")


@pytest.mark.parametrize(
    ("script", "path", "found"),
    [
        (PLAIN, "steps.sum.to$0tal", ["total: 0", "total: 2"]),
        (PLAIN, "history.sum[0].rows[].ce$0ll", ["cell: 'x"]),
        (PLAIN, "steps.sum.ro$0ws[0].cell", ["rows: [{"]),
        (PLAIN, "state.se$0en", ["seen', 1"]),
        (PLAIN, "steps.sum.err$0or", ["sum\n    "]),
        (BRANCH, "steps.sum.branches[0].output.ro$0ws", ["rows: [{"]),
        (ITEM, "steps.sum.items[].output.ro$0ws", ["rows: [{"]),
    ],
)
def test_a_field_is_defined_in_the_script(script, path, found):
    file, offset = at(reading(script, path))
    starts = [each.span[0] for each in definitions(file, offset)]
    assert [file.source[start, start + 8] for start in starts] == found
