"""Reads a script's TypeScript: its syntax, exports, types, imports and calls."""
