"""Showing a workflow to a reviewer: as a picture, and as what a revision changes."""
