"""Measures how good a test suite is, by changing its workflow one thing at a time."""
