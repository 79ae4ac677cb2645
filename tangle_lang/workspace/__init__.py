"""The user's files: how they are found, read and configured, and which depend on which."""
