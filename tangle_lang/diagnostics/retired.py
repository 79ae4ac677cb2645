"""Codes that no longer exist. A configuration or a comment that names one is told why."""

RETIRED = {
    "step_id_in_if": "an `if` may read a step by its id, which is now the recommended form",
}
