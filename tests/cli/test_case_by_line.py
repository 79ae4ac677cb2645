from support import run

WORKFLOW = """\
name: w
on: { webhook: {} }
do:
  - id: gate
    decision: { title: Ship?, options: [ship, hold] }
"""
TESTS = """\
workflow: w.yml
cases:
  - { name: "a ${b}", answers: { gate: { choice: ship } }, expect: { status: succeeded } }
  - name: ":3"
    answers: { gate: { choice: hold } }
    expect: { status: succeeded }
"""


def test_a_case_is_chosen_by_its_line_unless_another_bears_that_name(tmp_path):
    def played(case, tests):
        (tmp_path / "w.test.yml").write_text(tests)
        done = run("run", "w.test.yml", "--case", case, cwd=tmp_path)
        return done.stdout + done.stderr

    (tmp_path / "w.yml").write_text(WORKFLOW)
    assert '"choice":"ship"' in played(":3", TESTS.replace(":3", "other"))
    assert '"choice":"hold"' in played(":5", TESTS)
    assert '"choice":"hold"' in played(":3", TESTS)
    assert "no case named `:1`" in played(":1", TESTS)
