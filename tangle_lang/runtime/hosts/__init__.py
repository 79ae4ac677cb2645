"""Hosts answer the requests of a run: from a scenario, at a terminal, or on the live platform."""
