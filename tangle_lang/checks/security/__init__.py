"""Checks for leaked credentials, and for outside text that reaches a power."""
