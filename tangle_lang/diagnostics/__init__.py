"""Findings and their fixes, the table of rules, and ignore comments."""
