"""Scenarios and test files: their keys, their checks, and running them."""
