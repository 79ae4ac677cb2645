import pytest

from ide.cursors import opened, steps
from tangle_lang.diagnostics.findings import Edit, apply_edits
from tangle_lang.ide.completion import complete

WORKFLOW = steps("- { id: nap, wait.timer: { seconds: 5 } }\n- notify: { url: half")
ALL = ["draft", "sign-off", "nap", "step-4"]


def completed(folder, case):
    """By label, the text that each completion leaves."""
    (folder / "a.yml").write_text(WORKFLOW)
    text = f"workflow: a.yml\ncases:\n  - name: a\n    {case}\n"
    file, offset = opened(folder, "a.test.yml", text, "test")
    items = complete(file, offset).items
    return {i.label: apply_edits(file.source.text, [Edit(i.span, i.text)]) for i in items}


@pytest.mark.parametrize(
    ("case", "labels"),
    [
        ("mocks:\n      $0", ["draft", "step-4"]),
        ("mocks: { draft: [], $0", ["step-4"]),
        ("answers:\n      si$0", ["sign-off"]),
        ("answers: { sign-off: [{ choice: $0 }] }", ["ship", "hold", "yes, later"]),
        ("answers:\n      sign-off:\n        choice: $0", ["ship", "hold", "yes, later"]),
        ("expect:\n      steps:\n        $0", ALL),
        ("expect: { ran: [draft, $0] }", ALL[1:]),
        ("expect:\n      ran:\n        $0", ALL),
        ("then: [{ expect: { steps: { $0", ALL),
        ("mocks: { draft: [{ output: { text: $0 } }] }", []),
        ("trigger: { provider: $0 }", ["github"]),
        ("expect: { that: [{ path: calls.$0 }] }", ALL),
        ("expect: { missed: [steps.$0] }", ALL),
        ("state: { mocks: { $0 } }", []),
        ("workflows: { wf_a: { file: b.yml, mocks: { $0 } } }", []),
    ],
)
def test_a_case_names_the_steps_of_its_workflow(tmp_path, case, labels):
    assert list(completed(tmp_path, case)) == labels


def test_a_step_is_written_as_a_key_or_an_entry(tmp_path):
    assert completed(tmp_path, "mocks:\n      dr$0")["draft"].endswith("      draft:\n")
    assert completed(tmp_path, "expect:\n      ran:\n        $0")["nap"].endswith("        - nap\n")
