"""What the `test` command finds, prints and writes."""

from xml.etree import ElementTree

import pytest

from support import run, workflow
from tangle_lang import api
from tangle_lang.base.source import MAX_LINES, Source
from tangle_lang.diagnostics import limits
from tangle_lang.syntax.loader import load
from tangle_lang.syntax.nodes import descendants
from testing.one_case import AGENT, write

STEP = f"- {{ id: s, {AGENT} }}"
OK = "expect: { status: succeeded }"
LEAKY = """
    - { id: a, agent.run: { profile: p, prompt: hi, env: { DB_PASSWORD: 'Made<up>&"pw1' } } }
    - { id: b, notify: { url: "https://example.com/h?team=7&token=Madeuptoken99" } }
    - { id: c, agent.run: { profile: p, prompt: "Use ${steps.a.text}" } }
    """
WRONG = """
    mocks: { a: { output: { text: 'Made<up>&"pw1' } } }
    expect:
      steps: { a: { input: { env: { DB_PASSWORD: x } } }, b: { input: { url: x } } }
      that: [{ path: "calls.c[0].input.prompt", op: eq, value: x }]
    """


@pytest.mark.parametrize("options", [[], ["-v"], ["--format", "json"]], ids=str)
def test_credentials_are_hidden_in_every_report_unless_asked_for(tmp_path, options):
    path = write(tmp_path, LEAKY, WRONG)

    def reports(*more):
        done = run("test", "--junit", "r.xml", *options, *more, cwd=tmp_path)
        assert done.returncode == 1
        return done.stdout + done.stderr, (tmp_path / "r.xml").read_text()

    assert ["Made" in each for each in reports()] == [False, False]
    assert ["Madeuptoken99" in each for each in reports("--show-secrets")] == [True, True]
    assert api.test(path)["cases"][0]["failures"][0]["actual"] == 'Made<up>&"pw1'


@pytest.mark.parametrize("target", ["w.test.yml", "w.yml", "other.test.yml"])
def test_a_report_never_replaces_a_test_or_a_workflow(tmp_path, target):
    write(tmp_path, STEP, OK)
    write(tmp_path, STEP, OK, "other")
    before = (tmp_path / target).read_text()
    assert run("test", "--junit", target, "w.test.yml", cwd=tmp_path).returncode == 2
    assert (tmp_path / target).read_text() == before


def test_a_class_name_has_no_extension_and_an_unreadable_file_is_an_error(tmp_path):
    write(tmp_path, STEP, OK)
    (tmp_path / "bad.test.yaml").write_bytes(b"workflow: w.yml\ncases: [\xff]\n")
    done = run("test", "--junit", "r.xml", cwd=tmp_path)
    report = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert [each.get("classname") for each in report.iter("testcase")] == ["w", "bad"]
    assert (done.returncode, report.get("errors")) == (2, "1")


def test_finding_nothing_is_no_success(tmp_path):
    assert [run("test", *each, cwd=tmp_path).returncode for each in ([], ["--list"])] == [2, 2]
    write(tmp_path, STEP, OK)
    done = run("test", "--case", "a", "--case", "b", cwd=tmp_path)
    assert (done.returncode, "no case is named `b`" in done.stderr) == (2, True)


def test_a_test_file_on_standard_input(tmp_path):
    text = write(tmp_path, STEP, OK).read_text()
    assert run("test", "-", stdin=text, cwd=tmp_path).stdout == "Ran 1 case: 1 passed.\n"


def test_a_file_holds_ten_thousand_cases(tmp_path):
    case = """\
  - name: case %d
    trigger: { webhook: { title: Checkout is down, number: 7, labels: [bug] } }
    mocks: { s: [{ output: { text: SEVERE }, takes: 2m }] }
    expect: { status: succeeded, steps: { s: { calls: 1, input: { prompt: go } } } }
"""
    path = write(tmp_path, STEP, OK)
    path.write_text("workflow: w.yml\ncases:\n" + "".join(case % n for n in range(100)))
    assert api.test(path)["passed"] == 100
    # Each limit grows with the number of cases, so a hundredth of the file shows them all.
    text = path.read_text()
    nodes = 2 * sum(1 for _ in descendants(load(Source(text)).root))  # each value, and its key
    assert 100 * nodes < limits.MAX_NODES
    assert 100 * len(text) < limits.MAX_CHARACTERS
    assert 100 * text.count("\n") < MAX_LINES


@pytest.mark.parametrize(
    ("body", "handling", "status"),
    [("1", "fail", 0), ("JSON.parse('{')", "fail", 1), ("JSON.parse('{')", "continue", 1)],
)
def test_a_first_test_runs_scripts_and_does_not_bless_a_crash(tmp_path, body, handling, status):
    step = f'- {{ script.run: {{ source: "export default () => {body}" }}, onError: {handling} }}'
    (tmp_path / "w.yml").write_text(workflow(step))
    done = run("test", "--init", "w.yml", cwd=tmp_path)
    assert (done.returncode, "does not pass yet" in done.stderr) == (0, bool(status))
    assert ("needs a script's mock" in (tmp_path / "w.test.yml").read_text()) == bool(status)
    assert run("test", cwd=tmp_path).returncode == status


def test_a_false_condition_on_a_credential_hides_the_values_and_not_the_path(tmp_path):
    step = "- { id: s, agent.run: { profile: p, prompt: go, env: { DB_PASSWORD: hunter2222 } } }"
    path = "calls.s[0].input.env.DB_PASSWORD"
    write(tmp_path, step, f"expect: {{ that: [{{ path: '{path}', op: eq, value: other1234 }}] }}")
    shown = run("test", cwd=tmp_path).stdout
    assert (shown.count(path), "hunter2222" in shown, "other1234" in shown) == (2, False, False)
