"""Checks of what agents are told, against what the workflow expects of them."""
