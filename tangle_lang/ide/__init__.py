"""Answers an editor's questions. It takes offsets and gives plain records.

It knows no protocol, and reaches other files only through the workspace.
"""
