"""Checks test files, runs their cases, and reports on them."""
