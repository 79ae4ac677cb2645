"""The scenario format, and the triggers and placeholders that stand in for what it leaves out."""
