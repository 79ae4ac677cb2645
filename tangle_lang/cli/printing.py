"""Makes users' text safe to show on a terminal."""

import re

# These would move the cursor, recolour a terminal or reorder its text.
_UNPRINTABLE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"


def printable(text: str) -> str:
    """Return one line in which each control character has become one visible character."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, "\ufffd", text)
