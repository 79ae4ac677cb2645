import pytest

from support import found
from tangle_lang.checks.catalog.slack import NOT_FROM_SLACK
from tangle_lang.cli.manual import example_of

SOUND = example_of(NOT_FROM_SLACK).fixed


@pytest.mark.parametrize(
    ("old", "new", "is_wrong"),
    [
        ('"rocket"', '"🚀"', True),
        ('"rocket"', '"+1::skin-tone-2"', False),
        ("U0123ABCDEF", '"@alice"', True),
        ("U0123ABCDEF", "alice", True),
        ("U0123ABCDEF", "W0456", False),
    ],
)
def test_reactions_and_members_are_spelt_as_slack_does(old, new, is_wrong):
    assert found(SOUND.replace(old, new)) == [("impossible_comparison", new)] * is_wrong
