"""Puts the event that a write causes to triggers, and finds the chains that never end.

`validate` does this for one workflow with its children, and `fleet` for a whole project.
"""
