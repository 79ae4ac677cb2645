"""Checks of values that the models alone cannot judge."""
