"""Which fixes are offered, which of them are safe, and where a finding stands."""

import pytest

from support import compiled, found
from tangle_lang.diagnostics.findings import apply_edits

ASK = "- { id: ask, decision: { title: t, options: [ship, hold] } }\n"
BY_DEFAULT = "options: [a, b], timeout: 1h, onTimeout: default, default:"


def says(text):
    return f"- agent.run: {{ profile: p, prompt: '{text}' }}\n"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (ASK + says("p") + "  if: { path: steps.ask.choice, op: eq, value: yes }", "ship hold"),
        (
            f"- decision: {{ title: t, {BY_DEFAULT} zzz }}",
            "a b",
        ),
        (ASK + says("${steps.ask.zzzzzz}"), "choice note timedOut"),
        (ASK + says("${steps.zzzzzz.note}"), "ask"),
        (ASK + says("p") + "  needs: [zzzzzz]", "ask"),
        (says("${inputs.brief}"), "trigger"),
        (
            "on: { provider_event: { connection: github, event: star, actions: [zzzzzz] } }",
            "created deleted",
        ),
        ("on: { provider_event: { connection: email, event: email.zzzzzz } }", "email.received"),
    ],
)
def test_each_candidate_in_the_help_is_a_fix_that_settles(text, names):
    result = compiled(text)
    (finding,) = result.problems
    assert [fix.title for fix in finding.alternatives] == [f"Write `{n}`" for n in names.split()]
    for name, fix in zip(names.split(), finding.alternatives, strict=True):
        assert f"`{name}`" in finding.help
        assert not fix.safe
        assert found(apply_edits(result.source.text, fix.edits)) == []


WORK = "- { id: a, agent.run: { profile: p, prompt: p } }\n"
ISSUES = "on: { provider_event: { connection: github, event: issues } }\ndo:\n"


def posts(payload):
    return f"- notify: {{ url: 'https://example.com', payload: {{ {payload} }} }}"


def script(source):
    return f"- script.run:\n    source: |\n      {source}\n"


@pytest.mark.parametrize(
    ("text", "is_safe"),
    [
        (WORK + says("${steps.a.output.text}"), True),
        (WORK + says("${steps.a.txt}"), False),
        (WORK + "- trace.analyze: { trace: '${steps.a.traceRef}' }", True),
        (WORK + "- trace.analyze: { trace: '${steps.a.text}' }", False),
        # A manual run or a parent may really pass `issue`.
        (ISSUES + says("${trigger.issue.number}"), False),
        (says("${trigger.total-discount}"), False),
        (says("${trigger.codes.404}"), False),
        (says("p") + "  if: { path: '${trigger.cost$}', op: truthy }", True),
        (posts("phone: +15550100"), True),
        (posts("change: +15550100"), False),
        (posts("1.10: a"), False),
        (WORK + script("""export default () => "${steps['a'].text}";"""), False),
    ],
)
def test_a_fix_is_safe_only_with_one_reading(text, is_safe):
    assert [each.fix.safe for each in compiled(text).problems if each.fix] == [is_safe]


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (
            "- decision: { title: t, options: [a, b], timeout: 1h }",
            ["Set `onTimeout: fail`", "Set `onTimeout: default` and `default: a`"],
        ),
        (
            "- decision: { title: t, options: [a, b], timeout: 1h, onTimeout: wait, default: b }",
            ["Set `onTimeout: default`"],
        ),
        (
            ISSUES + says("${trigger.payload.issue.labels.name}"),
            ["labels[].name`", "labels[0].name`"],
        ),
    ],
)
def test_each_way_out_that_the_help_names_is_a_fix(text, titles):
    result = compiled(text)
    (finding,) = result.problems
    fixes = [each for each in (finding.fix, *finding.alternatives) if each]
    assert all(fix.title.endswith(title) for fix, title in zip(fixes, titles, strict=False))
    assert len(fixes) >= len(titles)
    assert all(found(apply_edits(result.source.text, fix.edits)) == [] for fix in fixes)


def test_a_key_or_an_index_is_the_author_s_choice():
    (finding,) = compiled(says("${trigger.codes.404}")).problems
    assert [fix.title for fix in (finding.fix, *finding.alternatives)] == [
        "Write `[404]`",
        'Write `["404"]`',
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "- foreach: { items: [a], do: { agent.run: { profile: p, prompt: &p '${item}' } } }\n"
            "- agent.run: { profile: p, prompt: *p }",
            ("out_of_scope", "*p"),
        ),
        (
            f"- decision: {{ title: &d zzz, {BY_DEFAULT} *d }}",
            ("invalid_option", "*d"),
        ),
        (
            "name: &n nightly\non: { schedule: { cron: *n, timezone: UTC } }",
            ("invalid_schedule", "*n"),
        ),
        (
            "- agent.run: { profile: p, prompt: &p '${item}' }\n"
            "- agent.run: { profile: p, prompt: *p }",
            ("out_of_scope", "item"),
        ),
    ],
)
def test_a_value_is_blamed_where_it_is_misused(text, expected):
    assert found(text) == [expected]


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("- agent.run: { profile: p, promt: '${steps.nope.text}' }", ["promt", "nope"]),
        ("- agent.rnu: { profile: p, prompt: p, timout: 5x }", ["agent.rnu", "timout", "5x"]),
        (says("p") + "  iff: { path: trigger.a, op: equals, value: 1 }", ["iff", "equals"]),
    ],
)
def test_a_misspelt_key_does_not_hide_the_faults_in_its_value(text, marked):
    assert [characters for _, characters in found(text)] == marked
