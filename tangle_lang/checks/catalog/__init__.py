"""Checks against the Hub's connections and tools."""
