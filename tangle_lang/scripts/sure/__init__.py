"""Finds the sure type of a script's result, by JavaScript's own rules.

This is a points-to analysis. Each variable and field has the set of all values that it can ever
hold, and the script is evaluated over those sets until none of them grows. `validate` never loads
it: the likely type comes from `scripts/inference.py`.
"""
