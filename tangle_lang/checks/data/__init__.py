"""Checks that what a step reads will be there."""
