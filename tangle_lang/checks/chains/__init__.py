"""Matches the events that writes cause against triggers, and finds endless chains of runs.

`validate` does this for one workflow with its children, and `fleet` for a whole project.
"""
