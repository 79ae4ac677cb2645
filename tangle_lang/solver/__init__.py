"""Decides whether conditions can hold together, and on what value. `solving` is the way in."""
