"""Runs a workflow's scripts in a process that they cannot leave."""
