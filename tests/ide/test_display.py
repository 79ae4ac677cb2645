from ide.cursors import at, steps
from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.ide.hints import hints
from tangle_lang.ide.symbols import folds, symbols
from tangle_lang.ide.tokens import tokens


def test_hints():
    file, _ = at(
        "on: { schedule: { cron: '0 9 * * *' } }\n"
        "do:\n"
        "  - wait.timer: { seconds: 5 }\n"
        "  - id: post\n"
        "    notify: { url: '${steps[0].seconds}' }\n"
        "  - { id: last, needs: [] }\n"
    )
    shown = [Edit((each.offset, each.offset), f"«{each.label}»") for each in hints(file)]
    assert apply_edits(file.source.text, shown) == (
        "on: { schedule: { cron: '0 9 * * *'«At 09:00 every day» } }\n"
        "do:\n"
        "  - wait.timer: { seconds: 5 }«id: step-1»\n"
        "  - id: post«needs: [step-1]»\n"
        "    notify: { url: '${steps[0]«step-1».seconds}' }\n"
        "  - { id: last, needs: [] }\n"
    )


def test_tokens():
    file, _ = at(
        steps(r"""
        - if: { path: 'steps[0].text', op: exists }
          notify: { url: "a ${default(steps[\"sign-off\"].note, \"no\")} ${trigger." }
        """)
    )
    assert [f"{file.source[span]} {kind}" for span, kind in tokens(file)] == [
        *("steps variable", "0 number", "text property", "${ operator", "default function"),
        *("steps variable", "sign-off class", "note property", '\\"no\\" string', "} operator"),
        *("${ operator", "trigger variable"),
    ]


def test_symbols_outlast_a_syntax_error():
    file, _ = at(steps("- parallel:\n    branches:\n      - notify: {\n      - script.run: {}"))
    found = symbols(file)
    assert [(each.name, each.detail, file.source[each.name_span]) for each in found] == [
        ("fixture", "", "fixture"),
        ("provider_event", "github pull_request", "provider_event"),
        ("draft", "agent.run", "draft"),
        ("sign-off", "decision", "sign-off"),
        ("step-3", "parallel", "parallel"),
    ]
    assert [(each.name, each.detail) for each in found[-1].children] == [
        ("branch 0", "notify"),
        ("branch 1", "script.run"),
    ]


def test_the_symbols_of_a_test_file_are_its_cases():
    file, _ = at("cases:\n  - name: ships\n  - name: holds\n", kind="test")
    assert [each.name for each in symbols(file)] == ["ships", "holds"]


def test_folds():
    file, _ = at(steps(""))
    lines = [tuple(file.source.position(end).line for end in span) for span in folds(file)]
    assert lines == [(2, 3), (4, 8), (5, 6), (7, 8)]
