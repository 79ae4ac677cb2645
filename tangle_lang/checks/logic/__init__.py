"""Checks for workflows that are accepted and then do not do what they say."""
