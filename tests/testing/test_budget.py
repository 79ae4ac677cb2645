"""The search for cases is bounded by the size of its runs, and says when it stopped."""

from diff.comparing import edited, version
from support import NOW
from tangle_lang.base.redaction import Secrets
from tangle_lang.base.source import Source
from tangle_lang.diff import cases, outcomes
from tangle_lang.diff.review import review
from tangle_lang.diff.searches import ChildLoader
from tangle_lang.scenarios.realistic.ordinary import Samples
from tangle_lang.testing.generating.budget import Budget
from tangle_lang.testing.generating.scaffold import Sources, missing_cases
from tangle_lang.testing.searcher import Searcher

STEP = """
- id: s%d
  if: { path: trigger.n%d, op: gt, value: 10 }
  agent.run: { profile: p, prompt: "Read ${trigger.text} %s" }
"""


def steps(padding=""):
    return "".join(STEP % (at, at, padding) for at in range(8))


def generated(text, most_work):
    loader, plays = ChildLoader({}), []
    sources = Sources(Source("", "w.test.yml"), {}, Samples(), ())
    made = missing_cases(
        version(text).workflow,
        *(sources, loader, Searcher(loader), NOW, Secrets(), Budget(most_work), plays.append),
    )
    return made, len(plays)


def test_larger_runs_get_fewer_plays_and_a_note():
    small, many = generated(steps(), 2000)
    large, few = generated(steps("lorem " * 1300), 500)
    assert not any("cut short" in each for each in small.notes)
    assert any("cut short" in each for each in large.notes)
    assert few < many / 2


def test_failures_are_tried_even_if_the_data_used_up_its_share():
    made, _ = generated(steps(), 300)
    assert any("cut short" in each for each in made.notes)
    assert any(each.data["name"].endswith(" fails") for each in made.cases)


def test_diff_says_that_it_was_cut_short(monkeypatch):
    monkeypatch.setattr(cases, "_MOST_WORK", 100)
    found = review(version(steps()), version(edited(steps(), {"value: 10": "value: 20"})))
    [note] = (each for each in found if "cut short" in each.message)
    assert not note.needs_attention


def test_a_reworded_prompt_is_not_played_unless_it_reads_something_else(monkeypatch):
    old = version(steps())
    lost = review(old, version(edited(steps(), {"${trigger.text}": "it"})))
    assert any(each.needs_attention for each in lost)
    monkeypatch.delattr(outcomes, "cases_of")
    assert not any(each.needs_attention for each in review(old, version(steps("well"))))
