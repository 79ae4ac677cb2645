"""Checks that expressions and conditions are well formed and read what they may."""
