"""Checks of the TypeScript in a `script.run`."""
