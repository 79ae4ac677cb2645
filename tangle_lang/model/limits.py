"""The platform's limits and names that code outside the models needs. This imports no pydantic."""

from tangle_lang.model.markers import Matches

MAX_STEPS = 50
MAX_ITEMS = 50
"""The most elements of a `foreach`, whether they are written or computed."""
MAX_ROWS = 100
"""The most trigger rows. Each sub-action of a provider event is one."""
MAX_WAIT_SECONDS = 30 * 24 * 60 * 60
LINE_ID_PREFIXES = ("lin_", "ln_")

STEP_ID = Matches(
    r"^[A-Za-z][A-Za-z0-9_-]{0,63}$",
    "a letter and up to 63 more letters, digits, `_` or `-`",
    "first-draft",
)


def default_id(index: int) -> str:
    """Return the id of the step at an index, when it has none written."""
    return f"step-{index + 1}"
