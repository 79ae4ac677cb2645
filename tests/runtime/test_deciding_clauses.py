"""A guard's verdict names the clauses that decided it, with the words that matched."""

from running import play, says

FILLER = "and so on " * 30
APPROVES = "{ path: steps.review.text, op: contains, value: 'VERDICT: approve' }"
REVISES = "{ path: steps.review.text, op: contains, value: 'VERDICT: revise' }"


def skipped(condition, text):
    steps = f"- {{ id: review, AGENT }}\n- {{ id: ship, if: {condition}, POST }}\n"
    return play(steps, mocks={"review": says(text)})["timeline"][-1]


def test_the_one_false_clause_is_named_with_its_words():
    text = f"VERDICT: approve {FILLER}but then VERDICT: revise, sadly {FILLER}"
    visit = skipped(f"{{ all: [{APPROVES}, {{ not: {REVISES} }}] }}", text)
    [reason], [clause] = visit["skippedBecause"], visit["decidedBy"]
    assert "but then VERDICT: revise, sadly" in clause["matched"]
    assert clause["matched"] in reason
    assert "approve" not in reason


def test_every_clause_is_named_where_it_takes_all_of_them():
    visit = skipped(f"{{ any: [{APPROVES}, {REVISES}] }}", "no idea")
    assert [each["matched"] for each in visit["decidedBy"]] == [None, None]


def test_a_word_that_may_be_a_credential_is_not_cut_in_two():
    condition = "{ not: { path: steps.review.text, op: contains, value: '-x-' } }"
    [clause] = skipped(condition, f"key abc-x-{'Q7' * 40}")["decidedBy"]
    assert clause["matched"] == "key ...-x-..."
