import pytest

from tangle_lang.base.wording import near_miss, suggest


@pytest.mark.parametrize("find", [near_miss, suggest])
@pytest.mark.parametrize(
    ("typed", "known", "meant"),
    [
        ("fiel", ["File", "file"], "file"),
        ("Fiel", ["File", "file"], "File"),
        ("stage3", ["stage1", "stage2"], "stage1"),
    ],
)
def test_a_suggestion_does_not_depend_on_the_order_of_the_names(find, typed, known, meant):
    assert find(typed, known) == find(typed, known[::-1]) == meant
