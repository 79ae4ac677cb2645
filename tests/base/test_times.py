import pytest

from tangle_lang.base.times import milliseconds, written_duration


@pytest.mark.parametrize("text", ["0s", "1ms", "1500ms", "61s", "90m", "25h", "7d"])
def test_a_duration_is_written_in_the_largest_unit_that_fits(text):
    assert written_duration(milliseconds(text)) == text
