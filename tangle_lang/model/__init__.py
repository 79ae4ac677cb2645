"""The one description of the language: keys, limits, help text and cross-field rules."""
