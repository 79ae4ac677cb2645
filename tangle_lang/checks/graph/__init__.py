"""Checks that the steps form a graph that can run."""
