import pytest

from ide.cursors import at, errors, steps
from tangle_lang.diagnostics.findings import apply_edits
from tangle_lang.ide.navigation import definitions, references
from tangle_lang.ide.rename import RenameError, rename, rename_warning

READERS = r"""
- needs: [draft, { id: "draft", when: { path: steps.draft.text, op: exists } }]
  if: { path: 'steps[0].text', op: exists }
  notify:
    url: https://example.com/draft
    payload:
      double: "${steps.draft.text} and ${default(steps[\"draft\"].text, \"steps.draft\")}"
      single: &shared 'It''s ${history.draft[0].text}'
      again: *shared
      block: |
        The draft: ${steps.draft.text}
"""


def renamed(text, name):
    file, offset = at(text)
    [change] = rename(file, offset, name)
    return apply_edits(file.source.text, change.edits)


def test_every_mention_leads_to_every_other():
    file, offset = at(steps(READERS).replace("id: draft", "id: dr$0aft"))
    found = references(file, offset)
    assert [file.source[each.span] for each in found] == ["draft"] * 4 + ["0"] + ["draft"] * 4
    assert [each.is_definition for each in found] == [True] + [False] * 8
    for offset in (end for each in found for end in each.span):
        assert references(file, offset) == found
        assert definitions(file, offset) == found[:1]


@pytest.mark.parametrize(
    ("fragment", "target"),
    [
        ("- notify: { url: '${steps[1].no$0te}' }", "sign-off"),
        ('- notify:\n    url: "${steps.dra$0ft.', "draft"),
        ("- notify:\n    ulr: ${steps.dra$0ft.text}", "draft"),
        ("- needs: [sign-off, dra$0ft", "draft"),
        ("- notify: {}\n- needs: [step$0-3]", "notify"),
        ("- foreach: { items: [1], do: { notify: { url: '${it$0em}' } } }", "[1]"),
        ("- needs: [dra$0fts]", None),
    ],
)
def test_definition(fragment, target):
    file, offset = at(steps(fragment))
    found = [file.source[each.span] for each in definitions(file, offset)]
    assert found == ([target] if target else [])


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_rename_switches_to_brackets_in_every_style(newline):
    text = steps(READERS).replace("[draft, ", "[sign-off, ").replace("\n", newline)
    result = renamed(text.replace("id: draft", "id: $0draft"), "first-pass")
    for line in [
        "- id: first-pass",
        """{ id: "first-pass", when: { path: 'steps["first-pass"].text', op: exists } }""",
        "path: 'steps[0].text'",
        "https://example.com/draft",
        r'"${steps[\"first-pass\"].text} and ${default(steps[\"first-pass\"].text, \"steps.draft',
        """'It''s ${history["first-pass"][0].text}'""",
        'The draft: ${steps["first-pass"].text}' + newline,
    ]:
        assert line in result
    assert errors(result) == errors(text) == []


def test_rename_switches_to_a_dot():
    result = renamed(steps("""- notify: { url: '${steps["sign$0-off"].note}' }"""), "gate")
    assert "- id: gate\n" in result
    assert "'${steps.gate.note}'" in result


def test_rename_writes_out_a_default_id_and_quotes_one_that_is_not_text():
    result = renamed(steps("- wait.timer: { seconds: 5 }\n- needs: [$0step-3]"), "true")
    assert result.endswith('- id: "true"\n    wait.timer: { seconds: 5 }\n  - needs: ["true"]\n')


@pytest.mark.parametrize(
    ("more", "name", "reason"),
    [
        ("", "sign-off", "already called `sign-off`"),
        ("", "step-3", "already called `step-3`"),
        ("", "two words", "must be a letter"),
        ("\n  notify: { url: ${steps.draft.text} }", "other", "fix line 10 first"),
    ],
)
def test_rename_refuses(more, name, reason):
    with pytest.raises(RenameError, match=reason):
        renamed(steps("- needs: [$0draft]" + more), name)


def test_rename_goes_on_past_a_syntax_error_that_hides_no_mention():
    result = renamed(steps("- needs: [$0draft]\n  notify:\n    ur\n    a: ${steps.draft"), "b")
    assert result.endswith("- needs: [b]\n    notify:\n      ur\n      a: ${steps.b\n")


def test_rename_warns_that_snapshots_go_by_id():
    assert "`box`" in rename_warning(*at(steps("- id: $0box\n  sandbox.spawn: { resume: true }")))
    assert rename_warning(*at(steps("- needs: [$0draft]"))) is None


@pytest.mark.parametrize("path", ["st$0eps[0].text", "steps.draft.te$0xt"])
def test_references_are_found_from_anywhere_on_a_path(path):
    file, offset = at(steps(f"- notify: {{ url: 'https://a.example/${{{path}}}' }}"))
    assert [each.is_definition for each in references(file, offset)] == [True, False]


@pytest.mark.parametrize(
    ("fragment", "reason"),
    [
        ("- id: &a cri$0tic\n  agent.run: { profile: *a, prompt: x }", "do.2.agent.run.profile"),
        ("- &a\n  wait.ti$0mer: { seconds: 5 }\n- *a", "repeats this step"),
    ],
)
def test_a_rename_never_changes_more_through_an_alias(fragment, reason):
    with pytest.raises(RenameError, match=reason):
        renamed(steps(fragment), "other")


def test_an_alias_in_needs_follows_a_rename():
    text = steps("- { id: &a n$0ap, wait.timer: { seconds: 5 } }\n- needs: [*a]")
    assert renamed(text, "rest") == text.replace("n$0ap", "rest")


def test_a_rename_never_deletes_the_unreadable_lines_below_an_id():
    with pytest.raises(RenameError, match="below line 9"):
        renamed(steps("- id: po$0st\n    input:\n      text: |\n        Hello"), "other")
