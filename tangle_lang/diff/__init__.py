"""Compares two revisions of a workflow by what they mean."""
