import pytest

from ide.cursors import at, errors, steps
from tangle_lang.diagnostics.findings import apply_edits, replace
from tangle_lang.ide.actions import fix_everything, quick_fixes, rewrites
from tangle_lang.ir.compiler import Compilation
from tangle_lang.syntax.rules import YAML_SYNTAX

AGENT = "- agent.run:\n    profile: writer\n    "


def results(file, actions):
    return {action.title: apply_edits(file.source.text, action.edits) for action in actions}


def test_a_finding_can_be_fixed_or_ignored():
    file, offset = at(steps(AGENT + "prompt: |\n      Say\n      ${steps.dra$0fts.text}"))
    found = results(file, quick_fixes(file, (offset, offset), file.compilation.diagnostics))
    fixed, ignored = found.values()
    assert "${steps.draft.text}" in fixed
    assert "      # tangle-lang: ignore[unknown_step]\n      prompt: |" in ignored
    assert errors(fixed) == errors(ignored) == []


def test_a_syntax_error_cannot_be_ignored():
    file, offset = at(steps("- notify: { url: $0${trigger.a} }"))
    actions = quick_fixes(file, (offset, offset), file.compilation.diagnostics)
    assert [action.title for action in actions] == ["Add quotes"]


def test_fix_all_works_in_rounds_and_keeps_line_breaks():
    text = steps(AGENT + "prompt: ${{ trigger.event }}\n- decision: { title: ${trigger.event} }")
    file, _ = at(text.replace("\n", "\r\n"))
    found = results(file, fix_everything(file, lambda source: Compilation(source).diagnostics))
    wanted = steps(AGENT + 'prompt: ${trigger.event}\n- decision: { title: "${trigger.event}" }')
    assert found == {"Apply all safe fixes": wanted.replace("\n", "\r\n")}


@pytest.mark.parametrize(
    ("fragment", "wanted"),
    [
        (AGENT + "prompt: ${steps[$00].text}", AGENT + "prompt: ${steps.draft.text}"),
        (
            AGENT + 'prompt: "${st$0eps[1].note}"',
            AGENT + 'prompt: "${steps[\\"sign-off\\"].note}"',
        ),
        (
            "- wait.timer: {}\n- notify: { url: '${steps[2$0]}' }",
            "- id: step-3\n  wait.timer: {}\n- notify: { url: '${steps[\"step-3\"]}' }",
        ),
    ],
)
def test_an_index_becomes_an_id(fragment, wanted):
    file, offset = at(steps(fragment))
    assert list(results(file, rewrites(file, (offset, offset))).values()) == [steps(wanted)]


def test_a_large_selection_gets_a_menu_of_bounded_size():
    file, _ = at(steps(AGENT + "prompt: " + "${steps[0].text} " * 500))
    assert len(list(rewrites(file, (0, len(file.source.text))))) == 50


def test_a_missing_colon_in_a_flow_mapping_is_not_fixed_with_quotes():
    file, _ = at(steps('- if: { path "steps[0].text", op: truthy }\n  wait.timer: { seconds: 5 }'))
    assert [(each.code, each.fix) for each in file.compilation.diagnostics] == [
        ("yaml_syntax", None)
    ]


def test_a_fix_that_leaves_its_syntax_error_is_not_applied():
    def check(_):
        return [YAML_SYNTAX.at((0, 1), "at fault", fix=replace((0, 1), "''", "Quote", safe=True))]

    assert list(fix_everything(at("a")[0], check)) == []


def test_each_candidate_is_a_fix():
    guard = "{ id: sign-off, when: { path: 'steps[1].choice', op: eq, value: may$0be } }"
    file, offset = at(steps(f"- wait.timer: {{ seconds: 5 }}\n  needs: [{guard}]"))
    found = results(file, quick_fixes(file, (offset, offset), file.compilation.diagnostics))
    written = [
        text.rpartition("value: ")[2] for title, text in found.items() if "Ignore" not in title
    ]
    assert written == ["ship } }]\n", "hold } }]\n", '"yes, later" } }]\n']


def test_a_misspelt_key_does_not_hide_the_faults_in_its_value():
    file, _ = at(steps(AGENT + "promt: ${steps.drafts.text}"))
    fixes = quick_fixes(file, (0, len(file.source.text)), file.compilation.diagnostics)
    assert {"unknown_key", "unknown_step"} <= {
        each.diagnostic.code for each in fixes if "Write" in each.title
    }
